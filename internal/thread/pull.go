package thread

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/reprise-bot/reprise/internal/github"
	"github.com/reprise-bot/reprise/internal/markdown"
	"github.com/reprise-bot/reprise/resume"
)

// maxTitleLength is GitHub's limit, in characters.
const maxTitleLength = 256

const unverifiedWarning = "> [!WARNING]\n> The repository's `verify` command fails on this work, and on its base too. A maintainer approved offering it all the same."

// Pull renders the pull request for the task's work, which is opened under key.
func (v View) Pull(key string) (title, body string) {
	task, proposal := v.Task, v.Task.Proposal
	title = strings.Join(strings.Fields(v.plain(cmp.Or(proposal.Title, task.Brief.Title, task.Title))), " ")
	title = markdown.Shorten(cmp.Or(title, fmt.Sprintf("Work on #%d", task.Number)), maxTitleLength)
	link := fmt.Sprintf("Closes #%d", task.Number)
	if task.IsPull {
		link = fmt.Sprintf("This continues #%d, whose branch is in a fork.", task.Number)
	}
	var warning string
	if proposal.Unverified {
		warning = unverifiedWarning
	}
	if proposal.Title == "" { // the first release's work
		return title, compose(key, warning, v.prose(task.Work.Summary), v.restIn("bot logs"), link)
	}
	form := markdown.DefangForm(markdown.Shorten(v.plain(proposal.Body), github.MaxBodyLength), v.Names.Handle, v.Names.AppSlug)
	return title, compose(key, warning, form, "*This is cut short.*", link)
}

// WordsKept is the one comment that holds what was not written over a person's edit of a pull request.
func (v View) WordsKept(number int, title, body bool) resume.Write {
	w := resume.Write{Key: fmt.Sprintf("words-kept:%d", number), Kind: resume.WriteReply, Thread: resume.Thread{Pull: number}}
	var parts []string
	if title {
		parts, w.Quote = append(parts, "title"), v.Task.Proposal.Title
	}
	if body {
		parts, w.Quote = append(parts, "description"), paragraphs(w.Quote, v.Task.Proposal.Body)
	}
	w.Text = "Reprise left this pull request's " + strings.Join(parts, " and ") + " alone, so that nobody's edit is lost. For the latest work it would have written:"
	if body && v.Task.Proposal.Unverified {
		w.Text = paragraphs(unverifiedWarning, w.Text)
	}
	return w
}

// SettingsRefused tells a new pull request what GitHub refused of the repository's wishes for it.
func (v View) SettingsRefused(number int, problems []string) resume.Write {
	return resume.Write{
		Key: fmt.Sprintf("settings-refused:%d", number), Kind: resume.WriteReply, Thread: resume.Thread{Pull: number},
		Text: "GitHub refused part of what the `pull_request` settings ask for here:", Quote: "- " + strings.Join(problems, "\n- "),
	}
}

// maxAccountLength bounds, in characters, a run's summary where it stands in for an answer.
const maxAccountLength = 600

// Answer renders a [resume.WriteAnswer].
func (v View) Answer(w resume.Write) string {
	if w.Text == "" {
		return compose(w.Key, "", v.prose(w.Quote), "*This is cut short.*", "")
	}
	if w.Quote != "" {
		w.Text += " Its account of the whole run:"
	}
	return compose(w.Key, w.Text, v.quotation(markdown.Shorten(v.plain(w.Quote), maxAccountLength)), v.restIn("bot logs"), "")
}
