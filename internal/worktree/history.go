package worktree

import (
	"context"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/reprise-bot/reprise/internal/git"
)

const maxRewrittenCommits = 2000

// entries returns the ls-tree lines of the files at or under paths, by path.
func (m *Mirror) entries(ctx context.Context, tree string, paths []string) (map[string]string, error) {
	entries := map[string]string{}
	if tree == "" || len(paths) == 0 {
		return entries, nil
	}
	lines, err := m.repo.Inspect(ctx, append([]string{"ls-tree", "-r", "-z", tree, "--"}, paths...)...)
	for _, line := range lines {
		entries[entryPath(line)] = line
	}
	return entries, err
}

// inherited returns what paths hold in a child of parents that leaves them alone.
func (m *Mirror) inherited(ctx context.Context, paths []string, parents []string) (map[string]string, error) {
	if len(parents) == 0 {
		return nil, nil
	}
	result, err := m.entries(ctx, parents[0], paths)
	if err != nil {
		return nil, err
	}
	for _, parent := range parents[1:] {
		theirs, err := m.entries(ctx, parent, paths)
		if err != nil {
			return nil, err
		}
		fork, err := m.repo.MergeBase(ctx, parents[0], parent)
		if err != nil {
			return nil, err
		}
		base, err := m.entries(ctx, fork, paths)
		if err != nil {
			return nil, err
		}
		maps.DeleteFunc(result, func(name, entry string) bool { return entry == base[name] && theirs[name] == "" })
		for name, entry := range theirs {
			if result[name] == base[name] {
				result[name] = entry
			}
		}
	}
	return result, nil
}

// pin returns tree with paths put back to what parents have there.
func (m *Mirror) pin(ctx context.Context, tree string, paths []string, parents ...string) (string, error) {
	want, err := m.inherited(ctx, paths, git.Distinct(parents...))
	if err != nil {
		return "", err
	}
	have, err := m.entries(ctx, tree, paths)
	if err != nil || maps.Equal(have, want) {
		return tree, err
	}
	index := scratchIndex(m.repo.Dir)
	defer os.Remove(index)
	repo := m.repo.WithEnv("GIT_INDEX_FILE=" + index)
	if err := repo.Run(ctx, "read-tree", tree); err != nil {
		return "", err
	}
	var changes []string
	for name := range have {
		changes = append(changes, "0 "+strings.Repeat("0", len(tree))+"\t"+name)
	}
	if err := updateIndex(ctx, repo, slices.AppendSeq(changes, maps.Values(want))); err != nil {
		return "", err
	}
	return repo.ID(ctx, "", "write-tree")
}

// checkpointsIn lists the checkpoint commits that tip reaches and known does not, newest first.
func (m *Mirror) checkpointsIn(ctx context.Context, tip string, known []string) ([]string, error) {
	return m.repo.Between(ctx, tip, known, "--fixed-strings", "--grep="+checkpointSubject)
}

// clean rewrites the commits between known and tip so that none changes paths or is a checkpoint.
// Authors, dates and messages stay, so the same history always gives the same ids.
func (m *Mirror) clean(ctx context.Context, tip string, known, paths []string) (string, error) {
	touching, err := m.repo.Between(ctx, tip, known, append([]string{"--full-history", "--max-count=1", "--"}, paths...)...)
	if err != nil {
		return "", err
	}
	checkpoints, err := m.checkpointsIn(ctx, tip, known)
	if err != nil || len(touching)+len(checkpoints) == 0 {
		return tip, err
	}
	ids, err := m.repo.Between(ctx, tip, known, "--topo-order", "--reverse")
	if err != nil {
		return "", err
	}
	if len(ids) > maxRewrittenCommits {
		return "", fmt.Errorf("cleaning %d commits: %w: the limit is %d", len(ids), ErrTooLarge, maxRewrittenCommits)
	}
	copies := map[string]string{}
	for _, id := range ids {
		if copies[id], err = m.cleanCommit(ctx, id, copies, paths); err != nil {
			return "", err
		}
	}
	return copies[tip], nil
}

func (m *Mirror) cleanCommit(ctx context.Context, id string, copies map[string]string, paths []string) (string, error) {
	old, err := m.repo.ReadCommit(ctx, id)
	if err != nil {
		return "", err
	}
	c := old
	c.Parents = slices.Clone(old.Parents)
	if isCheckpoint(old) {
		c.Message, c.Parents = "Add unfinished work\n", c.Parents[:1]
	}
	for i, parent := range c.Parents {
		if rewritten, ok := copies[parent]; ok {
			c.Parents[i] = rewritten
		}
	}
	c.Parents = git.Distinct(c.Parents...)
	if c.Tree, err = m.pin(ctx, old.Tree, paths, c.Parents...); err != nil {
		return "", err
	}
	edited := c.Tree != old.Tree || isCheckpoint(old)
	if !edited && slices.Equal(c.Parents, old.Parents) {
		return id, nil
	}
	if edited && len(c.Parents) == 1 {
		parent, err := m.repo.ReadCommit(ctx, c.Parents[0])
		if err != nil || parent.Tree == c.Tree {
			return c.Parents[0], err // nothing is left of the commit
		}
	}
	return m.repo.WriteCommit(ctx, c)
}

// differs reports whether two trees differ outside .reprise/.
func (m *Mirror) differs(ctx context.Context, a, b string) (bool, error) {
	names, err := m.repo.Inspect(ctx, "diff-tree", "-z", "--name-only", a, b)
	return slices.ContainsFunc(names, func(name string) bool { return name != stateDir }), err
}
