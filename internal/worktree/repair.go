package worktree

import (
	"context"
	"errors"
	"maps"
	"slices"
)

// repair makes whatever the agent left fit to publish: its commits change no private path, and
// they descend from all that is published. The files stay as the agent had them.
func (t *Tree) repair(ctx context.Context, s snapshot, strayed []string) (snapshot, error) {
	published, err := t.repo.Present(ctx, slices.Sorted(maps.Values(t.record.Published))...)
	if err != nil {
		return s, err
	}
	known := append(t.public(), published...)
	clean := func(commit string) (string, error) { return t.mirror.clean(ctx, commit, known, t.task.uncommitted()) }
	if s.head, err = clean(s.head); err != nil {
		return s, err
	}
	if s.merging != "" {
		if s.merging, err = t.copyOf(ctx, s.merging); err != nil {
			return s, err
		}
	}
	for _, tip := range strayed {
		if tip, err = clean(tip); err != nil {
			return s, err
		}
		if s, err = t.rejoin(ctx, s, tip); err != nil {
			return s, err
		}
	}
	for _, commit := range published {
		if s.head, err = t.descendFrom(ctx, s.head, commit); err != nil {
			return s, err
		}
	}
	s.files, err = t.mirror.pin(ctx, s.files, t.task.unsaved(), s.head, s.merging)
	return s, err
}

// rejoin brings back the commits that the agent left on the task's branch when it switched away.
// Where they conflict with the files, the agent has redone them, and the files win.
func (t *Tree) rejoin(ctx context.Context, s snapshot, tip string) (snapshot, error) {
	if held, err := t.repo.Reached(ctx, tip, s.head, s.merging); err != nil || held {
		return s, err
	}
	base, err := t.repo.MergeBase(ctx, s.head, tip)
	if err != nil {
		return s, err
	}
	if base != "" {
		theirs, err := readSnapshot(ctx, t.repo, tip)
		if err != nil {
			return s, err
		}
		merged, err := t.merge(ctx, s, t.task.Branch(), tip, theirs, false)
		if _, conflict := errors.AsType[*ConflictError](err); !conflict {
			return merged, err
		}
	}
	s.head, err = t.descendFrom(ctx, s.head, tip)
	return s, err
}

// descendFrom returns a head that has ancestor in its history, after an amend, rebase or reset.
func (t *Tree) descendFrom(ctx context.Context, head, ancestor string) (string, error) {
	base, err := t.repo.MergeBase(ctx, head, ancestor)
	switch {
	case err != nil || base == ancestor:
		return head, err
	case base == head || base == "":
		return ancestor, nil // the difference becomes uncommitted work
	}
	c, err := t.repo.ReadCommit(ctx, head)
	if err != nil {
		return "", err
	}
	return t.newCommit(ctx, c.Tree, "Merge the revised versions of earlier commits", ancestor, head)
}
