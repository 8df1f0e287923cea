package resume

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/reprise-bot/reprise/internal/agentname"
)

// Request is the [Event] for a slash command's equal from the API, the CLI or
// the dashboard.
type Request struct {
	By Actor
	Command

	// QuestionID makes an answer count only for that question.
	QuestionID string

	// OwnWords go with an answer, and never name an option: they are the answer
	// if Args is empty, and otherwise a remark on it.
	OwnWords string

	// Seen, if set, makes the request count only while the task has this [State.Standing].
	Seen string

	StartFacts *StartFacts
}

func (r Request) apply(d *decider) {
	d.hearDirect(r.By)
	d.startFacts = r.StartFacts
	switch run, live := d.liveRun(); {
	case !r.By.steers():
		d.refuse(Forbidden, writersOnlyText)
	case r.QuestionID != "" && (d.Question == nil || d.Question.ID != r.QuestionID):
		d.refuse(Conflict, "The question is no longer pending.")
	case d.changedSince(r.Seen):
		d.refuse(Conflict, changedText)
	case r.Verb == "answer" && live && run.Status == Running && d.Question != nil:
		d.refuse(Conflict, "The agent that asked is still finishing its run. Try again in a few seconds.")
	case r.Verb == "answer":
		d.answerCommand(trimText(r.Args), trimText(r.OwnWords))
	default:
		d.command(r.Command)
	}
}

func (d *decider) command(c Command) {
	c.Verb, c.Args = cmp.Or(c.Verb, "help"), trimText(c.Args)
	spec, known := lookupCommand(c.Verb)
	if !known {
		d.refuse(Invalid, d.unknownCommandText(c.Verb))
		return
	}
	if spec.admin && d.cause.By.Access < AdminAccess {
		d.refuse(Forbidden, fmt.Sprintf("%s needs admin access to this repository.", d.slash(c.Verb)))
		return
	}
	switch word := firstWord(c.Args); spec.verb {
	case "help":
		d.conclude("help was given")
		d.reply(helpText(d.Names))
	case "status":
		d.conclude("the status was given")
		d.reply(d.statusText())
	case "start":
		d.startCommand(c.Args)
	case "resume":
		d.resume(c.Args)
	case "answer":
		d.answerCommand(c.Args, "")
	case "ask":
		d.askAside(c.Args)
	case "review":
		d.reviewAside(c.Args)
	case "block":
		d.block(c.Args)
	case "stop":
		d.stop()
	case "use":
		d.use(word)
	case "approve":
		d.approve(c.Args)
	case "reject":
		d.reject(c.Args)
	case "process":
		d.steerProcess(word)
	case "budget":
		d.setBudget(word)
	case "mode":
		d.setMode(word)
	}
}

// firstWord returns a command's one argument as it would be if typed cleanly.
func firstWord(args string) string {
	words := strings.Fields(args)
	if len(words) == 0 {
		return ""
	}
	return strings.ToLower(strings.Trim(words[0], "`'\".,:;!"))
}

// idle reports whether the task can take a run, and refuses if not.
func (d *decider) idle() bool {
	switch d.Task.Column {
	case InProgress:
		d.refuse(Conflict, d.busyText())
	case Done:
		d.refuse(Conflict, d.doneText())
	default:
		return true
	}
	return false
}

// hasRepository reports whether a managed session can work here, and refuses if not.
func (d *decider) hasRepository() bool {
	if d.Board.Local() && d.Board.Remote == "" {
		d.refuse(Conflict, d.noRepositoryText())
		return false
	}
	return true
}

// adopt makes the event's author the one whom questions ping.
func (d *decider) adopt() {
	if by := d.cause.By; by.ID != 0 && by.Kind != Bot {
		d.Task.Owner = by.Login
	}
}

