package worktree_test

import (
	"context"
	"encoding/json"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/reprise-bot/reprise/internal/checkpoint"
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
	shelf                      *shelf
	mirrors                    []*worktree.Mirror
}

// shelf is what the database would hold.
type shelf struct {
	ledger          []byte
	image, setAside []byte
	checkpoint      checkpoint.Checkpoint
}

func (s *shelf) Look(context.Context) (l worktree.Ledger, commit string, err error) {
	if s.ledger != nil {
		err = json.Unmarshal(s.ledger, &l)
	}
	return l, s.checkpoint.Commit, err
}

func (s *shelf) Image(context.Context) ([]byte, error) { return s.image, nil }

func (s *shelf) Checkpoint(context.Context) (checkpoint.Checkpoint, error) { return s.checkpoint, nil }

func (s *shelf) Put(_ context.Context, saved worktree.Saved) (err error) {
	if saved.SetAside {
		s.setAside = s.image
	}
	if saved.Image != nil {
		s.image = saved.Image
	}
	if saved.Checkpoint.Commit != "" {
		s.checkpoint = saved.Checkpoint
	}
	s.ledger, err = json.Marshal(saved.Ledger)
	return err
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
	b.shelf = &shelf{}
	t.Cleanup(b.closeMirrors)
	b.task = worktree.Task{
		Slug: "12-login", Branch: taskBranch, PullBranch: pullBranch, Shelf: b.shelf,
		Sandbox: worktree.Sandbox{Exec: git.Unconfined, Env: git.CleanEnv()}, Author: worktree.Author{Name: "app[bot]", Email: "app@example.com"},
	}
	b.sh(root, `git init -q --bare --template= -b trunk origin.git; git init -q --template= -b trunk person; cd person
		echo one >a; echo one >b; echo '*.log' >.gitignore; git add .; git commit -qm Start
		git remote add origin ../origin.git; git push -q origin trunk`)
	return b
}

// try runs a script as a person, or in a tree as its agent.
func (b *board) try(dir, script string) (string, error) {
	cmd := exec.Command("sh", "-ec", script)
	cmd.Dir, cmd.Env = dir, append(os.Environ(), "ROOT="+b.root, "TASK="+taskBranch, "PULL="+pullBranch)
	if !strings.Contains(dir, "/trees/") {
		cmd.Env = append(cmd.Env, "GIT_AUTHOR_NAME=Person", "GIT_COMMITTER_NAME=Person", "EMAIL=person@example.com")
	}
	out, err := cmd.CombinedOutput()
	return string(out), err
}

func (b *board) sh(dir, script string) string {
	b.Helper()
	out, err := b.try(dir, script)
	if err != nil {
		b.Fatalf("%s: %v\n%s", script, err, out)
	}
	return strings.Join(strings.Fields(out), " ")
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
	b.mirrors = append(b.mirrors, m)
	return m
}

func (b *board) closeMirrors() {
	for _, m := range b.mirrors {
		m.Close()
	}
}

func (b *board) tryOpen() (*worktree.Tree, error) {
	tree, err := b.mirror().Open(b.Context(), b.task)
	if err == nil {
		b.Cleanup(func() { tree.Close() })
	}
	return tree, err
}

func (b *board) open() *worktree.Tree {
	b.Helper()
	tree, err := b.tryOpen()
	b.ok(err)
	return tree
}

// openElsewhere opens the task on a runner that has never seen it.
func (b *board) openElsewhere() *worktree.Tree {
	b.Helper()
	b.data = b.TempDir()
	return b.open()
}

// pause ends a run that asked a question.
func (b *board) pause(tree *worktree.Tree) {
	b.Helper()
	b.ok(tree.Save(b.Context()))
	b.ok(tree.PushCheckpoint(b.Context()))
}

// publish ends a run whose agent has finished.
func (b *board) publish(tree *worktree.Tree) (worktree.Outcome, error) {
	b.Helper()
	outcome, head, err := tree.Publish(b.Context(), "Do the work")
	if err == nil && outcome == worktree.Pushed {
		b.task.Offered, b.task.MergedHead = head, ""
	}
	b.ok(tree.Save(b.Context()))
	_ = tree.PushCheckpoint(b.Context()) // which holds up nothing
	return outcome, err
}

func (b *board) finish(tree *worktree.Tree) worktree.Outcome {
	b.Helper()
	outcome, err := b.publish(tree)
	b.ok(err)
	return outcome
}

// refused returns why finished work was not published.
func refused[E error](b *board, tree *worktree.Tree) E {
	b.Helper()
	_, err := b.publish(tree)
	return failure[E](b, err)
}

// view is all that an agent can see of its work.
func (b *board) view(tree *worktree.Tree) string {
	b.Helper()
	out, err := b.try(tree.Dir, `export GIT_OPTIONAL_LOCKS=0
		git status --porcelain=v2 --branch --no-ahead-behind -uall | grep -v '^# branch.\(ab\|upstream\)'; git ls-files --stage
		git for-each-ref refs/heads; git stash list --format='%H %gs'; git log --format=%H -20 || true; git reflog --format='%H %gs' || true
		(cd .git; ls -d MERGE_HEAD CHERRY_PICK_HEAD REVERT_HEAD BISECT_LOG rebase-*/* sequencer/* 2>/dev/null || true)
		git ls-files -z --cached --others --exclude-standard | sort -zu | xargs -0 -r cksum 2>&1 || true`)
	if err != nil {
		b.Fatalf("looking at the tree: %v\n%s", err, out)
	}
	return out
}

func (b *board) sameView(what string, tree *worktree.Tree, want string) {
	b.Helper()
	if diff := cmp.Diff(strings.Split(want, "\n"), strings.Split(b.view(tree), "\n")); diff != "" {
		b.Fatalf("%s, the agent sees something else (-before +after):\n%s", what, diff)
	}
}

// says checks that a list of notes has these words.
func (b *board) says(texts []string, words ...string) {
	b.Helper()
	for _, word := range words {
		if !strings.Contains(strings.Join(texts, "\n"), word) {
			b.Errorf("%q is missing from %q", word, texts)
		}
	}
}

func (b *board) branches() string {
	return b.sh(b.origin, "git for-each-ref --format='%(refname:short)' refs/heads")
}

// personForces replaces a remote branch by what script leaves at HEAD.
func (b *board) personForces(branch, script string) {
	b.Helper()
	b.sh(b.person, "git fetch -q origin "+branch+"; git checkout -qf --detach FETCH_HEAD; "+script+"; git push -qf origin HEAD:"+branch)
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

// setUpWith makes a script the task's setup command.
func (b *board) setUpWith(script string) {
	b.task.Setup = setup(func(context.Context) error {
		_, err := b.try(worktree.TreeDir(b.data, b.task.Slug), script)
		return err
	})
}

// setup is a command that reads package.json.
type setup func(context.Context) error

func (s setup) Repeat(ctx context.Context) error { return s(ctx) }
func (s setup) Reads(name string) bool           { return name == "package.json" }

func (s setup) Prepare(ctx context.Context, tree *worktree.Fresh) error {
	if err := tree.CheckOut(ctx); err != nil {
		return err
	}
	return s(ctx)
}
