package store

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/riverqueue/river"
	"github.com/riverqueue/river/rivertype"

	"github.com/reprise-bot/reprise/store/internal/db"
)

// jobPatience is how long work may stand before it is given another job.
const jobPatience = 10 * time.Second

func (tx *Tx) patience() int64 { return millis(tx.now().Add(jobPatience)) }

// Rearm gives a job to all work that is due: retries whose time has come, and
// whatever lost its job in a crash. Every node calls it about once a second.
func (s *Store) Rearm(ctx context.Context) error {
	now := millis(s.now())
	withEvents, eventsErr := s.q.TasksWithDueEvents(ctx, now)
	withWrites, writesErr := s.q.TasksWithDueWrites(ctx, now)
	runs, runsErr := s.q.DueRuns(ctx, now)
	if err := errors.Join(eventsErr, writesErr, runsErr); err != nil {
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
		errs = append(errs, s.Update(ctx, func(tx *Tx) error { return tx.rearmRun(ctx, run.ID, run.JobID) }))
	}
	return errors.Join(errs...)
}

// rearmRun replaces a queued run's job unless that still waits, for a free
// runner or as long as a runner asked.
func (tx *Tx) rearmRun(ctx context.Context, runID string, jobID int64) error {
	job, err := tx.store.jobs.JobGetTx(ctx, tx.tx, jobID)
	if err != nil && !errors.Is(err, river.ErrNotFound) {
		return err
	}
	if err == nil && job.Kind == (runJob{}).Kind() && (job.State == rivertype.JobStateAvailable || job.State == rivertype.JobStateScheduled) {
		return tx.q.SetRunJob(ctx, db.SetRunJobParams{ID: runID, JobID: jobID, DueAt: tx.patience()})
	}
	if err == nil && job.State == rivertype.JobStateRunning && tx.now().Sub(*job.AttemptedAt) < jobPatience {
		return nil // a runner is about to claim it
	}
	return tx.dispatch(ctx, runID, time.Time{})
}

// dispatch offers a queued run to the runners. A parked one is left to Rearm.
func (tx *Tx) dispatch(ctx context.Context, runID string, notBefore time.Time) error {
	if notBefore.After(tx.now()) {
		return tx.q.SetRunJob(ctx, db.SetRunJobParams{ID: runID, DueAt: millis(notBefore) + 1})
	}
	inserted, err := tx.store.jobs.InsertTx(ctx, tx.tx, runJob{runID}, nil)
	if err != nil {
		return fmt.Errorf("queueing run %s: %w", runID, err)
	}
	tx.queues[runsQueue] = true
	return tx.q.SetRunJob(ctx, db.SetRunJobParams{ID: runID, JobID: inserted.Job.ID, DueAt: tx.patience()})
}
