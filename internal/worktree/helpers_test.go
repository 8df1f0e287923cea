package worktree_test

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/reprise-bot/reprise/internal/git"
	"github.com/reprise-bot/reprise/internal/worktree"
)

const (
	taskBranch = "agent/12-login"
	pullBranch = taskBranch + "-pr"
)

// TestMain keeps the settings of whoever runs the tests away from git.
func TestMain(m *testing.M) {
	for name, value := range map[string]string{
		"GIT_CONFIG_GLOBAL": os.DevNull, "GIT_CONFIG_NOSYSTEM": "1", "GIT_EDITOR": "true", "LC_ALL": "C",
		"GIT_AUTHOR_NAME": "Person", "GIT_AUTHOR_EMAIL": "person@example.com",
		"GIT_COMMITTER_NAME": "Person", "GIT_COMMITTER_EMAIL": "person@example.com",
	} {
		os.Setenv(name, value)
	}
	m.Run()
}

// board is a remote, a person's clone of it, and one runner's data folder.
type board struct {
	*testing.T
	root, origin, person, data string
	remote                     worktree.Remote
	task                       worktree.Task
	saved                      worktree.Checkpoint // what the database would hold
}

func newBoard(t *testing.T) *board {
	t.Parallel()
	return serialBoard(t)
}

func serialBoard(t *testing.T) *board {
	root, err := filepath.EvalSymlinks(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	b := &board{T: t, root: root, origin: root + "/origin.git", person: root + "/person", data: root + "/data"}
	b.remote = worktree.Remote{URL: b.origin}
	b.task = worktree.Task{Prefix: "agent", Slug: "12-login", Exec: git.Unconfined, Author: worktree.Author{Name: "app[bot]", Email: "app@example.com"}}
	b.sh(root, `git init -q --bare --template= -b trunk origin.git; git init -q --template= -b trunk person; cd person
		echo one >a; echo one >b; echo '*.log' >.gitignore; git add .; git commit -qm Start
		git remote add origin ../origin.git; git push -q origin trunk`)
	return b
}

func (b *board) sh(dir, script string) string {
	b.Helper()
	cmd := exec.Command("sh", "-ec", script)
	cmd.Dir, cmd.Env = dir, append(os.Environ(), "ROOT="+b.root, "TASK="+taskBranch, "PULL="+pullBranch)
	out, err := cmd.CombinedOutput()
	if err != nil {
		b.Fatalf("%s: %v\n%s", script, err, out)
	}
	return strings.Join(strings.Fields(string(out)), " ")
}

// want compares a script's output, with runs of white space as one space.
func (b *board) want(dir, script, want string) {
	b.Helper()
	if got := b.sh(dir, script); got != want {
		b.Errorf("%s\n got: %s\nwant: %s", script, got, want)
	}
}

func (b *board) ok(err error) {
	b.Helper()
	if err != nil {
		b.Fatal(err)
	}
}

func (b *board) mirror() *worktree.Mirror {
	b.Helper()
	m, err := worktree.OpenMirror(b.Context(), b.data, b.remote)
	b.ok(err)
	return m
}

func (b *board) tryOpen(resolve bool) (*worktree.Tree, error) {
	return b.mirror().Open(b.Context(), b.task, worktree.OpenOptions{Checkpoint: b.saved, Resolve: resolve})
}

func (b *board) open() *worktree.Tree {
	b.Helper()
	tree, err := b.tryOpen(false)
	b.ok(err)
	return tree
}

// openElsewhere opens the task on a runner that has never seen it.
func (b *board) openElsewhere() *worktree.Tree {
	b.Helper()
	b.data = b.TempDir()
	return b.open()
}

func (b *board) commit(tree *worktree.Tree) bool {
	b.Helper()
	changed, err := tree.Commit(b.Context(), "Do the work")
	b.ok(err)
	return changed
}

func (b *board) checkpoint(tree *worktree.Tree) {
	b.Helper()
	var err error
	b.saved, err = tree.Checkpoint(b.Context())
	b.ok(err)
}

func (b *board) publish(tree *worktree.Tree, opts worktree.PublishOptions) error {
	cp, err := tree.Publish(b.Context(), opts)
	if cp.Commit != "" {
		b.saved = cp
	}
	return err
}

// pause ends a run that asked a question.
func (b *board) pause(tree *worktree.Tree) {
	b.Helper()
	b.ok(b.publish(tree, worktree.PublishOptions{}))
}

// finish ends a run that completed.
func (b *board) finish(tree *worktree.Tree) {
	b.Helper()
	b.commit(tree)
	b.ok(b.publish(tree, worktree.PublishOptions{PullRequest: true}))
}

// personPushes commits what script does on top of a remote branch, and returns the commit.
func (b *board) personPushes(branch, script string) string {
	b.Helper()
	return b.sh(b.person, "git fetch -q origin "+branch+"; git checkout -qf --detach FETCH_HEAD; "+script+
		"; git add -A; git commit -qm 'By hand'; git push -q origin HEAD:"+branch+"; git rev-parse HEAD")
}

// pullTouches checks every path that any commit of the pull request changes.
func (b *board) pullTouches(want string) {
	b.Helper()
	b.want(b.origin, "git log -m --format= --name-only trunk..$PULL | sort -u", want)
}

func failure[E error](b *board, err error) E {
	b.Helper()
	e, ok := errors.AsType[E](err)
	if !ok {
		b.Fatalf("got %v, want a %T", err, e)
	}
	return e
}
