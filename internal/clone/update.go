package clone

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/reprise-bot/reprise/internal/checkpoint"
	"github.com/reprise-bot/reprise/internal/git"
)

// ErrUnsavedWork means that Update would overwrite work that no pushed checkpoint holds.
var ErrUnsavedWork = errors.New("the worktree has changes that the task's branch lacks")

// Holds reports whether this working tree was made from the checkpoint commit, or from a later one.
func (c *Clone) Holds(ctx context.Context, commit string) (bool, error) {
	if !git.IsID(commit) {
		return false, fmt.Errorf("invalid checkpoint commit %.80q", commit)
	}
	last, err := c.repo.Resolve(ctx, continuesRef)
	if err != nil || last == "" {
		return false, err
	}
	return c.continues(ctx, last, commit)
}

// continues reports whether tip holds the work of the checkpoint earlier.
func (c *Clone) continues(ctx context.Context, tip, earlier string) (bool, error) {
	if s, err := checkpoint.Read(ctx, c.repo, tip); err != nil || slices.Contains(s.Replaces, earlier) {
		return err == nil, err
	}
	if present, err := c.repo.Present(ctx, earlier); err != nil || len(present) == 0 {
		return false, err
	}
	return c.repo.Reached(ctx, earlier, tip)
}

// Update brings a worktree that AddWorktree made up to the remote's branch. It changes nothing if
// the branch has nothing new, and fails with ErrUnsavedWork if both have moved on.
func (c *Clone) Update(ctx context.Context, branch string) (err error) {
	defer wrap(&err, "updating worktree")
	last, err := c.repo.Resolve(ctx, continuesRef)
	if err != nil {
		return err
	}
	tip, covered, err := c.covers(ctx, branch, last)
	if err != nil || covered {
		return err
	}
	head, err := c.repo.Resolve(ctx, "HEAD")
	if err != nil {
		return err
	}
	if last == "" {
		last = head // checked out by hand
	}
	old, err := checkpoint.Read(ctx, c.repo, last)
	if err != nil {
		return err
	}
	files, err := c.scan(ctx)
	if err != nil {
		return err
	}
	pushed, err := c.continues(ctx, tip, last)
	if err != nil {
		return err
	}
	if !pushed || head != old.Head || files != old.Files {
		return ErrUnsavedWork
	}
	s, err := checkpoint.Read(ctx, c.repo, tip)
	if err != nil {
		return err
	}
	// A mixed reset moves the branch, and forgets a merge that the old checkpoint held.
	if err := c.repo.Run(ctx, "reset", "--quiet", s.Head, "--"); err != nil {
		return err
	}
	if err := c.repo.Run(ctx, "read-tree", "--reset", "--no-recurse-submodules", files); err != nil {
		return err
	}
	return c.unpack(ctx, tip, s)
}
