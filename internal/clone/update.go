package clone

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/reprise-bot/reprise/internal/checkpoint"
	"github.com/reprise-bot/reprise/internal/git"
)

// ErrUnsavedWork means that Update would overwrite work that the checkpoint lacks.
var ErrUnsavedWork = errors.New("the worktree has changes that the task's checkpoint lacks")

// Holds reports whether this working tree was made from the checkpoint commit, or from a later one.
func (c *Clone) Holds(ctx context.Context, commit string) (bool, error) {
	if !git.IsID(commit) {
		return false, fmt.Errorf("invalid checkpoint commit %.80q", commit)
	}
	last, err := c.repo.Resolve(ctx, continuesRef)
	if err != nil || last == "" {
		return false, err
	}
	return c.Continues(ctx, last, commit)
}

// Continues reports whether tip holds the work of the checkpoint earlier.
func (c *Clone) Continues(ctx context.Context, tip, earlier string) (bool, error) {
	if s, err := checkpoint.Read(ctx, c.repo, tip); err != nil || slices.Contains(s.Replaces, earlier) {
		return err == nil, err
	}
	if present, err := c.repo.Present(ctx, earlier); err != nil || len(present) == 0 {
		return false, err
	}
	return c.repo.Reached(ctx, earlier, tip)
}

// Beside reports whether tip has commits that the checkpoint lacks, on top of any checkpoint of its own.
func (c *Clone) Beside(ctx context.Context, tip, commit string) (bool, error) {
	if last, err := c.repo.ReadCommit(ctx, tip); err != nil || checkpoint.Is(last) {
		return false, err
	}
	held, err := c.Continues(ctx, commit, tip)
	return !held, err
}

// Update brings a worktree that AddWorktree made up to the checkpoint commit tip. It changes nothing
// if that has nothing new, and fails with ErrUnsavedWork if both have moved on.
func (c *Clone) Update(ctx context.Context, tip string) (err error) {
	defer wrap(&err, "updating worktree")
	if held, err := c.Holds(ctx, tip); err != nil || held {
		return err
	}
	last, err := c.repo.Resolve(ctx, continuesRef)
	if err != nil {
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
	files, _, err := c.scan(ctx)
	if err != nil {
		return err
	}
	taken, err := c.Continues(ctx, tip, last)
	if err != nil {
		return err
	}
	if !taken || head != old.Head || files != old.Files {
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
