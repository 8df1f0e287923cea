package runner

import (
	"context"
	"database/sql"
	"errors"
	"slices"
	"time"

	"github.com/reprise-bot/reprise/internal/db"
	"github.com/reprise-bot/reprise/internal/folder"
	"github.com/reprise-bot/reprise/internal/worktree"
	"github.com/reprise-bot/reprise/resume"
	"github.com/reprise-bot/reprise/store"
)

const cleanUpTimeout = 5 * time.Minute

var errInUse = errors.New("the task is in use again")

// cleaner removes what done tasks leave, and the trees of idle ones. Saved transcripts
// stay, so a reopened task resumes its session.
type cleaner struct {
	*Runner
	spared map[string]time.Time // done tasks with work that exists nowhere else, as they stood when that was found
}

func (c *cleaner) visit(ctx context.Context, taskID string) error {
	task, err := c.store.Task(ctx, taskID)
	if errors.Is(err, store.ErrNotFound) {
		return nil // another database's, and not ours to judge
	}
	if err != nil {
		return err
	}
	if task.Column == resume.Done && !c.spared[taskID].Equal(task.UpdatedAt) {
		// The end of a run that still holds its lease is a change, and so brings another visit.
		if err := c.cleanDone(ctx, task); err != nil && !errors.Is(err, errInUse) {
			return err
		}
	}
	return c.cleanIdle(ctx, task)
}

// cleanIdle removes a tree that is wholly saved, with the home in which its setup installed things.
func (c *cleaner) cleanIdle(ctx context.Context, task resume.Task) error {
	idle, home := c.config.Runner.IdleTrees, c.home(task.ID)
	if idle == 0 || task.Work.Slug == "" || !home.exists() {
		return nil
	}
	unlock, ok := c.folders.tryLock(task.ID)
	if !ok {
		return nil
	}
	defer unlock()
	if unsaved, err := c.holdsUnsavedTurns(ctx, task); err != nil || unsaved {
		return err
	}
	if gone, err := c.places.RemoveIdle(ctx, task, idle); err != nil || !gone {
		return err
	}
	return home.empty()
}

func (c *cleaner) cleanDone(ctx context.Context, task resume.Task) error {
	home := c.home(task.ID)
	if saved, err := c.places.Saves.Has(ctx, task); err != nil || !saved && !home.exists() {
		return err
	}
	if err := stillDone(ctx, c.store, task.ID); err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, cleanUpTimeout)
	defer cancel()
	unlock, ok := c.folders.lock(ctx, task.ID)
	if !ok {
		return errInUse
	}
	defer unlock()
	workKept, saveKept, err := c.removeWork(ctx, task)
	if err != nil {
		return err
	}
	sessionKept, err := c.holdsUnsavedTurns(ctx, task)
	if err != nil {
		return err
	}
	err = c.store.Update(ctx, func(tx *store.Tx) error {
		if _, err := tx.LockTask(ctx, task.ID); err != nil {
			return err
		}
		if err := stillDone(ctx, tx, task.ID); err != nil || saveKept {
			return err
		}
		return c.places.Saves.Delete(ctx, tx, task)
	})
	if err != nil {
		return err
	}
	if workKept || sessionKept {
		c.spared[task.ID] = task.UpdatedAt
	}
	if sessionKept {
		return nil
	}
	return folder.RemoveAll(string(home))
}

// removeWork removes the task's tree and branches. It reports whether anything has to stay, and whether the save does.
func (c *cleaner) removeWork(ctx context.Context, task resume.Task) (anyKept, saveKept bool, err error) {
	if task.Work.Slug == "" {
		return false, false, nil
	}
	board, err := c.store.Board(ctx, task.BoardID)
	if err != nil || board.Status != resume.BoardActive {
		return true, true, err // without the repository, nothing shows that the work is safe
	}
	withFiles, err := c.operatorsBoard(board)
	if err != nil {
		return true, true, err
	}
	kept, err := c.places.Remove(ctx, withFiles, task, func(ctx context.Context) error { return stillDone(ctx, c.store, task.ID) })
	for _, k := range kept {
		c.log.Info("a done task's work is kept", "task", board.TaskName(task.Number), "what", k.What, "why", k.Why)
	}
	return len(kept) > 0, slices.ContainsFunc(kept, func(k worktree.Kept) bool { return k.What == worktree.SavedWork }), err
}

func (c *cleaner) holdsUnsavedTurns(ctx context.Context, task resume.Task) (bool, error) {
	local := c.home(task.ID).unsaved()
	if local.Ref == "" || !slices.ContainsFunc(task.Sessions, func(s resume.Session) bool { return s.Ref == local.Ref }) {
		return false, nil
	}
	version, err := db.Of(c.store).TranscriptVersion(ctx, db.TranscriptVersionParams{TaskID: task.ID, Slot: local.Slot, Ref: local.Ref})
	if errors.Is(err, sql.ErrNoRows) {
		return true, nil
	}
	return version == local.Base, err
}

type taskReader interface {
	Task(ctx context.Context, id string) (resume.Task, error)
	Runs(ctx context.Context, taskID string) ([]resume.Run, error)
}

// stillDone returns errInUse unless the task is done and none of its runs holds a lease.
func stillDone(ctx context.Context, from taskReader, taskID string) error {
	task, taskErr := from.Task(ctx, taskID)
	runs, runsErr := from.Runs(ctx, taskID)
	if err := errors.Join(taskErr, runsErr); err != nil {
		return err
	}
	if task.Column != resume.Done || slices.ContainsFunc(runs, func(r resume.Run) bool { return !r.LeaseUntil.IsZero() }) {
		return errInUse
	}
	return nil
}
