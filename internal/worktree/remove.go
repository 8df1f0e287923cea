package worktree

import (
	"context"
	"errors"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/reprise-bot/reprise/internal/checkpoint"
	"github.com/reprise-bot/reprise/internal/git"
)

// Local is what a runner has of a task.
type Local struct {
	Exists bool
	// Spare means that the shelf has all that the tree holds, or work that has replaced it.
	Spare    bool
	LastUsed time.Time
}

// LookAtTree needs neither git nor the remote.
func LookAtTree(ctx context.Context, boardDir, slug string, shelf Shelf) (Local, error) {
	r, exists := readRecord(boardDir, slug)
	info, err := os.Stat(recordFile(boardDir, slug))
	if !exists || err != nil {
		return Local{}, nil //nolint:nilerr // without a record there is no tree
	}
	shelved, checkpoint, err := shelf.Look(ctx)
	replaced := (shelved.Save != "" || checkpoint != "") && !r.continues(shelved, checkpoint)
	return Local{Exists: true, Spare: err == nil && (r.Settled || replaced), LastUsed: info.ModTime()}, err
}

// Begun reports whether a task has a tree here, or work on the shelf.
func Begun(ctx context.Context, boardDir, slug string, shelf Shelf) (bool, error) {
	_, exists := readRecord(boardDir, slug)
	shelved, checkpoint, err := shelf.Look(ctx)
	return exists || shelved.Save != "" || checkpoint != "", err
}

// Kept is something that Remove left in place.
type Kept struct {
	What string // "the working tree", SavedWork or "branch NAME"
	Why  string
}

// SavedWork is what Remove calls the contents of the shelf, which are the caller's to delete.
const SavedWork = "the saved work"

// Remove deletes a done task's tree and branches, except what holds work that exists nowhere
// else. .reprise/ does not count as work, and a person's branch is never deleted.
func (m *Mirror) Remove(ctx context.Context, task Task) (kept []Kept, err error) {
	defer wrap(&err, "removing working tree and branches")
	if err := task.check(); err != nil {
		return nil, err
	}
	t := m.newTree(task)
	if t.baseTip() == "" {
		t.task.Base = ""
	}
	if err := t.fetchTips(ctx); err != nil {
		return nil, err
	}
	// After a squash or a rebase the merged head is on no branch, yet its work is safe.
	lost, err := m.fetchIfKept(ctx, task.MergedHead, task.ForkCommit)
	if err != nil {
		return nil, err
	}
	if slices.Contains(lost, task.ForkCommit) {
		t.task.ForkCommit = ""
	}
	safe := without(git.Distinct(append(t.upstream(), t.start(), task.MergedHead)...), lost)
	keep := func(what, why string, err error) error {
		if why != "" {
			kept = append(kept, Kept{what, why})
		}
		return err
	}
	// The shelf is judged first, while the branches that it may rely on are still there.
	why, err := t.onlyOnShelf(ctx, safe)
	if err := keep(SavedWork, why, err); err != nil {
		return nil, err
	}
	for _, branch := range []string{task.Branch, task.PullBranch} {
		if m.HasBranch(branch) && (branch == task.Branch || !task.Theirs) {
			why, err := t.removeBranch(ctx, branch, safe)
			if err := keep("branch "+branch, why, err); err != nil {
				return kept, err
			}
		}
	}
	why, err = t.removeTree(ctx, safe)
	if err := keep("the working tree", why, err); err != nil || len(kept) > 0 {
		return kept, err
	}
	return nil, m.pin(ctx, taskRefs(task.Slug))
}

func (t *Tree) onlyOnShelf(ctx context.Context, safe []string) (why string, err error) {
	ledger, commit, err := t.task.Shelf.Look(ctx)
	if err != nil || len(ledger.Beyond) > 0 {
		return "it holds " + strings.Join(ledger.Beyond, ", "), err
	}
	if commit == "" {
		return "", nil
	}
	stored, err := t.task.Shelf.Checkpoint(ctx)
	if err != nil {
		return "", err
	}
	if found, err := t.fetchCheckpoint(ctx, stored); err != nil || !found {
		return "", err
	}
	return t.unmerged(ctx, commit, safe)
}

// unmerged says what work a commit or checkpoint holds that the safe commits do not, or "".
func (t *Tree) unmerged(ctx context.Context, tip string, safe []string) (string, error) {
	s, err := checkpoint.Read(ctx, t.repo, tip)
	if err != nil {
		return "", err
	}
	if s.Head, err = t.plain(ctx, s.Head); err != nil {
		return "", err
	}
	if held, err := t.repo.Reached(ctx, s.Head, safe...); err != nil || !held {
		return "it has commits that are not merged", err
	}
	if uncommitted, err := t.hasUncommitted(ctx, s); err != nil || uncommitted {
		return "it has uncommitted work", err
	}
	return "", nil
}

// removeBranch deletes a branch, or says why not.
func (t *Tree) removeBranch(ctx context.Context, branch string, safe []string) (string, error) {
	tip := t.mirror.branches[branch]
	if err := t.mirror.fetch(ctx, tip); err != nil {
		return "", err
	}
	if why, err := t.unmerged(ctx, tip, safe); why != "" || err != nil {
		return why, err
	}
	err := t.push(ctx, branch, "")
	if refused, ok := errors.AsType[*git.RefusedError](err); ok {
		return refused.Cause, nil
	}
	if errors.Is(err, errMoved) {
		return "someone has just pushed to it", nil
	}
	return "", err
}

// removeTree deletes the tree, or says why not.
func (t *Tree) removeTree(ctx context.Context, safe []string) (string, error) {
	local, err := LookAtTree(ctx, t.mirror.dir, t.task.Slug, t.task.Shelf)
	if err != nil {
		return "", err
	}
	if local.Exists && !local.Spare {
		if only, err := t.holdsUnsaved(ctx, safe); err != nil || only {
			return "it has work that was never saved", err
		}
	}
	if t.task.Guard != nil {
		if err := t.task.Guard(ctx, ""); err != nil {
			return "", err
		}
	}
	return "", RemoveTree(t.mirror.dir, t.task.Slug)
}

// holdsUnsaved looks into a tree that a crash or the first release has left.
func (t *Tree) holdsUnsaved(ctx context.Context, safe []string) (_ bool, err error) {
	if t.root, err = os.OpenRoot(t.Dir); err != nil {
		return false, err
	}
	defer t.Close()
	l, err := t.lookAt(ctx, t.top)
	if _, unreadable := errors.AsType[*git.Error](err); unreadable || len(l.Untracked)+len(l.Nested) > 0 {
		return true, nil
	}
	if err != nil || slices.ContainsFunc(l.Changed, func(c git.Changed) bool { return !slices.Contains(t.task.shielded(), c.Path) }) {
		return true, err
	}
	own, err := t.top.Git.Feed(ctx, git.Revisions(nil, safe), "rev-list", "--max-count=1", "--ignore-missing", "--stdin",
		"HEAD", "--branches", "--glob=refs/stas[h]", "--not", "--remotes")
	return own != "", err
}
