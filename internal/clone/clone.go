// Package clone works in a person's own clone: it makes checkpoints there, and worktrees from them.
package clone

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/reprise-bot/reprise/internal/checkpoint"
	"github.com/reprise-bot/reprise/internal/folder"
	"github.com/reprise-bot/reprise/internal/git"
)

// continuesRef names, for each worktree, the checkpoint that was last unpacked or made there.
const continuesRef = "refs/worktree/reprise-checkpoint"

// Clone is a person's own clone, or a worktree of it. Git runs with their settings and credentials.
type Clone struct {
	Dir     string // the top of this working tree
	MainDir string // the top of the clone that it belongs to; Dir, unless this is an added worktree
	// Remote is the name, URL or path of the board's repository. It starts as "origin".
	Remote string

	repo   git.Repo
	gitDir string
}

// Open opens the clone that holds dir.
func Open(ctx context.Context, dir string) (_ *Clone, err error) {
	defer wrap(&err, "opening clone")
	c := &Clone{Remote: "origin", repo: git.Repo{Dir: dir, Env: git.UserEnv(), Exec: git.Unconfined}}
	if c.Dir, err = c.repo.Line(ctx, "rev-parse", "--show-toplevel"); err != nil {
		return nil, err
	}
	c.repo.Dir = c.Dir
	if c.gitDir, err = c.repo.Line(ctx, "rev-parse", "--absolute-git-dir"); err != nil {
		return nil, err
	}
	all, err := c.Worktrees(ctx)
	if err != nil {
		return nil, err
	}
	c.MainDir = all[0].Path
	return c, nil
}

// RemoteURL returns the address behind Remote.
func (c *Clone) RemoteURL(ctx context.Context) (string, error) {
	return c.repo.Line(ctx, "ls-remote", "--get-url", "--", c.Remote)
}

// WriteStatus writes .reprise/status.md: phase as front matter, then body.
func (c *Clone) WriteStatus(phase, body string) error {
	return checkpoint.WriteStatus(c.Dir, phase, body)
}

// Checkpoint saves the working tree, and leaves the person's branch, index and files as they are.
func (c *Clone) Checkpoint(ctx context.Context) (cp checkpoint.Checkpoint, err error) {
	defer wrap(&err, "making checkpoint")
	var s checkpoint.Snapshot
	previous, err := c.repo.Resolve(ctx, continuesRef)
	if err != nil {
		return cp, err
	}
	if previous != "" {
		if s, err = checkpoint.Read(ctx, c.repo, previous); err != nil {
			return cp, err
		}
		s.Replaces = checkpoint.Lineage(s.Replaces, previous)
	}
	if s.Head, err = c.repo.Resolve(ctx, "HEAD"); err != nil {
		return cp, err
	}
	if s.Head == "" {
		return cp, git.ErrEmptyRepository
	}
	if s.Merging, err = c.repo.Resolve(ctx, "MERGE_HEAD"); err != nil {
		return cp, err
	}
	if s.Files, err = c.scan(ctx); err != nil {
		return cp, err
	}
	cp.Head = s.Head
	if cp.Commit, err = s.Write(ctx, c.repo); err != nil {
		return checkpoint.Checkpoint{}, err
	}
	known, err := c.remoteTips(ctx)
	if err != nil {
		return checkpoint.Checkpoint{}, err
	}
	if cp.Bundle, err = checkpoint.Bundle(ctx, c.repo, cp.Commit, known); err != nil {
		return checkpoint.Checkpoint{}, err
	}
	return cp, c.repo.Run(ctx, "update-ref", continuesRef, cp.Commit)
}

// scan stores the working files and .reprise/ as a tree.
func (c *Clone) scan(ctx context.Context) (files string, err error) {
	err = folder.In(c.gitDir, func(gitDir *os.Root) error {
		index, err := checkpoint.CopyIndex(gitDir)
		defer func() { _ = gitDir.Remove(index) }()
		if err != nil {
			return err
		}
		repo := c.repo.WithEnv("GIT_INDEX_FILE=" + filepath.Join(c.gitDir, index))
		status, err := repo.Status(ctx)
		if err != nil {
			return err
		}
		if _, err := checkpoint.Scan(ctx, repo, status, []string{checkpoint.StateDir + ".local"}); err != nil {
			return err
		}
		files, err = checkpoint.AddState(ctx, repo)
		return err
	})
	return files, err
}

// remoteTips lists commits that the remote has, without the network if the clone tracks it.
func (c *Clone) remoteTips(ctx context.Context) ([]string, error) {
	out, err := c.repo.Line(ctx, "for-each-ref", "--format=%(objectname)", "refs/remotes/"+c.Remote+"/")
	if err == nil && out == "" {
		out, err = c.talk(ctx, "ls-remote", "--heads", "--", c.Remote)
	}
	return slices.DeleteFunc(strings.Fields(out), func(field string) bool { return !git.IsID(field) }), err
}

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

