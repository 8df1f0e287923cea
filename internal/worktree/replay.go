package worktree

import (
	"context"
	"crypto/rand"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/reprise-bot/reprise/internal/checkpoint"
	"github.com/reprise-bot/reprise/internal/git"
)

// This file makes commits out of commits, in the mirror. Authors, dates and messages stay, so the
// same history always gives the same ids.

const maxCopiedCommits = 2000

// mergeTrees merges what ours and theirs have changed since base, or names the files that conflict.
func (t *Tree) mergeTrees(ctx context.Context, base, ours, theirs string) (tree string, conflicts []string, err error) {
	if base == ours {
		return theirs, nil, nil
	}
	if base == theirs || ours == theirs {
		return ours, nil, nil
	}
	// Before git 2.40, merge-tree takes its base from nothing but commits' ancestry.
	root, err := t.repo.NewCommit(ctx, base, "base")
	if err != nil {
		return "", nil, err
	}
	if ours, err = t.repo.NewCommit(ctx, ours, "ours", root); err != nil {
		return "", nil, err
	}
	if theirs, err = t.repo.NewCommit(ctx, theirs, "theirs", root); err != nil {
		return "", nil, err
	}
	return t.mergeCommits(ctx, ours, theirs)
}

func (t *Tree) mergeCommits(ctx context.Context, ours, theirs string) (tree string, conflicts []string, err error) {
	out, err := t.repo.List(ctx, "merge-tree", "--write-tree", "-z", "--name-only", "--no-messages", "--allow-unrelated-histories", ours, theirs)
	if len(out) == 0 || err != nil && !git.IsNo(err) {
		return "", nil, fmt.Errorf("merging (needs git 2.38 or later): %w", err)
	}
	if git.IsNo(err) && len(out) == 1 {
		out = append(out, "a renamed folder") // git names no file for that
	}
	return out[0], out[1:], nil
}

func (t *Tree) treeOf(ctx context.Context, commit string) (string, error) {
	c, err := t.repo.ReadCommit(ctx, commit)
	return c.Tree, err
}

// replay copies commits onto a tip, less those whose change is there already. The head is empty
// if that takes judgement: at a conflict, or at a merge, whose own changes would be lost.
func (t *Tree) replay(ctx context.Context, commits []string, onto string) (head string, conflicts []string, err error) {
	if len(commits) > maxCopiedCommits {
		return "", nil, nil
	}
	tip, err := t.treeOf(ctx, onto)
	if err != nil {
		return "", nil, err
	}
	for _, id := range commits {
		c, err := t.repo.ReadCommit(ctx, id)
		if err != nil || len(c.Parents) != 1 {
			return "", nil, err
		}
		if c.Parents[0] == onto {
			onto, tip = id, c.Tree
			continue
		}
		before, err := t.treeOf(ctx, c.Parents[0])
		if err != nil {
			return "", nil, err
		}
		wasEmpty := before == c.Tree
		if c.Tree, conflicts, err = t.mergeTrees(ctx, before, tip, c.Tree); err != nil || len(conflicts) > 0 {
			return "", conflicts, err
		}
		if c.Tree == tip && !wasEmpty {
			continue
		}
		c.Parents, tip = []string{onto}, c.Tree
		if onto, err = t.repo.WriteCommit(ctx, c); err != nil {
			return "", nil, err
		}
	}
	return onto, nil, nil
}

// between lists the commits that tip reaches and known does not, oldest first.
func (t *Tree) between(ctx context.Context, tip string, known ...string) ([]string, error) {
	return t.repo.Between(ctx, tip, known, "--topo-order", "--reverse")
}

// plain returns a tip of the task's branch as real commits would hold it: a checkpoint
// becomes a commit of its unfinished work, and no commit changes a private path.
func (t *Tree) plain(ctx context.Context, tip string) (_ string, err error) {
	key := git.Revisions([]string{tip}, t.public())
	if tip != "" && t.plains[key] == "" {
		t.plains[key], err = t.copyPlain(ctx, tip)
	}
	return t.plains[key], err
}

func (t *Tree) copyPlain(ctx context.Context, tip string) (string, error) {
	ids, err := t.between(ctx, tip, t.public()...)
	if err != nil || len(ids) == 0 {
		return tip, err
	}
	touching, err := t.repo.Between(ctx, tip, t.public(), append([]string{"--full-history", "--"}, t.task.private()...)...)
	if err != nil {
		return "", err
	}
	checkpoints, err := t.repo.Between(ctx, tip, t.public(), "--fixed-strings", "--grep="+checkpoint.Subject)
	if err != nil || len(touching)+len(checkpoints) == 0 {
		return tip, err
	}
	if len(ids) > maxCopiedCommits {
		return "", fmt.Errorf("copying %d commits: %w: the limit is %d", len(ids), git.ErrTooLarge, maxCopiedCommits)
	}
	copies := map[string]string{}
	for _, id := range ids {
		if copies[id], err = t.plainCommit(ctx, id, copies); err != nil {
			return "", err
		}
	}
	return copies[tip], nil
}

func (t *Tree) plainCommit(ctx context.Context, id string, copies map[string]string) (string, error) {
	old, err := t.repo.ReadCommit(ctx, id)
	if err != nil || len(old.Parents) == 0 {
		return id, err
	}
	c := old
	c.Parents = slices.Clone(old.Parents)
	if checkpoint.Is(old) {
		c.Message, c.Parents = "Add unfinished work\n", c.Parents[:1]
	}
	for i, parent := range c.Parents {
		if copied, ok := copies[parent]; ok {
			c.Parents[i] = copied
		}
	}
	c.Parents = git.Distinct(c.Parents...)
	if c.Tree, err = t.withPathsOf(ctx, old.Tree, c.Parents[0], t.task.private()); err != nil {
		return "", err
	}
	edited := c.Tree != old.Tree || checkpoint.Is(old)
	if !edited && slices.Equal(c.Parents, old.Parents) {
		return id, nil
	}
	if parent, err := t.treeOf(ctx, c.Parents[0]); err != nil || edited && len(c.Parents) == 1 && parent == c.Tree {
		return c.Parents[0], err // nothing is left of the commit
	}
	return t.repo.WriteCommit(ctx, c)
}

// withPathsOf returns tree with paths as other has them.
func (t *Tree) withPathsOf(ctx context.Context, tree, other string, paths []string) (string, error) {
	changes, err := t.repo.Diff(ctx, tree, other, paths...)
	if err != nil || len(changes) == 0 {
		return tree, err
	}
	index := filepath.Join(t.repo.Dir, checkpoint.ScratchIndexPrefix+rand.Text())
	defer os.Remove(index)
	repo := t.repo.WithEnv("GIT_INDEX_FILE=" + index)
	if err := repo.Run(ctx, "read-tree", tree); err != nil {
		return "", err
	}
	if err := repo.Stage(ctx, git.Entries(changes)); err != nil {
		return "", err
	}
	return repo.ID(ctx, "", "write-tree")
}
