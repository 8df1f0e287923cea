package worktree

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/reprise-bot/reprise/internal/git"
)

// Kept is something that Remove left in place.
type Kept struct {
	What string // "the working tree", or "branch NAME"
	Why  string
}

// RemoveOptions say what else holds a task's work.
type RemoveOptions struct {
	// MergedHead is the head commit of the task's merged pull request. After a squash or rebase it
	// is on no branch, yet its work is safe.
	MergedHead string
	// Guard, if set, runs right before anything is deleted. Its error stops Remove and is returned.
	Guard func(context.Context) error
}

// Remove deletes a done task's tree and branches, except what holds work that exists nowhere
// else. .reprise/ does not count as work, and a person's branch is never deleted.
func (m *Mirror) Remove(ctx context.Context, task Task, opts RemoveOptions) (kept []Kept, err error) {
	defer wrap(&err, "removing working tree and branches")
	if err := task.check(); err != nil {
		return nil, err
	}
	if opts.MergedHead != "" && !git.IsID(opts.MergedHead) {
		return nil, fmt.Errorf("invalid merged commit %.80q", opts.MergedHead)
	}
	t := m.newTree(task)
	if err := t.refresh(ctx); err != nil {
		return nil, err
	}
	for _, commit := range []string{opts.MergedHead, task.ForkCommit} {
		if err := m.fetchIfKept(ctx, commit); err != nil {
			return nil, err
		}
	}
	safe, err := t.repo.Present(ctx, t.heads.defaultTip(), t.heads.tips[task.PullBranch], task.ForkCommit, opts.MergedHead)
	if err != nil {
		return nil, err
	}
	if !slices.Contains(safe, task.ForkCommit) {
		t.task.ForkCommit = ""
	}
	// The tree is judged first, while the branches that it may rely on are still there.
	treeWhy, err := t.onlyInTree(ctx, safe)
	if err != nil {
		return nil, err
	}
	for _, branch := range []string{task.Branch(), task.PullRequestBranch()} {
		if branch == task.PullBranch || t.heads.tips[branch] == "" {
			continue
		}
		why, err := t.removeBranch(ctx, branch, safe, opts.Guard)
		if err != nil {
			return kept, err
		}
		if why != "" {
			kept = append(kept, Kept{What: "branch " + branch, Why: why})
		}
	}
	if treeWhy != "" {
		return append(kept, Kept{What: "the working tree", Why: treeWhy}), nil
	}
	if opts.Guard != nil {
		if err := opts.Guard(ctx); err != nil {
			return kept, err
		}
	}
	return kept, errors.Join(t.discard(), t.forget(ctx))
}

// removeBranch deletes a branch, or says why not.
func (t *Tree) removeBranch(ctx context.Context, branch string, safe []string, guard func(context.Context) error) (string, error) {
	tip := t.heads.tips[branch]
	s, err := readSnapshot(ctx, t.repo, tip)
	if err != nil {
		return "", err
	}
	if s.head, err = t.copyOf(ctx, s.head); err != nil {
		return "", err
	}
	if why, err := t.beyond(ctx, s, safe); why != "" || err != nil {
		return why, err
	}
	err = t.mirror.push(ctx, t.task, branch, tip, "", guard)
	if refused, ok := errors.AsType[*RefusedError](err); ok {
		return refused.Cause, nil
	}
	if errors.Is(err, errMoved) {
		return "someone has just pushed to it", nil
	}
	return "", err
}

// beyond says what work s holds that the safe commits do not, or "".
func (t *Tree) beyond(ctx context.Context, s snapshot, safe []string) (string, error) {
	if held, err := t.repo.Reached(ctx, s.head, safe...); err != nil || !held {
		return "it has commits that are not merged", err
	}
	if dirty, err := t.mirror.differs(ctx, s.head, s.files); err != nil || dirty {
		return "it has uncommitted work", err
	}
	return "", nil
}

// onlyInTree says what work would be lost with the tree, or "". A branch of the task counts as a
// safe place: it is deleted only when its own work is safe.
func (t *Tree) onlyInTree(ctx context.Context, safe []string) (string, error) {
	if !t.exists() {
		return "", nil
	}
	c, s, err := t.read(ctx)
	if errors.Is(err, ErrTooLarge) {
		return "it has work that is too large to push", nil
	}
	if err != nil {
		return "", err
	}
	tip := t.heads.tips[t.task.Branch()]
	safe = slices.Concat(safe, []string{tip, t.heads.tips[t.task.PullRequestBranch()]})
	if why, err := t.setAside(ctx, c, safe); why != "" || err != nil {
		return why, err
	}
	if held, err := t.repo.Reached(ctx, s.head, safe...); err != nil || !held {
		return "it has commits that were never pushed", err
	}
	for _, saved := range git.Distinct(s.head, tip) {
		if dirty, err := t.mirror.differs(ctx, saved, s.files); err != nil || !dirty {
			return "", err
		}
	}
	return "it has uncommitted work that was never pushed", nil
}

// setAside looks for work that no checkpoint holds: stashes, other branches, nested repositories.
func (t *Tree) setAside(ctx context.Context, c checkout, safe []string) (string, error) {
	refs, err := c.repo.Line(ctx, "for-each-ref", "--no-merged=HEAD", "--format=%(objectname) %(refname:short)", "refs/heads", "refs/stash")
	if err != nil {
		return "", err
	}
	for line := range strings.Lines(refs) {
		id, name, _ := strings.Cut(strings.TrimSpace(line), " ")
		id, err := t.repo.Resolve(ctx, id)
		held := false
		if err == nil && id != "" {
			held, err = t.repo.Reached(ctx, id, safe...)
		}
		if err != nil || !held {
			return fmt.Sprintf("%q in it has commits that were never pushed", name), err
		}
	}
	if len(t.Nested) > 0 {
		return fmt.Sprintf("%q in it is a repository of its own", t.Nested[0]), nil
	}
	return "", nil
}

// forget drops the task's refs from the mirror, and lets git pack and prune if that is due.
func (t *Tree) forget(ctx context.Context) error {
	names, err := t.repo.Line(ctx, "for-each-ref", "--format=%(refname)", t.ref(""))
	if err != nil {
		return err
	}
	refs := map[string]string{}
	for name := range strings.FieldsSeq(names) {
		refs[name] = ""
	}
	if err := t.mirror.setRefs(ctx, refs); err != nil {
		return err
	}
	// Packing refs would take git's ref locks outside the mirror's own.
	return t.repo.WithConfig("gc.autoDetach", "false").WithConfig("gc.packRefs", "false").Run(ctx, "gc", "--auto", "--quiet")
}
