package save

import (
	"archive/zip"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path"
	"slices"
	"strings"

	"github.com/reprise-bot/reprise/internal/folder"
	"github.com/reprise-bot/reprise/internal/git"
)

// Image is a save that has been opened.
type Image struct {
	// Parts has the top repository first, and every other after the one that holds it.
	Parts   []Part
	LeftOut []string // see [Draft]

	entries map[string]*zip.File
}

// Open reads an image's table of contents.
func Open(data []byte) (*Image, error) {
	archive, err := zip.NewReader(bytes.NewReader(data), int64(len(data)))
	if err != nil {
		return nil, fmt.Errorf("opening the save: %w", err)
	}
	image := &Image{entries: map[string]*zip.File{}}
	for _, entry := range archive.File {
		image.entries[entry.Name] = entry
	}
	var m manifest
	contents, err := image.read(manifestEntry)
	if err := errors.Join(err, json.Unmarshal(contents, &m)); err != nil {
		return nil, fmt.Errorf("opening the save: %w", err)
	}
	image.Parts, image.LeftOut = m.Parts, m.LeftOut
	return image, nil
}

// Patch returns what [Draft.Finish] was given, or nothing if that did not fit.
func (m *Image) Patch() ([]byte, error) { return m.read(patchEntry) }

// Files lists the working files that a part holds.
func (m *Image) Files(p Part) []string { return m.below(p.entry("files")) }

func (m *Image) below(dir string) (names []string) {
	for _, entry := range slices.Sorted(maps.Keys(m.entries)) {
		if name, ok := strings.CutPrefix(entry, dir+"/"); ok {
			names = append(names, name)
		}
	}
	return names
}

func (m *Image) read(name string) ([]byte, error) {
	if m.entries[name] == nil {
		return nil, nil
	}
	content, err := m.entries[name].Open()
	if err != nil {
		return nil, err
	}
	defer content.Close()
	return io.ReadAll(content)
}

// Target is a repository that holds a part's Needs, and may have anything checked out.
type Target struct {
	Repo
	Keep      []string // paths that are left alone, as its ignored files are
	Untouched string   // if set, the commit that it has just checked out, with nothing done since
}

func (to Target) hasJust(commit string) bool { return commit != "" && commit == to.Untouched }

// Unpack makes a repository as it was saved.
func (m *Image) Unpack(ctx context.Context, top *os.Root, p Part, to Target) error {
	for _, step := range []func() error{
		func() error { return m.unpackObjects(ctx, top, p, to.Repo) },
		func() error { return checkOut(ctx, to, p.Head) },
		func() error { return restoreRefs(ctx, to.Repo, p.Refs) },
		func() error { return m.unpackState(ctx, top, p, to.Repo) },
		func() error { return m.unpackFiles(top, p, to.Repo) },
		func() error { return m.removeStrays(ctx, top, p, to) },
	} {
		if err := step(); err != nil {
			return fmt.Errorf("unpacking the save of %s: %w", p.Path, err)
		}
	}
	return nil
}

func (m *Image) unpackObjects(ctx context.Context, top *os.Root, p Part, to Repo) error {
	for _, name := range m.below(p.entry("git", "lfs")) {
		if err := m.unpackFile(top, p.entry("git", "lfs", name), path.Join(to.GitDir, "lfs", name)); err != nil {
			return err
		}
	}
	const emptyPackHeader = "PACK\x00\x00\x00\x02\x00\x00\x00\x00"
	pack, err := m.read(p.entry("pack"))
	if err != nil || bytes.HasPrefix(pack, []byte(emptyPackHeader)) {
		return err
	}
	return to.Git.Stream(ctx, bytes.NewReader(pack), io.Discard, "index-pack", "--stdin")
}

func checkOut(ctx context.Context, to Target, head string) error {
	if to.hasJust(head) {
		return nil
	}
	if head == "" {
		empty, err := to.Git.ID(ctx, "", "mktree")
		if err != nil {
			return err
		}
		head = empty
	}
	// Setup may have marked files, or made the checkout sparser than it was saved. What the save lacked is removed later.
	marked, err := markedPaths(ctx, to.Git)
	if err != nil {
		return err
	}
	whole := to.Git.WithConfig("core.sparseCheckout", "false")
	for _, unmark := range []string{"--no-skip-worktree", "--no-assume-unchanged"} {
		if err := whole.UpdateIndex(ctx, marked, unmark, "--stdin"); err != nil {
			return err
		}
	}
	return whole.Run(ctx, "read-tree", "--reset", "--no-recurse-submodules", "-u", head)
}

