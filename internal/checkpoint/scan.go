package checkpoint

import (
	"context"
	"crypto/rand"
	"errors"
	"io/fs"
	"os"
	"slices"
	"strings"

	"github.com/reprise-bot/reprise/internal/folder"
	"github.com/reprise-bot/reprise/internal/git"
)

// ScratchIndexPrefix begins the name of every index that is not a repository's own.
const ScratchIndexPrefix = "reprise-index-"

// CopyIndex copies the index in gitDir, and returns the copy's name there. The
// copy keeps its timestamps, so unchanged files are not read.
func CopyIndex(gitDir *os.Root) (name string, err error) {
	name = ScratchIndexPrefix + rand.Text()
	info, err := gitDir.Lstat("index")
	if errors.Is(err, fs.ErrNotExist) {
		return name, nil
	}
	if err != nil || !info.Mode().IsRegular() {
		return name, errors.Join(errors.New("git's index cannot be read"), err)
	}
	data, err := gitDir.ReadFile("index")
	if err != nil {
		return name, err
	}
	return name, errors.Join(gitDir.WriteFile(name, data, 0o600), gitDir.Chtimes(name, info.ModTime(), info.ModTime()))
}

// Scan stores the working files as a tree, through the repository's filters, as "git add --all"
// would. repo must use a copy of the index. StateDir and the paths in skip stay as HEAD has them,
// and submodules as the index has them. Nested repositories are left out.
func Scan(ctx context.Context, repo git.Repo, status git.Status, skip []string) (files string, err error) {
	skip = append(slices.Clone(skip), StateDir)
	var reset, edited []git.Entry
	paths := slices.Clone(status.Untracked)
	for _, c := range status.Changed {
		switch {
		case folder.Under(c.Path, skip...), c.HasSubmodule && c.Unmerged:
			reset = append(reset, git.Entry{Mode: git.ModeAbsent, ID: c.InHead.ID, Path: c.Path}, c.InHead)
		case !c.Edited || c.HasSubmodule:
		case c.Mode == git.ModeAbsent:
			reset = append(reset, git.Entry{Mode: git.ModeAbsent, ID: c.InHead.ID, Path: c.Path})
		case c.InIndex.IsFile() && c.InIndex.Mode == c.Mode && !strings.ContainsAny(c.Path, "\"\r\n"):
			edited = append(edited, c.InIndex)
		default:
			paths = append(paths, c.Path)
		}
	}
	differing, err := withOtherBytes(ctx, repo, edited)
	if err != nil {
		return "", err
	}
	if err := repo.Stage(ctx, reset); err != nil {
		return "", err
	}
	return add(ctx, repo, slices.DeleteFunc(append(paths, differing...), func(name string) bool { return folder.Under(name, skip...) }))
}

// withOtherBytes leaves out the files that hold exactly what was committed. Git calls
// one of them edited if it was committed against the repository's rule for line ends.
func withOtherBytes(ctx context.Context, repo git.Repo, entries []git.Entry) (paths []string, err error) {
	if len(entries) == 0 {
		return nil, nil
	}
	var names strings.Builder
	for _, e := range entries {
		names.WriteString(e.Path + "\n")
	}
	out, err := repo.Feed(ctx, names.String(), "hash-object", "--no-filters", "--stdin-paths")
	ids := strings.Fields(out)
	for i, e := range entries {
		if i >= len(ids) || ids[i] != e.ID {
			paths = append(paths, e.Path)
		}
	}
	return paths, err
}

// AddState adds StateDir to the index that Scan has filled, and stores that as a tree.
func AddState(ctx context.Context, repo git.Repo) (files string, err error) {
	paths, err := repo.List(ctx, "ls-files", "-z", "--cached", "--others", "--", StateDir+"/")
	if err != nil {
		return "", err
	}
	return add(ctx, repo, slices.DeleteFunc(paths, func(name string) bool { return name == StateDir || strings.HasSuffix(name, "/") }))
}

func add(ctx context.Context, repo git.Repo, paths []string) (files string, err error) {
	if err := repo.UpdateIndex(ctx, paths, "--add", "--remove", "--replace", "--stdin"); err != nil {
		return "", err
	}
	return repo.ID(ctx, "", "write-tree")
}

// Unpack turns the working files, which must be as the index says, into s.Files, and the index
// into s.Head, so that what was uncommitted is uncommitted again.
func Unpack(ctx context.Context, repo git.Repo, s Snapshot) error {
	if err := repo.Run(ctx, "read-tree", "--reset", "--no-recurse-submodules", "-u", s.Files); err != nil {
		return err
	}
	// Ignored files have to stay staged, or the next scan would miss them.
	ignored, err := repo.Staged(ctx, "--cached", "--ignored", "--exclude-standard")
	if err != nil {
		return err
	}
	if err := repo.Run(ctx, "read-tree", "--reset", "--no-recurse-submodules", s.Head); err != nil {
		return err
	}
	return repo.Stage(ctx, slices.DeleteFunc(ignored, func(e git.Entry) bool { return folder.Under(e.Path, StateDir) }))
}
