package resume

import (
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/reprise-bot/reprise/internal/agentname"
)

// The texts that the bot posts. Each names commands only in code spans, so that
// none can trigger anything, and none tells a thread a path or a session ref.

const writersOnlyText = "Only a person with write access can do that."

const changedText = "The task has changed since you last saw it, so this was not carried out. Look at it again first."

const notExitedText = "The task's last agent has not exited yet. Try again in a few seconds."

func (d *decider) slash(command string) string { return "`/" + d.Names.Handle + " " + command + "`" }

const maxCodeLength = 64

// code shows a name that a user may have chosen as inert text.
func code(name string) string {
	runes := []rune(strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsDigit(r) || strings.ContainsRune("-_./ ", r) {
			return r
		}
		return '?'
	}, name))
	return "`" + string(runes[:min(len(runes), maxCodeLength)]) + "`"
}

func sentence(s string) string { return sentenceCase(s) + "." }

func sentenceCase(s string) string { return strings.ToUpper(s[:1]) + s[1:] }

func (d *decider) ping() string {
	if d.Task.Owner == "" {
		return ""
	}
	return "@" + d.Task.Owner + " "
}

func (d *decider) doneText() string {
	const done = "This task is done"
	work, memory := d.Task.Work, d.Task.Memory
	item := "it"
	if d.cause.Thread.Pull != 0 {
		item = fmt.Sprintf("#%d", d.Task.Number)
	}
	switch {
	case memory.Merged:
		return done + ", and its pull request is merged. Open a new issue if there is more to do."
	case !memory.Closed && work.MergedHead != "":
		return fmt.Sprintf("%s, and its pull request is merged. If there is more to do, open a new issue, or close and reopen #%d.", done, d.Task.Number)
	default:
		return fmt.Sprintf("%s. Reopen %s if there is more to do.", done, item)
	}
}

func (d *decider) busyText() string {
	return fmt.Sprintf("The agent is already working on this task. %s stops it.", d.slash("stop"))
}

func (d *decider) waitingText() string {
	if d.Board.Settings.followsUp() {
		return "The agent is at work and has not seen this. Your comment is waiting, and gets another run when this one ends. " +
			"If the agent asks for an answer or an approval first, it goes along with that."
	}
	return "The agent is at work and has not seen this. Your comment is waiting, and goes to the agent when it is next resumed."
}

func (d *decider) notWaitingText() string {
	return fmt.Sprintf("This task is in `%s` and is not waiting for input, so a mention does not resume it. Write %s to continue with your comment.",
		d.Task.Column, d.slash("resume"))
}

func (d *decider) noSessionText() string {
	link := fmt.Sprintf("link your own with `bot session link %s`", d.name())
	if d.Board.Local() && d.Board.Remote == "" {
		return fmt.Sprintf("This task has no agent session to resume: %s.", link)
	}
	return fmt.Sprintf("This task has no agent session to resume. Start one with %s, or %s.", d.slash("start"), link)
}

func (d *decider) noRepositoryText() string {
	return fmt.Sprintf("This board has no repository for an agent to work in. Link a session with `bot session link %s`, "+
		"or give the board one in its settings, or with `bot board update BOARD --repo PATH_OR_URL`.", d.name())
}

func (d *decider) manualText() string {
	return fmt.Sprintf("This board's resume mode is `manual`. To continue the session, run:\n\n```sh\nbot resume %s\n```", d.name())
}

func (d *decider) commandModeText() string {
	return fmt.Sprintf("This board's resume mode is `command`, so a mention alone does not resume the agent. Write %s to pass your comment on.",
		d.slash("resume"))
}

func (d *decider) olderThanQuestionText() string {
	return fmt.Sprintf("The agent has asked a question since you wrote this. Your comment goes to it with the answer: %s.", d.slash("answer TEXT"))
}

func (d *decider) noQuestionText() string {
	return fmt.Sprintf("No question is waiting for an answer; someone may have answered first. %s gives the agent more to go on.", d.slash("resume TEXT"))
}

func (d *decider) staleBoxText() string {
	return fmt.Sprintf("That box is out of date, so ticking it did nothing. %s shows what the task waits for now.", d.slash("status"))
}

func (d *decider) chooseOneText() string {
	return fmt.Sprintf("Please choose one option: tick a single box, or write %s.", d.slash("answer NUMBER"))
}

func (d *decider) reminderText() string {
	return fmt.Sprintf("%sThe agent's question has waited for a day. Answer with %s.", d.ping(), d.slash("answer TEXT"))
}

func (d *decider) stageApprovalText() string {
	return fmt.Sprintf("%sStage %s is finished and needs approval. Write %s to go on, or %s to have it done again.",
		d.ping(), code(d.Task.Process.Stage), d.slash("approve"), d.slash("reject REASON"))
}

func (d *decider) approvalHintText() string {
	return fmt.Sprintf("Stage %s waits for approval. Only %s passes it, and %s repeats it.",
		code(d.Task.Process.Stage), d.slash("approve"), d.slash("reject REASON"))
}

func (d *decider) forkApprovalText(commit string) string {
	return fmt.Sprintf("%sThe work is finished, but nothing is pushed: it builds on a fork's commit %s, which would then run with this "+
		"repository's CI secrets. Read that commit, then write %s.", d.ping(), code(commit), d.slash("approve"))
}

