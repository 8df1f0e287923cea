package catchup

import (
	"context"
	"errors"
	"maps"
	"strconv"
	"time"

	"github.com/reprise-bot/reprise/internal/github"
	"github.com/reprise-bot/reprise/resume"
)

const (
	lookedName = "looked" // when every installation's repositories were last listed, by our clock

	// maxHeadStart bounds how far back a newly found repository is read. It was
	// installed after we last looked, but what came before that is history.
	maxHeadStart = time.Hour

	// staleCursor is when a quiet repository's cursor moves on. Until then its
	// requests stay the same, as their ETags need.
	staleCursor = time.Hour
)

// repoCursor is how far a repository has been polled. Its times are GitHub's.
type repoCursor struct {
	Floor time.Time         `json:"floor"` // what came earlier is history
	Since time.Time         `json:"since"`
	ETags map[string]string `json:"etags,omitempty"` // by list

	// Opening is set until the server's first poll is done, which counts what
	// it finds in Floor's own second as history too.
	Opening bool `json:"opening,omitempty"`
}

// round is one poll of all installations.
type round struct {
	boards map[int64]resume.Board // on GitHub, by repository, as they were before anything was listed
	looked time.Time              // zero in the server's first round

	listed     map[int64]bool // repositories
	unexplored map[int64]bool // installations whose repositories are not known
}

// poll discovers repositories and takes in what has happened in them.
func (c *CatchUp) poll(ctx context.Context) error {
	began := c.store.Now()
	r := round{boards: map[int64]resume.Board{}, listed: map[int64]bool{}, unexplored: map[int64]bool{}}
	boards, err := c.store.Boards(ctx)
	if err != nil {
		return err
	}
	for _, board := range boards {
		if !board.Local() {
			r.boards[board.RepoID] = board
		}
	}
	if r.looked, _, err = load[time.Time](ctx, c, lookedName); err != nil {
		return err
	}
	installations, err := c.github.Installations(ctx)
	if err != nil {
		return err
	}
	var errs []error
	complete := true
	for _, inst := range installations {
		r.unexplored[inst.ID] = true
		switch {
		case !c.engine.Allows(inst.Account.Login):
		case !inst.SuspendedAt.IsZero():
			errs = append(errs, c.suspendBoards(ctx, r, inst.ID))
		default:
			errs = append(errs, c.pollInstallation(ctx, r, inst.ID))
			complete = complete && !r.unexplored[inst.ID]
		}
	}
	errs = append(errs, c.retireBoards(ctx, r))
	if complete || r.looked.IsZero() {
		errs = append(errs, c.save(ctx, lookedName, began))
	}
	return errors.Join(errs...)
}

func (c *CatchUp) pollInstallation(ctx context.Context, r round, id int64) error {
	if c.installations[id] == nil {
		c.installations[id] = &installation{}
	}
	inst := c.installations[id]
	if c.store.Now().Before(inst.restUntil) {
		return nil
	}
	listing, err := c.github.PollRepositories(ctx, id, inst.etag)
	if err != nil {
		return err
	}
	if inst.etag = listing.ETag; !listing.Unchanged {
		inst.repos = listing.Items
	}
	delete(r.unexplored, id)
	for _, repo := range inst.repos {
		r.listed[repo.Value.ID] = true
	}

	start := repoCursor{Floor: listing.ServerTime, Opening: r.looked.IsZero()}
	if !start.Opening {
		start.Floor = start.Floor.Add(-min(c.store.Now().Sub(r.looked).Abs(), maxHeadStart)).Truncate(time.Second)
	}
	start.Since = start.Floor

	before := c.github.Quotas()[id]
	var errs []error
	mayRead := true
	for _, repo := range inst.inTurn() {
		if mayRead = mayRead && spare(c.github.Quotas()[id]) > 0; mayRead {
			inst.lastRead = repo.Value.ID
		}
		err := c.pollRepo(ctx, r, id, repo.Value, start, mayRead)
		errs = append(errs, err)
		if ctx.Err() != nil {
			break
		}
		if _, limited := github.WaitUntil(err); limited {
			mayRead = false
		}
	}
	after := c.github.Quotas()[id]
	rest := restAfter(inst.lastingCost(before, after), after, listing.ServerTime)
	inst.restUntil = c.store.Now().Add(rest).Round(0) // by the wall clock, which runs while a laptop sleeps
	if rest > max(c.pollInterval, time.Minute) {
		c.log.Warn("polling slows down to stay inside GitHub's quota", "installation", id, "next_poll_in", rest.Round(time.Second))
	}
	return errors.Join(errs...)
}

// pollRepo begins at start if the repository is new to the App, or back with it.
// Without mayRead it makes no call, but still notes that beginning, for a later round to read from.
func (c *CatchUp) pollRepo(ctx context.Context, r round, installationID int64, repo github.Repository, start repoCursor, mayRead bool) error {
	name := "repo:" + strconv.FormatInt(repo.ID, 10)
	cursor, found, err := load[repoCursor](ctx, c, name)
	if err != nil {
		return err
	}
	known, hasBoard := r.boards[repo.ID]
	if !found || hasBoard && known.Status != resume.BoardActive && !repo.Archived {
		cursor = start
		if err := c.save(ctx, name, cursor); err != nil {
			return err
		}
	}
	board := known
	board.RepoID, board.Name, board.InstallationID, board.Status = repo.ID, repo.FullName, installationID, resume.BoardActive
	board.ID = strconv.FormatInt(repo.ID, 10)
	if repo.Archived {
		board.Status = resume.BoardArchived
	}
	changed := board.Name != known.Name || board.InstallationID != known.InstallationID || board.Status != known.Status
	if hasBoard && changed {
		if err := c.seeBoard(ctx, board, repo.UpdatedAt); err != nil {
			return err
		}
	}
	if mayRead && !repo.Archived {
		err = c.advance(ctx, board, name, cursor)
	}
	if !hasBoard { // last, so that whatever follows a board's appearance is news
		err = errors.Join(err, c.seeBoard(ctx, board, repo.UpdatedAt))
	}
	return err
}

// advance takes in a repository's news, and moves its cursor past them.
func (c *CatchUp) advance(ctx context.Context, board resume.Board, name string, cursor repoCursor) error {
	s := c.newSweep(board, cursor)
	err := s.gather(ctx)
	if github.CauseOf(err) == github.TooLarge && !s.began.IsZero() {
		cursor.Since = cursor.Since.Add(s.began.Sub(cursor.Since) / 2)
		c.log.Error("more has happened than GitHub will list, so the older half is skipped", "board", board.Name, "until", cursor.Since)
		return errors.Join(err, c.save(ctx, name, cursor))
	}
	if err == nil {
		err = s.takeIn(ctx, s.timeline())
	}
	if err != nil {
		return err
	}
	next := repoCursor{Floor: cursor.Floor, Since: cursor.Since, ETags: s.etags}
	if s.listedAny || s.began.Sub(cursor.Since) > staleCursor {
		next.Since = latest(cursor.Since, s.began.Add(-overlap))
	}
	if !cursor.Opening && next.Since.Equal(cursor.Since) && maps.Equal(next.ETags, cursor.ETags) {
		return nil
	}
	return c.save(ctx, name, next)
}