// tip asks the remote where branch is, and fails with ErrNoBranch.
func (c *Clone) tip(ctx context.Context, branch string) (string, error) {
	if err := git.CheckBranch(branch); err != nil {
		return "", err
	}
	out, err := c.talk(ctx, "ls-remote", "--", c.Remote, "refs/heads/"+branch)
	if err != nil {
		return "", err
	}
	for line := range strings.SplitSeq(out, "\n") {
		if id, ok := strings.CutSuffix(line, "\trefs/heads/"+branch); ok {
			return id, nil
		}
	}
	return "", fmt.Errorf("%s: %w", branch, git.ErrNoBranch)
}

// fetch brings the remote's branch into the clone and returns its tip.
func (c *Clone) fetch(ctx context.Context, branch string) (string, error) {
	tip, err := c.tip(ctx, branch)
	if err != nil {
		return "", err
	}
	_, err = c.talk(ctx, "fetch", "--quiet", "--no-tags", "--no-write-fetch-head", "--no-recurse-submodules", "--", c.Remote, tip)
	return tip, err
}

// Phase reads the phase from the status file on the remote's branch, or "" if the file names none.
// It fails with ErrNoBranch, or with fs.ErrNotExist if the branch has no such file.
func (c *Clone) Phase(ctx context.Context, branch string) (string, error) {
	tip, err := c.fetch(ctx, branch)
	if err != nil {
		return "", err
	}
	file, err := c.repo.ReadFile(ctx, tip, checkpoint.StatusFile)
	return checkpoint.ParsePhase(file), err
}

// covers returns the remote's tip of branch, and whether the checkpoint commit holds all its work.
func (c *Clone) covers(ctx context.Context, branch, commit string) (string, bool, error) {
	tip, err := c.fetch(ctx, branch)
	if errors.Is(err, git.ErrNoBranch) {
		return "", true, nil
	}
	if err != nil {
		return "", false, err
	}
	if commit != "" {
		if s, err := checkpoint.Read(ctx, c.repo, commit); err != nil || slices.Contains(s.Replaces, tip) {
			return tip, err == nil, err
		}
	}
	covered, err := c.repo.Reached(ctx, tip, commit)
	return tip, covered, err
}

// Push puts a checkpoint made here on the task's branch. It fails with a RefusedError if the
// branch has work that the checkpoint does not continue; the server can merge the two.
func (c *Clone) Push(ctx context.Context, branch string, cp checkpoint.Checkpoint) (err error) {
	defer wrap(&err, "pushing checkpoint")
	if !git.IsID(cp.Commit) {
		return fmt.Errorf("invalid checkpoint commit %.80q", cp.Commit)
	}
	old, covered, err := c.covers(ctx, branch, cp.Commit)
	if err != nil {
		return err
	}
	head, err := c.talk(ctx, "ls-remote", "--symref", "--", c.Remote, "HEAD")
	switch {
	case err != nil:
		return err
	case strings.HasPrefix(head, "ref: refs/heads/"+branch+"\t"):
		return &git.RefusedError{Branch: branch, Cause: "a checkpoint never goes to the default branch"}
	case !covered:
		return &git.RefusedError{Branch: branch, Cause: "it has newer work than this working tree was made from"}
	}
	if out, err := c.talk(ctx, git.PushArgs(c.Remote, branch, old, cp.Commit)...); err != nil {
		return git.ExplainPush(branch, out, err)
	}
	return nil
}

// Exclude adds a pattern to the clone's info/exclude, unless it is there.
func (c *Clone) Exclude(ctx context.Context, pattern string) (err error) {
	defer wrap(&err, "excluding "+pattern)
	name, err := c.gitPath(ctx, "info/exclude")
	if err != nil {
		return err
	}
	old, err := os.ReadFile(name)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	for line := range strings.Lines(string(old)) {
		if strings.TrimSpace(line) == pattern {
			return nil
		}
	}
	if len(old) > 0 && old[len(old)-1] != '\n' {
		old = append(old, '\n')
	}
	if err := os.MkdirAll(filepath.Dir(name), 0o755); err != nil {
		return err
	}
	return os.WriteFile(name, append(old, pattern+"\n"...), 0o644)
}

func (c *Clone) gitPath(ctx context.Context, name string) (string, error) {
	return c.repo.Line(ctx, "rev-parse", "--path-format=absolute", "--git-path", name)
}

func wrap(err *error, activity string) {
	if *err != nil {
		*err = fmt.Errorf("%s: %w", activity, *err)
	}
}
