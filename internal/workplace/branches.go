package workplace

import (
	"context"

	"github.com/reprise-bot/reprise/internal/github"
	"github.com/reprise-bot/reprise/internal/retry"
	"github.com/reprise-bot/reprise/internal/worktree"
	"github.com/reprise-bot/reprise/resume"
)

// origin is what GitHub says about where a task's work starts and goes.
type origin struct {
	author worktree.Author
	base   string // of the pull request that counts, if there is one
	theirs string // the branch of a person's pull request

	forkPull int
	forkHead string
}

func (p *Places) findOrigin(ctx context.Context, board resume.Board, task resume.Task) (origin, error) {
	return retry.Get(ctx, remoteRetries, func() (o origin, err error) {
		if o.author, err = p.author(ctx, board); err != nil || board.Local() {
			return o, err
		}
		if task.IsPull {
			pull, err := p.GitHub.PullRequest(ctx, github.RepoOf(board), task.Number)
			if err != nil {
				return o, err
			}
			if o.base = pull.Base.Ref; pull.FromFork() {
				o.forkPull, o.forkHead = pull.Number, pull.Head.SHA
			} else {
				o.theirs = pull.Head.Ref
			}
		}
		if !underReview(task.Work) {
			return o, nil
		}
		// People can give our own pull request another base.
		own, err := p.GitHub.PullRequest(ctx, github.RepoOf(board), task.Work.PullNumber)
		if github.IsNotFound(err) {
			return o, nil
		}
		o.base = own.Base.Ref
		return o, err
	})
}

// underReview reports whether the pull request that Reprise opened is open.
func underReview(work resume.Work) bool {
	return work.PullNumber != 0 && !work.PullClosed && work.MergedHead == ""
}

// branches says where the work starts and may go.
func (o origin) branches(work resume.Work) worktree.Task {
	task := worktree.Task{
		Slug: work.Slug, Branch: work.Branch, PullBranch: work.PullBranch, Base: work.Base, Author: o.author,
		Offered: work.Head, MergedHead: work.MergedHead, ApprovedPush: work.ApprovedPush,
	}
	if o.theirs != "" {
		task.PullBranch, task.Theirs = o.theirs, true
	}
	if o.forkPull != 0 && work.Fork != "" {
		task.ForkPull, task.ForkCommit, task.Unapproved = o.forkPull, work.Fork, work.UnapprovedFork() != ""
	}
	return task
}

// seeRemote tells the rules what the remote has, and returns what they say to build on.
func (m *managed) seeRemote(ctx context.Context, o origin) (resume.Work, error) {
	_, run := m.run.Lease.Latest()
	mirror, prefix := m.repo.mirror, m.run.Board.Settings.BranchPrefix
	work := m.run.Task.PlannedWork(prefix)
	seen := resume.RemoteSeen{
		Lease: run.Lease(), Base: o.base, ForkHead: o.forkHead, Unpushed: !mirror.HasBranch(work.Branch) && !mirror.HasBranch(work.PullBranch),
	}
	// An earlier pull request's base may have been renamed or deleted since.
	if o.base == "" && work.Base != "" && !mirror.HasBranch(work.Base) {
		seen.Base = mirror.DefaultBranch()
	}
	if o.forkPull != 0 {
		var err error
		if seen.ForkDropped, err = retry.Get(ctx, remoteRetries, func() (bool, error) { return mirror.FetchFork(ctx, o.forkPull, o.forkHead, work.Fork) }); err != nil {
			return work, err
		}
		if seen.Begun, err = worktree.Begun(ctx, m.places.boardDir(m.run.Board.ID), work.Slug, m.shelf()); err != nil {
			return work, err
		}
	}
	decision, err := m.run.Lease.Submit(ctx, seen)
	return decision.Task.PlannedWork(prefix), err
}
