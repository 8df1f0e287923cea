package engine

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"strconv"
	"sync"
	"time"

	"golang.org/x/time/rate"

	"github.com/reprise-bot/reprise/internal/github"
	"github.com/reprise-bot/reprise/resume"
	"github.com/reprise-bot/reprise/store"
)

const (
	// accessMemory is how long a look-up answers for a stranger, and for the
	// authors in a prompt. A maintainer's own trigger is always looked up anew.
	accessMemory = time.Minute

	// Look-ups of people who are not known to belong to a repository, for each
	// installation. GitHub allows 5,000 calls an hour.
	strangerLookupsPerHour = 500
	strangerLookupBurst    = 50
)

var errTooManyStrangers = errors.New("too many people without known access have addressed the bot")

type accessKey struct {
	boardID string
	userID  int64
	login   string
	insider bool // changes when someone is given access, which ends their time as a stranger
}

type accessEntry struct {
	access resume.Access
	login  string // that the person has now
	at     time.Time
}

type accessCache struct {
	mu        sync.Mutex
	entries   map[accessKey]accessEntry
	strangers map[int64]*rate.Limiter // by installation
}

func newAccessCache() *accessCache {
	return &accessCache{entries: map[accessKey]accessEntry{}, strangers: map[int64]*rate.Limiter{}}
}

func (c *accessCache) get(key accessKey, now time.Time) (accessEntry, bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	entry, ok := c.entries[key]
	return entry, ok && now.Sub(entry.at) < accessMemory
}

func (c *accessCache) put(key accessKey, entry accessEntry) {
	c.mu.Lock()
	defer c.mu.Unlock()
	maps.DeleteFunc(c.entries, func(_ accessKey, old accessEntry) bool { return entry.at.Sub(old.at) >= accessMemory })
	c.entries[key] = entry
}

func (c *accessCache) allowStranger(installationID int64, now time.Time) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.strangers[installationID] == nil {
		c.strangers[installationID] = rate.NewLimiter(rate.Every(time.Hour/strangerLookupsPerHour), strangerLookupBurst)
	}
	return c.strangers[installationID].AllowN(now, 1)
}

// Access asks GitHub what a person may do on a board now. An error means that
// GitHub cannot say, which neither allows nor denies.
func (e *Engine) Access(ctx context.Context, board resume.Board, who resume.Actor) (resume.Access, error) {
	who, err := e.Identify(ctx, board, who)
	return who.Access, err
}

// Identify is Access that returns the person, under the login that they have now.
func (e *Engine) Identify(ctx context.Context, board resume.Board, who resume.Actor) (resume.Actor, error) {
	entry, err := e.lookUp(ctx, board, who, func(cached accessEntry) bool { return cached.access == resume.NoAccess })
	who.Access, who.Login = entry.access, cmp.Or(entry.login, who.Login)
	return who, err
}

// authorAccess is Access for the author of a stored comment. That may be weeks
// old, so a recent answer will do, and a stranger past the cap stays one.
func (e *Engine) authorAccess(ctx context.Context, board resume.Board, who resume.Actor) (resume.Access, error) {
	entry, err := e.lookUp(ctx, board, who, func(accessEntry) bool { return true })
	if errors.Is(err, errTooManyStrangers) {
		return resume.NoAccess, nil
	}
	return entry.access, err
}

func (e *Engine) lookUp(ctx context.Context, board resume.Board, who resume.Actor, reuse func(accessEntry) bool) (accessEntry, error) {
	if who.Kind != resume.Human {
		return accessEntry{}, nil
	}
	key, now := accessKey{board.ID, who.ID, who.Login, who.Insider}, e.store.Now()
	if entry, ok := e.access.get(key, now); ok && reuse(entry) {
		return entry, nil
	}
	memo := "maintainer:" + board.ID + ":" + strconv.FormatInt(who.ID, 10)
	known, err := e.store.Value(ctx, memo)
	if err != nil {
		return accessEntry{}, err
	}
	if known == "" && !who.Insider && !e.access.allowStranger(board.InstallationID, now) {
		return accessEntry{}, errTooManyStrangers
	}
	permission, err := e.permission(ctx, board, who)
	if err != nil {
		return accessEntry{}, fmt.Errorf("checking the access of %s: %w", who.Login, err)
	}
	entry := accessEntry{login: permission.User.Login, at: now}
	switch {
	case permission.IsAdmin():
		entry.access = resume.AdminAccess
	case permission.CanWrite():
		entry.access = resume.WriteAccess
	}
	e.access.put(key, entry)
	// Not every payload says who belongs, so remember it: as a day, by which it is pruned.
	var confirmed string
	if entry.access != resume.NoAccess {
		confirmed = now.UTC().Format(time.DateOnly)
	}
	if confirmed != known {
		err = e.store.Update(ctx, func(tx *store.Tx) error { return tx.SetValue(ctx, memo, confirmed) })
	}
	return entry, err
}

// permission follows a person whose login has changed, and may have passed to someone else.
func (e *Engine) permission(ctx context.Context, board resume.Board, who resume.Actor) (github.Permission, error) {
	permission, err := e.github.Permission(ctx, github.RepoOf(board), who.Login)
	if err != nil || who.ID == 0 || permission.User.ID == who.ID {
		return permission, err
	}
	user, err := e.github.UserByID(ctx, board.InstallationID, who.ID)
	if err != nil || user.Login == who.Login {
		return github.Permission{}, optional(err)
	}
	if permission, err = e.github.Permission(ctx, github.RepoOf(board), user.Login); permission.User.ID != who.ID {
		return github.Permission{}, err
	}
	return permission, err
}
