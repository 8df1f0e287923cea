package resume

import (
	"fmt"
	"slices"
)

// message is what the activity newly says to the bot. An edit counts only if
// the comment's author made it, and the comment said nothing to the bot before.
func (a Activity) message(n Names) Message {
	switch {
	case a.Opened:
		return n.Read(a.Item.Body)
	case a.Kind == Commented:
		return n.Read(a.Comment.Body)
	case a.Kind == CommentEdited:
		if a.Previous != nil && a.Sender.ID == a.Comment.Author.ID && !n.Read(*a.Previous).Addressed() {
			return n.Read(a.Comment.Body)
		}
	}
	return Message{}
}

// Commands returns the slash commands that the activity newly gives.
func (a Activity) Commands(n Names) []Command { return a.message(n).Commands }

func (d *decider) onComment(a Activity) {
	message, ticks := a.message(d.Names), a.ticks()
	if !d.inThread && a.Kind == Commented {
		d.write(Write{Key: "mirror:" + a.Comment.Key(), Kind: WriteReply, Text: d.mirrorText(a.Sender), Quote: a.Comment.Body})
	}
	switch {
	case !message.Addressed() && len(ticks) == 0 && !a.requestsChanges():
		if d.out.Outcome == "" {
			d.conclude("the comment has no mention or command")
		}
	case a.Sender.Kind != Human:
		d.conclude("%s is not a person", a.Sender.Login)
	case !a.Sender.steers():
		d.conclude("%s has no write access", a.Sender.Login)
	case len(ticks) > 0 && d.imitates(a):
		d.conclude("the box is in another bot's comment")
	case len(ticks) > 0:
		d.onTicks(markedKey(*a.Previous), ticks)
	case d.CommentHandled:
		d.conclude("the comment was dealt with before")
	case d.CommentDeleted:
		d.conclude("the comment has been deleted")
	default:
		d.out.Handled = a.Comment.Key()
		if d.onMessage(a, message) && (a.Comment.Kind == IssueComment || a.Comment.Kind == DiffComment) {
			d.write(Write{Key: "eyes:" + a.Comment.Key(), Kind: WriteReaction, Subject: a.Comment.ID, On: a.Comment.Kind})
		}
	}
}

// maxCommands bounds what one comment can set off.
const maxCommands = 5

// onMessage acts on a trusted comment, and reports whether it was taken up.
func (d *decider) onMessage(a Activity, message Message) (accepted bool) {
	historyBefore, givenBefore := len(d.out.History), d.Task.Memory.Given
	switch {
	case len(message.Commands) > maxCommands:
		d.refuse(Invalid, fmt.Sprintf("A comment can hold %d commands at most, so none was carried out.", maxCommands))
	case len(message.Commands) > 0:
		d.goesOn = d.goesOn || slices.ContainsFunc(message.Commands, isVerb("start", "resume"))
		d.carryOut(agentFirst(message.Commands))
	case d.cause.Seq > 0 && d.cause.Seq <= givenBefore:
		d.conclude("the comment has gone to the agent with another")
		return true
	case message.Mention:
		d.onMention(message.Text, a.Item.hasLabel(d.Names.NeedInputLabel))
	default:
		d.onChangesRequested()
	}
	return len(d.out.History) > historyBefore || d.Task.Memory.Given > givenBefore
}

// carryOut starts no other agent in place of one that was refused.
func (d *decider) carryOut(commands []Command) {
	refusedAgent := false
	for _, command := range commands {
		if refusedAgent && isVerb("start", "resume")(command) {
			d.reply("So nothing was started.")
			continue
		}
		before := len(d.out.History)
		d.actFor(d.cause, func() { d.command(command) })
		refusedAgent = refusedAgent || command.Verb == "use" && len(d.out.History) == before
	}
}

// agentFirst moves a choice of agent ahead of the start that it is meant for.
func agentFirst(commands []Command) []Command {
	start, use := slices.IndexFunc(commands, isVerb("start", "resume")), slices.IndexFunc(commands, isVerb("use"))
	if start < 0 || use < start {
		return commands
	}
	return slices.Concat(commands[:start], commands[use:use+1], commands[start:use], commands[use+1:])
}

// onMention is the resume rule. Its first two conditions, a human who may steer
// and a mention, hold already.
func (d *decider) onMention(text string, sawLabel bool) {
	d.cause.Kind, d.cause.Automatic = ByMention, true
	settings, column := d.Board.Settings, d.Task.Column
	_, hasSession := d.Task.Session()
	mention := offer{Trigger: d.cause, Text: text, SawLabel: sawLabel}

	switch {
	case column == Done:
		d.hint(mention, "the task is done", d.doneText())
	case d.Question != nil && d.Question.askedAfter(d.cause):
		d.hint(mention, "the comment is older than the question", d.olderThanQuestionText())
	case column == InProgress && d.Question == nil:
		d.duringRun(mention)
	case d.Task.Process.awaitsApproval():
		d.hint(mention, "a stage awaits approval", d.approvalHintText())
	case column == Todo && !hasSession && settings.followsUp():
		d.start("", "")
	case !hasSession:
		d.hint(mention, "the task has no session", d.noSessionText())
	case settings.Mode == Manual:
		d.hint(mention, "the resume mode is manual", d.manualText())
	case settings.Mode == OnCommand:
		d.offerResume(mention)
	case d.Question != nil && text != "":
		d.answer(d.Question.choose(text, true))
	case column == InProgress:
		d.duringRun(mention)
	case column == NeedInput, settings.followsUp():
		d.launch()
	default:
		d.hint(mention, "the task is not waiting for input", d.notWaitingText())
	}
}

// duringRun deals with a mention on a task that has a live run.
func (d *decider) duringRun(mention offer) {
	if d.joinQueuedRun() {
		return
	}
	waiting := d.cause
	d.Task.Memory.Waiting = &waiting
	if d.hint(mention, "the agent is at work, so the comment waits for the next run", d.waitingText()) {
		d.Task.Memory.WaitingHint = &waitingHint{Key: d.replyKey, Thread: d.replyThread, Seq: d.cause.Seq}
	}
}

// joinQueuedRun gives all of the record to a run that has not started yet.
func (d *decider) joinQueuedRun() bool {
	run, ok := d.liveRun()
	if !ok || run.Status != Queued || run.Trigger.Kind == ByPublish {
		return false
	}
	run.Through, d.Task.Memory.Given = d.Task.Seq, d.Task.Seq
	d.putRun(run)
	d.conclude("it goes to the run that is queued")
	return true
}
