package engine

import (
	"context"
	"errors"

	"github.com/reprise-bot/reprise/internal/db"
	"github.com/reprise-bot/reprise/resume"
	"github.com/reprise-bot/reprise/store"
)

// Hold tells the engine that this process is executing a run, until release is
// called. The process then never takes that lease away itself, so a laptop that
// wakes from sleep carries on where it was.
func (e *Engine) Hold(lease resume.Lease) (release func()) {
	e.local.Store(lease, true)
	return func() { e.local.Delete(lease) }
}

// Renew extends a run's lease, records its progress and new log lines, and
// returns the run as it now stands, which may be cancelled. also, if set, joins
// the transaction. A lost lease is a *resume.Refusal, and nothing is saved.
// It goes ahead of other writes, and also may run twice.
func (e *Engine) Renew(ctx context.Context, run resume.Run, progress resume.Progress, lines []store.LogLine,
	also func(*store.Tx, resume.Task) error,
) (renewed resume.Run, err error) {
	err = e.store.Update(db.Urgent(ctx), func(tx *store.Tx) error {
		task, err := tx.LockTask(ctx, run.TaskID)
		if err != nil {
			return err
		}
		if renewed, err = tx.Renew(ctx, run.Lease(), e.policy.Lease, progress); err != nil {
			return err
		}
		if len(lines) > 0 {
			if err := tx.AppendLog(ctx, renewed, lines); err != nil {
				return err
			}
		}
		if also == nil {
			return nil
		}
		return also(tx, task)
	})
	if errors.Is(err, store.ErrNotFound) {
		err = &resume.Refusal{Kind: resume.LeaseLost, Message: "The run's lease has been lost."}
	}
	return renewed, err
}

// Refused reports whether err is a refusal of this kind.
func Refused(err error, kind resume.RefusalKind) bool {
	refusal, ok := errors.AsType[*resume.Refusal](err)
	return ok && refusal.Kind == kind
}

func (e *Engine) expireLeases(ctx context.Context) error {
	runs, err := e.store.LeasedRuns(ctx)
	errs := []error{err}
	for _, run := range runs {
		if _, ours := e.local.Load(run.Lease()); ours || e.store.Now().Before(run.LeaseUntil) {
			continue
		}
		_, err := e.Submit(ctx, run.TaskID, resume.LeaseExpired{Lease: run.Lease()})
		if err == nil {
			e.log.Warn("a run's lease has expired", "run", run.ID, "node", run.Node)
		} else if !Refused(err, resume.Conflict) && !Refused(err, resume.LeaseLost) {
			errs = append(errs, err)
		}
	}
	return errors.Join(errs...)
}
