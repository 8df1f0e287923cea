package worktree

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"

	"github.com/reprise-bot/reprise/internal/checkpoint"
	"github.com/reprise-bot/reprise/internal/folder"
	"github.com/reprise-bot/reprise/internal/git"
)

// news is a branch whose tip the work has not taken in.
type news struct {
	name        string // as the tree has it
	anchor, tip string // what the work has taken in of it, and where it is now
	merged      bool   // anchor is the work's own, and reached tip as other commits

	mergeOnly bool // the work's commits may be published, so none is replayed

	// On the task's branch, people build on a checkpoint's uncommitted work.
	underAnchor, underTip string // the last real commit, if anchor or tip is such work

	taken func() error
}

// takeIn does what is plainly right about people's pushes, and returns what it leaves to the agent.
func (t *Tree) takeIn(ctx context.Context) (pending []*UnfinishedError, err error) {
	if err := t.notice(ctx); err != nil {
		return nil, err
	}
	var theirs string
	if !slices.Contains(t.ledger.Lineage, t.branchTip()) {
		if theirs, err = t.plain(ctx, t.branchTip()); err != nil {
			return nil, err
		}
	}
	if err := t.giveRefs(ctx, theirs); err != nil {
		return nil, err
	}
	for _, find := range []func(context.Context) (*news, error){t.branchNews, t.pullNews, t.forkNews, t.squashNews, t.baseNews} {
		n, err := find(ctx)
		if err == nil && n != nil {
			err = t.takeInOne(ctx, *n)
		}
		if problem, ok := errors.AsType[*UnfinishedError](err); ok {
			pending = append(pending, problem)
		} else if err != nil {
			return nil, err
		}
	}
	return pending, nil
}

func (f *followed) news(name, tip string) *news {
	if tip == "" || f.Taken == tip {
		return nil
	}
	return &news{name: name, anchor: f.Taken, tip: tip, taken: func() error { f.Taken = tip; return nil }}
}

func (t *Tree) pullNews(context.Context) (*news, error) {
	return t.unlessAtHead(&t.ledger.Pull, "origin/"+t.task.PullBranch, t.pullTip()), nil
}

func (t *Tree) forkNews(context.Context) (*news, error) {
	return t.unlessAtHead(&t.ledger.Fork, "fork/head", t.task.ForkCommit), nil
}

// unlessAtHead spares a new tree, which starts at the tip, a closer look.
func (t *Tree) unlessAtHead(f *followed, name, tip string) *news {
	if f.Taken == "" && tip == t.ledger.Head {
		f.Taken = tip
	}
	return f.news(name, tip)
}

func (t *Tree) squashNews(context.Context) (*news, error) {
	l := &t.ledger
	if l.Merged == "" {
		return nil, nil
	}
	return &news{name: "origin/" + t.baseName(), anchor: l.Merged, tip: t.baseTip(), merged: true, taken: func() error { l.Merged = ""; return nil }}, nil
}

// baseNews is a base that was rewritten under the work. One that has only moved on is no news.
func (t *Tree) baseNews(ctx context.Context) (*news, error) {
	base := &t.ledger.Base
	// Where the work starts on other people's commits, moving those is up to them.
	if held, err := t.mirror.holds(ctx, t.baseTip(), base.Taken); err != nil || held || t.task.Theirs || t.task.ForkCommit != "" {
		base.Taken = t.baseTip()
		return nil, err
	}
	l, err := t.look(ctx)
	if err != nil {
		return nil, err
	}
	head, err := t.workHead(ctx, l)
	if err != nil {
		return nil, err
	}
	fork, err := t.repo.MergeBase(ctx, head, base.Taken)
	if err != nil {
		return nil, err
	}
	if held, err := t.mirror.holds(ctx, t.baseTip(), fork); err != nil || held {
		base.Taken = t.baseTip()
		return nil, err
	}
	base.Taken = fork
	return base.news("origin/"+t.baseName(), t.baseTip()), nil
}

