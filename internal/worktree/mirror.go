package worktree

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
	"sync"
	"time"

	"github.com/gofrs/flock"

	"github.com/reprise-bot/reprise/internal/checkpoint"
	"github.com/reprise-bot/reprise/internal/folder"
	"github.com/reprise-bot/reprise/internal/git"
)

// What a board's folder holds, beside trees and their records.
const (
	mirrorDir  = "mirror.git"
	modulesDir = "modules" // a folder like this one for each submodule
	refsLock   = "lock"
	useLock    = "use" // shared while a Mirror is open, which keeps Tidy from pruning
)

const lockPoll = 20 * time.Millisecond

// Mirror is a board's bare repository, which only the bot touches. Any number may be open on one
// folder, as long as each task has one user at a time. Open one for each run, since it remembers
// what git has said.
type Mirror struct {
	dir    string
	remote Remote
	repo   git.Repo
	inUse  *flock.Flock

	defaultBranch string
	branches      map[string]string // their tips, as the remote last said
	tags          git.Refs
	pinned        map[string]git.Refs // by prefix
}

// OpenMirror makes or opens the mirror in dir, the board's folder, and fetches the default branch and the tags.
// The slugs of tasks that are about to be opened only make that quicker.
func OpenMirror(ctx context.Context, dir string, remote Remote, slugs ...string) (_ *Mirror, err error) {
	defer wrap(&err, "updating mirror")
	if dir, err = filepath.Abs(dir); err != nil {
		return nil, err
	}
	if remote.URL == "" {
		return nil, errors.New("the board has no repository")
	}
	if !strings.Contains(remote.URL, ":") {
		if remote.URL, err = filepath.Abs(remote.URL); err != nil {
			return nil, err
		}
	}
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, err
	}
	m := &Mirror{dir: dir, remote: remote, repo: bareRepo(dir).Remembering(), inUse: flock.New(filepath.Join(dir, useLock)), pinned: map[string]git.Refs{}}
	if _, err = m.inUse.TryRLockContext(ctx, lockPoll); err == nil {
		err = m.update(ctx, slugs)
	}
	if err != nil {
		return nil, errors.Join(err, m.Close())
	}
	return m, nil
}

func bareRepo(dir string) git.Repo {
	return git.Repo{Dir: filepath.Join(dir, mirrorDir), Env: git.CleanEnv(), Exec: git.Unconfined}.WithEnv("GIT_DIR=.").Inert()
}

// Close lets the mirror be tidied.
func (m *Mirror) Close() error { return m.inUse.Close() }

const upstreamRefs = "refs/upstream/"

func (m *Mirror) update(ctx context.Context, slugs []string) error {
	var meanwhile sync.WaitGroup
	meanwhile.Go(func() { m.readPins(ctx, slugs) })
	err := m.listAll(ctx)
	if meanwhile.Wait(); err != nil {
		return err
	}
	if err := m.create(ctx); err != nil {
		return err
	}
	upstream := append(slices.Collect(maps.Values(m.tags)), m.DefaultTip())
	unpinned := slices.DeleteFunc(slices.Clone(upstream), func(id string) bool { return m.pinned[upstreamRefs][upstreamRefs+id] != "" })
	if err := m.fetch(ctx, unpinned...); err != nil {
		return err
	}
	return m.pin(ctx, upstreamRefs, upstream...)
}

// readPins learns what the mirror holds. If nothing has moved, git then need not be asked anything else.
func (m *Mirror) readPins(ctx context.Context, slugs []string) {
	prefixes := []string{upstreamRefs}
	for _, slug := range git.Distinct(slugs...) {
		prefixes = append(prefixes, taskRefs(slug))
	}
	refs, err := m.repo.Pinned(ctx, prefixes...)
	if err != nil {
		return // there may be no mirror yet, and any other cause is met again
	}
	for _, prefix := range prefixes {
		m.pinned[prefix] = maps.Clone(refs)
		maps.DeleteFunc(m.pinned[prefix], func(name, _ string) bool { return !strings.HasPrefix(name, prefix) })
	}
}

// DefaultBranch is the remote's default branch.
func (m *Mirror) DefaultBranch() string { return m.defaultBranch }

// DefaultTip is its commit.
func (m *Mirror) DefaultTip() string { return m.branches[m.defaultBranch] }

// HasBranch reports whether the remote had a branch when it was last asked.
func (m *Mirror) HasBranch(name string) bool { return m.branches[name] != "" }

