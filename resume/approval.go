package resume

import (
	"fmt"
	"time"
)

func (d *decider) await(gate Gate, reason, text, box string) {
	d.move(NeedInput, "approval_requested", system("process"), reason)
	d.openGate(gate, text, box)
	d.write(Write{Key: "notice:" + d.Task.Gate.Key, Kind: WriteNotice, Text: d.name() + " needs approval", Quote: reason})
}

func (d *decider) openGate(gate Gate, text, box string) {
	gate.Key, gate.AskedAt = "gate:"+d.NewID(), d.Now
	d.Task.Gate = &gate
	d.announce(Write{Key: gate.Key, Text: text, Quote: gate.Why, Box: box})
}

// awaitWaiver offers a way on for work whose run has failed on a verify command that its base fails too.
func (d *decider) awaitWaiver(why string) {
	work, how := d.Task.Work, "push it all the same"
	if !d.Board.Local() && !d.Task.IsPull && (work.PullNumber == 0 || work.PullClosed) {
		how = "open it as a draft pull request that says so"
	}
	d.openGate(Gate{Why: why, Unverified: true}, d.waiverText(how), sentenceCase(how))
}

// waive approves work that fails verify. A process had reached its end, or nothing would have been verified.
func (d *decider) waive() {
	d.record("approved", d.cause.By, "", Change{}).Metadata.Reason = "although verify fails"
	if p := d.Task.Process; p.running() {
		before := *p
		p.enter(len(p.Stages))
		d.recordStage(before)
	}
	d.Task.Memory.Waived, d.cause.Kind = true, ByPublish
}

func (d *decider) awaitStageApproval() {
	d.await(Gate{}, fmt.Sprintf("stage %s needs approval", d.Task.Process.Stage), d.stageApprovalText(), "Approve this stage")
}

func (d *decider) awaitPushApproval(commit, why string) {
	if why == "" {
		d.await(Gate{Commit: commit}, "the fork's commit needs approval", d.forkApprovalText(commit), "Approve this commit")
		return
	}
	d.await(Gate{Commit: commit, Why: why}, "the push needs approval", d.pushApprovalText(), "Approve this push")
}

// mayJudge refuses a verdict that comes while an agent works, or that was
// written before the work that now waits was offered.
func (d *decider) mayJudge() bool {
	if gate := d.Task.Gate; gate != nil && d.cause.At.Before(gate.AskedAt.Truncate(time.Second)) {
		d.refuse(Conflict, "You wrote this before the present approval was asked for. Look at the work again, then repeat your command.")
		return false
	}
	return d.idle()
}

func (d *decider) approve(remark string) {
	if !d.mayJudge() {
		return
	}
	gate, p := d.Task.Gate, d.Task.Process
	switch {
	case gate != nil && gate.Unverified:
		d.waive()
	case gate != nil && gate.Commit != "":
		approved := &d.Task.Work.Approved
		if gate.Why != "" {
			approved = &d.Task.Work.ApprovedPush
		}
		d.record("approved", d.cause.By, "approved_commit", Change{From: *approved, To: gate.Commit})
		*approved, d.cause.Kind = gate.Commit, ByPublish
	case p.awaitsApproval():
		d.record("approved", d.cause.By, "", Change{}).Metadata.Reason = "stage " + p.Stage
		before := *p
		p.enter(p.index(p.Stage) + 1)
		d.recordStage(before)
		d.cause.Kind = ByStage
		if p.Status == ProcessCompleted {
			d.cause.Kind = ByPublish
		}
	default:
		d.refuse(Conflict, "Nothing on this task waits for approval.")
		return
	}
	if d.cause.Seq == 0 { // a comment is in the record already
		d.remark(remark)
	}
	d.launch()
}

func (d *decider) reject(reason string) {
	p := d.Task.Process
	switch {
	case !d.mayJudge():
	case !p.awaitsApproval():
		d.refuse(Conflict, "No stage of this task waits for approval.")
	case reason == "":
		d.refuse(Invalid, fmt.Sprintf("Say what should change: %s.", d.slash("reject REASON")))
	default:
		d.record("rejected", d.cause.By, "", Change{}).Metadata.Reason = reason
		p.enter(p.index(p.Stage))
		d.cause.Kind = ByStage
		d.cause.Seq = d.note(d.cause.By, captioned("Stage "+p.Stage+" is rejected and must be done again. The reason", reason), "")
		d.launch()
	}
}
