package git

import (
	"bytes"
	"context"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/reprise-bot/reprise/internal/folder"
)

// MaxFileSize bounds a file that is read from a commit.
const MaxFileSize = 1 << 20

// Change is what a path became. A deleted one has ModeAbsent.
type Change struct {
	Entry
	Added bool
}

// Entries returns what the changed paths became.
func Entries(changes []Change) (entries []Entry) {
	for _, c := range changes {
		entries = append(entries, c.Entry)
	}
	return entries
}

// Paths returns the changed paths, once each.
func Paths(changes []Change) (paths []string) {
	for _, c := range changes {
		paths = append(paths, c.Path)
	}
	return Distinct(paths...)
}

var rawFormat = []string{"-z", "--raw", "--no-abbrev", "--no-renames", "--ignore-submodules=none"}

// Changes lists all that the commits between known and tip change, a merge's own
// changes included. Options go to "git log".
func (r Repo) Changes(ctx context.Context, tip string, known []string, options ...string) ([]Change, error) {
	out, err := r.recall(ctx, Revisions([]string{tip}, known),
		slices.Concat([]string{"log", "--stdin", "--format=", "-c", "--root", "--no-show-signature"}, rawFormat, options)...)
	return readChanges(out), err
}

// Diff lists what differs from one tree or commit to another, at or under paths if any are given.
func (r Repo) Diff(ctx context.Context, from, to string, paths ...string) ([]Change, error) {
	if from == to {
		return nil, nil
	}
	out, err := r.recall(ctx, "", slices.Concat([]string{"diff-tree", "-r"}, rawFormat, []string{from, to, "--"}, paths)...)
	return readChanges(out), err
}

// readChanges reads ":mode mode id id status", which has one more mode and id for each further parent.
func readChanges(raw string) (changes []Change) {
	for pair := range slices.Chunk(fields(raw), 2) {
		f := strings.Fields(strings.TrimLeft(pair[0], ":\n"))
		if n := len(f) / 2; len(pair) == 2 && n >= 2 {
			changes = append(changes, Change{Entry{f[n-1], f[2*n-1], pair[1]}, strings.Trim(f[2*n], "A") == ""})
		}
	}
	return changes
}

// ReadFile reads a file from a commit. It follows links only within the
// repository, and fails with fs.ErrNotExist or ErrTooLarge.
func (r Repo) ReadFile(ctx context.Context, commit, name string) ([]byte, error) {
	if err := folder.CheckPath(name); err != nil {
		return nil, err
	}
	found, err := r.Feed(ctx, commit+":"+path.Clean(name)+"\n", "cat-file", "--follow-symlinks", "--batch-check=%(objecttype) %(objectname)")
	if err != nil {
		return nil, fmt.Errorf("reading %s: %w", name, err)
	}
	id, ok := strings.CutPrefix(strings.TrimSpace(found), "blob ")
	if !ok {
		return nil, fmt.Errorf("reading %s: %w", name, fs.ErrNotExist)
	}
	var data bytes.Buffer
	if err := r.Stream(ctx, nil, Limit(&data, MaxFileSize), "cat-file", "blob", id); err != nil {
		return nil, fmt.Errorf("reading %s: %w", name, err)
	}
	return data.Bytes(), nil
}