func (t *Tree) branchNews(ctx context.Context) (_ *news, err error) {
	l := &t.ledger
	n := l.Branch.news("origin/"+t.task.Branch, t.branchTip())
	if n == nil {
		return nil, nil
	}
	from, to := n.anchor, n.tip
	if n.anchor, n.underAnchor, err = t.plainWithHead(ctx, from); err != nil {
		return nil, err
	}
	if n.tip, n.underTip, err = t.plainWithHead(ctx, to); err != nil {
		return nil, err
	}
	n.taken = func() error {
		l.Branch.Taken = to
		if len(l.Dropped.Commits) == 0 {
			l.Kept = to
		}
		return t.takeState(ctx, cmp.Or(from, t.baseTip()), to)
	}
	return n, nil
}

// plainWithHead is plain, with the same for the last real commit if tip is a checkpoint.
func (t *Tree) plainWithHead(ctx context.Context, tip string) (plain, head string, err error) {
	if plain, err = t.plain(ctx, tip); err != nil || tip == "" {
		return "", "", err
	}
	s, err := checkpoint.Read(ctx, t.repo, tip)
	if err != nil || s.Head == tip {
		return plain, "", err
	}
	head, err = t.plain(ctx, s.Head)
	return plain, head, err
}

// takeState copies people's changes to .reprise/, such as an edited plan.
func (t *Tree) takeState(ctx context.Context, from, to string) error {
	changes, err := t.repo.Diff(ctx, from, to, checkpoint.StateDir)
	if err != nil || len(changes) == 0 {
		return err
	}
	t.saved = false
	for _, c := range changes {
		data, err := t.repo.ReadFile(ctx, to, c.Path)
		switch {
		case errors.Is(err, fs.ErrNotExist) && folder.CheckPath(c.Path) == nil:
			folder.Prune(t.root, c.Path)
		case err != nil:
			t.note("%s on %s was not taken in: %v", c.Path, t.task.Branch, err)
		default:
			if err := checkpoint.WriteState(t.Dir, c.Path, data); err != nil {
				return err
			}
		}
	}
	return nil
}

// workHead brings the tip of the task's branch to the mirror, wherever HEAD is.
func (t *Tree) workHead(ctx context.Context, l look) (head string, err error) {
	if head = l.Head; l.Branch != t.ledger.Local {
		if head, err = t.top.Git.Resolve(ctx, "refs/heads/"+t.ledger.Local); err != nil {
			return "", err
		}
	}
	head = cmp.Or(head, l.Head, t.start())
	return head, t.receive(ctx, head)
}

// takeInOne fails with an UnfinishedError if the tree is not at rest, or the news takes judgement.
func (t *Tree) takeInOne(ctx context.Context, n news) error {
	l, err := t.look(ctx)
	if err != nil {
		return err
	}
	was, err := t.workHead(ctx, l)
	if err != nil {
		return err
	}
	head := was
	if head == n.underAnchor {
		head = n.anchor
	}
	j, err := t.join(ctx, head, n)
	if err != nil {
		return err
	}
	if j.head == head {
		return n.taken()
	}
	problem := j.problem(n)
	if j.head == "" || t.atRest(l) != nil {
		return problem
	}
	files, err := t.files(ctx, l)
	if _, failed := errors.AsType[*git.Error](err); failed || errors.Is(err, git.ErrTooLarge) {
		return problem // only the agent can mend that, so it has to get in
	} else if err != nil {
		return err
	}
	from, fromErr := t.treeOf(ctx, head)
	to, toErr := t.treeOf(ctx, j.head)
	newFiles, conflicts, err := t.mergeTrees(ctx, from, files, to)
	if err := errors.Join(fromErr, toErr, err); err != nil {
		return err
	}
	if problem.Conflicts = conflicts; len(conflicts) > 0 {
		return problem
	}
	if j.head == n.tip && n.underTip != "" {
		j.head = n.underTip // what was uncommitted stays so
	}
	err = t.move(ctx, l, files, j.head, newFiles, "take in "+n.name)
	if _, refused := errors.AsType[*git.Error](err); refused {
		problem.What += fmt.Sprintf(", which could not be checked out (%v)", err)
		return problem
	} else if err != nil {
		return err
	}
	if d := &t.ledger.Doers; d.Files == files { // this is nobody's work in the task
		d.Files = newFiles
	}
	if j.rewritten {
		t.announce("%s, so the task's own work was moved onto its new tip", problem.What)
	} else {
		t.tell("%s. They are in your branch now, which was at %s", problem.What, short(was))
	}
	return n.taken()
}
