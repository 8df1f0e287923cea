package worktree_test

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"net/http/cgi"
	"net/http/httptest"
	"os/exec"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/reprise-bot/reprise/internal/git"
	"github.com/reprise-bot/reprise/internal/worktree"
)

func TestReadFile(t *testing.T) {
	b := newBoard(t)
	b.personPushes("trunk", `echo rules >AGENTS.md; ln -s AGENTS.md CLAUDE.md; ln -s $ROOT/person/a out; ln -s ../a up
		mkdir d; echo x >d/f; head -c 1048577 /dev/zero >big`)
	m := b.mirror()
	if data, err := m.ReadFile(t.Context(), "CLAUDE.md"); err != nil || string(data) != "rules\n" || m.DefaultBranch() != "trunk" {
		t.Errorf("got %q, %v on %s", data, err, m.DefaultBranch())
	}
	for name, want := range map[string]error{"out": fs.ErrNotExist, "up": fs.ErrNotExist, "d": fs.ErrNotExist, "none": fs.ErrNotExist, "big": worktree.ErrTooLarge} {
		if _, err := m.ReadFile(t.Context(), name); !errors.Is(err, want) {
			t.Errorf("%s: got %v, want %v", name, err, want)
		}
	}
}

func TestEmptyRepository(t *testing.T) {
	b := newBoard(t)
	b.sh(b.origin, "git update-ref -d refs/heads/trunk")
	if _, err := worktree.OpenMirror(t.Context(), b.data, b.remote); !errors.Is(err, worktree.ErrEmptyRepository) {
		t.Errorf("got %v", err)
	}
}

func TestMalformedObjectsAreRefused(t *testing.T) {
	const plant = `c=$(git commit-tree -p HEAD -m Bad $(printf '100644 blob %s\t.GIT\n' $(git rev-parse HEAD:a) | git mktree))
		git update-ref HEAD $(git commit-tree -p $c -m Fine HEAD^{tree})`
	b := newBoard(t)
	tree := b.open()
	b.sh(tree.Dir, plant)
	if _, err := tree.Checkpoint(t.Context()); err == nil || !strings.Contains(err.Error(), "hasDotgit") {
		t.Errorf("from a tree: got %v", err)
	}
	b.sh(b.origin, plant)
	if _, err := worktree.OpenMirror(t.Context(), b.data, b.remote); err == nil || !strings.Contains(err.Error(), "hasDotgit") {
		t.Errorf("from the remote: got %v", err)
	}
}

func TestConcurrentTasksAfterACrash(t *testing.T) {
	b := newBoard(t)
	b.mirror()
	b.sh(b.data, "cd mirror.git; mkdir -p refs/tasks/0; touch packed-refs.lock refs/default.lock refs/tasks/0/work.lock")
	run := func(slug string) error {
		m, err := worktree.OpenMirror(t.Context(), b.data, b.remote)
		if err != nil {
			return err
		}
		task := b.task
		task.Slug = slug
		tree, err := m.Open(t.Context(), task, worktree.OpenOptions{})
		if err != nil {
			return err
		}
		_, err = tree.Publish(t.Context(), withPull)
		return err
	}
	var wg sync.WaitGroup
	errs := make([]error, 4)
	for i := range errs {
		wg.Go(func() { errs[i] = run(fmt.Sprint(i)) })
	}
	wg.Wait()
	b.ok(errors.Join(errs...))
	b.want(b.origin, "git for-each-ref refs/heads/agent | wc -l", "8")
}

func TestTokens(t *testing.T) {
	b := serialBoard(t)
	program, err := exec.LookPath("git")
	b.ok(err)
	backend := &cgi.Handler{Path: program, Args: []string{"http-backend"}, Env: []string{"GIT_PROJECT_ROOT=" + b.root, "GIT_HTTP_EXPORT_ALL=1", "REMOTE_USER=app"}}
	var issued atomic.Int64
	var revoked atomic.Bool
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if _, token, _ := r.BasicAuth(); revoked.Load() || token != fmt.Sprint("made-up-token-", issued.Load()) {
			http.Error(w, "bad token "+token, http.StatusForbidden)
			return
		}
		backend.ServeHTTP(w, r)
	}))
	defer server.Close()

	// These settings would send the mirror to a folder that does not exist.
	b.sh(b.root, "git config -f global url.$ROOT/nowhere/.insteadOf "+server.URL)
	t.Setenv("GIT_CONFIG_GLOBAL", b.root+"/global")
	b.remote = worktree.Remote{URL: server.URL + "/origin.git", Token: func(context.Context) (string, error) {
		return fmt.Sprint("made-up-token-", issued.Add(1)), nil
	}}
	b.task.Exec = func(ctx context.Context, cmd worktree.Cmd) (int, error) {
		if seen := fmt.Sprint(cmd.Argv, cmd.Env); strings.Contains(seen, "made-up") || strings.Contains(seen, "Authorization") {
			t.Errorf("a token reached the tree: %s", seen)
		}
		return git.Unconfined(ctx, cmd)
	}
	tree := b.open()
	b.sh(tree.Dir, "echo two >a")
	b.finish(tree)
	b.pullTouches("a")
	b.want(b.data, "grep -rlE 'made-up-token|Authorization' . || true", "")

	revoked.Store(true)
	if err := failure[*worktree.UnreachableError](b, b.publish(tree, withPull)); !strings.Contains(err.Error(), "bad token ***") {
		t.Errorf("got %v, want the token masked", err)
	}
}
