package resume

import (
	"fmt"
	"strings"
)

// The values of the options of a request for a host.
const (
	allowForTask  = "task"
	allowForBoard = "board"
	denyHost      = "no"
)

func hostQuestion(host, reason string) (string, []Option) {
	// The host is never shortened, since its end says whose it is. The reason is one line, so that it cannot pass for our words.
	text := fmt.Sprintf("May the agent connect to `%s`? It could also send the repository's code there, so this takes an admin's answer.\n\nIts reason: %s",
		host, strings.Join(strings.Fields(reason), " "))
	return text, []Option{
		{Label: "Allow for this task", Value: allowForTask},
		{Label: "Allow for the board", Value: allowForBoard, Description: "For every task, until someone removes it in the board's settings."},
		{Label: "Do not allow", Value: denyHost},
	}
}

// AllowsHost reports whether the answer allows the question's Host, and if so whether for the whole board.
func (q Question) AllowsHost() (allowed, forBoard bool) {
	if q.Host == "" || q.Status != Answered || q.Literal {
		return false, false
	}
	return q.Response == allowForTask || q.Response == allowForBoard, q.Response == allowForBoard
}

// isFor reports whether someone's answer would count: about a host, only an admin's.
func (q Question) isFor(by Actor) bool { return q.Host == "" || by.Access >= AdminAccess }

// mayAnswer refuses any other.
func (d *decider) mayAnswer(q Question, by Actor) bool {
	if q.isFor(by) {
		return true
	}
	d.refuse(Forbidden, fmt.Sprintf("Only an admin of this repository can decide on %s. To go on without it, write %s.", code(q.Host), d.slash("resume")))
	d.repairQuestion() // a box may be ticked
	return false
}

// settleHost says that an answer in someone's own words allows nothing, however it reads.
func (d *decider) settleHost(q Question) {
	if q.Host != "" && q.Literal {
		text := code(q.Host) + " is still not allowed, since that answer is none of the options."
		d.note(system("reprise"), text, "")
		d.reply(text)
	}
}
