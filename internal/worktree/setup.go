package worktree

import (
	"context"
	"errors"
	"slices"

	"github.com/reprise-bot/reprise/internal/folder"
	"github.com/reprise-bot/reprise/internal/git"
)

// Setup is a repository's setup command.
type Setup interface {
	// Prepare checks out a new tree, and sets it up.
	Prepare(context.Context, *Fresh) error
	// Repeat runs the command over the work.
	Repeat(context.Context) error
	// Reads reports whether the command may rely on a file.
	Reads(name string) bool
}

// Fresh is a tree that is yet to be checked out and set up.
type Fresh struct {
	Dir    string
	Commit string
	// Trusted says that it is the default branch's tip, and holds nothing of an agent's or a fork's.
	Trusted bool

	tree *Tree
}

// Apart returns a tree of the default branch's tip that is no task's. Remove it with [Fresh.Remove].
// The task gives its folder's name, its sandbox and the operator's files.
func (m *Mirror) Apart(task Task) *Fresh {
	task.Base, task.PullBranch, task.Theirs, task.ForkCommit, task.Hidden = "", "", false, "", nil
	t := m.newTree(task)
	t.ledger.Local = m.defaultBranch
	return &Fresh{Dir: t.Dir, Commit: m.DefaultTip(), Trusted: true, tree: t}
}

// Remove deletes the tree.
func (f *Fresh) Remove() error {
	return errors.Join(f.tree.Close(), f.tree.removeFolder())
}

// CheckOut makes the folder.
func (f *Fresh) CheckOut(ctx context.Context) error { return f.tree.checkOut(ctx, f.Commit) }

// Git runs in the tree, once that is checked out.
func (f *Fresh) Git() git.Repo { return f.tree.top.Git }

// AddSettings adds to the tree's own git settings.
func (f *Fresh) AddSettings(settings []git.Setting) error {
	return folder.Append(f.tree.root, ".git/config", git.ConfigText(settings))
}

// Restore checks out again those of these files that are the repository's or the operator's.
func (f *Fresh) Restore(ctx context.Context, names []string) error {
	staged, err := f.Git().Staged(ctx)
	if err != nil {
		return err
	}
	var tracked []string
	for _, entry := range staged {
		if slices.Contains(names, entry.Path) {
			tracked = append(tracked, entry.Path)
		}
	}
	if len(tracked) > 0 {
		_, err = f.Git().Feed(ctx, git.Terminated(tracked), "checkout-index", "--force", "--index", "--ignore-skip-worktree-bits", "-z", "--stdin")
	}
	return errors.Join(err, f.tree.shield(ctx))
}

// ChangedSince lists what differs between an earlier commit and this one. It reports false if the mirror no longer has the earlier one.
func (m *Mirror) ChangedSince(ctx context.Context, earlier, commit string) (_ []git.Change, known bool, err error) {
	if earlier == commit {
		return nil, true, nil
	}
	if missing, err := m.repo.Missing(ctx, earlier); err != nil || len(missing) > 0 {
		return nil, false, err
	}
	changes, err := m.repo.Diff(ctx, earlier, commit)
	return changes, true, err
}

// prepare makes the folder at start, for this saved work if there is any.
func (t *Tree) prepare(ctx context.Context, start string, w *work) error {
	if t.task.Setup == nil {
		return t.checkOut(ctx, start)
	}
	trusted := w == nil && start == t.mirror.DefaultTip() && t.pullTip() == "" && t.task.ForkCommit == ""
	return t.task.Setup.Prepare(ctx, &Fresh{Dir: t.Dir, Commit: start, Trusted: trusted, tree: t})
}

// setUpAgain runs setup over the work. A failure is the agent's to hear of: the work may be its cause.
func (t *Tree) setUpAgain(ctx context.Context) (err error) {
	if t.task.Setup != nil {
		err = t.task.Setup.Repeat(ctx)
	}
	if ctx.Err() != nil {
		return context.Cause(ctx)
	} else if err != nil {
		t.note("the repository's setup command failed when it ran again over the work; the agent was told")
		t.ForAgent = append(t.ForAgent, "The repository's setup command had to run again over your work. You may be the one to mend it: "+err.Error())
	}
	t.record.Ready = true
	return nil
}

// needsSetup reports whether the work changes a file that setup, run at start, may have relied on.
func (t *Tree) needsSetup(ctx context.Context, start string, w *work) (bool, error) {
	if t.task.Setup == nil || w.head == "" {
		return false, nil
	}
	changed, err := t.top.Git.Diff(ctx, start, w.head)
	return slices.ContainsFunc(append(git.Paths(changed), w.files...), t.task.Setup.Reads), err
}
