package outbox

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/reprise-bot/reprise/internal/github"
	"github.com/reprise-bot/reprise/internal/thread"
	"github.com/reprise-bot/reprise/resume"
	"github.com/reprise-bot/reprise/store"
)

// maxHeadFailures gives GitHub's API about a minute to learn of a push.
const maxHeadFailures = 6

// putPull sees that the task's work has a pull request that tells of it, and tells the task how
// that went. The write's RemoteID is the number of the last one that was furnished.
func (o *Outbox) putPull(ctx context.Context, view thread.View, out *store.Outgoing) error {
	if view.Task.Work.PullBranch == "" {
		return nil // the issue was transferred, and its branches stayed behind
	}
	pull, failure := o.findOrOpenPull(ctx, view, out)
	if github.CauseOf(failure) == github.NoSuchHead && out.Failures < maxHeadFailures {
		return &github.TransientError{Err: errors.New(failure.Error())} // without its cause, which is final
	}
	reason, permanent := github.Permanent(failure)
	if failure != nil && !permanent {
		return failure
	}
	var tell []resume.Write
	if pull.State == "open" {
		tell, failure = o.tendPull(ctx, view, out, pull)
	}
	opened := resume.PullOpened{Number: pull.Number, Failure: o.redactor.String(reason)}
	_, err := o.engine.SubmitWith(ctx, out.TaskID, opened, func(tx *store.Tx, _ resume.Decision) error {
		run, err := tx.Run(ctx, out.Subject)
		if err != nil {
			return err
		}
		for _, w := range append(tell, resume.StatusWrite(run)) {
			err = errors.Join(err, tx.Want(ctx, out.TaskID, w))
		}
		return err
	})
	if err != nil {
		return fmt.Errorf("recording the pull request: %w", err)
	}
	if pull.Number != 0 && failure == nil {
		out.RemoteID = int64(pull.Number)
	}
	return failure
}

// tendPull returns what is to be said on the pull request, even with an error.
func (o *Outbox) tendPull(ctx context.Context, view thread.View, out *store.Outgoing, pull github.PullRequest) (tell []resume.Write, err error) {
	if tell, err = o.reword(ctx, view, out, pull); err != nil || int64(pull.Number) == out.RemoteID {
		return tell, err
	}
	more, err := o.furnish(ctx, view, pull)
	return append(tell, more...), err
}

// findOrOpenPull returns zero if a pull request is no longer wanted.
func (o *Outbox) findOrOpenPull(ctx context.Context, view thread.View, out *store.Outgoing) (none github.PullRequest, err error) {
	repo, task := github.RepoOf(view.Board), view.Task
	if out.Tried {
		pull, found, err := o.github.FindPullRequest(ctx, repo, task.Work.PullBranch)
		if err != nil {
			return none, err
		}
		// A closed one counts if it holds this very work: people were quicker than our retry.
		settled := pull.Head.SHA == task.Work.Head && (pull.Merged() || int64(pull.Number) != out.RemoteID)
		if found && (pull.State == "open" || settled) {
			return pull, nil
		}
	}
	if task.Column == resume.Done || task.Column == resume.Todo && task.Work.PullClosed {
		return none, nil
	}
	repository, err := o.github.Repository(ctx, repo)
	if err != nil {
		return none, err
	}
	wanted := github.NewPullRequest{Head: task.Work.PullBranch, Base: cmp.Or(task.Work.Base, repository.DefaultBranch), Draft: task.Proposal.Draft || task.Proposal.Unverified}
	wanted.Title, wanted.Body = view.Pull(out.Key)
	out.Digest = mark(wanted.Title) + " " + mark(wanted.Body) // now, since the call may take effect and still fail
	pull, err := o.github.CreatePullRequest(ctx, repo, wanted)
	if github.RefusesDrafts(err) {
		wanted.Draft = false
		return o.github.CreatePullRequest(ctx, repo, wanted)
	}
	return pull, err
}
