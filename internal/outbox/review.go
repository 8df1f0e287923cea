package outbox

import (
	"context"
	"fmt"

	"github.com/reprise-bot/reprise/internal/github"
	"github.com/reprise-bot/reprise/internal/thread"
	"github.com/reprise-bot/reprise/resume"
	"github.com/reprise-bot/reprise/store"
)

// putReview submits a run's review once. If GitHub refuses its lines, the body takes them.
func (o *Outbox) putReview(ctx context.Context, view thread.View, out *store.Outgoing) error {
	run, err := o.store.Run(ctx, out.Subject)
	if err != nil {
		return fmt.Errorf("reading the run: %w", err)
	}
	repo, pull := github.RepoOf(view.Board), run.Aside.Review
	if !view.Task.IsPull && pull > view.Task.Work.PullNumber {
		return giveUp("the issue was transferred, and left pull request #%d behind", pull)
	}
	if out.Tried {
		if posted, err := o.github.HasOwnReview(ctx, repo, pull, resume.Marker(out.Key)); err != nil || posted {
			return err
		}
	}
	if err = o.github.CreateReview(ctx, repo, pull, view.Review(out.Key, run, true)); github.CauseOf(err) == github.Refused {
		return o.github.CreateReview(ctx, repo, pull, view.Review(out.Key, run, false))
	}
	return err
}
