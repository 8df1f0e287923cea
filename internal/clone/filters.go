package clone

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/reprise-bot/reprise/internal/checkpoint"
	"github.com/reprise-bot/reprise/internal/folder"
	"github.com/reprise-bot/reprise/internal/git"
)

const (
	lfsFilter         = "lfs"
	lfsPointerStart   = "version https://git-lfs.github.com/spec/"
	maxLFSPointerSize = 1024
)

// checkFilters fails unless what is new since the checkpoint previous has passed its filter. What
// that one holds came from the server or has been checked, so a locked clone can hand it back.
func (c *Clone) checkFilters(ctx context.Context, d draft, previous string) error {
	changes := d.changes
	if previous != "" {
		earlier, err := c.repo.Changes(ctx, previous, d.pushed)
		if err != nil {
			return err
		}
		// Once it is pushed, its uncommitted work is not among those, yet is a change again in the next one.
		own, err := c.repo.Changes(ctx, previous, nil, "--max-count=1")
		if err != nil {
			return err
		}
		sent := map[git.Entry]bool{}
		for _, change := range slices.Concat(earlier, own) {
			sent[change.Entry] = true
		}
		changes = slices.DeleteFunc(slices.Clone(changes), func(change git.Change) bool { return sent[change.Entry] })
	}
	filters, err := checkpoint.ReadFilters(ctx, c.repo)
	if err != nil {
		return err
	}
	_, err = filters.Check(ctx, c.repo, changes)
	return err
}

// uploadLFS gives the remote the content of LFS files, since a bundle holds only pointers to it.
func (c *Clone) uploadLFS(ctx context.Context, d draft) error {
	filters, err := checkpoint.ReadFilters(ctx, c.repo)
	if err != nil || !filters.Has(lfsFilter) || c.isRemote() {
		return err
	}
	changed := make([]git.Entry, len(d.changes))
	for i, change := range d.changes {
		changed[i] = change.Entry
	}
	filtered, err := checkpoint.ByFilter(ctx, c.repo, changed)
	if err != nil || len(filtered[lfsFilter]) == 0 {
		return err
	}
	main := c.repo.WithConfig("lfs.allowIncompletePush", "false")
	main.Dir = c.MainDir
	if out, err := main.Line(ctx, "lfs", "push", "--", c.Remote, d.commit); err != nil {
		return fmt.Errorf("the Git LFS content of %s did not reach %s: %w", names(filtered[lfsFilter]), c.Remote, withOutput(err, out))
	}
	return nil
}

// withOutput adds what git-lfs reports on standard output, such as the objects that it lacks.
func withOutput(err error, out string) error {
	if out = strings.TrimSpace(out); out == "" {
		return err
	}
	return fmt.Errorf("%w\n%s", err, out)
}

// checkingOut is the repo for commands that write files. LFS content comes from
// the board's repository, and a file whose content cannot be had stays a pointer.
func (c *Clone) checkingOut() git.Repo {
	repo := c.repo.WithEnv("GIT_LFS_SKIP_DOWNLOAD_ERRORS=1")
	if c.isRemote() {
		return repo
	}
	return repo.WithConfig("remote.lfsDefault", c.Remote)
}

// shareKeys lets a new worktree use the clone's git-crypt keys, which that looks for in the worktree's own git folder.
func (c *Clone) shareKeys(ctx context.Context) error {
	common, err := c.repo.Line(ctx, "rev-parse", "--path-format=absolute", "--git-common-dir")
	if err != nil {
		return err
	}
	keys, err := filepath.Rel(c.gitDir, filepath.Join(common, "git-crypt"))
	if err != nil {
		return err
	}
	if _, err := os.Stat(filepath.Join(c.gitDir, keys)); errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return os.Symlink(keys, filepath.Join(c.gitDir, "git-crypt"))
}

// stillFiltered names those of the files that are checked out as git stores them.
func (c *Clone) stillFiltered(ctx context.Context, files []git.Entry) (notes []string, err error) {
	filters, err := checkpoint.ReadFilters(ctx, c.repo)
	if err != nil {
		return nil, err
	}
	filtered, err := checkpoint.ByFilter(ctx, c.repo, files)
	if err != nil {
		return nil, err
	}
	for _, name := range slices.Sorted(maps.Keys(filtered)) {
		entries := filtered[name]
		if name == lfsFilter {
			entries = slices.DeleteFunc(entries, func(e git.Entry) bool { return !isLFSPointer(filepath.Join(c.Dir, e.Path)) })
		}
		switch {
		case len(entries) == 0:
		case name == lfsFilter && filters.Has(name):
			notes = append(notes, fmt.Sprintf("only Git LFS pointers came for %s: their content was not fetched, or is not on %s", names(entries), c.Remote))
		case name == lfsFilter:
			notes = append(notes, fmt.Sprintf("only Git LFS pointers came for %s: install git-lfs, remove the worktree and restore again", names(entries)))
		case !filters.Has(name):
			notes = append(notes, fmt.Sprintf("the repository's %q filter is not set up in this clone, so %s came as git stores them, and changes to them "+
				"cannot be handed back: set it up or unlock the clone, remove the worktree and restore again", name, names(entries)))
		}
	}
	return notes, nil
}

func isLFSPointer(name string) bool {
	if info, err := os.Lstat(name); err != nil || !info.Mode().IsRegular() || info.Size() >= maxLFSPointerSize {
		return false
	}
	data, _ := os.ReadFile(name)
	return strings.HasPrefix(string(data), lfsPointerStart)
}

func names(entries []git.Entry) string {
	paths := make([]string, len(entries))
	for i, e := range entries {
		paths[i] = e.Path
	}
	return folder.Names(git.Distinct(paths...))
}
