// Package worktree keeps a task's files: the board's mirror, the task's own clone, its
// checkpoints and its two branches. It needs git 2.38 or later.
//
// A runner goes through it in a straight line:
//
//	mirror, err := worktree.OpenMirror(ctx, dir, remote)
//	tree, err := mirror.Open(ctx, task, worktree.OpenOptions{Checkpoint: saved})
//	if tree.New { /* run setup */ tree.SetupDone() }
//	// The agent works in tree.Dir.
//	changed, err := tree.Commit(ctx, message)
//	checkpoint, err := tree.Checkpoint(ctx) // store it
//	checkpoint, err = tree.Publish(ctx, worktree.PublishOptions{PullRequest: changed})
//
// A tree is as untrusted as its agent, so git does little there: it takes a snapshot of the files
// and unpacks one. Merging, cleaning and checking all happen in the mirror.
package worktree

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/reprise-bot/reprise/internal/git"
)

const (
	// MaxBundleSize bounds the compressed work that leaves a tree at once, and a checkpoint's bundle.
	MaxBundleSize = 64 << 20
	// MaxFileSize bounds a file read from a branch.
	MaxFileSize = 1 << 20

	maxBranchLength = 200
	stateDir        = ".reprise"
)

// Exec runs a git command inside the task's sandbox and returns its exit code.
type Exec = git.Exec

// Cmd is what an Exec runs.
type Cmd = git.Cmd

// Author is who the bot's commits are by.
type Author struct{ Name, Email string }

// Task says where a task's work starts and where it may go. Give the same one at every run.
type Task struct {
	Prefix string // of the branch names; may be empty
	Slug   string

	// PullBranch is the branch of a person's pull request in this repository. Work starts there
	// and goes there. Otherwise it goes to <prefix>/<slug>-pr.
	PullBranch string
	// ForkPull and ForkCommit start the work at that commit of refs/pull/<ForkPull>/head.
	ForkPull   int
	ForkCommit string

	Author Author
	// Files are the operator's, by path in the tree. They are written there and never committed.
	Files map[string][]byte
	// Hidden are the paths that the sandbox masks for the agent. No change to them is committed.
	Hidden []string
	// Exec runs every git command in the tree, and is required. It should not mask Hidden,
	// since git has to check those files out.
	Exec Exec
}

// Branch is the task's own branch, which holds its checkpoint.
func (t Task) Branch() string {
	if prefix := strings.TrimSuffix(t.Prefix, "/"); prefix != "" {
		return prefix + "/" + t.Slug
	}
	return t.Slug
}

// PullRequestBranch is the branch that holds the real commits alone.
func (t Task) PullRequestBranch() string {
	if t.PullBranch != "" {
		return t.PullBranch
	}
	return t.Branch() + "-pr"
}

func (t Task) check() error {
	switch {
	case t.Slug == "" || strings.Contains(t.Slug, "/"):
		return fmt.Errorf("invalid slug %q: it must be one part of a branch name", t.Slug)
	case t.Exec == nil:
		return errors.New("the task has no Exec")
	case t.Author.Name == "" || t.Author.Email == "":
		return errors.New("the task's author needs a name and an email address")
	case t.PullBranch == t.Branch():
		return fmt.Errorf("the pull request's branch %q is also the task's branch: change the branch prefix", t.PullBranch)
	case (t.ForkPull != 0 || t.ForkCommit != "") && (t.ForkPull <= 0 || !git.IsID(t.ForkCommit) || t.PullBranch != ""):
		return errors.New("a fork's pull request needs a number, a full commit id and no branch")
	}
	for _, name := range slices.Concat(t.fileNames(), t.Hidden) {
		if err := checkPath(name); err != nil {
			return err
		}
	}
	if err := CheckBranch(t.Branch()); err != nil {
		return err
	}
	return CheckBranch(t.PullRequestBranch())
}

func (t Task) fileNames() []string { return slices.Sorted(maps.Keys(t.Files)) }

// private lists the paths that nobody's commits may bring to the pull request.
func (t Task) private() []string { return cleanPaths(append(t.fileNames(), stateDir)) }

// unsaved lists the paths whose changes in the tree are never saved.
func (t Task) unsaved() []string { return cleanPaths(slices.Concat(t.fileNames(), t.Hidden)) }

func cleanPaths(paths []string) []string {
	for i := range paths {
		paths[i] = path.Clean(paths[i])
	}
	return paths
}

// uncommitted lists the paths that the agent's and the bot's real commits may not change.
func (t Task) uncommitted() []string { return append(t.unsaved(), stateDir) }

var badBranch = regexp.MustCompile(`[\x00-\x20\x7f~^:?*[\\]|\.\.|@\{|//|^[-/.]|/\.|[/.]$|\.lock(/|$)|^(@|HEAD|)$|^refs/`)

// CheckBranch says why name cannot be a branch. To check a prefix, add a slug to it.
func CheckBranch(name string) error {
	if len(name) > maxBranchLength {
		return fmt.Errorf("invalid branch name %.40q…: longer than %d bytes", name, maxBranchLength)
	}
	if badBranch.MatchString(name) {
		return fmt.Errorf("invalid branch name %q: see git check-ref-format", name)
	}
	return nil
}

func checkPath(name string) error {
	clean := path.Clean(name)
	if !fs.ValidPath(clean) || clean == "." || strings.ContainsAny(name, "\x00\r\n") ||
		slices.Contains(strings.Split(strings.ToLower(clean), "/"), ".git") {
		return fmt.Errorf("invalid path %q: it must lie inside the tree and outside .git", name)
	}
	return nil
}

// under reports whether name is one of paths or lies inside one.
func under(name string, paths ...string) bool {
	return slices.ContainsFunc(paths, func(p string) bool { return name == p || strings.HasPrefix(name, p+"/") })
}

// Checkpoint is a task's saved work. With the remote, it is enough to rebuild the tree.
type Checkpoint struct {
	Head   string // the last real commit
	Commit string // on top of Head: uncommitted work and .reprise/
	Bundle []byte // what the remote lacks; nil once Commit is pushed
}
