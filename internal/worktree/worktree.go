// Package worktree keeps a task's files: the board's mirror, the task's own clone and its two
// branches. It needs git 2.38 or later.
//
// A run goes through it in a straight line:
//
//	mirror, err := worktree.OpenMirror(ctx, dir, remote)
//	tree, err := mirror.Open(ctx, task)
//	// The agent works in tree.Dir. If it says that it has finished:
//	text, err := tree.Review(ctx)                    // what the agent should hear of first
//	work, err := tree.Survey(ctx)                    // what there is to word
//	message, err = tree.Rehearse(ctx, message, run)  // the commit hooks
//	outcome, head, err := tree.Publish(ctx, message) // commit, save, push to the pull request
//	// However it ended:
//	err = tree.Save(ctx) // the exact image, and the checkpoint that shows it
//	err = tree.PushCheckpoint(ctx)
//
// Nothing here repairs what an agent did. What is plainly right is done (takein.go), and the rest
// is put to the agent or a person (finish.go, gate.go). A tree is as untrusted as its agent, so
// git runs there only through the sandbox, and merging and checking happen in the mirror.
package worktree

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/reprise-bot/reprise/internal/checkpoint"
	"github.com/reprise-bot/reprise/internal/folder"
	"github.com/reprise-bot/reprise/internal/git"
)

// Author is whom a commit names.
type Author struct {
	Name  string `json:"name"`
	Email string `json:"email"`
}

func (a Author) String() string { return a.Name + " <" + a.Email + ">" }

func (a Author) env() []string {
	return []string{"GIT_AUTHOR_NAME=" + a.Name, "GIT_AUTHOR_EMAIL=" + a.Email, "GIT_COMMITTER_NAME=" + a.Name, "GIT_COMMITTER_EMAIL=" + a.Email}
}

// Task says where a task's work starts and where it may go, as of this run.
type Task struct {
	Slug   string // names its folder
	Branch string // holds its checkpoint
	Base   string // the branch that the work is for; empty: the default one

	// PullBranch gets the finished work. With Theirs it is the branch of a person's pull request,
	// where the work also starts.
	PullBranch string
	Theirs     bool
	// ForkPull and ForkCommit start the work at that commit of refs/pull/<ForkPull>/head.
	ForkPull   int
	ForkCommit string

	Offered      string // the last head that was reported as pushed
	MergedHead   string // of the pull request, once that is merged
	Unapproved   bool   // ForkCommit is, so nothing may be pushed
	ApprovedPush string // a head that may be pushed despite an ApprovalError

	RunAt time.Time // when this run was made, which orders it among the task's
	// Account, if set, returns the agent's final message, or "" while it has not finished a turn.
	Account func() string

	Author Author // the bot
	Credit
	Shelf Shelf
	Sandbox
	// Files are the operator's, by path in the tree. They are written there and never committed.
	Files map[string][]byte
	// Hidden are the paths that the sandbox masks for the agent. No change to them is committed.
	Hidden []string

	// Submodule, if set, says how a submodule is fetched: by a mirror of its own if trusted, and
	// else from inside the sandbox, with no credentials.
	Submodule func(ctx context.Context, url string) (remote Remote, trusted bool, err error)
	// Secrets, if set, returns what may appear in no file, path or commit message that leaves.
	Secrets func() []string
	// Mask hides secrets in the preview. By default it hides Secrets.
	Mask func(string) string
	// Guard, if set, runs right before each push. Its error stops that, and is returned.
	Guard func(ctx context.Context, branch string) error
}

// Credit says whom published commits name beside their authors.
type Credit struct {
	CoAuthors []Author
	SignOff   bool
	// Sign, if set, has the remote make a signed commit by the bot, with c's tree, parents and message.
	Sign func(ctx context.Context, c git.Commit) (id string, err error)
}

// Sandbox runs commands in the tree.
type Sandbox struct {
	// Exec runs every git command. It should not mask Hidden, since git has to check those files out.
	Exec git.Exec
	// Env is what setup has, so that git finds the filters which that installs.
	Env []string
	// Setup is nil if the repository has none.
	Setup Setup
}

func (t Task) check() error {
	switch {
	case t.Slug == "" || strings.Contains(t.Slug, "/"):
		return fmt.Errorf("invalid slug %q: it must be one part of a branch name", t.Slug)
	case t.Author.Name == "" || t.Author.Email == "":
		return errors.New("the task's author needs a name and an email address")
	case t.PullBranch == t.Branch:
		return fmt.Errorf("the pull request's branch %q is also the task's branch: change the branch prefix", t.PullBranch)
	case (t.ForkPull != 0 || t.ForkCommit != "") && (t.ForkPull <= 0 || !git.IsID(t.ForkCommit) || t.Theirs):
		return errors.New("a fork's pull request needs a number, a full commit id and no branch")
	case t.MergedHead != "" && !git.IsID(t.MergedHead):
		return fmt.Errorf("invalid merged commit %.80q", t.MergedHead)
	}
	for _, name := range slices.Concat(t.fileNames(), t.Hidden) {
		if err := folder.CheckPath(name); err != nil {
			return err
		}
	}
	return errors.Join(git.CheckBranch(t.Branch), git.CheckBranch(t.PullBranch))
}

func (t Task) fileNames() []string { return cleanPaths(slices.Sorted(maps.Keys(t.Files))) }

// private lists the paths that no commit may bring to the pull request.
func (t Task) private() []string { return append(t.fileNames(), checkpoint.StateDir) }

// shielded lists the paths whose files in the tree are not the work.
func (t Task) shielded() []string { return cleanPaths(slices.Concat(t.fileNames(), t.Hidden)) }

func cleanPaths(paths []string) []string {
	for i := range paths {
		paths[i] = path.Clean(paths[i])
	}
	return paths
}

func wrap(err *error, activity string) {
	if *err != nil {
		*err = fmt.Errorf("%s: %w", activity, *err)
	}
}
