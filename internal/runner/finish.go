package runner

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/reprise-bot/reprise/internal/clip"
	"github.com/reprise-bot/reprise/internal/engine"
	"github.com/reprise-bot/reprise/internal/supervisor"
	"github.com/reprise-bot/reprise/internal/workplace"
	"github.com/reprise-bot/reprise/resume"
	"github.com/reprise-bot/reprise/store"
)

// saveTimeout bounds packing and pushing, during which git may run whatever the agent set up.
const saveTimeout = 15 * time.Minute

// deliver offers finished work. working says whether the run has been stopped.
func (x *execution) deliver(ctx, working context.Context, place workplace.Place) {
	err := place.Deliver(ctx, working, &x.report.Ended)
	if err != nil && errors.Is(context.Cause(working), errShutdown) {
		err = errShutdown // there was no time to try again
	}
	if err != nil {
		x.report.fail(err)
	}
}

// save stores the work and the session, or else neither: elsewhere the session would remember edits that the files lack.
func (x *execution) save(ctx context.Context, place workplace.Place, p purpose) {
	err := place.Save(ctx)
	for _, note := range place.Notes() {
		x.report.note(note)
	}
	if err == nil || x.lease.lasts.Err() != nil {
		return
	}
	p.discard()
	x.report.warn("This run's work could not be saved, and is lost if the task goes on on another runner", err)
	if x.report.Failure == "" && x.report.Pushed == nil {
		x.report.fail(err)
	}
}

// store commits a write together with the session, under the lease.
func (x *execution) store(ctx context.Context, p purpose, write func(*store.Tx) error) error {
	err := x.lease.confirmWith(ctx, func(tx *store.Tx, task resume.Task) error {
		if err := p.store(ctx, tx, task); err != nil {
			return err
		}
		return write(tx)
	})
	if err == nil {
		p.stored()
	}
	return err
}

// end commits the report. If it cannot, the lease lapses and the run is tried again, as after a crash.
func (x *execution) end(ctx context.Context, p purpose) error {
	if errors.Is(x.report.cause, supervisor.ErrInterrupted) {
		// This is a crash too, and the lease's expiry counts the tries.
		x.log.Warn("run interrupted", "error", errors.Join(x.report.cause, x.store(ctx, p, func(*store.Tx) error { return nil })))
		return nil
	}
	ended, err := x.commitReport(ctx, p)
	if err != nil && ctx.Err() == nil && !engine.Refused(err, resume.LeaseLost) {
		p.discard()
		x.report.tellOperator("The run's report could not be stored, so it is reported as failed", err)
		x.report.Summary, x.report.Paths = "", nil
		x.report.fail(fmt.Errorf("storing the run's result: %w", err))
		ended, err = x.commitReport(ctx, p)
	}
	switch {
	case err == nil:
		x.logEnd(ended)
	case engine.Refused(err, resume.LeaseLost) || engine.Refused(context.Cause(ctx), resume.LeaseLost):
		x.log.Warn("run abandoned: its lease was lost")
	default:
		return fmt.Errorf("reporting the end of run %s: %w", x.report.RunID, err)
	}
	return nil
}

// commitReport also stores a session that no save has taken along.
func (x *execution) commitReport(ctx context.Context, p purpose) (resume.Run, error) {
	if err := x.lease.flush(ctx); err != nil {
		x.report.tellOperator("The end of the run's log could not be stored", err)
	}
	d, err := x.lease.submitWith(ctx, x.report.Ended, func(tx *store.Tx, d resume.Decision) error { return p.store(ctx, tx, d.Task) })
	if err == nil {
		p.stored()
	}
	return changedRun(d, x.lease.claimed), err
}

func (x *execution) logEnd(run resume.Run) {
	log := x.log.With("agent", run.Agent)
	switch {
	case run.Status == resume.Failed && x.report.cause != nil:
		log.Warn("run failed", "reason", clip.Head(x.secrets.Mask(x.report.cause.Error()), maxReasonBytes))
	case run.Status == resume.Queued:
		log.Info("run queued again", "reason", run.Reason)
	default:
		log.Info("run " + string(run.Status))
	}
}
