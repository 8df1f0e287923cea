package forecast

import (
	"fmt"
	"slices"
	"time"

	"github.com/reprise-bot/reprise/resume"
)

// Way is how a person can put the agent to work.
type Way int

// The ways, the easiest first.
const (
	NoWay      Way = iota // it is at work, or something must change first
	ByMention             // a comment with the bot's handle
	ByAnswer              // the answer command
	ByResume              // the resume command
	ByStart               // the start command
	ByApproval            // the approve command
	AtTerminal            // bot resume
)

// Way returns the easiest way to put the agent to work now. If a limit holds
// the work back, obstacle says so in Markdown, with the remedy.
func (t Task) Way() (way Way, obstacle string) {
	if t.Mention().Runs() {
		return ByMention, ""
	}
	return t.explicitWay()
}

func (t Task) explicitWay() (way Way, obstacle string) {
	for _, try := range []struct {
		way    Way
		effect Effect
	}{
		{ByApproval, t.Command("approve", "")},
		{ByAnswer, t.Answer()},
		{ByResume, t.Command("resume", "")},
		{ByStart, t.Command("start", "")},
	} {
		switch {
		case try.effect.Runs():
			return try.way, ""
		case try.effect.Held():
			return NoWay, try.effect.Reply()
		case try.effect.records("resume_requested"):
			return AtTerminal, ""
		}
	}
	return NoWay, ""
}

// Advice says in Markdown what would move the task now.
func (t Task) Advice() string {
	if i := slices.IndexFunc(t.state.Runs, func(run resume.Run) bool { return run.Status.Live() && run.Aside == nil }); i >= 0 {
		return t.duringRun(t.state.Runs[i])
	}
	switch way, obstacle := t.explicitWay(); way {
	case ByApproval:
		return fmt.Sprintf("The work waits for %s.", t.slash("approve"))
	case ByAnswer:
		return t.besideMention(t.slash("answer TEXT"), "resumes")
	case ByResume:
		return t.besideMention(t.slash("resume"), "resumes")
	case ByStart:
		return t.besideMention(t.slash("start"), "starts") + fmt.Sprintf(" `bot session link %s` links a session of your own.", t.name())
	case AtTerminal:
		return fmt.Sprintf("The resume mode is manual, so only a person continues it: `bot resume %s` prints the command.", t.name())
	default:
		if obstacle != "" {
			return obstacle
		}
		return t.Command("resume", "").Reply()
	}
}

func (t Task) duringRun(run resume.Run) string {
	switch {
	case run.Status == resume.Running:
		return fmt.Sprintf("The agent is at work. %s stops it.", t.slash("stop"))
	case run.NotBefore.After(t.state.Now):
		return fmt.Sprintf("A run is queued, and waits until %s.", run.NotBefore.UTC().Format(time.RFC3339))
	default:
		return "A run is queued. It starts when `bot serve` has a free runner for it."
	}
}

func (t Task) besideMention(command, does string) string {
	if mention := t.Mention(); !mention.Runs() {
		return fmt.Sprintf("%s %s it. A mention does not, since %s.", command, does, mention.why())
	}
	return fmt.Sprintf("A mention of `@%s` by a person with write access %s it, and so does %s.", t.state.Names.Handle, does, command)
}

func (t Task) name() string { return t.state.Board.TaskName(t.state.Task.Number) }

func (t Task) slash(command string) string { return "`/" + t.state.Names.Handle + " " + command + "`" }
