package thread

import (
	"fmt"
	"slices"
	"strings"

	"github.com/reprise-bot/reprise/internal/forecast"
	"github.com/reprise-bot/reprise/internal/github"
	"github.com/reprise-bot/reprise/resume"
)

// Question renders a question's comment, which is posted under key. While it is
// pending, its boxes are its options, in order.
func (v View) Question(key string, q resume.Question) string {
	asked, rest := v.quotation(q.Text), v.restIn("bot show")
	switch q.Status {
	case resume.Pending:
		return compose(key, v.heading(q), asked, rest, paragraphs(v.options(q), joined(" ", v.howToAnswer(q), v.workLink(q.RunID != ""))))
	case resume.Answered:
		answer := fit(v.quotation(q.Answer()), github.MaxBodyLength/2, rest)
		if slices.ContainsFunc(q.Options, func(o resume.Option) bool { return o.Label == q.Answer() }) {
			answer = "> " + v.label(q.Answer())
		}
		return compose(key, "**Question**", asked, rest, paragraphs("**Answered** by "+v.line(q.RespondedBy.Login), answer))
	case resume.Expired:
		var remedy string
		if v.Task.Column == resume.NeedInput {
			remedy = v.howToResume("To carry on")
		}
		return compose(key, "**Question**", asked, rest, joined(" ", "**Expired** without an answer.", remedy))
	default:
		return compose(key, "**Question**", asked, rest, "**Withdrawn.** It needs no answer.")
	}
}

// heading says who asks, and pings the task's owner.
func (v View) heading(q resume.Question) string {
	heading := "**Question**"
	if q.RunID != "" {
		heading += " from " + v.line(q.Agent)
	}
	if ping := "@" + v.Task.Owner; v.Task.Owner != "" && !v.addressesUs(ping) {
		heading += " for " + ping
	}
	return heading
}

// maxOptionsLength is how many characters all the options may take before their
// descriptions are left out. Only text that is mostly escapes comes near it.
const maxOptionsLength = 40_000

func (v View) options(q resume.Question) string {
	var described, bare []string
	for i, option := range q.Options {
		item := fmt.Sprintf("- [ ] **%d.** ", i+1)
		if v.Polling {
			item = fmt.Sprintf("%d. ", i+1)
		}
		bare = append(bare, item+v.label(option.Label))
		described = append(described, joined(" — ", bare[i], v.label(option.Description)))
	}
	if list := strings.Join(described, "\n"); len([]rune(list)) <= maxOptionsLength {
		return list
	}
	return strings.Join(bare, "\n")
}

func (v View) howToAnswer(q resume.Question) string {
	paused := v.Forecast.Paused()
	mentionAnswers := paused.Mention().Answered() != nil
	with := func(text string) string {
		if mentionAnswers {
			return v.mention(text)
		}
		return v.slash("answer " + text)
	}
	var how string
	switch {
	case q.Host != "" && v.Polling:
		how = "An admin can reply with a number, as in " + with("1") + "."
	case q.Host != "":
		how = "An admin can tick one box, or reply with its number, as in " + with("1") + "."
	case len(q.Options) == 0:
		how = "To answer, reply " + with("YOUR ANSWER") + "."
	case v.Polling:
		how = "To answer, reply with a number, as in " + with("1") + ", or with " + with("YOUR OWN ANSWER") + "."
	default:
		how = "To answer, tick one box, or reply " + with("YOUR OWN ANSWER") + "."
	}
	if way, _ := paused.Way(); way == forecast.AtTerminal {
		how += " Then run " + v.cli("bot resume") + " to continue the session."
	}
	return how
}
