package worktree

import (
	"context"
	"errors"
	"fmt"

	"github.com/reprise-bot/reprise/internal/checkpoint"
	"github.com/reprise-bot/reprise/internal/folder"
	"github.com/reprise-bot/reprise/internal/git"
)

// This file sees to it that a run which changed nothing pushes nothing.

// checkpointStays reports whether the pushed checkpoint still shows the task's own work.
func (t *Tree) checkpointStays(ctx context.Context, s checkpoint.Snapshot, public []string) (bool, error) {
	if tip := t.branchTip(); t.offers || tip == "" || tip != t.ledger.Checkpoint {
		return false, nil
	}
	last, err := checkpoint.Read(ctx, t.repo, t.ledger.Checkpoint)
	if err != nil || last.Merging != s.Merging {
		return false, err
	}
	if last.Head == s.Head {
		return t.sameWork(ctx, last.Files, s.Files)
	}
	// Taking in people's commits is no change, if all was and is published.
	for _, each := range []checkpoint.Snapshot{last, s} {
		published, err := t.repo.Reached(ctx, each.Head, public...)
		if err != nil || !published {
			return false, err
		}
		if uncommitted, err := t.hasUncommitted(ctx, each); err != nil || uncommitted {
			return false, err
		}
	}
	return t.sameWork(ctx, last.Files, s.Files, checkpoint.StateDir)
}

// sameWork reports whether two trees differ, under paths if any are given, in nothing but what Reprise writes about the task.
func (t *Tree) sameWork(ctx context.Context, a, b string, paths ...string) (bool, error) {
	changes, err := t.repo.Diff(ctx, a, b, paths...)
	return len(without(git.Paths(changes), []string{checkpoint.StatusFile, checkpoint.DiscussionFile})) == 0, err
}

// hasUncommitted does not count .reprise/.
func (t *Tree) hasUncommitted(ctx context.Context, s checkpoint.Snapshot) (bool, error) {
	files, filesErr := t.withPathsOf(ctx, s.Files, s.Head, []string{checkpoint.StateDir})
	committed, err := t.treeOf(ctx, s.Head)
	return files != committed, errors.Join(filesErr, err)
}

// checkDeleted keeps a branch that people deleted from coming back with nothing new on it.
func (t *Tree) checkDeleted(head string) error {
	if t.pullTip() != "" || head != t.ledger.Pull.Seen || head == t.task.ApprovedPush {
		return nil
	}
	t.idle = true
	return &ApprovalError{Head: head, Why: fmt.Sprintf("People deleted %s, and the work has not changed since. Pushing it would bring that branch back.", t.task.PullBranch)}
}

// RunScript runs one of the repository's commands, and keeps what that writes from passing for the agent's work.
func (t *Tree) RunScript(ctx context.Context, script func() error) error {
	t.saved = false
	l, err := t.look(ctx)
	clean := err == nil && len(l.Changed)+len(l.Untracked) == 0
	if err == nil && !clean && t.ledger.Leftovers != "" {
		files, err := t.files(ctx, l)
		clean = err == nil && t.areLeftovers(l.Head, files)
	}
	if clean {
		defer t.noteLeftovers(ctx)
	}
	return script()
}

// noteLeftovers records that nothing which is uncommitted is the agent's. If git fails here, it does so again where that is said.
func (t *Tree) noteLeftovers(ctx context.Context) {
	t.ledger.Leftovers = ""
	if l, err := t.look(ctx); err == nil && len(l.Changed)+len(l.Untracked) > 0 {
		if files, err := t.files(ctx, l); err == nil {
			t.ledger.Leftovers = mark(l.Head, files)
		}
	}
}

// areLeftovers reports whether only setup and verify have made the working files differ from head.
func (t *Tree) areLeftovers(head, files string) bool { return t.ledger.Leftovers == mark(head, files) }

// onlyLeftovers reports whether there would be nothing to publish but for what setup and verify wrote.
func (t *Tree) onlyLeftovers(ctx context.Context, f finished) (bool, error) {
	if !t.areLeftovers(f.Head, f.files) {
		return false, nil
	}
	if outcome, err := t.outcomeOf(ctx, f.Head); err != nil || outcome == Pushed && f.Head != t.ledger.Pull.Seen {
		return false, err
	}
	changes, err := t.repo.Diff(ctx, f.Head, f.files)
	if t.finished {
		t.note("what only the repository's setup or verify command changed is not published: %s", folder.Names(git.Paths(changes)))
	}
	return true, err
}
