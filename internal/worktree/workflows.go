package worktree

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/reprise-bot/reprise/internal/git"
)

const workflowsDir = ".github/workflows"

// errCaughtUp means that the base has been merged into the work, which is to be pushed again.
var errCaughtUp = fmt.Errorf("the base was brought in: %w", errMoved)

// catchUp deals with the error of pushing tip. Without the Workflows permission, GitHub also refuses
// a branch that is merely behind on those files. That is nobody's fault, and merging the base mends it.
func (t *Tree) catchUp(ctx context.Context, tip string, mayMerge bool, pushErr error) error {
	refused, ok := errors.AsType[*git.RefusedError](pushErr)
	if !ok || !refused.Workflows {
		return pushErr
	}
	base := t.baseTip()
	if base != t.ledger.Base.Seen {
		return errMoved
	}
	// Beside the base, the work may start on people's changes; beside its start, it may have merged the base.
	besideBase, baseErr := t.workflowsSince(ctx, base, tip)
	besideStart, startErr := t.workflowsSince(ctx, t.start(), tip)
	behind, behindErr := t.workflowsSince(ctx, tip, base)
	if err := errors.Join(baseErr, startErr, behindErr); err != nil {
		return err
	}
	if slices.ContainsFunc(besideBase, func(name string) bool { return slices.Contains(besideStart, name) }) {
		return pushErr
	}
	if len(behind) > 0 && mayMerge {
		// Once begun, a checkout must not be left half done.
		if err := t.mergeBase(context.WithoutCancel(ctx)); err != nil {
			return err
		}
	}
	refused.Cause = "GitHub wants the Workflows permission, for a workflow file that is not this task's work. Grant it to the App, and try again"
	return pushErr
}

// workflowsSince lists the workflow files that a commit has changed since it parted from another.
func (t *Tree) workflowsSince(ctx context.Context, other, commit string) ([]string, error) {
	fork, err := t.repo.MergeBase(ctx, other, commit)
	if err != nil {
		return nil, err
	}
	changes, err := t.repo.Diff(ctx, cmp.Or(fork, other), commit, workflowsDir)
	return git.Paths(changes), err
}

// mergeBase fails with errCaughtUp if it has changed the work.
func (t *Tree) mergeBase(ctx context.Context) error {
	fork, err := t.repo.MergeBase(ctx, t.ledger.Head, t.baseTip())
	if err != nil {
		return err
	}
	name, moves := "origin/"+t.baseName(), t.moves
	err = t.takeInOne(ctx, news{name: name, anchor: fork, tip: t.baseTip(), mergeOnly: true, taken: func() error { return nil }})
	if problem, ok := errors.AsType[*UnfinishedError](err); ok {
		problem.What = fmt.Sprintf("the workflow files of %s have changed, so GitHub takes no push until it is merged in", name)
	}
	if err != nil || t.moves == moves {
		return err
	}
	t.note("the base, %s, was merged into the work, since GitHub refuses a branch that lacks its changes to workflow files", t.baseName())
	t.ledger.Tell = append(t.ledger.Tell, fmt.Sprintf("After your last run, %s was merged into your branch for its workflow files.", name))
	return errCaughtUp
}