func (d *decider) resume(text string) {
	if d.Question != nil && text != "" && !d.Question.askedAfter(d.cause) {
		d.answerCommand(text, "")
		return
	}
	if offer := d.Task.Memory.Offer; d.Question != nil && offer != nil && offer.Text != "" && !d.Question.askedAfter(offer.Trigger) && d.Question.isFor(offer.Trigger.By) {
		given := d.Question.choose(offer.Text, true)
		given.offered = offer
		d.answer(given)
		return
	}
	if !d.idle() {
		return
	}
	switch _, hasSession := d.Task.Session(); {
	case !hasSession:
		d.refuse(Conflict, d.noSessionText())
		return
	case d.Question != nil && d.Question.askedAfter(d.cause):
		d.refuse(Conflict, d.olderThanQuestionText())
		return
	case d.Task.Process.awaitsApproval() && d.Task.Gate != nil:
		d.refuse(Conflict, d.approvalHintText())
		return
	}
	if text != "" && d.cause.Seq == 0 {
		d.cause.Seq = d.note(d.cause.By, text, "")
	}
	d.cause.Kind = cmp.Or(d.cause.Kind, ByResume)
	if d.Board.Settings.Mode == Manual {
		d.record("resume_requested", d.cause.By, "", Change{})
		d.reply(d.manualText())
		return
	}
	d.launch()
}

func (d *decider) block(question string) {
	if d.Task.Column == Done {
		d.refuse(Conflict, d.doneText())
		return
	}
	text, _, err := cleanQuestion(question, nil)
	if err != nil {
		d.refuse(Invalid, sentence(err.Error()))
		return
	}
	d.halt(NeedInput, "blocked", "a question waits for its answer")
	d.outdateLabels(&d.Task.Memory.LabelAt)
	session, _ := d.Task.Session()
	d.ask(Question{Text: text, Agent: session.Tool, Slot: session.Slot, Thread: d.cause.Thread})
}

func (d *decider) stop() {
	reason := "stopped by " + d.cause.By.Login
	switch hadAsides := d.stopAsides(reason); {
	case d.Task.Column == InProgress:
		d.halt(NeedInput, "stopped", reason)
	case hadAsides:
		d.record("stopped", d.cause.By, "", Change{}).Metadata.Reason = reason
	case d.Question != nil:
		d.halt(NeedInput, "stopped", "the question was withdrawn by "+d.cause.By.Login)
	default:
		d.refuse(Conflict, "Nothing is running on this task.")
	}
}

// use hands the task to a fresh session of any agent, which starts from the task's record.
func (d *decider) use(agent string) {
	agent = agentname.Canonical(agent)
	if !slices.Contains(d.Agents, agent) {
		d.refuse(Invalid, d.unknownAgentText(agent))
		return
	}
	if !d.idle() {
		return
	}
	session, hasSession := d.Task.Session()
	d.record("agent_changed", d.cause.By, "agent", Change{From: cmp.Or(session.Tool, d.Task.Agent), To: agent})
	d.Task.Agent = agent
	if !hasSession {
		text := code(agent) + " will take this task."
		if !d.goesOn {
			text += fmt.Sprintf(" Write %s to begin.", d.slash("start"))
		}
		d.reply(text)
		return
	}
	d.dropQuestion()
	d.Task.putSession(Session{Tool: agent, WorkingDir: session.WorkingDir, Host: session.Host, LinkedAt: d.Now})
	verb := "takes over"
	if session.Tool == agent {
		verb = "starts again"
	}
	d.reply(fmt.Sprintf("%s %s in a fresh session, from this task's record and working tree.", code(agent), verb))
	if !d.Task.Process.awaitsApproval() && !d.goesOn {
		d.resume("")
	}
}

func (d *decider) setMode(word string) {
	mode, err := ParseMode(word)
	if err != nil {
		d.refuse(Invalid, fmt.Sprintf("%s takes one of `manual`, `command` and `auto`.", d.slash("mode")))
		return
	}
	d.record("mode_changed", d.cause.By, "resume_mode", Change{From: string(d.Board.Settings.Mode), To: string(mode)})
	d.out.Mode, d.Board.Settings.Mode = mode, mode
	if d.Question != nil {
		d.write(questionWrite(*d.Question)) // it says how to answer in this mode
	}
	d.conclude("the resume mode is now %s", mode)
	d.reply(fmt.Sprintf("This repository's resume mode is now `%s`.", mode))
}
