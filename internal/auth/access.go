package auth

import (
	"context"
	"maps"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/reprise-bot/reprise/internal/db"
	"github.com/reprise-bot/reprise/internal/github"
	"github.com/reprise-bot/reprise/resume"
	"github.com/reprise-bot/reprise/store"
)

const (
	// grantMemory is how long someone keeps access that GitHub has taken away.
	grantMemory = time.Minute

	concurrentLookups = 8
)

// Actor returns who the principal is on a board, with NoAccess if they may not
// even read it. An error means that GitHub cannot say.
func (a *Auth) Actor(ctx context.Context, who Principal, board resume.Board) (resume.Actor, error) {
	actor := resume.Actor{ID: who.ID, Login: who.Login, Kind: resume.Human}
	if who.Operator {
		actor.Access = resume.AdminAccess
		return actor, nil
	}
	if board.Local() || board.Status != resume.BoardActive && board.Status != resume.BoardArchived {
		return actor, nil
	}
	key, asked := grantKey{who.ID, board.ID}, a.store.Now()
	if actor.Access = a.grants.get(key, asked); actor.Access != resume.NoAccess {
		actor.Insider = true
		return actor, nil
	}
	noted, err := a.store.HasMemberBoard(ctx, who.ID, board.ID)
	if err != nil {
		return actor, err
	}
	actor.Insider = noted
	found, err := a.engine.Identify(ctx, board, actor)
	if _, lost := github.Permanent(err); lost {
		return actor, nil // the App has lost the repository, so nobody's access can be shown
	}
	if err != nil || found.Access == resume.NoAccess {
		return actor, err
	}
	if !noted || found.Login != who.Login {
		err := a.store.Update(ctx, func(tx *store.Tx) error {
			if err := db.Of(tx).RenameMember(ctx, db.RenameMemberParams{ID: who.ID, Login: found.Login}); err != nil {
				return err
			}
			return tx.AddMemberBoard(ctx, who.ID, board.ID)
		})
		if err != nil {
			return actor, err
		}
	}
	a.grants.put(key, grant{found.Access, asked})
	found.Insider = true
	return found, nil
}

// Boards returns the boards that the principal may use, oldest first. For a
// member, those are among the ones known from signing in or opened since.
func (a *Auth) Boards(ctx context.Context, who Principal) ([]resume.Board, error) {
	boards, err := a.Candidates(ctx, who)
	if err != nil {
		return nil, err
	}
	return a.Allowed(ctx, who, boards)
}

// Candidates returns the boards that the principal probably may use. It does not
// call GitHub, so narrow them down and show only what [Auth.Allowed] leaves.
func (a *Auth) Candidates(ctx context.Context, who Principal) ([]resume.Board, error) {
	if who.Operator {
		return a.store.Boards(ctx)
	}
	return a.store.MemberBoards(ctx, who.ID)
}

// Allowed returns those of the boards that the principal may use.
func (a *Auth) Allowed(ctx context.Context, who Principal, boards []resume.Board) ([]resume.Board, error) {
	if who.Operator {
		return boards, nil
	}
	allowed := make([]resume.Board, len(boards))
	lookups, ctx := errgroup.WithContext(ctx)
	lookups.SetLimit(concurrentLookups)
	for i, board := range boards {
		lookups.Go(func() error {
			actor, err := a.Actor(ctx, who, board)
			if actor.Access != resume.NoAccess {
				allowed[i] = board
			}
			return err
		})
	}
	if err := lookups.Wait(); err != nil {
		return nil, err
	}
	return slices.DeleteFunc(allowed, func(b resume.Board) bool { return b.ID == "" }), nil
}

type grantKey struct {
	memberID int64
	boardID  string
}

type grant struct {
	access resume.Access
	at     time.Time
}

// grants remembers who has access. The engine remembers who has none.
type grants struct {
	mu    sync.Mutex
	all   map[grantKey]grant
	swept time.Time
}

func (g *grants) get(key grantKey, now time.Time) resume.Access {
	g.mu.Lock()
	defer g.mu.Unlock()
	if known := g.all[key]; now.Sub(known.at) < grantMemory {
		return known.access
	}
	return resume.NoAccess
}

func (g *grants) put(key grantKey, fresh grant) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if fresh.at.Sub(g.swept) >= grantMemory {
		maps.DeleteFunc(g.all, func(_ grantKey, old grant) bool { return fresh.at.Sub(old.at) >= grantMemory })
		g.swept = fresh.at
	}
	g.all[key] = fresh
}
