package worktree

import (
	"context"
	"errors"
	"fmt"
)

// maxPushAttempts bounds how often Publish starts again because someone pushed at the same moment.
const maxPushAttempts = 4

// PublishOptions say what to push, and what must not leave.
type PublishOptions struct {
	// PullRequest pushes the real commits to the pull request's branch as well.
	PullRequest bool
	// Untouched promises that nothing has written to the tree since Checkpoint, which spares
	// reading it again.
	Untouched bool
	// Secrets may appear in no file, path or commit message that is pushed.
	Secrets []string
	// Guard, if set, runs right before each push. Its error stops Publish and is returned.
	Guard func(context.Context) error
}

// Publish pushes the tree's checkpoint to the task's branch, after merging in what people pushed,
// and confirms each push. It is safe to repeat.
//
// It returns the checkpoint that now describes the tree: a new one after a merge, and one without
// a bundle once it is pushed. Store it whenever its Commit is set, even beside an error. The errors
// to expect are ConflictError, RefusedError, SecretError and UnreachableError.
func (t *Tree) Publish(ctx context.Context, opts PublishOptions) (cp Checkpoint, err error) {
	defer wrap(&err, "publishing")
	for range maxPushAttempts {
		if cp, err = t.publish(ctx, opts); !errors.Is(err, errMoved) {
			break
		}
	}
	if errors.Is(err, errMoved) {
		err = &UnreachableError{err}
	}
	if cp.Commit == "" {
		return Checkpoint{}, err
	}
	cp, bundleErr := t.withBundle(ctx, cp)
	if bundleErr != nil {
		return Checkpoint{}, errors.Join(err, bundleErr)
	}
	return cp, err
}

func (t *Tree) publish(ctx context.Context, opts PublishOptions) (Checkpoint, error) {
	if err := t.refresh(ctx); err != nil {
		return Checkpoint{}, err
	}
	c, s, err := t.reread(ctx, opts.Untouched)
	if err != nil {
		return Checkpoint{}, err
	}
	branch, pull := t.task.Branch(), t.task.PullRequestBranch()
	if s, err = t.takeInBranch(ctx, s, branch, false); err != nil {
		return Checkpoint{}, err
	}
	// Trouble with the pull request's branch does not keep the work from the task's own.
	var pullErr error
	if opts.PullRequest {
		s, pullErr = t.readyPull(ctx, s)
	}
	cp, err := t.checkpoint(ctx, c, s)
	if err != nil {
		return Checkpoint{}, err
	}
	if err := t.mirror.findSecrets(ctx, cp.Commit, append(t.public(), t.heads.tips[branch]), opts.Secrets); err != nil {
		return cp, err
	}
	if err := t.push(ctx, branch, cp.Commit, cp.Head, opts); err != nil {
		return cp, err
	}
	if !opts.PullRequest || pullErr != nil {
		return cp, pullErr
	}
	return cp, t.push(ctx, pull, cp.Head, cp.Head, opts)
}

// readyPull merges the pull request's branch into s, and checks that s.head may go there.
// On an error it returns s as it was.
func (t *Tree) readyPull(ctx context.Context, s snapshot) (snapshot, error) {
	pull := t.task.PullRequestBranch()
	tip := t.heads.tips[pull]
	refuse := func(cause string) (snapshot, error) { return s, &RefusedError{Branch: pull, Cause: cause} }
	if t.task.PullBranch != "" && tip == "" {
		return refuse("the pull request's branch has been deleted")
	}
	if files, err := t.unresolved(ctx, s.head); err != nil {
		return s, err
	} else if len(files) > 0 {
		return s, &ConflictError{Files: files}
	}
	if s.merging != "" {
		return refuse("a merge is not committed yet")
	}
	if clean, err := t.copyOf(ctx, s.head); err != nil {
		return s, err
	} else if clean != s.head {
		return refuse(fmt.Sprintf("a commit changes %s/ or one of the operator's files", stateDir))
	}
	merged, err := t.takeInBranch(ctx, s, pull, false)
	if err != nil {
		return s, err
	}
	return merged, nil
}

// push moves branch to commit, whose last real commit is head.
func (t *Tree) push(ctx context.Context, branch, commit, head string, opts PublishOptions) error {
	old := t.heads.tips[branch]
	if old != "" && branch != t.task.Branch() {
		if forward, err := t.repo.Reached(ctx, old, commit); err != nil {
			return err
		} else if !forward {
			return &RefusedError{Branch: branch, Cause: "it would not be a fast-forward"}
		}
	}
	if old != commit {
		if err := t.mirror.push(ctx, t.task, branch, old, commit, opts.Guard); err != nil {
			return err
		}
	}
	t.heads = t.heads.with(branch, commit)
	t.record.Published[branch] = head
	return t.save()
}
