package runner

import (
	"cmp"
	"context"
	"errors"
	"os"
	"slices"
	"time"

	"github.com/reprise-bot/reprise/internal/worktree"
	"github.com/reprise-bot/reprise/resume"
	"github.com/reprise-bot/reprise/store"
)

const cleanUpTimeout = 5 * time.Minute

var errInUse = errors.New("the task is in use again")

// cleaner removes what done tasks leave. Saved transcripts stay, so a reopened task resumes its session.
type cleaner struct {
	*Runner
	spared map[string]time.Time // tasks with work that exists nowhere else, as they stood when that was found
}

func (c *cleaner) visit(ctx context.Context, taskID string) error {
	task, err := c.store.Task(ctx, taskID)
	if errors.Is(err, store.ErrNotFound) {
		return nil // another database's, and not ours to judge
	}
	if err != nil || task.Column != resume.Done || c.spared[taskID].Equal(task.UpdatedAt) {
		return err
	}
	saved, err := c.store.Checkpoint(ctx, task)
	if err != nil && !errors.Is(err, store.ErrNotFound) {
		return err
	}
	if _, absent := os.Stat(c.taskDir(taskID)); absent != nil && saved.Commit == "" {
		return nil
	}
	// The end of a run that still holds its lease is a change, and so brings another visit.
	if err = stillDone(ctx, c.store, taskID); err == nil {
		err = c.clean(ctx, task, saved)
	}
	if errors.Is(err, errInUse) {
		return nil
	}
	return err
}

func (c *cleaner) clean(ctx context.Context, task resume.Task, saved store.Checkpoint) error {
	ctx, cancel := context.WithTimeout(ctx, cleanUpTimeout)
	defer cancel()
	unlock, ok := c.folders.lock(ctx, task.ID)
	if !ok {
		return errInUse
	}
	defer unlock()
	kept, err := c.removeWork(ctx, task, saved)
	if err != nil {
		return err
	}
	sessionKept, err := c.holdsUnsavedTurns(ctx, task)
	if err != nil {
		return err
	}
	checkpointKept := kept || len(saved.Bundle) > 0
	err = c.store.Update(ctx, func(tx *store.Tx) error {
		if _, err := tx.LockTask(ctx, task.ID); err != nil {
			return err
		}
		if err := stillDone(ctx, tx, task.ID); err != nil || checkpointKept {
			return err
		}
		return tx.DeleteCheckpoint(ctx, task)
	})
	if err == nil && !sessionKept {
		err = worktree.RemoveAll(c.taskDir(task.ID))
	}
	if err == nil && (checkpointKept || sessionKept) {
		c.spared[task.ID] = task.UpdatedAt
	}
	return err
}

// removeWork removes the task's tree and branches, and reports whether any had to stay.
func (c *cleaner) removeWork(ctx context.Context, task resume.Task, saved store.Checkpoint) (bool, error) {
	if task.Work.Slug == "" {
		return false, nil
	}
	board, err := c.store.Board(ctx, task.BoardID)
	if err != nil || board.Status != resume.BoardActive {
		return true, err // without the repository, nothing shows that the work is safe
	}
	mirror, err := reach(ctx, func() (*worktree.Mirror, error) { return c.openMirror(ctx, board) })
	if err != nil {
		return true, err
	}
	branches, err := reach(ctx, func() (worktree.Task, error) { return c.describe(ctx, board, task) })
	if err != nil {
		return true, err
	}
	// Where another node has carried the work on, the tree here only looks as if it had some of its own.
	if last, _ := os.ReadFile(c.checkpointFile(task.ID)); len(last) > 0 && string(last) != saved.Commit {
		if err := worktree.RemoveAll(mirror.TreeDir(branches.Slug)); err != nil {
			return true, err
		}
	}
	held, err := c.store.Value(ctx, forkKey(task.ID))
	if err != nil {
		return true, err
	}
	if branches.ForkPull != 0 {
		branches.ForkCommit = cmp.Or(held, branches.ForkCommit)
	}
	kept, err := reach(ctx, func() ([]worktree.Kept, error) {
		return mirror.Remove(ctx, branches, worktree.RemoveOptions{
			MergedHead: task.Work.MergedHead,
			Guard:      func(ctx context.Context) error { return stillDone(ctx, c.store, task.ID) },
		})
	})
	for _, k := range kept {
		c.log.Info("a done task's work is kept", "task", board.TaskName(task.Number), "what", k.What, "why", k.Why)
	}
	return len(kept) > 0, err
}

func (c *cleaner) holdsUnsavedTurns(ctx context.Context, task resume.Task) (bool, error) {
	local := c.unsaved(task.ID)
	i := slices.IndexFunc(task.Sessions, func(s resume.Session) bool { return s.Ref != "" && s.Ref == local.Ref })
	if i < 0 {
		return false, nil
	}
	saved, err := c.store.Transcript(ctx, task.ID, task.Sessions[i])
	if errors.Is(err, store.ErrNotFound) {
		return true, nil
	}
	return saved.Version == local.Base, err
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
