package worktree

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/reprise-bot/reprise/internal/folder"
	"github.com/reprise-bot/reprise/internal/git"
)

// Open readies the task's tree, and takes in what people had pushed when the mirror was opened.
// The folder is reused if it holds all that is on the shelf, later edits included, and is rebuilt otherwise.
func (m *Mirror) Open(ctx context.Context, task Task) (_ *Tree, err error) {
	defer wrap(&err, "opening working tree")
	if err := task.check(); err != nil {
		return nil, err
	}
	t := m.newTree(task)
	if err := t.open(ctx); err != nil {
		return nil, errors.Join(err, t.Close())
	}
	return t, nil
}

func (t *Tree) open(ctx context.Context) error {
	if err := t.fetchTips(ctx); err != nil {
		return err
	}
	if t.task.Theirs && t.pullTip() == "" {
		return fmt.Errorf("%s: %w", t.task.PullBranch, git.ErrNoBranch)
	}
	// Now, and not once the agent has been paid for.
	if err := t.mayPush(t.task.PullBranch); err != nil {
		return err
	}
	shelved, checkpoint, err := t.task.Shelf.Look(ctx)
	if err != nil {
		return err
	}
	record, exists := readRecord(t.mirror.dir, t.task.Slug)
	if exists && record.continues(shelved, checkpoint) {
		err = t.reuse(ctx, record, shelved, checkpoint)
	} else {
		err = t.rebuild(ctx, shelved, checkpoint)
	}
	if err != nil {
		return err
	}
	t.ForAgent = slices.Concat([]string{t.introduction()}, t.ledger.Tell, t.ForAgent)
	t.ledger.Tell = nil
	parted := t.ledger.Base.Taken
	pending, err := t.takeIn(ctx)
	if err == nil && len(pending) == 0 { // else the agent hears of more pressing news, which may be the base's
		err = t.tellOfBase(ctx, parted)
	}
	if err != nil {
		return err
	}
	for _, p := range pending {
		t.ForAgent = append(t.ForAgent, p.ForAgent())
	}
	t.record.Settled, t.record.Sound = false, false
	return errors.Join(t.pinWork(ctx), t.writeRecord())
}

func (t *Tree) introduction() string {
	return fmt.Sprintf("The task's branch is `%s`. The work is for `%s`, which you have as `origin/%[2]s`. You can use git freely, but cannot fetch or push.",
		t.ledger.Local, t.baseName())
}

func (t *Tree) reuse(ctx context.Context, r record, shelved Ledger, checkpoint string) (err error) {
	if t.root, err = os.OpenRoot(t.Dir); err != nil {
		return err
	}
	t.record, t.ledger = r, r.Ledger
	switch {
	case r.ID == "":
		if err := t.adopt(ctx); err != nil {
			return err
		}
	case r.Ledger.Save != shelved.Save: // the disk had no room for the record
		t.ledger = shelved
	case checkpoint != shelved.Checkpoint:
		t.setAside = len(shelved.Beyond) > 0
	}
	if err := t.inspect(ctx); err != nil {
		return err
	}
	if err := t.fetchFork(ctx); err != nil {
		return err
	}
	if err := t.setOrigin(ctx); err != nil {
		return err
	}
	t.fillPointers(ctx)
	if t.record.LacksSubmodules {
		t.record.LacksSubmodules = false
		if err := t.checkOutSubmodules(ctx, t.top, nil); err != nil {
			return err
		}
	}
	if !t.record.Ready {
		return t.RunScript(ctx, func() error { return t.setUpAgain(ctx) })
	}
	return nil
}

// inspect mends and shields a reused tree. One that is as its last save found it needs no git for that.
func (t *Tree) inspect(ctx context.Context) error {
	info, err := t.root.Lstat(".git")
	if err == nil && info.IsDir() && t.record.Sound && slices.Equal(t.ledger.Shielded, t.task.shielded()) && slices.Equal(t.record.Files, t.task.fileNames()) {
		return errors.Join(removeLocks(t.root, ".git"), t.writeOperatorsFiles())
	}
	if _, err := t.look(ctx); err != nil {
		return err
	}
	return t.shield(ctx)
}

// adopt takes over a tree of the first release, which may hold work that was never saved.
func (t *Tree) adopt(ctx context.Context) error {
	stored, err := t.task.Shelf.Checkpoint(ctx)
	if err != nil {
		return err
	}
	t.ledger = Ledger{Local: t.task.Branch, Lineage: t.record.Lineage}
	if _, err := t.loadCheckpoint(ctx, stored); err != nil {
		return err
	}
	// Its setup ran at another path, and what that installed may name it.
	t.record = record{ID: rand.Text(), Files: t.record.Files}
	if err := folder.Append(t.root, ".git/config", git.ConfigText(t.settings(t.mirror.remote.shown()))); err != nil {
		return err
	}
	t.record.Pointers = true
	if err := t.giveRefs(ctx, ""); err != nil {
		return err
	}
	return t.checkOutSubmodules(ctx, t.top, nil)
}

// setOrigin follows a repository that has been renamed.
func (t *Tree) setOrigin(ctx context.Context) error {
	url := t.mirror.remote.shown()
	if t.record.Origin == url {
		return nil
	}
	t.record.Origin = url
	return t.top.Git.Run(ctx, "config", "--local", "--replace-all", "remote.origin.url", url)
}

// fetchFork brings the fork's commit to the mirror, from the tree if the fork has dropped it.
func (t *Tree) fetchFork(ctx context.Context) error {
	if t.task.ForkCommit == "" || t.root != nil && t.receive(ctx, t.task.ForkCommit) == nil {
		return nil
	}
	return t.mirror.fetchFork(ctx, t.task.ForkPull, t.task.ForkCommit)
}

// pinWork keeps in the mirror what the next run needs, and people may drop from the remote before then.
func (t *Tree) pinWork(ctx context.Context) error {
	l := t.ledger
	commits, err := t.repo.Present(ctx, l.Head, l.Checkpoint, l.Kept, l.Merged, t.task.ForkCommit,
		l.Branch.Seen, l.Branch.Taken, l.Pull.Seen, l.Pull.Taken, l.Fork.Taken, l.Base.Seen, l.Base.Taken)
	if err != nil {
		return err
	}
	return t.mirror.pin(ctx, taskRefs(t.task.Slug), commits...)
}

func taskRefs(slug string) string { return "refs/tasks/" + slug + "/" }

// RemoveTree deletes a tree, whatever it holds. The record goes first, so that half a tree is never reused.
func RemoveTree(boardDir, slug string) error {
	if err := os.RemoveAll(recordFile(boardDir, slug)); err != nil {
		return err
	}
	return folder.RemoveAll(TreeDir(boardDir, slug))
}

// removeFolder also finds that of a [Copy], which is not among the board's trees.
func (t *Tree) removeFolder() error {
	if err := RemoveTree(t.mirror.dir, t.task.Slug); err != nil {
		return err
	}
	return folder.RemoveAll(t.Dir)
}

// makeFolder gives the task an empty folder.
func (t *Tree) makeFolder() (err error) {
	if err := t.removeFolder(); err != nil {
		return err
	}
	if err := errors.Join(os.MkdirAll(t.Dir, 0o700), os.MkdirAll(filepath.Dir(recordFile(t.mirror.dir, t.task.Slug)), 0o700)); err != nil {
		return err
	}
	t.record = record{ID: rand.Text(), Origin: t.mirror.remote.shown()}
	t.root, err = os.OpenRoot(t.Dir)
	return err
}
