package resume

import (
	"cmp"
	"fmt"

	"github.com/reprise-bot/reprise/internal/agentname"
)

// launch queues a run for the cause of the event, unless something holds it back.
func (d *decider) launch() {
	d.dropQuestion()
	if d.Board.Status != BoardActive {
		d.hold(fmt.Sprintf("the repository is %s", d.Board.Status), "")
		return
	}
	if d.Task.Process.awaitsApproval() {
		d.awaitStageApproval()
		return
	}
	if reason, remedy := d.capReached(); reason != "" {
		d.hold(reason, remedy)
		return
	}
	if d.cause.Kind != ByStage || d.Task.Column != InProgress {
		d.enterProgress()
	}
	d.putRun(d.newRun())
}

// hold keeps a trigger that cannot have its run now.
func (d *decider) hold(reason, remedy string) {
	if d.Task.Column != NeedInput || d.Task.WaitReason != reason {
		d.move(NeedInput, "held", system("limits"), reason)
		d.announce(Write{Text: sentence("this task waits because "+reason) + " " + remedy})
	} else if !d.inThread || !d.cause.Automatic {
		d.reply(sentence("this task still waits because "+reason) + " " + remedy)
	}
	held := d.cause
	d.Task.Memory.Deferred = &held
	d.conclude("held: %s", reason)
}

func (d *decider) enterProgress() {
	memory := &d.Task.Memory
	switch {
	case d.cause.Kind == ByStart:
		d.move(InProgress, "started", d.cause.By, "")
	case d.cause.Automatic:
		d.move(InProgress, "auto_resumed", system("auto-resume"), "")
	default:
		d.move(InProgress, "resumed", d.cause.By, "")
	}
	if d.cause.Automatic {
		memory.AutoResumes = append(d.recentAutoResumes(), d.Now)
	}
	if d.cause.By.Kind == Human {
		memory.CheckTries = 0
	}
	d.outdateLabels(&memory.TriggerAt)
}

func (d *decider) newRun() Run {
	trigger := d.cause
	if trigger.Brief != nil {
		d.Task.Brief, trigger.Brief = *trigger.Brief, nil
	} else if trigger.By.Kind == Human && trigger.Kind != ByStage {
		d.Task.Brief = Brief{Title: d.Task.Title, Body: d.Task.Body}
	}
	run := Run{
		ID: d.NewID(), TaskID: d.Task.ID, BoardID: d.Task.BoardID, Status: Queued, CreatedAt: d.Now,
		Trigger: trigger, Through: d.Task.Seq, ResumedFrom: d.Task.LastRunID,
	}
	d.assign(&run)
	if !d.Task.SessionOf(run).Linked() || d.Task.Process.running() {
		d.Task.Work = d.Task.PlannedWork(d.Board.Settings.BranchPrefix)
	}
	d.Task.LastRunID = run.ID
	if trigger.Kind != ByPublish {
		d.Task.Memory.Given, d.Task.Memory.Waived = run.Through, false
	}
	d.noteAsker(trigger)
	return run
}

func (d *decider) defaultAgent() string {
	return agentname.Canonical(cmp.Or(d.Task.Agent, d.Board.Settings.Agent, d.DefaultAgent))
}

// stopRun cancels the live run. A running one keeps its lease, and so holds
// back the next, until its agent has exited.
func (d *decider) stopRun(reason string) {
	if run, ok := d.liveRun(); ok {
		run.Status, run.Reason, run.EndedAt = Cancelled, reason, d.Now
		d.putRun(run)
	}
}
