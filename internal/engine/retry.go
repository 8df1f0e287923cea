package engine

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/reprise-bot/reprise/internal/db"
	"github.com/reprise-bot/reprise/internal/retry"
	"github.com/reprise-bot/reprise/resume"
	"github.com/reprise-bot/reprise/store"
)

// Not every cause announces its end, so what was given up is also tried now and
// then. A refused call still counts against the pace of writes, which keeps the tries few.
const (
	retryRound         = 5 * time.Minute
	maxRetryGap        = 24 * time.Hour
	maxRetriesPerRound = 10 // tasks
)

func (e *Engine) retryWrite(ctx context.Context, tx *store.Tx, w GivenUpWrite) error {
	return db.Of(tx).RetryWrite(ctx, db.RetryWriteParams{TaskID: w.TaskID, Key: w.Key, Now: e.store.Now().UnixMilli()})
}

// retryAfter sends again what was given up, where a delivery says that the cause may have gone.
func (e *Engine) retryAfter(ctx context.Context, tx *store.Tx, d resume.Delivery, taskID string) error {
	q, now := db.Of(tx), e.store.Now().UnixMilli()
	if d.Action == "unlocked" {
		return q.RetryWritesOfTask(ctx, db.RetryWritesOfTaskParams{TaskID: taskID, Now: now})
	}
	regained := slices.ContainsFunc(d.Repos, func(r resume.Repo) bool { return r.Status == resume.BoardActive })
	if !regained && d.Event != "installation" {
		return nil
	}
	boards, err := q.BoardsOfInstallation(ctx, d.Installation.ID)
	for _, board := range boards {
		named := slices.ContainsFunc(d.Repos, func(r resume.Repo) bool { return r.ID == board.RepoID })
		if board.Status != string(resume.BoardActive) || !named && d.Event != "installation" {
			continue
		}
		if err := q.RetryWritesOfBoard(ctx, db.RetryWritesOfBoardParams{BoardID: board.ID, Now: now}); err != nil {
			return err
		}
	}
	return err
}

// TendWrites makes a round of [Engine.RetryDueWrites] now and then, until ctx ends.
func (e *Engine) TendWrites(ctx context.Context) {
	for wait := time.Duration(0); retry.Sleep(ctx, wait); wait = retryRound {
		if err := e.RetryDueWrites(ctx); err != nil && ctx.Err() == nil {
			e.log.Error("looking after writes that were given up", "error", err)
		}
	}
}

// RetryDueWrites sends again the given-up writes whose turn has come, and drops those that are outdated.
func (e *Engine) RetryDueWrites(ctx context.Context) error {
	tasks, err := db.Of(e.store).TasksWithGivenUpWrites(ctx)
	errs, retried := []error{err}, map[string]bool{}
	for _, task := range tasks {
		errs = append(errs, e.withGivenUp(ctx, task.ID, func(tx *store.Tx, task resume.Task, writes []GivenUpWrite) error {
			board, err := tx.Board(ctx, task.BoardID)
			if err != nil || board.Status != resume.BoardActive || len(retried) >= maxRetriesPerRound {
				return err
			}
			for _, w := range writes {
				if w.due(e.store.Now()) {
					retried[task.ID] = true
					err = errors.Join(err, e.retryWrite(ctx, tx, w))
				}
			}
			return err
		}))
	}
	return errors.Join(errs...)
}

// due spaces the tries ever wider. A notice has none, since a late one is no news.
func (w GivenUpWrite) due(now time.Time) bool {
	gap := min(max(3*w.TriedAt.Sub(w.Since), retryRound), maxRetryGap)
	return w.Kind != resume.WriteNotice && !w.Retrying && now.Sub(w.TriedAt) >= gap
}
