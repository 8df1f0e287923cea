package clone_test

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/reprise-bot/reprise/internal/checkpoint"
	"github.com/reprise-bot/reprise/internal/clone"
	"github.com/reprise-bot/reprise/internal/git"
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
		"GIT_ALLOW_PROTOCOL": "file", // for submodules
	} {
		os.Setenv(name, value)
	}
	m.Run()
}

// board is a remote, a person's clone of it, and another that plays the server.
type board struct {
	*testing.T
	root, origin, person, server string
	stored                       checkpoint.Checkpoint // the server's last
}

func newBoard(t *testing.T) *board {
	t.Parallel()
	root, err := filepath.EvalSymlinks(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	b := &board{T: t, root: root, origin: root + "/origin.git", person: root + "/person", server: root + "/server"}
	b.sh(root, `git init -q --bare --template= -b trunk origin.git; git init -q --template= -b trunk person; cd person
		echo one >a; echo one >b; echo '*.log' >.gitignore; git add .; git commit -qm Start
		git remote add origin "$ROOT/origin.git"; git push -q origin trunk; git clone -q --template= ../origin.git ../server`)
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

// says checks that there is one line for each of the parts, in order, which holds it.
func (b *board) says(lines []string, parts ...string) {
	b.Helper()
	same := len(lines) == len(parts)
	for i := 0; same && i < len(parts); i++ {
		same = strings.Contains(lines[i], parts[i])
	}
	if !same {
		b.Errorf("got %q, want lines with %q", lines, parts)
	}
}

func failure[E error](b *board, err error) E {
	b.Helper()
	e, ok := errors.AsType[E](err)
	if !ok {
		b.Fatalf("got %v, want a %T", err, e)
	}
	return e
}

func (b *board) clone() *clone.Clone {
	b.Helper()
	c, err := clone.Open(b.Context(), b.person)
	b.ok(err)
	return c
}

// works runs script on the server, and stores a checkpoint of the result that replaces the last one.
func (b *board) works(script string) {
	b.Helper()
	b.sh(b.server, script)
	repo := git.Repo{Dir: b.server, Env: git.UserEnv(), Exec: git.Unconfined}
	b.ok(checkpoint.WriteStatus(b.server, "code review: 2", ""))
	s := checkpoint.Snapshot{
		Head: b.sh(b.server, "git rev-parse HEAD"), Replaces: git.Distinct(b.stored.Commit),
		Files: b.sh(b.server, "git add -A; git write-tree; git reset -q"),
	}
	commit, err := s.Write(b.Context(), repo)
	b.ok(err)
	bundle, err := checkpoint.Bundle(b.Context(), repo, commit, []string{b.sh(b.server, "git rev-parse origin/trunk")})
	b.ok(err)
	b.stored = checkpoint.Checkpoint{Head: s.Head, Commit: commit, Bundle: bundle}
}

// takes puts a laptop's checkpoint in place of the server's work, with every file staged.
func (b *board) takes(made clone.Made) {
	b.Helper()
	b.ok(os.WriteFile(b.root+"/bundle", made.Bundle, 0o600))
	b.sh(b.server, "git fetch -q; git fetch -q ../bundle 'refs/*:refs/*' -f; git reset -q --hard "+made.Commit+"; git reset -q --soft "+made.Head)
	b.stored = made.Checkpoint
}

func (b *board) restore(c *clone.Clone) *clone.Clone {
	b.Helper()
	b.ok(c.Receive(b.Context(), b.stored))
	added, err := c.AddWorktree(b.Context(), b.root+"/wts/12-login", taskBranch, b.stored.Commit)
	b.ok(err)
	return added
}

func (b *board) checkpoint(c *clone.Clone) clone.Made {
	b.Helper()
	made, err := c.Checkpoint(b.Context(), pullBranch)
	b.ok(err)
	return made
}

func (b *board) lacking(c *clone.Clone) []string {
	b.Helper()
	notes, err := c.Lacking(b.Context())
	b.ok(err)
	return notes
}
