package forecast

import (
	"fmt"

	"github.com/reprise-bot/reprise/internal/markdown"
)

// Button is a command that would be accepted now, with a label that says what it will do.
type Button struct {
	Verb, Label string
	Primary     bool // it puts the agent to work, and no question should be answered first
}

// maxButtonQuote bounds, in characters, how much of an answer a label repeats.
const maxButtonQuote = 40

// Buttons returns those of stop, start and resume that apply.
func (t Task) Buttons() (buttons []Button) {
	add := func(verb string, label func(Effect) string) {
		if effect := t.Command(verb, ""); !effect.Refused() {
			buttons = append(buttons, Button{Verb: verb, Label: label(effect), Primary: effect.Runs() && t.state.Question == nil})
		}
	}
	add("stop", stopLabel)
	if _, hasSession := t.state.Task.Session(); !hasSession { // with one, starting is resuming
		add("start", func(e Effect) string { return goLabel(e, "Start", "start") })
	}
	add("resume", func(e Effect) string { return goLabel(e, "Resume", "resume") })
	return buttons
}

func stopLabel(e Effect) string {
	switch {
	case !e.Withdraws():
		return "Stop"
	case len(e.decision.Runs) > 0:
		return "Stop and withdraw the question"
	default:
		return "Withdraw the question"
	}
}

func goLabel(e Effect, alone, inSentence string) string {
	label := alone
	switch q := e.Answered(); {
	case q != nil:
		answer := fmt.Sprintf("%s’s answer “%s”", q.RespondedBy.Login, markdown.Shorten(q.Answer(), maxButtonQuote))
		if label = alone + " with " + answer; !e.Runs() {
			return "Record " + answer
		}
	case e.Withdraws():
		label = "Withdraw the question and " + inSentence
	case e.records("resume_requested"):
		return "Get the command to resume"
	}
	if e.Held() {
		return label + " (will be held)"
	}
	return label
}