// restoreRefs leaves out a ref whose commit upstream has lost.
func restoreRefs(ctx context.Context, to Repo, saved git.Refs) error {
	objects, err := to.Git.Objects(ctx, slices.Collect(maps.Values(saved))...)
	if err != nil {
		return err
	}
	refs := maps.Clone(saved)
	maps.DeleteFunc(refs, func(_, id string) bool { return objects[id].ID == "" })
	present, err := to.Git.Refs(ctx, "refs/heads", "refs/stash")
	if err != nil {
		return err
	}
	return to.Git.ChangeRefs(ctx, present, refs)
}

func (m *Image) unpackState(ctx context.Context, top *os.Root, p Part, to Repo) error {
	present, err := to.Git.Settings(ctx, savedSettings)
	if err != nil {
		return err
	}
	missing := slices.DeleteFunc(slices.Clone(p.Settings), func(s git.Setting) bool {
		return slices.ContainsFunc(present, func(other git.Setting) bool { return other.Key == s.Key })
	})
	if err := folder.Append(top, path.Join(to.GitDir, "config"), git.ConfigText(missing)); err != nil {
		return err
	}
	// An image without an index keeps the one just checked out.
	err = walkState(top, to.GitDir, func(name string) error {
		if strings.Contains(name, "index") || name == "shallow" {
			return nil
		}
		return top.Remove(path.Join(to.GitDir, name))
	})
	for _, name := range m.below(p.entry("git")) {
		if !folder.Under(name, "lfs") {
			err = errors.Join(err, m.unpackFile(top, p.entry("git", name), path.Join(to.GitDir, name)))
		}
	}
	return err
}

func (m *Image) unpackFiles(top *os.Root, p Part, to Repo) error {
	deleted, err := m.read(p.entry("deleted"))
	if err != nil {
		return err
	}
	for name := range strings.SplitSeq(string(deleted), "\x00") {
		if name != "" {
			folder.Prune(top, path.Join(to.Path, name))
		}
	}
	for _, name := range m.Files(p) {
		if err := m.unpackFile(top, p.entry("files", name), path.Join(to.Path, name)); err != nil {
			return err
		}
	}
	return nil
}

func (m *Image) unpackFile(top *os.Root, entry, name string) error {
	if err := folder.Clear(top, name); err != nil {
		return err
	}
	mode := m.entries[entry].Mode()
	if mode.Type() == fs.ModeSymlink {
		target, err := m.read(entry)
		return errors.Join(err, top.Symlink(string(target), name))
	}
	content, err := m.entries[entry].Open()
	if err != nil {
		return err
	}
	defer content.Close()
	out, err := top.Create(name)
	if err != nil {
		return err
	}
	_, err = io.Copy(out, content)
	return errors.Join(err, out.Chmod(mode.Perm()), out.Close())
}

// removeStrays deletes the untracked files that the save did not have, such as what setup has just made again.
func (m *Image) removeStrays(ctx context.Context, top *os.Root, p Part, to Target) error {
	if m.entries[p.entry("git", "index")] != nil {
		// It has the timestamps of other files. If a filter fails, that only makes git slower.
		_ = to.Git.Run(ctx, "update-index", "-q", "--unmerged", "--ignore-submodules", "--refresh")
	} else if to.hasJust(p.Head) {
		return nil
	}
	untracked, err := to.Git.List(ctx, "ls-files", "-z", "--others", "--exclude-standard")
	for _, name := range untracked {
		name = strings.TrimSuffix(name, "/")
		fromTop := path.Join(to.Path, name)
		saved := m.entries[p.entry("files", name)] != nil || slices.ContainsFunc(m.Parts, func(inner Part) bool { return inner.Path == fromTop })
		if !saved && !folder.Under(name, to.Keep...) && !slices.Contains(m.LeftOut, fromTop) {
			err = errors.Join(err, top.RemoveAll(fromTop))
			folder.Prune(top, path.Dir(fromTop))
		}
	}
	return err
}
