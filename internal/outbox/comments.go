package outbox

import (
	"context"
	"crypto/sha256"
	"fmt"
	"strconv"
	"time"

	"github.com/reprise-bot/reprise/internal/github"
	"github.com/reprise-bot/reprise/internal/thread"
	"github.com/reprise-bot/reprise/resume"
	"github.com/reprise-bot/reprise/store"
)

// comment is the wanted state of one of our comments.
type comment struct {
	body     string
	priority github.Priority
	editOnly bool // it is not worth posting if it is not there
}

// replyPriority puts an approval, which has a box, level with a question.
func replyPriority(w resume.Write) github.Priority {
	if w.Box != "" {
		return github.Question
	}
	return github.Normal
}

// pullPatience is how long a finished run's status waits for its pull request,
// so that one edit shows both.
const pullPatience = 3 * time.Second

func (o *Outbox) putStatus(ctx context.Context, view thread.View, out *store.Outgoing) error {
	run, err := o.store.Run(ctx, out.Subject)
	if err != nil {
		return fmt.Errorf("reading the run: %w", err)
	}
	if until := run.EndedAt.Add(pullPatience); awaitsPull(view.Task, run) && view.Now.Before(until) {
		out.RetryAt = until
		return nil
	}
	wanted := comment{body: view.Status(run)}
	if run.Status == resume.Running && out.RemoteID != 0 {
		if run.QuestionID != "" {
			return nil // its pause follows in a moment
		}
		wanted.priority = github.Progress
	}
	return o.putComment(ctx, view, out, wanted)
}

func awaitsPull(task resume.Task, run resume.Run) bool {
	work := task.Work
	return task.Column == resume.Review && run.Pushed != "" && run.Pushed == work.PullBranch && (work.PullNumber == 0 || work.PullClosed)
}

func (o *Outbox) putQuestion(ctx context.Context, view thread.View, out *store.Outgoing) error {
	q, err := o.store.Question(ctx, out.Subject)
	if err != nil {
		return fmt.Errorf("reading the question: %w", err)
	}
	wanted := comment{body: view.Question(out.Key, q)}
	switch q.Status {
	case resume.Pending:
		wanted.priority = github.Question
	case resume.Answered:
		wanted.editOnly = out.RemoteID != 0 // an answer that outran its question is still shown
	default:
		wanted.editOnly = true
	}
	return o.putComment(ctx, view, out, wanted)
}

func (o *Outbox) putComment(ctx context.Context, view thread.View, out *store.Outgoing, wanted comment) error {
	digest := fmt.Sprintf("%x", sha256.Sum256([]byte(wanted.body)))
	if digest == out.Digest && !out.Repair {
		return nil
	}
	err := o.converge(ctx, github.RepoOf(view.Board), threadOf(view.Task, out.Thread), out, wanted)
	if err == nil {
		out.Digest = digest
	} else if _, untouched := github.WaitUntil(err); !untouched {
		out.Digest = "" // the call may have taken effect
	}
	return err
}

// converge edits the write's comment, or posts it if it has none. A thread on a
// diff can vanish; the comment then goes to the conversation, and is found
// there by its marker each time, since ids of the two kinds may collide.
func (o *Outbox) converge(ctx context.Context, repo github.Repo, home github.Thread, out *store.Outgoing, wanted comment) error {
	if out.RemoteID != 0 {
		_, err := o.github.EditComment(ctx, repo, home.Kind(), out.RemoteID, wanted.body, wanted.priority)
		if !github.IsNotFound(err) {
			return err
		}
	}
	places := []github.Thread{home}
	if home.ReplyTo != 0 {
		places = append(places, github.Thread{Number: home.Number})
	}
	remember := func(place github.Thread, posted github.Comment) {
		out.RemoteID = 0
		if place == home {
			out.RemoteID = posted.ID
		}
	}
	if out.Tried {
		for _, place := range places {
			posted, found, err := o.github.FindOwnComment(ctx, repo, place, resume.Marker(out.Key))
			if err != nil {
				return err
			}
			if !found {
				continue
			}
			remember(place, posted)
			if posted.Body != wanted.body {
				_, err = o.github.EditComment(ctx, repo, place.Kind(), posted.ID, wanted.body, wanted.priority)
			}
			return err
		}
	}
	if wanted.editOnly {
		return nil
	}
	var err error
	for _, place := range places {
		var posted github.Comment
		if posted, err = o.github.CreateComment(ctx, repo, place, wanted.body, wanted.priority); err == nil {
			remember(place, posted)
		}
		if !github.IsNotFound(err) {
			break
		}
	}
	return err
}

func threadOf(task resume.Task, t resume.Thread) github.Thread {
	switch {
	case t.Pull == 0:
		return github.Thread{Number: task.Number, ReplyTo: t.ReplyTo}
	case t.Pull > task.Work.PullNumber: // the issue was transferred, and left that pull request behind
		return github.Thread{Number: task.Number}
	default:
		return github.Thread{Number: t.Pull, ReplyTo: t.ReplyTo}
	}
}

func (o *Outbox) react(ctx context.Context, view thread.View, w resume.Write) error {
	id, err := strconv.ParseInt(w.Subject, 10, 64)
	if err != nil {
		return giveUp("%q is not the id of a comment on GitHub", w.Subject)
	}
	kind := github.IssueComment
	if w.On == resume.DiffComment {
		kind = github.DiffComment
	}
	if err := o.github.React(ctx, github.RepoOf(view.Board), kind, id, "eyes"); !github.IsNotFound(err) {
		return err
	}
	return nil // its author has deleted it
}
