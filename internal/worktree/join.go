package worktree

import (
	"context"
	"errors"
	"fmt"
)

// joined is the work's commits with some news taken in.
type joined struct {
	head      string // empty if that takes judgement
	conflicts []string
	rewritten bool // the news drops commits
	picked    bool // the news is copied onto the work, which has left their common history
}

func (j joined) problem(n news) *UnfinishedError {
	p := &UnfinishedError{Kind: n.name, What: "people pushed commits to " + n.name, Conflicts: j.conflicts}
	command := "git merge " + n.name
	switch {
	case n.merged:
		p.What = "the published work was merged into " + n.name + " as other commits"
	case j.rewritten:
		p.What = "people rewrote " + n.name
	case j.picked && n.anchor != "":
		command = fmt.Sprintf("git cherry-pick %s..%s", short(n.anchor), n.name)
	}
	p.Remedy = "It is fetched. Once your work is committed, take the commits in with `" + command + "`, and resolve any conflict."
	if j.rewritten {
		p.Remedy = fmt.Sprintf("It is fetched. Once your work is committed, move your own commits over with `git rebase --onto %s %s`, and resolve any conflict. "+
			"Do not merge: what people removed must not come back.", n.name, short(n.anchor))
	}
	return p
}

func (t *Tree) join(ctx context.Context, head string, n news) (j joined, err error) {
	added, err := t.mirror.holds(ctx, n.tip, n.anchor)
	if err != nil {
		return j, err
	}
	onAnchor, err := t.mirror.holds(ctx, head, n.anchor)
	if err != nil {
		return j, err
	}
	if j.rewritten = !added; !onAnchor {
		return t.joinRevised(ctx, head, n, j)
	}
	if held, err := t.mirror.holds(ctx, head, n.tip); err != nil || held && added {
		return joined{head: head}, err
	}
	ahead, aheadErr := t.between(ctx, head, n.anchor, n.tip)
	own, err := t.between(ctx, head, n.anchor, n.tip, t.baseTip())
	if err := errors.Join(aheadErr, err); err != nil {
		return j, err
	}
	// The base's commits are never copied: work that has newer ones than the news is merged with it.
	if len(ahead) == 0 || j.rewritten || !n.mergeOnly && len(own) == len(ahead) {
		if j.head, j.conflicts, err = t.replay(ctx, without(own, t.ledger.Dropped.Commits), n.tip); err != nil || j.head != "" || j.rewritten {
			return j, err
		}
	}
	// The agent may have copied the commits when it was told to merge them.
	if missing, err := t.missingFrom(ctx, head, n); err != nil || len(missing) == 0 && len(j.conflicts) > 0 {
		return joined{head: head}, err
	}
	tree, conflicts, err := t.mergeCommits(ctx, head, n.tip)
	if j.conflicts = conflicts; err != nil || len(conflicts) > 0 {
		return j, err
	}
	j.head, err = t.repo.NewCommit(ctx, tree, "Merge "+n.name+" into the task's work", head, n.tip)
	return j, err
}

// joinRevised is join for work that no longer builds on the anchor, as after an amend or a rebase.
func (t *Tree) joinRevised(ctx context.Context, head string, n news, j joined) (_ joined, err error) {
	if n.merged {
		return joined{head: head}, nil // the gate sees to it that none of those commits is left
	}
	missing, err := t.missingFrom(ctx, head, n)
	if err != nil || len(missing) == 0 {
		return joined{head: head}, err
	}
	if j.picked = true; !j.rewritten {
		j.head, j.conflicts, err = t.replay(ctx, missing, head)
	}
	return j, err
}

// missingFrom lists the news's commits of which head has no copy, oldest first.
func (t *Tree) missingFrom(ctx context.Context, head string, n news) (missing []string, err error) {
	ours, err := t.factsBetween(ctx, head, n.tip)
	if err != nil {
		return nil, err
	}
	theirs, err := t.factsBetween(ctx, n.tip, head)
	if err != nil {
		return nil, err
	}
	fresh, err := t.between(ctx, n.tip, n.anchor)
	copies, isFresh := map[string]int{}, setOf(fresh)
	for _, c := range ours {
		copies[c.identity]++
	}
	for _, c := range theirs {
		if copies[c.identity]--; copies[c.identity] < 0 && isFresh[c.id] {
			missing = append(missing, c.id)
		}
	}
	return missing, err
}
