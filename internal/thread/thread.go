// Package thread renders what Reprise posts: comments, pull requests and
// notices. It does no I/O.
//
// Every comment starts with its marker and fits GitHub's limit. Text by agents
// and users is redacted and defanged, and commands are named only in code
// spans, so nothing posted can trigger the bot.
package thread

import (
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/reprise-bot/reprise/internal/forecast"
	"github.com/reprise-bot/reprise/internal/github"
	"github.com/reprise-bot/reprise/internal/markdown"
	"github.com/reprise-bot/reprise/internal/preview"
	"github.com/reprise-bot/reprise/internal/redact"
	"github.com/reprise-bot/reprise/resume"
)

// View is one task at one moment, as its thread is to see it.
type View struct {
	Board resume.Board
	Task  resume.Task
	Names resume.Names
	Now   time.Time

	Forecast forecast.Task  // of the same task, for saying how to answer or carry on
	Plans    []preview.Plan // to show under a reply that asks for their approval

	Polling   bool   // there are no webhooks, so nobody can tell who ticked a box
	PublicURL string // of the dashboard, if it has one
	WebURL    string // GitHub's, ending in a slash
	DataDir   string // never shown
	Redactor  *redact.Redactor
}

// Reply renders a [resume.WriteReply].
func (v View) Reply(w resume.Write) string {
	text := v.Redactor.String(w.Text)
	if v.addressesUs(text) { // it pings someone who has the bot's name
		text = markdown.Defang(text, v.Names.Handle, v.Names.AppSlug)
	}
	text = joined(" ", text, v.workLink(v.Task.Gate != nil && v.Task.Gate.Key == w.Key))
	var box string
	if w.Box != "" && !v.Polling {
		box = "- [ ] " + v.line(w.Box)
	}
	return compose(w.Key, text, paragraphs(v.quotation(w.Quote), v.plans()), v.restIn("bot show"), box)
}

// compose joins a comment's parts. Only the middle one may be long: it is cut
// to fit, and then ends with the pointer.
func compose(key, before, middle, pointer, after string) string {
	marker := resume.Marker(key) + "\n"
	room := github.MaxBodyLength - utf8.RuneCountInString(marker+before+after+"\n\n\n\n")
	return marker + paragraphs(before, fit(middle, room, pointer), after)
}

// fit cuts safe Markdown that has more than room characters.
func fit(text string, room int, pointer string) string {
	if utf8.RuneCountInString(text) <= room {
		return text
	}
	return markdown.Cut(text, room, pointer)
}

func paragraphs(parts ...string) string { return joined("\n\n", parts...) }

func joined(separator string, parts ...string) string {
	return strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), separator)
}

// restIn points to the command that shows the whole of a text that was cut.
func (v View) restIn(command string) string {
	return "*This is cut short. For the rest, see " + joined(" or ", v.cli(command), v.link("the dashboard", "/")) + ".*"
}

// link leads to a page of the dashboard, and is empty if that has no public address.
func (v View) link(text, path string) string {
	if v.PublicURL == "" {
		return ""
	}
	return "[" + text + "](" + v.PublicURL + path + ")"
}

// workLink leads to the diff and the plan, for someone who is asked to decide on an agent's work.
func (v View) workLink(deciding bool) string {
	if session, _ := v.Task.Session(); !deciding || session.Linked() {
		return ""
	}
	return v.link("See the work so far", "/tasks/"+v.Task.ID)
}

func (v View) cli(command string) string {
	return markdown.Code(command + " " + v.Board.TaskName(v.Task.Number))
}

func (v View) slash(command string) string { return "`/" + v.Names.Handle + " " + command + "`" }

func (v View) mention(text string) string {
	return "`" + joined(" ", "@"+v.Names.Handle, text) + "`"
}

func (v View) addressesUs(text string) bool { return v.Names.Read(text).Addressed() }

// howToResume is a sentence that begins with a purpose, such as "To try again",
// or says what stands in the way. It is empty if there is nothing to resume.
func (v View) howToResume(purpose string) string {
	way, obstacle := v.Forecast.Way()
	var how string
	switch way {
	case forecast.NoWay:
		return obstacle
	case forecast.ByMention:
		how = "reply with " + v.mention("") + " and what to do next"
	case forecast.ByAnswer:
		how = "write " + v.slash("answer TEXT")
	case forecast.ByResume:
		how = "write " + v.slash("resume")
	case forecast.ByStart:
		how = "write " + v.slash("start")
	case forecast.ByApproval:
		how = "write " + v.slash("approve")
	case forecast.AtTerminal:
		how = "run " + v.cli("bot resume")
	}
	return purpose + ", " + how + "."
}
