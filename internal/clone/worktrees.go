package clone

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/reprise-bot/reprise/internal/checkpoint"
)

// localSuffix marks a worktree's branch where the task's own name is for checkpoints, as it
// is when the clone is itself the board's repository.
const localSuffix = "-local"

// Worktree is one of a clone's working trees.
type Worktree struct {
	Path   string
	Branch string // "" when HEAD is detached
}

// IsFor reports whether w works on the given task's branch.
func (w Worktree) IsFor(branch string) bool {
	return w.Branch == branch || w.Branch == branch+localSuffix
}

// Worktrees lists the clone's working trees whose folders exist, the clone itself first.
func (c *Clone) Worktrees(ctx context.Context) ([]Worktree, error) {
	fields, err := c.repo.List(ctx, "worktree", "list", "--porcelain", "-z")
	var all []Worktree
	for _, field := range fields {
		switch key, value, _ := strings.Cut(field, " "); key {
		case "worktree":
			all = append(all, Worktree{Path: value})
		case "branch":
			all[len(all)-1].Branch = strings.TrimPrefix(value, "refs/heads/")
		case "prunable":
			all = all[:len(all)-1]
		}
	}
	return all, err
}

// OpenWorktree opens another of the clone's working trees, to be worked in as this one is.
func (c *Clone) OpenWorktree(ctx context.Context, dir string) (*Clone, error) {
	other, err := Open(ctx, dir)
	if err != nil {
		return nil, err
	}
	other.Remote, other.repo.Env = c.Remote, c.repo.Env
	return other, nil
}

// AddWorktree adds a worktree at dir for a task's branch: at the last real commit of the checkpoint
// commit tip, with its other work uncommitted. On failure it returns git's error and undoes its steps.
func (c *Clone) AddWorktree(ctx context.Context, dir, branch, tip string) (_ *Clone, err error) {
	defer wrap(&err, "adding worktree")
	if dir, err = filepath.Abs(dir); err != nil {
		return nil, err
	}
	s, err := checkpoint.Read(ctx, c.repo, tip)
	if err != nil {
		return nil, err
	}
	local, old, err := c.localBranch(ctx, branch, tip)
	if err != nil {
		return nil, err
	}
	create := "-b" // fails if the branch exists, which keeps any commits that only it has
	if old != "" {
		if behind, err := c.repo.Reached(ctx, old, tip); err != nil {
			return nil, err
		} else if behind && !c.checkedOut(ctx, local) {
			create = "-B"
		}
	}
	undo := c.undoAdd(context.WithoutCancel(ctx), dir, local, old)
	defer func() {
		if err != nil {
			undo()
		}
	}()
	// A worktree whose folder was deleted by hand would still claim the path and the branch.
	if _, err := os.Lstat(dir); errors.Is(err, fs.ErrNotExist) {
		_ = c.repo.Run(ctx, "worktree", "remove", "--", dir)
	}
	if err := c.repo.Run(ctx, "worktree", "add", "--quiet", "--no-checkout", "--no-track", create, local, "--", dir, s.Head); err != nil {
		return nil, err
	}
	added, err := c.OpenWorktree(ctx, dir)
	if err != nil {
		return nil, err
	}
	if err := added.shareKeys(ctx); err != nil {
		return nil, err
	}
	if err := added.unpack(ctx, tip, s); err != nil {
		return nil, err
	}
	// Git leaves this hook out when it checks nothing out itself.
	return added, added.checkingOut().Run(ctx, "hook", "run", "--ignore-missing", "post-checkout", "--", strings.Repeat("0", len(s.Head)), s.Head, "1")
}

func (c *Clone) unpack(ctx context.Context, tip string, s checkpoint.Snapshot) error {
	if err := checkpoint.Unpack(ctx, c.checkingOut(), s); err != nil {
		return err
	}
	if err := c.stageSubmodules(ctx, s); err != nil {
		return err
	}
	if s.Merging != "" {
		if err := os.WriteFile(filepath.Join(c.gitDir, "MERGE_HEAD"), []byte(s.Merging+"\n"), 0o644); err != nil {
			return err
		}
	}
	if err := c.repo.Run(ctx, "update-ref", continuesRef, tip); err != nil {
		return err
	}
	return c.Exclude(ctx, "/"+checkpoint.StateDir+"/")
}

// localBranch picks the new worktree's branch, and returns its present commit, if any.
func (c *Clone) localBranch(ctx context.Context, branch, tip string) (name, commit string, err error) {
	if commit, err = c.repo.Resolve(ctx, "refs/heads/"+branch); err != nil || commit != tip && !c.isRemote() {
		return branch, commit, err
	}
	commit, err = c.repo.Resolve(ctx, "refs/heads/"+branch+localSuffix)
	return branch + localSuffix, commit, err
}

func (c *Clone) checkedOut(ctx context.Context, branch string) bool {
	all, err := c.Worktrees(ctx)
	for _, w := range all {
		if w.Branch == branch {
			return true
		}
	}
	return err != nil
}

// undoAdd notes how things stand, and returns a function that puts them back as far as it can.
func (c *Clone) undoAdd(ctx context.Context, dir, branch, old string) func() {
	var made []string
	for name := dir; ; name = filepath.Dir(name) {
		if _, err := os.Lstat(name); !errors.Is(err, fs.ErrNotExist) {
			break
		}
		made = append(made, name)
	}
	occupants, _ := os.ReadDir(dir)
	return func() {
		if len(occupants) == 0 {
			_ = c.repo.Run(ctx, "worktree", "remove", "--force", "--", dir)
		}
		for _, name := range made {
			_ = os.Remove(name)
		}
		if old == "" {
			_ = c.repo.Run(ctx, "update-ref", "-d", "refs/heads/"+branch)
		} else {
			_ = c.repo.Run(ctx, "update-ref", "refs/heads/"+branch, old)
		}
	}
}
