package clone

import (
	"context"
	"fmt"
	"os"
	"path/filepath"

	"github.com/reprise-bot/reprise/internal/git"
)

// unfinished are the operations that a checkpoint cannot hold, by the file in which git keeps each.
var unfinished = []struct{ file, what string }{
	{"rebase-merge", "the unfinished rebase, with the commits that it has yet to replay"},
	{"rebase-apply", "the unfinished rebase or `git am`, with the commits that it has yet to apply"},
	{"CHERRY_PICK_HEAD", "the unfinished cherry-pick or revert"},
	{"REVERT_HEAD", "the unfinished cherry-pick or revert"},
	{"sequencer", "the unfinished cherry-pick or revert"},
	{"BISECT_START", "the unfinished bisect, with the branch that it began on"},
}

// leftOut names the work in this working tree that the checkpoint cannot hold.
func (c *Clone) leftOut(ctx context.Context, d draft) ([]string, error) {
	left, err := c.leftInSubmodules(ctx, d)
	if err != nil {
		return nil, err
	}
	for _, path := range d.status.Nested {
		left = append(left, path+", which is a git repository of its own")
	}
	if stash, err := c.repo.Resolve(ctx, "refs/stash"); err != nil {
		return nil, err
	} else if stash != "" {
		left = append(left, "the stash")
	}
	for _, operation := range unfinished {
		if _, err := os.Lstat(filepath.Join(c.gitDir, operation.file)); err == nil {
			left = append(left, operation.what)
		}
	}
	return git.Distinct(left...), nil
}

// Lacking says, in sentences for a person, what a restored working tree needs before it is whole.
func (c *Clone) Lacking(ctx context.Context) (_ []string, err error) {
	defer wrap(&err, "looking for what the worktree lacks")
	entries, err := c.repo.Staged(ctx)
	if err != nil {
		return nil, err
	}
	untracked, err := c.repo.List(ctx, "ls-files", "-z", "--others", "--exclude-standard")
	if err != nil {
		return nil, err
	}
	for _, path := range untracked {
		entries = append(entries, git.Entry{Mode: "100644", Path: path})
	}
	notes, err := c.stillFiltered(ctx, entries)
	if stale := c.staleSubmodules(ctx, entries); len(stale) > 0 {
		notes = append(notes, fmt.Sprintf("submodules need checking out (%s): run `git submodule update --init --recursive` in %s", names(stale), c.Dir))
	}
	return notes, err
}
