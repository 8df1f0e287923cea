package outbox

import (
	"context"
	"crypto/sha256"
	"fmt"
	"strings"

	"github.com/reprise-bot/reprise/internal/github"
	"github.com/reprise-bot/reprise/internal/thread"
	"github.com/reprise-bot/reprise/resume"
	"github.com/reprise-bot/reprise/store"
)

// A pull write's Digest holds the marks of the title and the body as Reprise last wrote them.
// Whatever differs from that is somebody's edit.

// mark is the same for texts that GitHub stores alike.
func mark(text string) string {
	return fmt.Sprintf("%.12x", sha256.Sum256([]byte(strings.TrimSpace(strings.ReplaceAll(text, "\r\n", "\n")))))
}

// field is a pull request's title or body.
type field struct{ present, wanted, written string }

func (f field) current() bool { return mark(f.present) == mark(f.wanted) }

// withheld reports whether there are new words, which would replace an edit.
func (f field) withheld() bool {
	return !f.current() && mark(f.present) != f.written && mark(f.wanted) != f.written
}

// edit returns the text to send, or nil.
func (f field) edit() *string {
	if f.current() || mark(f.present) != f.written {
		return nil
	}
	return &f.wanted
}

// after is what counts as written once the edit is made.
func (f field) after() string {
	if f.current() || f.edit() != nil {
		return mark(f.wanted)
	}
	return f.written
}

// reword brings an open pull request's title and body up to date, each unless someone has edited it.
func (o *Outbox) reword(ctx context.Context, view thread.View, out *store.Outgoing, pull github.PullRequest) (tell []resume.Write, err error) {
	title, body := field{present: pull.Title}, field{present: pull.Body}
	title.wanted, body.wanted = view.Pull(out.Key)
	title.written, body.written, _ = strings.Cut(out.Digest, " ")
	if title.edit() != nil || body.edit() != nil {
		if _, err := o.github.EditPullRequest(ctx, github.RepoOf(view.Board), pull.Number, title.edit(), body.edit()); err != nil {
			return nil, err
		}
	}
	out.Digest = title.after() + " " + body.after()
	if view.Task.Proposal.Title != "" && (title.withheld() || body.withheld()) {
		tell = append(tell, view.WordsKept(pull.Number, title.withheld(), body.withheld()))
	}
	return tell, nil
}

// furnish gives a new pull request its labels and reviewers. What GitHub refuses is said there, and holds up nothing.
func (o *Outbox) furnish(ctx context.Context, view thread.View, pull github.PullRequest) (tell []resume.Write, err error) {
	repo, proposal := github.RepoOf(view.Board), view.Task.Proposal
	failures := []error{o.github.AddLabels(ctx, repo, pull.Number, proposal.Labels...)}
	for _, reviewer := range proposal.Reviewers {
		failures = append(failures, o.github.RequestReview(ctx, repo, pull.Number, reviewer))
	}
	var problems []string
	if (proposal.Draft || proposal.Unverified) && !pull.Draft {
		problems = append(problems, "it was to be a draft, which not every repository can have")
	}
	for _, failure := range failures {
		if _, permanent := github.Permanent(failure); permanent {
			problems = append(problems, failure.Error())
		} else if failure != nil {
			return nil, failure
		}
	}
	if len(problems) > 0 {
		tell = append(tell, view.SettingsRefused(pull.Number, problems))
	}
	return tell, nil
}
