package store

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/reprise-bot/reprise/internal/db"
)

// jobPatience is how long work may stand before it is given another job.
const jobPatience = 10 * time.Second

func (tx *Tx) patience() int64 { return millis(tx.now().Add(jobPatience)) }

// Rearm gives a job to all work that is due: retries whose time has come, runs
// whose turn has, and whatever lost its job in a crash. Every node calls it about once a second.
func (s *Store) Rearm(ctx context.Context) error {
	now, brief := millis(s.now()), s.forStatements(ctx)
	withEvents, eventsErr := s.q.TasksWithDueEvents(brief, now)
	withWrites, writesErr := s.q.TasksWithDueWrites(brief, now)
	runs, runsErr := s.q.DueRuns(brief, now)
	withRuns, waitingErr := s.q.BoardsWithWaitingRuns(brief, now)
	if err := errors.Join(eventsErr, writesErr, runsErr, waitingErr); err != nil {
		return fmt.Errorf("looking for work that is due: %w", err)
	}
	// A transaction each, so that none holds rows of two tasks and can deadlock.
	var errs []error
	for _, taskID := range withEvents {
		errs = append(errs, s.Update(ctx, func(tx *Tx) error {
			rearmed, err := tx.q.RearmEvents(ctx, db.RearmEventsParams{TaskID: taskID, Now: now, Next: tx.patience()})
			if rearmed > 0 {
				tx.jobs[eventsJob{taskID}] = true
			}
			return err
		}))
	}
	for _, taskID := range withWrites {
		errs = append(errs, s.Update(ctx, func(tx *Tx) error {
			rearmed, err := tx.q.RearmWrites(ctx, db.RearmWritesParams{TaskID: taskID, Now: now, Next: tx.patience()})
			if rearmed > 0 {
				tx.jobs[writesJob{taskID}] = true
			}
			return err
		}))
	}
	for _, run := range runs {
		errs = append(errs, s.rearmRun(ctx, run.ID, run.JobID))
	}
	for _, boardID := range withRuns {
		errs = append(errs, s.offerWaitingRuns(ctx, boardID))
	}
	return errors.Join(errs...)
}
