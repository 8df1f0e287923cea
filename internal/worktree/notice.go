package worktree

import (
	"cmp"
	"context"
	"slices"

	"github.com/reprise-bot/reprise/internal/checkpoint"
)

// notice enters in the ledger what people have done to the remote since it was last seen. It changes no tree.
func (t *Tree) notice(ctx context.Context) error {
	l := &t.ledger
	if l.BaseName != t.baseName() {
		// A base that is gone has been renamed, and its history may have been cleaned on the way.
		if t.mirror.HasBranch(l.BaseName) || t.task.Theirs || t.task.ForkCommit != "" {
			l.Base = followed{}
		}
		l.BaseName = t.baseName()
	}
	if err := t.recoverTips(ctx); err != nil {
		return err
	}
	baseBefore := l.Base.Seen
	if err := t.follow(ctx, &l.Base, t.baseTip(), t.mirror.DefaultTip()); err != nil {
		return err
	}
	if err := t.follow(ctx, &l.Fork, t.task.ForkCommit, t.upstream()...); err != nil {
		return err
	}
	if err := t.noticePull(ctx); err != nil {
		return err
	}
	if err := t.noticeSquash(ctx, baseBefore); err != nil {
		return err
	}
	return t.noticeBranch(ctx)
}

// recoverTips brings the ledger's commits to a mirror that lacks them, and forgets those that cannot be had.
func (t *Tree) recoverTips(ctx context.Context) error {
	l := &t.ledger
	tips := []*string{
		&l.Base.Seen, &l.Base.Taken, &l.Fork.Seen, &l.Fork.Taken, &l.Pull.Seen, &l.Pull.Taken,
		&l.Branch.Seen, &l.Branch.Taken, &l.Kept, &l.Merged, &l.Offered,
	}
	var ids []string
	for _, tip := range tips {
		ids = append(ids, *tip)
	}
	missing, err := t.repo.Missing(ctx, ids...)
	if err != nil || len(missing) == 0 {
		return err
	}
	inTree, err := t.top.Git.Present(ctx, missing...)
	if err != nil {
		return err
	}
	if err := t.receive(ctx, inTree...); err != nil {
		return err
	}
	if slices.Contains(missing, l.Checkpoint) {
		stored, err := t.task.Shelf.Checkpoint(ctx)
		if err != nil {
			return err
		}
		if _, err := t.fetchCheckpoint(ctx, stored); err != nil {
			return err
		}
	}
	lost, err := t.mirror.fetchIfKept(ctx, missing...)
	for _, tip := range tips {
		if slices.Contains(lost, *tip) {
			*tip = ""
		}
	}
	return err
}

// follow notes that a branch is at tip. Deleting a branch drops nothing: that is how people tidy up.
func (t *Tree) follow(ctx context.Context, f *followed, tip string, elsewhere ...string) error {
	old := cmp.Or(f.Seen, f.Taken)
	if tip == "" {
		return nil
	}
	if f.Seen = tip; old == "" || old == tip {
		return nil
	}
	if err := t.forgive(ctx, old, tip); err != nil {
		return err
	}
	return t.remember(ctx, old, tip, elsewhere...)
}

func (t *Tree) noticePull(ctx context.Context) error {
	l, tip := &t.ledger, t.pullTip()
	// A push may have arrived just before a crash.
	if l.Offered != "" && tip != "" && l.Pull.Seen != tip {
		if pushed, err := t.mirror.holds(ctx, tip, l.Offered); err != nil {
			return err
		} else if was, err := t.mirror.holds(ctx, cmp.Or(l.Pull.Seen, t.baseTip()), l.Offered); err != nil {
			return err
		} else if pushed && !was {
			l.Pull = followed{l.Offered, l.Offered}
		}
	}
	// A branch that was deleted with its merge was last at the merged head.
	if merged := t.task.MergedHead; tip == "" && merged != "" && l.Pull.Seen != "" && l.Pull.Seen != merged {
		lost, err := t.mirror.fetchIfKept(ctx, merged)
		if err != nil || len(lost) > 0 {
			return err
		}
		tip = merged
	}
	return t.follow(ctx, &l.Pull, tip, t.upstream()...)
}

// noticeSquash finds published work that has reached the base as other commits, by a squash or a rebase.
func (t *Tree) noticeSquash(ctx context.Context, baseBefore string) error {
	l := &t.ledger
	published := l.Pull.Seen
	if t.task.Theirs || published == l.Spent || baseBefore == t.baseTip() && t.task.MergedHead == "" {
		return nil
	}
	if held, err := t.mirror.holds(ctx, t.baseTip(), published); err != nil || held {
		return err
	}
	merged, err := t.mergedPart(ctx, published, baseBefore)
	if err != nil || merged == "" {
		return err
	}
	commits, err := t.between(ctx, merged, t.baseTip())
	if err != nil || len(commits) == 0 || slices.Contains(l.Dropped.Commits, commits[0]) {
		return err
	}
	l.Dropped.Commits, l.Kept, l.Merged = bounded(commits, l.Dropped.Commits), "", merged
	if merged == published {
		l.Spent = published
	}
	return nil
}

// mergedPart returns the last of the published commits whose changes the base has, or "".
func (t *Tree) mergedPart(ctx context.Context, published, baseBefore string) (string, error) {
	if head := t.task.MergedHead; head != "" {
		if lost, err := t.mirror.fetchIfKept(ctx, head); err != nil {
			return "", err
		} else if len(lost) == 0 {
			if fork, err := t.repo.MergeBase(ctx, head, published); err != nil || fork == head || fork == published {
				return fork, err
			}
		}
	}
	// Nothing reports a merge on a local board, nor one made by hand.
	fork, err := t.repo.MergeBase(ctx, published, t.baseTip())
	if err != nil || fork == "" {
		return "", err
	}
	if changes, err := t.repo.Diff(ctx, fork, published); err != nil || len(changes) == 0 {
		return "", err
	}
	// The base may have changed the same lines since, so each of its latest commits is tried.
	later, err := t.repo.Between(ctx, t.baseTip(), []string{fork, baseBefore}, "--first-parent", "--max-count=20")
	if err != nil {
		return "", err
	}
	for _, commit := range later {
		tree, conflicts, err := t.mergeCommits(ctx, commit, published)
		if err != nil {
			return "", err
		}
		if before, err := t.treeOf(ctx, commit); err != nil || len(conflicts) == 0 && tree == before {
			return published, err
		}
	}
	return "", nil
}

func (t *Tree) noticeBranch(ctx context.Context) error {
	l, tip := &t.ledger, t.branchTip()
	if tip == "" || slices.Contains(l.Lineage, tip) {
		l.Branch = followed{tip, tip}
		return nil
	}
	if tip == l.Branch.Seen {
		return nil
	}
	old := l.Branch.Seen
	l.Branch.Seen = tip
	if added, err := t.mirror.holds(ctx, tip, old); err != nil || added && old != "" {
		return err
	}
	// People may have built on a checkpoint that has been replaced since, or whose push was never recorded.
	under, err := t.repo.Between(ctx, tip, t.public(), "--fixed-strings", "--grep="+checkpoint.Subject)
	if err != nil {
		return err
	}
	if i := slices.IndexFunc(under, func(id string) bool { return slices.Contains(l.Lineage, id) }); i >= 0 {
		l.Branch.Taken = under[i]
		return nil
	}
	if old, err = t.plain(ctx, old); err != nil || old == "" {
		return err
	}
	if tip, err = t.plain(ctx, tip); err != nil {
		return err
	}
	return t.remember(ctx, old, tip, t.public()...)
}
