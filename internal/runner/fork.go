package runner

import (
	"context"
	"os"

	"github.com/reprise-bot/reprise/internal/worktree"
	"github.com/reprise-bot/reprise/resume"
	"github.com/reprise-bot/reprise/store"
)

// forkKey names the stored value that says which of a fork's commits a task's work holds.
func forkKey(taskID string) string { return "fork:" + taskID }

// forkCommit chooses the fork's commit to work on, and records it before the tree takes it in.
//
// Approving that commit must cover all that the tree has from the fork. So the
// work stays on an unapproved commit that the fork has since dropped from its
// history, and a run that publishes takes in nothing new.
func (x *execution) forkCommit(ctx context.Context, saved worktree.Checkpoint) (string, error) {
	head := x.branches.ForkCommit
	held, err := insist(ctx, func() (string, error) { return x.store.Value(ctx, forkKey(x.task.ID)) })
	if err != nil || held == head {
		return held, err
	}
	_, noTree := os.Lstat(x.mirror.TreeDir(x.branches.Slug))
	switch begun := held != "" && (saved.Commit != "" || noTree == nil); {
	case begun && x.run.Trigger.Kind == resume.ByPublish:
		return held, nil
	case begun && held != x.task.Work.Approved:
		kept, err := reach(ctx, func() (bool, error) { return x.mirror.ForkContinues(ctx, x.branches, held) })
		if err != nil {
			return "", err
		}
		if !kept {
			x.journal.notice("The fork's history was rewritten. The work stays on its commit %s until that is approved.", held)
			return held, nil
		}
	}
	return head, x.lease.confirm(ctx, func(tx *store.Tx, task resume.Task) error { return tx.SetValue(ctx, forkKey(task.ID), head) })
}

// unapproved returns the fork's commit that forbids any push, or "".
func (x *execution) unapproved() string {
	if commit := x.branches.ForkCommit; commit != x.task.Work.Approved {
		return commit
	}
	return ""
}
