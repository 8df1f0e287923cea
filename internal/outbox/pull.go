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

// putPull sees that the task's work has a pull request, and tells the task how
// that went. The write's RemoteID is the number last reported.
func (o *Outbox) putPull(ctx context.Context, view thread.View, out *store.Outgoing) error {
	if view.Task.Work.PullBranch == "" {
		return nil // the issue was transferred, and its branches stayed behind
	}
	number, failure := o.findOrOpenPull(ctx, view, out)
	if github.CauseOf(failure) == github.NoSuchHead && out.Failures < maxHeadFailures {
		return &github.TransientError{Err: errors.New(failure.Error())} // without its cause, which is final
	}
	reason, permanent := github.Permanent(failure)
	if failure != nil && !permanent {
		return failure
	}
	opened := resume.PullOpened{Number: number, Failure: o.redactor.String(reason)}
	_, err := o.engine.SubmitWith(ctx, out.TaskID, opened, func(tx *store.Tx, _ resume.Decision) error {
		run, err := tx.Run(ctx, out.Subject)
		if err != nil {
			return err
		}
		return tx.Want(ctx, out.TaskID, resume.StatusWrite(run))
	})
	if err != nil {
		return fmt.Errorf("recording the pull request: %w", err)
	}
	if number != 0 {
		out.RemoteID = int64(number)
	}
	return failure
}

// findOrOpenPull returns zero if a pull request is no longer wanted.
func (o *Outbox) findOrOpenPull(ctx context.Context, view thread.View, out *store.Outgoing) (number int, err error) {
	repo, task := github.RepoOf(view.Board), view.Task
	if out.Tried {
		pull, found, err := o.github.FindPullRequest(ctx, repo, task.Work.PullBranch)
		if err != nil {
			return 0, err
		}
		// A closed one counts if it holds this very work: people were quicker than our retry.
		settled := pull.Head.SHA == task.Work.Head && (pull.Merged() || int64(pull.Number) != out.RemoteID)
		if found && (pull.State == "open" || settled) {
			return pull.Number, nil
		}
	}
	if task.Column == resume.Done || task.Column == resume.Todo && task.Work.PullClosed {
		return 0, nil
	}
	repository, err := o.github.Repository(ctx, repo)
	if err != nil {
		return 0, err
	}
	title, body := view.Pull(out.Key)
	pull, err := o.github.CreatePullRequest(ctx, repo, github.NewPullRequest{
		Title: title, Body: body, Head: task.Work.PullBranch, Base: cmp.Or(task.Work.Base, repository.DefaultBranch),
	})
	return pull.Number, err
}
