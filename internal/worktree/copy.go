package worktree

import (
	"context"
	"errors"
	"os"
	"slices"

	"github.com/reprise-bot/reprise/internal/git"
)

// Copy is a tree that is only looked at. Nothing of it reaches the shelf or the remote.
type Copy struct {
	ForAgent, Notes []string // as a [Tree]'s

	// Head is the commit that it starts at, and From is where that branched off the base.
	Head, From string

	tree *Tree
}

// OpenCopy makes a tree in dir, which the caller removes. It holds the work on the task's shelf if the
// task has one, and else the commit that such work would start at. The task's slug must be its own.
// formerBase is the base's commit for a pull request that has been merged into it.
func (m *Mirror) OpenCopy(ctx context.Context, task Task, dir, formerBase string) (_ *Copy, err error) {
	defer wrap(&err, "making a throw-away tree")
	if !m.HasBranch(task.Base) { // a closed pull request outlasts its base
		task.Base = ""
	}
	if err := task.check(); err != nil {
		return nil, err
	}
	c := &Copy{tree: m.newTree(task)}
	c.tree.Dir = dir
	c.tree.top = c.tree.repoAt(".", ".git")
	if err := c.fill(ctx, formerBase); err != nil {
		return nil, errors.Join(err, c.Close())
	}
	return c, nil
}

func (c *Copy) fill(ctx context.Context, formerBase string) (err error) {
	t := c.tree
	if err := t.fetchTips(ctx); err != nil {
		return err
	}
	if t.task.Shelf == nil {
		err = t.rebuild(ctx, Ledger{}, "")
		c.ForAgent, c.Notes = t.ForAgent, t.Notes
	} else {
		err = c.fillFromShelf(ctx)
	}
	if err != nil {
		return err
	}
	base := t.baseTip()
	if git.IsID(formerBase) {
		if known, err := t.repo.Resolve(ctx, formerBase); err != nil {
			return err
		} else if known != "" {
			base = known
		}
	}
	c.Head = t.start()
	c.From, err = t.repo.MergeBase(ctx, base, c.Head)
	return err
}

// fillFromShelf passes on none of the notes, which speak of what becomes of the work.
func (c *Copy) fillFromShelf(ctx context.Context) error {
	t := c.tree
	t.task.Shelf = readOnly{t.task.Shelf}
	shelved, checkpoint, err := t.task.Shelf.Look(ctx)
	if err != nil {
		return err
	}
	if err := t.rebuild(ctx, shelved, checkpoint); err != nil {
		return err
	}
	c.ForAgent = slices.Clone(t.ForAgent)
	pending, err := t.takeIn(ctx)
	for _, p := range pending {
		c.ForAgent = append(c.ForAgent, sentence(p.What+", which this copy does not include"))
	}
	return err
}

type readOnly struct{ Shelf }

func (readOnly) Put(context.Context, Saved) error { return nil }

// Base names the branch that the copy has as origin's, beside its own.
func (c *Copy) Base() string { return c.tree.baseName() }

// Patch returns what Head changes in a file, as GitHub would show it. It reads the mirror, which the agent cannot touch.
func (c *Copy) Patch(ctx context.Context, path string) (string, error) {
	if c.From == "" {
		return "", nil
	}
	repo := c.tree.repo.WithEnv("GIT_LITERAL_PATHSPECS=1")
	fields, err := repo.Inspect(ctx, "diff-tree", "-r", "-z", "-M", "--name-status", c.From, c.Head)
	for len(fields) > 1 && err == nil {
		n := 2 // a status and a path, and for a rename the new path too
		if fields[0][0] == 'R' {
			n = 3
		}
		if fields[n-1] == path {
			return repo.Feed(ctx, "", slices.Concat([]string{"diff-tree", "-p", "-M", "--unified=3", c.From, c.Head, "--"}, fields[1:n])...)
		}
		fields = fields[n:]
	}
	return "", err
}

// Close comes before the folder's removal.
func (c *Copy) Close() error {
	return errors.Join(c.tree.Close(), os.RemoveAll(recordFile(c.tree.mirror.dir, c.tree.task.Slug)))
}
