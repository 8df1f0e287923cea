package save

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"

	"github.com/reprise-bot/reprise/internal/folder"
	"github.com/reprise-bot/reprise/internal/git"
	"github.com/reprise-bot/reprise/internal/lfs"
)

// maxLeftOut bounds the paths that a manifest names.
const maxLeftOut = 1000

// Draft is an image that is all but finished.
type Draft struct {
	// LeftOut are the files and inner repositories that did not fit or could not be read, from the top.
	LeftOut []string
	// HistoryLost says what the top repository's objects had no room for, if anything.
	HistoryLost string

	top     *os.Root
	archive *archive
	parts   []Part
	files   []file
}

// Make saves sources, of which the first is the top. Where not all fits, the smallest files do.
func Make(ctx context.Context, top *os.Root, sources []Source) (*Draft, error) {
	d := &Draft{top: top, archive: newArchive()}
	for i, source := range sources {
		err := d.addRepo(ctx, i, source)
		if i > 0 && errors.Is(err, git.ErrTooLarge) {
			d.LeftOut = append(d.LeftOut, source.Path)
		} else if err != nil {
			return nil, fmt.Errorf("saving the repository in %s: %w", source.Path, err)
		}
	}
	slices.SortStableFunc(d.files, func(a, b file) int { return cmp.Compare(a.info.Size(), b.info.Size()) })
	full := false // trying every larger file would cost a compression each
	for _, f := range d.files {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		err := git.ErrTooLarge
		if !full {
			err = d.archive.addFile(top, f)
		}
		if err != nil {
			d.LeftOut, full = append(d.LeftOut, f.source), errors.Is(err, git.ErrTooLarge)
		}
	}
	return d, nil
}

// Finish returns the image. The patch, which goes in if it fits, is all the work as a change to
// its base: the last resort if upstream should lose what the image needs.
func (d *Draft) Finish(patch []byte) ([]byte, error) {
	if len(patch) > 0 {
		if err := d.archive.add(patchEntry, 0o600, bytes.NewReader(patch)); err != nil && !errors.Is(err, git.ErrTooLarge) {
			return nil, err
		}
	}
	contents, err := json.Marshal(manifest{Parts: d.parts, LeftOut: d.LeftOut[:min(len(d.LeftOut), maxLeftOut)]})
	if err != nil {
		return nil, err
	}
	d.archive.room += manifestRoom
	if err := errors.Join(d.archive.add(manifestEntry, 0o600, bytes.NewReader(contents)), d.archive.zip.Close()); err != nil {
		return nil, fmt.Errorf("finishing the save: %w", err)
	}
	return d.archive.data.Bytes(), nil
}

func (d *Draft) addRepo(ctx context.Context, n int, s Source) error {
	h, err := readHistory(ctx, d.top, s, d.archive.room*3/4)
	if err != nil {
		return err
	}
	part := h.part
	part.Path, part.N = s.Path, n
	// Not the local ones alone: "git sparse-checkout" writes to config.worktree.
	if part.Settings, err = s.Git.Settings(ctx, savedSettings); err != nil {
		return err
	}
	marked, err := markedPaths(ctx, s.Git)
	if err != nil {
		return err
	}
	if len(marked) == 0 && isPlainIndex(h.state["index"], s.Status) {
		delete(h.state, "index") // a checkout makes the same one, with timestamps that spare git reading every file
	}
	changed, deleted, err := changedPaths(ctx, s, part.Head, marked)
	if err != nil {
		return err
	}
	var files []file
	for _, name := range changed {
		source := path.Join(s.Path, name)
		if info, err := d.top.Lstat(source); err != nil || info.IsDir() {
			deleted = append(deleted, name)
		} else if isFileOrLink(info.Mode()) {
			files = append(files, file{part.entry("files", name), source, info})
		}
	}
	store := lfs.Store{Root: d.top, GitDir: s.GitDir}
	objects, err := store.List()
	if err != nil {
		return err
	}
	for _, object := range objects {
		if s.UpstreamLFS(object.OID) {
			part.LFS = append(part.LFS, object)
		} else if info, err := d.top.Lstat(store.Path(object.OID)); err == nil {
			files = append(files, file{part.entry("git", lfs.Store{}.Path(object.OID)), store.Path(object.OID), info})
		}
	}

	entries := map[string][]byte{part.entry("pack"): h.pack, part.entry("deleted"): []byte(git.Terminated(deleted))}
	for name, data := range h.state {
		entries[part.entry("git", name)] = data
	}
	for name, data := range entries {
		if err := d.archive.add(name, 0o644, bytes.NewReader(data)); err != nil {
			return err
		}
	}
	if s.Path == "." {
		d.HistoryLost = h.lost
	} else if h.lost != "" {
		d.LeftOut = append(d.LeftOut, path.Join(s.Path, ".git"))
	}
	d.parts, d.files = append(d.parts, part), append(d.files, files...)
	return nil
}

// markedPaths lists the files that are marked skip-worktree or assume-unchanged, at which status does not look.
func markedPaths(ctx context.Context, repo git.Repo) (marked []string, err error) {
	lines, err := repo.List(ctx, "ls-files", "-z", "-v")
	for _, line := range lines {
		if tag, name, _ := strings.Cut(line, " "); tag != "H" && tag != "M" {
			marked = append(marked, name)
		}
	}
	return marked, err
}

// isPlainIndex reports whether an index without marks says no more than HEAD does. REUC begins its record of resolved conflicts.
func isPlainIndex(index []byte, status git.Status) bool {
	return !bytes.Contains(index, []byte("REUC")) &&
		!slices.ContainsFunc(status.Changed, func(c git.Changed) bool { return c.Staged || c.InHead.Mode == git.ModeAbsent })
}

// changedPaths lists what may differ from a checkout of head.
func changedPaths(ctx context.Context, s Source, head string, marked []string) (changed, deleted []string, err error) {
	changed = slices.Concat(s.Status.Untracked, s.Also, marked)
	for _, c := range s.Status.Changed {
		switch {
		case c.HasSubmodule:
		case c.Mode == git.ModeAbsent:
			deleted = append(deleted, c.Path)
		default:
			changed = append(changed, c.Path)
		}
	}
	if head != s.Status.Head {
		committed, err := s.Git.Diff(ctx, head, s.Status.Head)
		if err != nil {
			return nil, nil, err
		}
		changed = append(changed, git.Paths(committed)...)
	}
	skipped := func(name string) bool { return folder.Under(name, s.Skip...) }
	return slices.DeleteFunc(git.Distinct(changed...), skipped), slices.DeleteFunc(deleted, skipped), nil
}

// walkState visits the plain files of a git folder that gitState names, by their paths in it.
func walkState(top *os.Root, gitDir string, visit func(name string) error) error {
	dir, err := fs.Sub(top.FS(), gitDir)
	if err != nil {
		return err
	}
	for _, pattern := range gitState {
		matches, _ := fs.Glob(dir, pattern) // the patterns are valid
		for _, match := range matches {
			err := fs.WalkDir(dir, match, func(name string, entry fs.DirEntry, err error) error {
				if err != nil || !entry.Type().IsRegular() {
					return err
				}
				return visit(name)
			})
			if err != nil {
				return err
			}
		}
	}
	return nil
}
