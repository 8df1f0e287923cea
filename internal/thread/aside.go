package thread

import (
	"fmt"
	"strings"

	"github.com/reprise-bot/reprise/internal/github"
	"github.com/reprise-bot/reprise/internal/markdown"
	"github.com/reprise-bot/reprise/resume"
)

// asideState is state for a run that answers or reviews.
func (v View) asideState(run resume.Run) (state, detail string) {
	doing, again := "Answering", "To try again, ask once more."
	if run.Aside.Review != 0 {
		doing, again = "Reviewing", "To try again, write "+v.slash("review")+"."
	}
	switch {
	case run.Status.Live():
		if state, detail = v.liveState(run); state == working {
			state = doing
		}
		return state, detail
	case run.Status == resume.Failed:
		return "Failed", v.failure(run, "The task is as it was. "+again)
	case run.Status == resume.Cancelled:
		return "Stopped", v.stopped(run)
	case run.Findings == nil:
		return "Answered", ""
	case run.Trigger.Thread.Pull == 0 && !v.Task.IsPull:
		return "Reviewed", fmt.Sprintf("The review is on pull request #%d. Nothing was changed.", run.Aside.Review)
	default:
		return "Reviewed", "Nothing was changed."
	}
}

// Review renders a [resume.WriteReview]. Without onLines, which GitHub may refuse, the body holds every comment.
func (v View) Review(key string, run resume.Run, onLines bool) github.NewReview {
	var review github.NewReview
	var inBody []string
	for _, c := range run.Findings.Comments {
		if c.Outside || !onLines {
			inBody = append(inBody, "**"+markdown.Code(v.plain(c.Place()))+"**", v.quotation(c.Body))
			continue
		}
		body := fit(v.prose(c.Body), github.MaxBodyLength, v.restIn("bot show"))
		review.Comments = append(review.Comments, github.LineComment{Path: c.Path, Line: c.Line, StartLine: c.StartLine, Body: body})
	}
	heading := "These are about lines that the diff does not show:"
	if onLines {
		review.Commit = run.Findings.Commit
	} else {
		heading = "GitHub would not put these on their lines, perhaps because the pull request has changed:"
	}
	if len(inBody) > 0 {
		inBody = append([]string{heading}, inBody...)
	}
	headline := fmt.Sprintf("**Review** by %s of commit %.7s, asked for by %s", v.line(run.Agent), run.Findings.Commit, v.line(run.Trigger.By.Login))
	review.Body = compose(key, headline, strings.TrimSpace(paragraphs(v.prose(run.Findings.Body), paragraphs(inBody...))), v.restIn("bot show"), "")
	return review
}