func (d *decider) pushApprovalText() string {
	return fmt.Sprintf("%sThe work is finished, but it is not pushed, since that would undo something that people did. "+
		"Write %s to push it all the same, or %s with what the agent should do instead.", d.ping(), d.slash("approve"), d.slash("resume"))
}

func (d *decider) waiverText(how string) string {
	return fmt.Sprintf("%sThe work is finished, but the repository's `verify` command fails, and the base fails too. "+
		"Write %s to %s, or %s with what the agent should do instead.", d.ping(), d.slash("approve"), how, d.slash("resume"))
}

func (d *decider) pullRefusedText() string {
	return fmt.Sprintf("The work is on branch %s, but GitHub refused the pull request. Open it yourself, or mend the cause and write %s.",
		code(d.Task.Work.PullBranch), d.slash("resume"))
}

func (d *decider) handoffText() string {
	session, _ := d.Task.Session()
	return fmt.Sprintf("%s handed over a %s session with its working tree. Write %s to continue it.",
		code(d.cause.By.Login), code(session.Tool), d.slash("resume TEXT"))
}

func (d *decider) transferText() string {
	return fmt.Sprintf("This issue came from %s, and the agent's files did not come with it. What was pushed stays on branch %s there; "+
		"anything else is left behind. When resumed, the agent keeps its conversation and works in a fresh clone of this repository.",
		code(d.Board.Name), code(d.Task.Work.Branch))
}

func (d *decider) leftBehindText() string {
	return fmt.Sprintf("This issue came from %s, and work began here before Reprise heard of the transfer. "+
		"The earlier session and its files stay behind: see `bot show %s`.", code(d.Board.Name), d.name())
}

func (d *decider) mirrorText(by Actor) string {
	return fmt.Sprintf("%s wrote in Reprise:", code(by.Login))
}

func (d *decider) unknownCommandText(verb string) string {
	text := fmt.Sprintf("There is no command %s.", code(verb))
	if nearest := nearestCommand(verb); nearest != "" {
		text += fmt.Sprintf(" Did you mean %s?", d.slash(nearest))
	}
	return fmt.Sprintf("%s %s lists them all.", text, d.slash("help"))
}

func (d *decider) knowsAgent(name string) bool {
	return slices.Contains(d.Agents, agentname.Canonical(name))
}

func (d *decider) unknownAgentText(name string) string {
	known := make([]string, len(d.Agents))
	for i, agent := range d.Agents {
		known[i] = code(agent)
	}
	if name == "" {
		return fmt.Sprintf("Name one of the agents: %s.", strings.Join(known, ", "))
	}
	return fmt.Sprintf("There is no agent %s. The server's settings have %s.", code(name), strings.Join(known, ", "))
}

func unknownProcessText(name string, templates []Template) string {
	var known []string
	for _, template := range templates {
		known = append(known, template.Name)
	}
	slices.Sort(known)
	return fmt.Sprintf("there is no process named %q; start again with one of %s", name, strings.Join(slices.Compact(known), ", "))
}

func (d *decider) statusText() string {
	task := d.Task
	lines := []string{fmt.Sprintf("This task is in `%s`, and the resume mode is `%s`.\n", task.Column, d.Board.Settings.Mode)}
	add := func(format string, args ...any) { lines = append(lines, "- "+fmt.Sprintf(format, args...)) }
	if session, ok := task.Session(); ok {
		add("Agent: %s", code(session.Tool))
	} else {
		add("No session yet: %s begins one", d.slash("start"))
	}
	if run, ok := d.liveRun(); ok {
		add("A run is %s", run.Status)
	}
	if aside, ok := d.liveAside(); ok {
		add("A run that only answers or reviews is %s", aside.Status)
	}
	if waiting := len(task.Memory.Asides); waiting > 0 {
		add("Questions and reviews that wait for their turn: %d", waiting)
	}
	if d.Question != nil {
		add("A question waits for %s", d.slash("answer TEXT"))
	}
	if task.Gate != nil {
		add("The work waits for %s", d.slash("approve"))
	}
	if p := task.Process; p != nil && p.Stage != "" {
		add("Process %s is %s, at stage %s", code(p.Template), p.Status, code(p.Stage))
	}
	if task.Work.PullNumber != 0 {
		add("Pull request: #%d", task.Work.PullNumber)
	} else if task.Work.Branch != "" {
		add("Branch: %s", code(task.Work.Branch))
	}
	used := task.Spent
	for _, run := range d.Runs {
		used = used.Plus(run.Progress.Usage)
	}
	spent := fmt.Sprintf("Used so far: %d tokens, %s", used.InputTokens+used.OutputTokens, dollarsSpent(used.CostUSD))
	switch usd, _ := task.Budget(d.Board.Settings); {
	case used == (Usage{}) && task.LastRunID != "":
		spent = "Used so far: the agent has reported nothing"
	case used.CostUSD == 0 && used.UnpricedTokens > 0:
		spent = fmt.Sprintf("Used so far: %d tokens, which have no price", used.UnpricedTokens)
	case usd > 0:
		spent += " of " + dollarLimit(usd)
	}
	if used.CostUSD > 0 && used.UnpricedTokens > 0 {
		spent += fmt.Sprintf("; %d of those tokens have no price", used.UnpricedTokens)
	}
	add("%s", spent)
	return strings.Join(lines, "\n")
}
