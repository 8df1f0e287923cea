package worktree

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/gofrs/flock"

	"github.com/reprise-bot/reprise/internal/git"
)

// Mirror is a board's bare repository, which only the bot touches. Any number of goroutines and
// processes may use one folder, as long as each task has one user at a time. Open it anew for each
// run, since it remembers what git has said.
type Mirror struct {
	dir    string
	remote Remote
	repo   git.Repo
	heads  atomic.Pointer[remoteHeads]
}

// OpenMirror makes or opens the mirror in dir, the board's folder, and fetches the default branch.
func OpenMirror(ctx context.Context, dir string, remote Remote) (*Mirror, error) {
	dir, err := filepath.Abs(dir)
	if err != nil {
		return nil, fmt.Errorf("opening mirror: %w", err)
	}
	if remote.URL == "" {
		return nil, errors.New("opening mirror: the board has no repository")
	}
	if !strings.Contains(remote.URL, ":") {
		if remote.URL, err = filepath.Abs(remote.URL); err != nil {
			return nil, fmt.Errorf("opening mirror: %w", err)
		}
	}
	repo := git.Repo{Dir: filepath.Join(dir, "mirror.git"), Env: git.CleanEnv(), Exec: git.Unconfined}
	m := &Mirror{dir: dir, remote: remote, repo: repo.WithEnv("GIT_DIR=.").Inert().Remembering()}
	if err := m.create(ctx); err != nil {
		return nil, fmt.Errorf("making mirror: %w", err)
	}
	if _, err := m.refresh(ctx); err != nil {
		return nil, fmt.Errorf("updating mirror: %w", err)
	}
	return m, nil
}

// DefaultBranch is the remote's default branch, as of the last fetch.
func (m *Mirror) DefaultBranch() string { return m.heads.Load().defaultBranch }

// TreeDir is the folder of a task's tree, whether or not it exists yet.
func (m *Mirror) TreeDir(slug string) string { return filepath.Join(m.dir, "trees", slug) }

// ReadFile reads a file from the default branch. It follows links only within the repository,
// and fails with fs.ErrNotExist or ErrTooLarge.
func (m *Mirror) ReadFile(ctx context.Context, name string) ([]byte, error) {
	return readBlob(ctx, m.repo, m.heads.Load().defaultTip(), name)
}

func readBlob(ctx context.Context, repo git.Repo, commit, name string) ([]byte, error) {
	if err := checkPath(name); err != nil {
		return nil, err
	}
	found, err := repo.Feed(ctx, commit+":"+path.Clean(name)+"\n", "cat-file", "--follow-symlinks", "--batch-check=%(objecttype) %(objectname)")
	if err != nil {
		return nil, fmt.Errorf("reading %s: %w", name, err)
	}
	id, ok := strings.CutPrefix(strings.TrimSpace(found), "blob ")
	if !ok {
		return nil, fmt.Errorf("reading %s: %w", name, fs.ErrNotExist)
	}
	var data bytes.Buffer
	if err := repo.Stream(ctx, nil, git.Limit(&data, MaxFileSize), "cat-file", "blob", id); err != nil {
		return nil, fmt.Errorf("reading %s: %w", name, err)
	}
	return data.Bytes(), nil
}

func (m *Mirror) create(ctx context.Context) error {
	for _, sub := range []string{"trees", "records"} {
		if err := os.MkdirAll(filepath.Join(m.dir, sub), 0o700); err != nil {
			return err
		}
	}
	return m.locked(func() error {
		if _, err := os.Stat(m.repo.Dir); !errors.Is(err, fs.ErrNotExist) {
			return err
		}
		draft := m.repo
		draft.Dir += ".new"
		if err := errors.Join(os.RemoveAll(draft.Dir), os.Mkdir(draft.Dir, 0o700)); err != nil {
			return err
		}
		if err := draft.Run(ctx, "init", "--quiet", "--bare", "--template="); err != nil {
			return err
		}
		return os.Rename(draft.Dir, m.repo.Dir)
	})
}

// refresh fetches the default branch and those of the given branches that exist.
func (m *Mirror) refresh(ctx context.Context, branches ...string) (remoteHeads, error) {
	heads, err := m.list(ctx, branches...)
	if err != nil {
		return heads, err
	}
	if err := m.fetch(ctx, slices.Collect(maps.Values(heads.tips))...); err != nil {
		return heads, err
	}
	if old := m.heads.Swap(&heads); old != nil && old.defaultTip() == heads.defaultTip() {
		return heads, nil
	}
	return heads, m.setRefs(ctx, map[string]string{"refs/default": heads.defaultTip()})
}

// setRefs points refs at commits, which keeps those from garbage collection.
func (m *Mirror) setRefs(ctx context.Context, refs map[string]string) error {
	var script strings.Builder
	for ref, commit := range refs {
		if commit == "" {
			fmt.Fprintf(&script, "delete %s\n", ref)
		} else {
			fmt.Fprintf(&script, "update %s %s\n", ref, commit)
		}
	}
	return m.locked(func() error {
		// Refs change only under this lock, so any lock file of git's was left by a crash.
		if err := removeLocks(m.repo.Dir); err != nil {
			return err
		}
		_, err := m.repo.Feed(ctx, script.String(), "update-ref", "--stdin")
		return err
	})
}

// locked runs f under the mirror's lock, which the kernel releases if this process dies.
func (m *Mirror) locked(f func() error) error {
	lock := flock.New(filepath.Join(m.dir, "lock"))
	if err := lock.Lock(); err != nil {
		return fmt.Errorf("locking mirror: %w", err)
	}
	defer lock.Close()
	return f()
}

// unbundle stores the objects of an untrusted bundle, after checking them.
func (m *Mirror) unbundle(ctx context.Context, bundle *git.Bundle) error {
	return m.repo.Unbundle(ctx, bundle, "--strict="+strings.Join(harmlessFlaws(), "=ignore,")+"=ignore")
}

// spool returns a nameless file, which no crash can leave behind.
func (m *Mirror) spool() (*os.File, error) {
	f, err := os.CreateTemp(m.dir, "spool-")
	if err != nil {
		return nil, err
	}
	return f, os.Remove(f.Name())
}

// ForkContinues reports whether the task's fork commit has an earlier one in its history.
func (m *Mirror) ForkContinues(ctx context.Context, task Task, earlier string) (bool, error) {
	if err := task.check(); err != nil {
		return false, err
	}
	if err := m.newTree(task).fetchFork(ctx); err != nil {
		return false, err
	}
	if id, err := m.repo.Resolve(ctx, earlier); err != nil || id == "" {
		return false, err
	}
	return m.repo.Reached(ctx, earlier, task.ForkCommit)
}
