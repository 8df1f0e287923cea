package workplace

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/reprise-bot/reprise/internal/github"
	"github.com/reprise-bot/reprise/internal/retry"
	"github.com/reprise-bot/reprise/internal/worktree"
	"github.com/reprise-bot/reprise/resume"
)

// Subject is what a run that changes nothing is about.
type Subject struct {
	// Fork says that the task builds on a fork's commit, which nobody need have read.
	Fork bool

	pull   github.PullRequest // zero if there is none
	review bool
}

// FindSubject asks GitHub which commit a question or a review is about.
func (p *Places) FindSubject(ctx context.Context, repo *Repository, board resume.Board, task resume.Task, aside resume.Aside) (s Subject, err error) {
	s.Fork, s.review = repo.origin.forkPull != 0, aside.Review != 0
	number := aside.Review
	if number == 0 && underReview(task.Work) {
		number = task.Work.PullNumber
	} else if number == 0 && task.IsPull {
		number = task.Number
	}
	if number != 0 {
		s.pull, err = retry.Get(ctx, remoteRetries, func() (github.PullRequest, error) { return p.GitHub.PullRequest(ctx, github.RepoOf(board), number) })
	}
	return s, err
}

// Throwaway is a tree of which nothing is checked, saved or pushed.
type Throwaway struct {
	*managed // but for its tree

	subject  Subject
	copy     *worktree.Copy
	forAgent []string
}

// OpenThrowaway makes a tree in dir, which the caller removes: for a review the pull request's
// head, and for a question the task's saved work, else that head, else the base.
func (p *Places) OpenThrowaway(ctx context.Context, run Run, repo *Repository, s Subject, dir string) (*Throwaway, error) {
	t := &Throwaway{managed: &managed{places: p, run: run, repo: repo}, subject: s}
	if err := t.chooseStart(ctx); err != nil {
		return nil, err
	}
	if err := t.equip(dir); err != nil {
		return nil, err
	}
	switch {
	case t.task.Setup == nil:
	case s.Fork:
		t.task.Setup = nil
		t.forAgent = append(t.forAgent, "The repository's setup command has not run, since this is a fork's code. Its dependencies may be missing.")
	default:
		t.task.Setup = lenient{t.task.Setup, t}
	}
	var formerBase string
	if s.pull.Merged() {
		formerBase = s.pull.Base.SHA
	}
	var err error
	t.copy, err = retry.Get(ctx, remoteRetries, func() (*worktree.Copy, error) { return repo.mirror.OpenCopy(ctx, t.task, dir, formerBase) })
	return t, err
}

func (t *Throwaway) chooseStart(ctx context.Context) error {
	_, run := t.run.Lease.Latest()
	s, origin, task, name := t.subject, t.repo.origin, t.run.Task, "throw-away-"+run.ID
	t.task = worktree.Task{
		Slug: name, Branch: name, PullBranch: name + "-pr", Author: origin.author,
		Base: cmp.Or(s.pull.Base.Ref, task.Work.Base), ForkPull: s.pull.Number, ForkCommit: s.pull.Head.SHA,
	}
	if s.review || s.pull.State == "closed" || task.Work.Slug == "" || task.Column == resume.Done && task.Work.MergedHead != "" {
		return nil
	}
	if saved, err := t.places.Saves.Has(ctx, task); err != nil || !saved {
		return err
	}
	work := task.Work
	work.Slug, work.Base, work.Fork = name, cmp.Or(origin.base, work.Base), origin.forkHead
	t.task = origin.branches(work)
	t.task.Shelf = t.shelf()
	return nil
}

// lenient goes on after a setup command that ran and failed: that may be just what the agent is asked about.
type lenient struct {
	worktree.Setup
	place *Throwaway
}

func (l lenient) Prepare(ctx context.Context, tree *worktree.Fresh) error {
	t, err := l.place, l.Setup.Prepare(ctx, tree)
	if _, failed := errors.AsType[*scriptError](err); !failed {
		return err
	}
	t.notes = append(t.notes, "The repository's setup command failed, so the agent may not have been able to run anything.")
	t.forAgent = append(t.forAgent, "Dependencies may be missing: "+err.Error())
	if tree.Trusted { // its half-made tree may have held secrets, and is gone
		return tree.CheckOut(ctx)
	}
	return nil
}

// Brief implements [Place].
func (t *Throwaway) Brief(ctx context.Context, b *resume.Briefing) {
	c, pull := t.copy, t.subject.pull
	holds := fmt.Sprintf("It holds the tip of `%s`.", c.Base())
	switch {
	case t.task.Shelf != nil:
		holds = fmt.Sprintf("It holds the task's work as it was last saved, which may be uncommitted. That is for `origin/%s`.", c.Base())
	case pull.Number != 0:
		holds = fmt.Sprintf("It holds the head of pull request #%d, whose changes `git diff %s HEAD` shows.", pull.Number, cmp.Or(c.From, "origin/"+c.Base()))
	}
	t.tell(ctx, b, slices.Concat([]string{holds + " You cannot fetch or push."}, c.ForAgent, t.forAgent))
}

// Head is the commit that a review is of.
func (t *Throwaway) Head() string { return t.copy.Head }

// Patch returns what the pull request changes in a file. It may be called while the agent runs, one call at a time.
func (t *Throwaway) Patch(ctx context.Context, path string) (string, error) {
	return t.copy.Patch(ctx, path)
}

// Remind implements [Place].
func (*Throwaway) Remind(context.Context) string { return "" }

// Check implements [Place].
func (*Throwaway) Check(context.Context) (string, error) { return "", nil }

// Verify implements [Place].
func (*Throwaway) Verify(context.Context) error { return nil }

// Deliver implements [Place].
func (*Throwaway) Deliver(_, _ context.Context, _ *resume.Ended) error { return nil }

// Save implements [Place].
func (*Throwaway) Save(context.Context) error { return nil }

// Notes implements [Place].
func (t *Throwaway) Notes() []string { return slices.Concat(t.copy.Notes, t.notes) }

// Close implements [Place].
func (t *Throwaway) Close() error { return t.copy.Close() }
