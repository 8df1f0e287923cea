package outbox

import (
	"context"
	"slices"

	"github.com/reprise-bot/reprise/internal/github"
	"github.com/reprise-bot/reprise/internal/preview"
	"github.com/reprise-bot/reprise/internal/thread"
	"github.com/reprise-bot/reprise/store"
)

// putReply shows the plan under a request to approve a stage.
func (o *Outbox) putReply(ctx context.Context, view thread.View, out *store.Outgoing) error {
	if gate := view.Task.Gate; gate != nil && gate.Key == out.Key && gate.Commit == "" && !gate.Unverified {
		work, err := preview.Load(ctx, o.store, view.Task)
		if err != nil {
			return err
		}
		view.Plans = work.Plans
	}
	return o.putComment(ctx, view, out, comment{body: view.Reply(out.Write), priority: replyPriority(out.Write)})
}

// putAnswer answers a thread on a diff, and only then resolves it.
func (o *Outbox) putAnswer(ctx context.Context, view thread.View, out *store.Outgoing) error {
	repo := github.RepoOf(view.Board)
	// A fork's pull request and the one that continues it belong to one task.
	if view.Task.IsPull && out.Thread.Pull != 0 {
		own, err := o.github.Comments(ctx, repo, view.Task.Number, github.DiffComment)
		if err != nil {
			return err
		}
		if slices.ContainsFunc(own, func(c github.Comment) bool { return c.ID == out.Thread.ReplyTo }) {
			out.Thread.Pull = 0
		}
	}
	if err := o.putComment(ctx, view, out, comment{body: view.Answer(out.Write)}); err != nil || !out.Resolve {
		return err
	}
	return o.github.ResolveThread(ctx, repo, threadOf(view.Task, out.Thread))
}
