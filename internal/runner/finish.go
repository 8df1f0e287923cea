package runner

import (
	"context"
	"errors"
	"fmt"
	"os"
	"time"

	"github.com/reprise-bot/reprise/internal/engine"
	"github.com/reprise-bot/reprise/internal/supervisor"
	"github.com/reprise-bot/reprise/internal/worktree"
	"github.com/reprise-bot/reprise/resume"
	"github.com/reprise-bot/reprise/store"
)

// saveTimeout bounds packing and pushing, during which git may run whatever the agent set up.
const saveTimeout = 15 * time.Minute

// unstored is the part of a checkpoint that the database does not have yet.
type unstored struct {
	transcript *store.Transcript
	tree       worktree.Checkpoint
}

// finish saves the session and the tree, pushes, and reports. failure is what
// ended the work, if anything did; working says whether the run has been stopped.
func (x *execution) finish(ctx, working context.Context, failure error) error {
	if failure != nil {
		x.fail(failure)
	}
	saving, cancel := context.WithTimeout(ctx, saveTimeout)
	defer cancel()
	x.unstored.transcript = x.packSession(saving)
	if x.tree != nil && ctx.Err() == nil {
		x.saveTree(saving, working)
	}

	if errors.Is(failure, supervisor.ErrInterrupted) {
		// Like any crash, this is left to the lease's expiry, which counts the tries.
		x.log.Warn("run interrupted", "error", errors.Join(failure, x.storeCheckpoint(ctx)))
		return nil
	}
	ended, err := x.end(ctx)
	switch {
	case err == nil:
		x.stored()
		x.logEnd(changedRun(ended, x.run))
		return nil
	case engine.Refused(err, resume.LeaseLost) || engine.Refused(context.Cause(ctx), resume.LeaseLost):
		x.log.Warn("run abandoned: its lease was lost")
		return nil
	default:
		return fmt.Errorf("reporting the end of run %s: %w", x.run.ID, err)
	}
}

// end commits the report together with whatever is unstored.
func (x *execution) end(ctx context.Context) (resume.Decision, error) {
	if err := x.lease.flush(ctx); err != nil {
		return resume.Decision{}, err
	}
	return insist(ctx, func() (resume.Decision, error) {
		return x.engine.SubmitWith(ctx, x.task.ID, x.report, func(tx *store.Tx, d resume.Decision) error { return x.write(ctx, tx, d.Task) })
	})
}

// storeCheckpoint stores the transcript and the tree as a whole, under the lease.
func (x *execution) storeCheckpoint(ctx context.Context) error {
	err := x.lease.confirm(ctx, func(tx *store.Tx, task resume.Task) error { return x.write(ctx, tx, task) })
	if err == nil {
		x.stored()
	}
	return err
}

func (x *execution) write(ctx context.Context, tx *store.Tx, task resume.Task) error {
	// A stopped run's session may have been replaced, by a handoff for one, while its agent was exiting.
	if x.superseded(task) {
		return nil
	}
	if t := x.unstored.transcript; t != nil {
		if err := tx.SaveTranscript(ctx, task.ID, *t); err != nil {
			return err
		}
	}
	if x.unstored.tree.Commit == "" {
		return nil
	}
	return tx.SaveCheckpoint(ctx, x.task, store.Checkpoint(x.unstored.tree))
}

// superseded reports whether a person has put another session in the run's place.
func (x *execution) superseded(task resume.Task) bool {
	own := x.task.SessionOf(x.run)
	for _, session := range task.Sessions {
		if session.Slot == own.Slot && session.Ref != "" && session.LinkedAt.After(x.claimedAt) {
			return session.Ref != x.session.Ref || !session.LinkedAt.Equal(own.LinkedAt)
		}
	}
	return false
}

// stored brings this node's notes up to date. If that fails, they only make it keep too much.
func (x *execution) stored() {
	if x.unstored.transcript != nil {
		_ = x.forgetUnsaved()
	}
	if task, _ := x.lease.latest(); x.unstored.tree.Commit != "" && !x.superseded(task) {
		_ = os.WriteFile(x.checkpointFile(x.task.ID), []byte(x.unstored.tree.Commit), 0o600)
	}
	x.unstored = unstored{}
}

func (x *execution) logEnd(run resume.Run) {
	log := x.log.With("agent", run.Agent)
	switch run.Status {
	case resume.Failed:
		log.Warn("run failed", "reason", clip(x.secrets.mask(x.cause.Error()), maxReasonBytes))
	case resume.Queued:
		log.Info("run queued again", "reason", run.Reason)
	default:
		log.Info("run " + string(run.Status))
	}
}
