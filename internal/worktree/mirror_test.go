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
	for name, want := range map[string]error{"out": fs.ErrNotExist, "up": fs.ErrNotExist, "d": fs.ErrNotExist, "none": fs.ErrNotExist, "big": git.ErrTooLarge} {
		if _, err := m.ReadFile(t.Context(), name); !errors.Is(err, want) {
			t.Errorf("%s: got %v, want %v", name, err, want)
		}
	}
}

func TestEmptyRepository(t *testing.T) {
	b := newBoard(t)
	b.sh(b.origin, "git update-ref -d refs/heads/trunk")
	if _, err := worktree.OpenMirror(t.Context(), b.data, b.remote); !errors.Is(err, git.ErrEmptyRepository) {
		t.Errorf("got %v", err)
	}
}

func TestAnAgentsMalformedObjectsAreNotPushed(t *testing.T) {
	b := newBoard(t)
	tree := b.open()
	b.sh(tree.Dir, `c=$(git commit-tree -p HEAD -m Bad $(printf '100644 blob %s\t.GIT\n' $(git rev-parse HEAD:a) | git mktree))
		git update-ref HEAD $(git commit-tree -p $c -m Fine HEAD^{tree})`)
	if _, err := b.publish(tree); err == nil || !strings.Contains(err.Error(), "hasDotgit") || b.branches() != "trunk" {
		t.Errorf("got %v, and the branches %s", err, b.branches())
	}
}

func TestWhatAPlainCloneAcceptsWorks(t *testing.T) {
	for name, script := range map[string]string{
		"flawed history": `cd origin.git; c=$(git cat-file commit trunk | sed 's/^author .*/author nobody 1 +99999/' | git hash-object --literally -t commit -w --stdin)
			git update-ref refs/heads/trunk $(git commit-tree -p $c -m Fine trunk^{tree})`,
		"shallow": `cd person; git commit -q --allow-empty -m Second; cd ..; rm -rf origin.git; git clone -q --bare --depth 1 file://$ROOT/person origin.git`,
		"SHA-256": `rm -rf origin.git; git init -q --object-format=sha256 -b trunk new; cd new; echo one >a; git add a; git commit -qm Start
			git clone -q --bare . ../origin.git`,
		"a tag of a blob, and one named like the branch": `cd origin.git; git tag key trunk:a; git tag trunk trunk`,
		"flawed .gitattributes and .gitmodules": `cd person; printf '%03000d text\n' 1 >.gitattributes; printf '[submodule "../x"]\npath=x\n' >.gitmodules
			git add -A; git commit -qm Flawed; git push -q origin trunk`,
		"odd names": `cd person; for f in '-rf' ':(top)x' '*' "$(printf 'a\nb\377')"; do echo 1 >"./$f"; done; git add -A; git commit -qm Odd; git push -q origin trunk`,
	} {
		t.Run(name, func(t *testing.T) {
			b := newBoard(t)
			b.sh(b.root, script)
			tree := b.open()
			b.sh(tree.Dir, `for f in ./*; do echo more >>"$f"; done; echo two >a`)
			before := b.view(tree)
			b.pause(tree)
			b.want(b.origin, "git show $TASK:a", "two")
			tree = b.openElsewhere()
			b.sameView("on another runner", tree, before)
			b.finish(tree)
			b.want(b.origin, "git show $PULL:a", "two")
		})
	}
}

func TestTheTreeIsLikeAClone(t *testing.T) {
	b := newBoard(t)
	b.sh(b.person, "git tag -am One v1.0; git checkout -qb release; echo 2 >a; git commit -qam Two; git push -q --tags origin release")
	b.task.Base = "release"
	tree := b.open()
	b.want(tree.Dir, "git describe --abbrev=0; git remote get-url origin; git diff --name-only origin/trunk release; git rev-list --count origin/release..", "v1.0 "+b.origin+" a 0")
	b.says(tree.ForAgent, "origin/release")
}

func TestAnUnchangedFileIsKeptOnce(t *testing.T) {
	b := newBoard(t)
	b.sh(b.open().Dir, "head -c 5000000 /dev/urandom >big")
	size := func() (kilobytes int) {
		_, err := fmt.Sscan(b.sh(b.data, "du -sk mirror.git/objects"), &kilobytes)
		b.ok(err)
		return kilobytes
	}
	for run := range 3 {
		tree := b.open()
		b.sh(tree.Dir, fmt.Sprintf("echo %d >a", run))
		b.pause(tree)
	}
	if size() > 5500 {
		t.Errorf("after three runs the mirror takes %d KB", size())
	}
	tree := b.open()
	b.sh(tree.Dir, "rm big")
	b.pause(tree)
	b.closeMirrors()
	if b.ok(worktree.Tidy(t.Context(), b.data)); size() > 200 {
		t.Errorf("once tidied it takes %d KB", size())
	}
	b.want(b.open().Dir, "cat a", "2")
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
		defer m.Close()
		task := b.task
		task.Slug, task.Branch, task.PullBranch, task.Shelf = slug, "agent/"+slug, "agent/"+slug+"-pr", &shelf{}
		tree, err := m.Open(t.Context(), task)
		if err != nil {
			return err
		}
		defer tree.Close()
		b.sh(tree.Dir, "touch work")
		_, _, err = tree.Publish(t.Context(), "Work")
		return err
	}
	var wg sync.WaitGroup
	errs := make([]error, 4)
	for i := range errs {
		wg.Go(func() { errs[i] = run(fmt.Sprint(i)) })
	}
	wg.Wait()
	b.ok(errors.Join(errs...))
	b.want(b.origin, "git for-each-ref refs/heads/agent | wc -l", "4")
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
	b.remote = worktree.Remote{URL: server.URL + "/origin.git", Access: func(_ context.Context, command func(url, token string) error) error {
		return command(server.URL+"/origin.git", fmt.Sprint("made-up-token-", issued.Add(1)))
	}}
	b.task.Exec = func(ctx context.Context, cmd git.Cmd) (int, error) {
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
	if err := refused[*git.UnreachableError](b, tree); !strings.Contains(err.Error(), "bad token ***") {
		t.Errorf("got %v, want the token masked", err)
	}
}
