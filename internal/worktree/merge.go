package worktree

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/reprise-bot/reprise/internal/git"
)

// takeInBranch merges what people pushed to one of the task's branches into s.
func (t *Tree) takeInBranch(ctx context.Context, s snapshot, branch string, resolve bool) (snapshot, error) {
	return t.takeIn(ctx, s, branch, t.heads.tips[branch], resolve)
}

// takeIn merges tip, a commit on the remote, into s, and records what the task must keep from now on.
func (t *Tree) takeIn(ctx context.Context, s snapshot, name, tip string, resolve bool) (snapshot, error) {
	if tip == "" {
		return s, nil
	}
	theirs, err := readSnapshot(ctx, t.repo, tip)
	if err != nil {
		return s, err
	}
	if name != t.task.Branch() {
		theirs = snapshot{head: tip, files: theirs.files}
	}
	original, checkpoint := theirs.head, theirs.head != tip
	if theirs.head, err = t.copyOf(ctx, original); err != nil {
		return s, err
	}
	held, err := t.repo.Reached(ctx, theirs.head, s.head, s.merging)
	if err != nil {
		return s, err
	}
	ours := slices.Contains(t.record.Lineage, tip)
	if !ours && (checkpoint || !held) {
		if s, err = t.merge(ctx, s, name, tip, theirs, resolve); err != nil {
			return s, err
		}
		held = true
	}
	if checkpoint {
		t.record.Lineage = lineage(t.record.Lineage, tip)
	}
	if original != theirs.head {
		theirs.kept = append(theirs.kept, original)
	}
	t.record.Kept = git.Distinct(append(t.record.Kept, theirs.kept...)...)
	if held && s.merging == "" {
		t.record.Published[name] = theirs.head
	}
	return s, nil
}

// copyOf returns a commit from the remote as the real commits would hold it.
func (t *Tree) copyOf(ctx context.Context, commit string) (string, error) {
	return t.mirror.clean(ctx, commit, t.public(), t.task.private())
}

// merge joins theirs, read from tip, to both the commits and the files of s. On a conflict it
// fails, or with resolve leaves markers in the files.
func (t *Tree) merge(ctx context.Context, s snapshot, name, tip string, theirs snapshot, resolve bool) (snapshot, error) {
	if s.merging != "" {
		if resolve {
			return s, errMergePending
		}
		files, err := t.repo.List(ctx, "diff-tree", "-r", "-z", "--name-only", s.merging, tip)
		return s, errors.Join(&ConflictError{Branch: name, Files: files}, err)
	}
	files, conflicts, err := t.mergeFiles(ctx, s, tip, theirs)
	if err != nil {
		return s, err
	}
	if len(conflicts) > 0 && !resolve {
		return s, &ConflictError{Branch: name, Files: conflicts}
	}
	t.Conflicts = git.Distinct(append(t.Conflicts, conflicts...)...)
	merged := snapshot{head: s.head, files: files}
	base, err := t.repo.MergeBase(ctx, s.head, theirs.head)
	switch {
	case err != nil || base == theirs.head:
		return merged, err
	case base == s.head:
		merged.head = theirs.head
		return merged, nil
	}
	tree, headConflicts, err := t.mergeTrees(ctx, s.head, theirs.head)
	if err != nil {
		return s, err
	}
	if len(headConflicts) > 0 {
		if len(conflicts) > 0 {
			merged.merging = theirs.head
			return merged, nil
		}
		tree = files // the uncommitted work settles it
	}
	merged.head, err = t.newCommit(ctx, tree, fmt.Sprintf("Merge %s into the task's work", name), s.head, theirs.head)
	return merged, err
}

// errMergePending means that one merge has to be committed before the next can begin.
var errMergePending = errors.New("a merge is unfinished")

// mergeFiles merges uncommitted work and all. Checkpoints replace each other, so git cannot see
// that two of them grew from a third; throwaway commits give it that ancestry.
func (t *Tree) mergeFiles(ctx context.Context, s snapshot, tip string, theirs snapshot) (string, []string, error) {
	built, err := t.mirror.checkpointsIn(ctx, tip, t.public())
	if err != nil {
		return "", nil, err
	}
	shared := slices.DeleteFunc(append(built, theirs.replaces...), func(id string) bool { return !slices.Contains(t.record.Lineage, id) })
	if shared, err = t.repo.Present(ctx, shared...); err != nil {
		return "", nil, err
	}
	slices.SortFunc(shared, func(a, b string) int { return slices.Index(t.record.Lineage, a) - slices.Index(t.record.Lineage, b) })
	shared = shared[:min(len(shared), 1)]

	parents := append([]string{s.head}, shared...)
	for _, original := range t.record.Kept {
		copied, err := t.copyOf(ctx, original)
		if err != nil {
			return "", nil, err
		}
		if held, err := t.repo.Reached(ctx, copied, s.head); err != nil {
			return "", nil, err
		} else if held {
			parents = append(parents, original)
		}
	}
	left, err := t.repo.NewCommit(ctx, s.files, "ours", parents...)
	if err != nil {
		return "", nil, err
	}
	right, err := t.repo.NewCommit(ctx, theirs.files, "theirs", append([]string{tip}, shared...)...)
	if err != nil {
		return "", nil, err
	}
	tree, conflicts, err := t.mergeTrees(ctx, left, right)
	if err != nil {
		return "", nil, err
	}
	// In .reprise/ a person's version wins; the bot writes its own files there anew at each run.
	state := slices.DeleteFunc(slices.Clone(conflicts), func(name string) bool { return !under(name, stateDir) })
	tree, err = t.mirror.pin(ctx, tree, state, right)
	return tree, slices.DeleteFunc(conflicts, func(name string) bool { return under(name, stateDir) }), err
}

// mergeTrees merges two commits. The tree has conflict markers in the files that it names.
func (t *Tree) mergeTrees(ctx context.Context, ours, theirs string) (string, []string, error) {
	// Markers carry these names, which is how unresolved finds them later.
	if err := t.mirror.setRefs(ctx, map[string]string{t.ref("ours"): ours, t.ref("theirs"): theirs}); err != nil {
		return "", nil, err
	}
	out, err := t.repo.List(ctx, "merge-tree", "--write-tree", "-z", "--name-only", "--no-messages",
		"--allow-unrelated-histories", t.ref("ours"), t.ref("theirs"))
	if len(out) == 0 || err != nil && !git.IsNo(err) {
		return "", nil, fmt.Errorf("merging (needs git 2.38 or later): %w", err)
	}
	return out[0], out[1:], nil
}

// unresolved lists the files in tree that still have markers from mergeTrees.
func (t *Tree) unresolved(ctx context.Context, tree string) ([]string, error) {
	return t.repo.Inspect(ctx, "diff-tree", "-r", "-z", "--name-only", "-S<<<<<<< "+t.ref("ours"), t.base(), tree)
}

// newCommit makes a real commit of tree, less what no real commit may change.
func (t *Tree) newCommit(ctx context.Context, tree, message string, parents ...string) (string, error) {
	tree, err := t.mirror.pin(ctx, tree, t.task.uncommitted(), parents...)
	if err != nil {
		return "", err
	}
	return t.repo.NewCommit(ctx, tree, message, parents...)
}
