package workplace

import (
	"context"
	"errors"
	"time"

	"github.com/reprise-bot/reprise/internal/folder"
	"github.com/reprise-bot/reprise/internal/retry"
	"github.com/reprise-bot/reprise/internal/setting"
	"github.com/reprise-bot/reprise/internal/worktree"
	"github.com/reprise-bot/reprise/resume"
)

// A checkpoint's push is only a copy, and someone may be waiting to answer.
const (
	checkpointTimeout  = 30 * time.Second
	checkpointPatience = time.Second
)

// ErrStopped means that a person has stopped the run.
var ErrStopped = errors.New("the run was stopped")

func (m *managed) Deliver(ctx, patience context.Context, report *resume.Ended) error {
	// As if all will go well, so that the save before the push is the only one.
	if err := m.writeState(ctx); err != nil {
		return err
	}
	m.run.Log.Doing("Offering the work on " + m.task.PullBranch)
	task, _ := m.run.Lease.Latest()
	var head string
	outcome, err := retry.Get(patience, remoteRetries, func() (outcome worktree.Outcome, err error) {
		outcome, head, err = m.tree.Publish(ctx, m.message)
		return outcome, err
	})
	if withheld := m.tree.Withheld(); len(withheld) > 0 {
		m.notes = append(m.notes, "Files that the agent neither committed nor described are saved, but not pushed to "+m.task.PullBranch+": "+folder.Names(withheld)+".")
	}
	if approval, ok := errors.AsType[*worktree.ApprovalError](err); ok {
		report.Unapproved, report.Why = approval.Head, m.run.Secrets.Mask(approval.Why)
		return nil
	}
	needsPull := m.ownPull()
	switch {
	case err != nil:
		return err
	case outcome == worktree.Unapproved:
		report.Unapproved = m.task.ForkCommit
	// Work whose pull request is gone is offered anew.
	case outcome == worktree.Pushed, outcome == worktree.Standing && needsPull && !underReview(task.Work):
		report.Pushed = &resume.Pushed{Branch: m.task.PullBranch, Head: head, NeedsPull: needsPull}
	default:
		report.NoChange = true
	}
	if reworded := report.NoChange && underReview(task.Work) && !task.Memory.Described.RunAt.IsZero(); needsPull && (report.Pushed != nil || reworded) {
		report.Proposal = m.proposal(task, m.work)
	}
	return nil
}

// guardPush lets only the lease's holder push, and a stopped run nothing but its checkpoint.
func (m *managed) guardPush(ctx context.Context, branch string) error {
	if err := m.run.Lease.Confirm(ctx); err != nil {
		return err
	}
	if _, run := m.run.Lease.Latest(); branch == m.task.PullBranch && run.Status != resume.Running {
		return ErrStopped
	}
	return nil
}

func (m *managed) Save(ctx context.Context) error {
	if err := m.writeState(ctx); err != nil {
		return err
	}
	if err := m.tree.Save(ctx); err != nil || !setting.PushCheckpoints.Of(m.run.Board.Settings) {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, checkpointTimeout)
	defer cancel()
	patience, cancel := context.WithTimeout(ctx, checkpointPatience)
	defer cancel()
	if err := retry.Do(patience, remoteRetries, func() error { return m.tree.PushCheckpoint(ctx) }); err != nil {
		m.note("The work is saved, and `bot restore` gets it from the server, but the branch "+m.task.Branch+" does not show it", err)
	}
	return nil
}

// writeState fails only without the lease: a full disk must not keep the work from being saved.
func (m *managed) writeState(ctx context.Context) error {
	state, err := m.run.State(ctx)
	if err != nil {
		return err
	}
	if err := m.tree.WriteState(state.Phase, state.Status, state.Discussion); err != nil {
		m.note("The task's description in .reprise/ is out of date", err)
	}
	return nil
}
