package clone

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/reprise-bot/reprise/internal/checkpoint"
	"github.com/reprise-bot/reprise/internal/git"
)

// submodule opens the one at path, and reports whether it is checked out.
func (c *Clone) submodule(path string) (git.Repo, bool) {
	repo := c.repo.WithEnv("GIT_OPTIONAL_LOCKS=0")
	repo.Dir = filepath.Join(c.Dir, path)
	_, err := os.Lstat(filepath.Join(repo.Dir, ".git"))
	return repo, err == nil
}

// stageSubmodules keeps an uncommitted move of a submodule, for which no file in the tree stands.
func (c *Clone) stageSubmodules(ctx context.Context, s checkpoint.Snapshot) error {
	changes, err := c.repo.Diff(ctx, s.Head, s.Files)
	if err != nil {
		return err
	}
	var moved []git.Entry
	for _, change := range changes {
		if change.Mode == git.ModeSubmodule {
			moved = append(moved, change.Entry)
		}
	}
	return c.repo.Stage(ctx, moved)
}

// leftInSubmodules names the work in submodules that a checkpoint cannot hold.
func (c *Clone) leftInSubmodules(ctx context.Context, d draft) (left []string, err error) {
	entries, err := c.repo.Staged(ctx)
	if err != nil {
		return nil, err
	}
	for _, e := range entries {
		if e.Mode != git.ModeSubmodule {
			continue
		}
		found, err := c.leftInSubmodule(ctx, e, d.changes)
		if err != nil {
			return nil, fmt.Errorf("reading the submodule %s: %w", e.Path, err)
		}
		left = append(left, found...)
	}
	return git.Distinct(left...), nil // a conflicted one has several entries
}

func (c *Clone) leftInSubmodule(ctx context.Context, e git.Entry, changes []git.Change) (left []string, err error) {
	repo, checkedOut := c.submodule(e.Path)
	if !checkedOut {
		if files, _ := os.ReadDir(repo.Dir); len(files) > 0 {
			left = append(left, fmt.Sprintf("the files in %s, the folder of a submodule that is not checked out", e.Path))
		}
		return left, nil
	}
	edits, err := repo.Line(ctx, "status", "--porcelain", "--untracked-files=normal", "--ignore-submodules=none")
	if err != nil {
		return nil, err
	}
	if edits != "" {
		left = append(left, "the uncommitted changes inside the submodule "+e.Path)
	}
	if head, err := repo.Resolve(ctx, "HEAD"); err != nil {
		return nil, err
	} else if head != e.ID {
		left = append(left, fmt.Sprintf("the move of the submodule %s to %.12s, which is not staged", e.Path, head))
	}
	if stash, err := repo.Resolve(ctx, "refs/stash"); err != nil {
		return nil, err
	} else if stash != "" {
		left = append(left, "the stash of the submodule "+e.Path)
	}
	if !slices.ContainsFunc(changes, func(change git.Change) bool { return change.Entry == e }) {
		return left, nil
	}
	unpushed, err := repo.Line(ctx, "rev-list", "--max-count=1", "--ignore-missing", e.ID, "--not", "--remotes", "--")
	if unpushed != "" {
		left = append(left, fmt.Sprintf("the commit %.12s of the submodule %s, which your work names: push it from there", e.ID, e.Path))
	}
	return left, err
}

// staleSubmodules returns those of the entries that are submodules, and are not checked out at that commit.
func (c *Clone) staleSubmodules(ctx context.Context, entries []git.Entry) []git.Entry {
	return slices.DeleteFunc(slices.Clone(entries), func(e git.Entry) bool {
		if e.Mode != git.ModeSubmodule {
			return true
		}
		repo, checkedOut := c.submodule(e.Path)
		if !checkedOut {
			return false
		}
		head, _ := repo.Resolve(ctx, "HEAD")
		return head == e.ID
	})
}