// TreeDir is the folder of a task's tree in a board's folder, whether or not it exists yet.
func TreeDir(boardDir, slug string) string { return filepath.Join(boardDir, "trees", slug) }

// ReadFile reads a file from the default branch: see [git.Files.Read].
func (m *Mirror) ReadFile(ctx context.Context, name string) (_ []byte, err error) {
	defer wrap(&err, "reading "+name)
	files := m.OpenFiles(ctx)
	defer files.Close()
	return files.Read(name, git.MaxFileSize)
}

// OpenFiles starts reading many files from the default branch.
func (m *Mirror) OpenFiles(ctx context.Context) *git.Files {
	return m.repo.OpenFiles(ctx, m.DefaultTip())
}

func (m *Mirror) create(ctx context.Context) error {
	return m.locked(func() error {
		if _, err := os.Stat(m.repo.Dir); !errors.Is(err, fs.ErrNotExist) {
			return err
		}
		draft := m.repo
		draft.Dir += ".new"
		if err := errors.Join(os.RemoveAll(draft.Dir), os.Mkdir(draft.Dir, 0o700)); err != nil {
			return err
		}
		if err := draft.Run(ctx, "init", "--quiet", "--bare", "--template=", "--object-format="+git.ObjectFormat(m.DefaultTip())); err != nil {
			return err
		}
		return os.Rename(draft.Dir, m.repo.Dir)
	})
}

// pin keeps these objects, and no others, from garbage collection under a prefix of refs.
func (m *Mirror) pin(ctx context.Context, prefix string, ids ...string) error {
	want := git.Refs{}
	for _, id := range git.Distinct(ids...) {
		want[prefix+id] = id
	}
	if last, ok := m.pinned[prefix]; ok && maps.Equal(last, want) {
		return nil
	}
	err := m.locked(func() error {
		have, err := m.repo.Refs(ctx, prefix)
		if err != nil || maps.Equal(have, want) {
			return err
		}
		// Refs change only under this lock, so any lock file of git's was left by a crash.
		if err := folder.In(m.repo.Dir, func(root *os.Root) error { return removeLocks(root, ".") }); err != nil {
			return err
		}
		return m.repo.ChangeRefs(ctx, have, want)
	})
	if delete(m.pinned, prefix); err == nil {
		m.pinned[prefix] = want
	}
	return err
}

// locked runs f under the lock on the mirror's refs, which the kernel releases if this process dies.
func (m *Mirror) locked(f func() error) error {
	lock := flock.New(filepath.Join(m.dir, refsLock))
	if err := lock.Lock(); err != nil {
		return fmt.Errorf("locking mirror: %w", err)
	}
	defer lock.Close()
	return f()
}

// removeLocks deletes the lock files that a killed git left in gitDir.
func removeLocks(root *os.Root, gitDir string) error {
	return fs.WalkDir(root.FS(), gitDir, func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.IsDir() && entry.Name() == "objects":
			return fs.SkipDir
		case !entry.IsDir() && strings.HasSuffix(name, ".lock") && !strings.HasPrefix(entry.Name(), checkpoint.ScratchIndexPrefix):
			return root.RemoveAll(name)
		}
		return nil
	})
}

// FetchFork fetches the head of a fork's pull request, and reports whether its history lacks an earlier commit.
func (m *Mirror) FetchFork(ctx context.Context, pull int, head, earlier string) (dropped bool, err error) {
	if !git.IsID(head) {
		return false, fmt.Errorf("invalid commit %.80q", head)
	}
	if err := m.fetchFork(ctx, pull, head); err != nil || earlier == "" {
		return false, err
	}
	held, err := m.holds(ctx, head, earlier)
	return !held, err
}

func (m *Mirror) fetchFork(ctx context.Context, pull int, commit string) error {
	id, err := m.repo.Resolve(ctx, commit)
	if err != nil || id != "" {
		return err
	}
	if err := m.download(ctx, fmt.Sprintf("refs/pull/%d/head", pull)); err != nil {
		return err
	}
	if id, err = m.repo.Resolve(ctx, commit); err == nil && id == "" {
		return fmt.Errorf("commit %s is no longer part of pull request %d", commit, pull)
	}
	return err
}

// holds reports whether tip has commit in its history. Every tip holds "".
func (m *Mirror) holds(ctx context.Context, tip, commit string) (bool, error) {
	if commit == "" || commit == tip {
		return true, nil
	}
	if id, err := m.repo.Resolve(ctx, commit); err != nil || id == "" {
		return false, err
	}
	return m.repo.Reached(ctx, commit, tip)
}
