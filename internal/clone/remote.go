package clone

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/reprise-bot/reprise/internal/checkpoint"
	"github.com/reprise-bot/reprise/internal/git"
)

// talk runs a git command that reaches the remote, whose path may be relative to the main clone.
func (c *Clone) talk(ctx context.Context, args ...string) (string, error) {
	repo := c.repo
	repo.Dir = c.MainDir
	out, err := repo.Line(ctx, args...)
	if _, ok := errors.AsType[*git.Error](err); ok {
		err = &git.UnreachableError{Err: err}
	}
	return out, err
}

// Fetch brings the remote's branch into the clone and returns its tip. It changes no ref, and fails
// with ErrNoBranch. The empty name stands for the default branch.
func (c *Clone) Fetch(ctx context.Context, branch string) (string, error) {
	ref := "HEAD"
	if branch != "" {
		if err := git.CheckBranch(branch); err != nil {
			return "", err
		}
		ref = "refs/heads/" + branch
	}
	out, err := c.talk(ctx, "ls-remote", "--", c.Remote, ref)
	if err != nil {
		return "", err
	}
	for line := range strings.SplitSeq(out, "\n") {
		if tip, ok := strings.CutSuffix(line, "\t"+ref); ok {
			return tip, c.fetchCommits(ctx, tip)
		}
	}
	return "", fmt.Errorf("%s: %w", strings.TrimPrefix(ref, "refs/heads/"), git.ErrNoBranch)
}

// fetchCommits asks the remote for those of the commits that the clone lacks, or lacks a part of.
func (c *Clone) fetchCommits(ctx context.Context, ids ...string) error {
	if len(ids) == 0 {
		return nil
	}
	_, err := c.talk(ctx, slices.Concat([]string{"fetch", "--quiet", "--no-tags", "--no-write-fetch-head", "--no-recurse-submodules", "--", c.Remote}, ids)...)
	return err
}

// Receive brings a checkpoint that the server has stored into the clone, with what it needs from the remote.
func (c *Clone) Receive(ctx context.Context, cp checkpoint.Checkpoint) (err error) {
	defer wrap(&err, "reading the server's checkpoint")
	if !git.IsID(cp.Commit) {
		return fmt.Errorf("invalid checkpoint commit %.80q", cp.Commit)
	}
	if len(cp.Bundle) == 0 {
		return c.fetchCommits(ctx, cp.Commit)
	}
	bundle, err := git.ReadBundle(bytes.NewReader(cp.Bundle))
	if err != nil {
		return err
	}
	if err := c.fetchCommits(ctx, bundle.Needs...); err != nil {
		return fmt.Errorf("fetching the commits that it builds on: %w", err)
	}
	return c.repo.Unbundle(ctx, bundle)
}

// Phase reads the phase from the status file of a commit, or "" if the file names none.
// It fails with fs.ErrNotExist if there is no such file.
func (c *Clone) Phase(ctx context.Context, commit string) (string, error) {
	file, err := c.repo.ReadFile(ctx, commit, checkpoint.StatusFile)
	return checkpoint.ParsePhase(file), err
}

// Push puts a checkpoint made here on the task's branch. It fails with a RefusedError if the
// branch has work that the checkpoint does not continue: the server tells people's from its own.
func (c *Clone) Push(ctx context.Context, branch string, cp checkpoint.Checkpoint) (err error) {
	defer wrap(&err, "pushing checkpoint")
	if !git.IsID(cp.Commit) {
		return fmt.Errorf("invalid checkpoint commit %.80q", cp.Commit)
	}
	if err := git.CheckBranch(branch); err != nil {
		return err
	}
	head, err := c.talk(ctx, "ls-remote", "--symref", "--", c.Remote, "HEAD")
	if err != nil {
		return err
	}
	if strings.HasPrefix(head, "ref: refs/heads/"+branch+"\t") {
		return &git.RefusedError{Branch: branch, Cause: "a checkpoint never goes to the default branch"}
	}
	old, err := c.Fetch(ctx, branch)
	if err != nil && !errors.Is(err, git.ErrNoBranch) {
		return err
	}
	if old != "" {
		if covered, err := c.Continues(ctx, cp.Commit, old); err != nil {
			return err
		} else if !covered {
			return &git.RefusedError{Branch: branch, Cause: "it has work that this working tree was not made from"}
		}
	}
	if out, err := c.talk(ctx, git.PushArgs(c.Remote, branch, old, cp.Commit)...); err != nil {
		return git.ExplainPush(branch, out, err)
	}
	return nil
}

// isRemote reports whether the clone is itself the board's repository.
func (c *Clone) isRemote() bool { return c.Remote == c.MainDir }
