package resume

import (
	"cmp"
	"fmt"
	"slices"
)

// Claim is the [Event] by which a runner takes a queued run. If a cap was
// reached while the run was queued, the decision cancels it instead.
type Claim struct {
	RunID string
	Node  string
}

func (e Claim) apply(d *decider) {
	run, ok := d.queuedRun(e.RunID)
	limit := d.Board.Settings.MaxLiveRuns
	switch {
	case !ok:
		d.refuse(LeaseLost, "The run is no longer queued.")
	case d.Now.Before(run.NotBefore):
		d.refuse(Busy, "The run is parked.")
	case slices.ContainsFunc(d.Runs, Run.leased):
		d.refuse(Busy, "The task's last agent has not exited yet.")
	case limit > 0 && d.BoardRunning >= limit:
		d.refuse(Busy, "The board has all the live runs that it may.")
	case run.Aside != nil:
		d.admitAside(run, e.Node)
	default:
		asked := run.Trigger
		asked.Automatic = false // it has been counted as an automatic resume already
		d.actFor(asked, func() { d.admit(run, e.Node) })
	}
}

func (d *decider) admit(run Run, node string) {
	if reason, remedy := d.capReached(); reason != "" {
		d.stopRun(reason)
		d.hold(reason, remedy)
		return
	}
	d.lease(run, node)
}

func (d *decider) lease(run Run, node string) {
	run.Status, run.Reason, run.Node = Running, "", node
	run.Epoch, run.LeaseUntil = run.Epoch+1, d.Now.Add(d.Lease)
	run.StartedAt = cmp.Or(run.StartedAt, d.Now)
	d.putRun(run)
	d.conclude("the run is with %s", node)
}

// TakeOver is the [Event] by which a person runs the task's session at their
// own terminal, in any mode. The run starts out leased to them.
type TakeOver struct {
	By   Actor
	Host string
}

func (e TakeOver) apply(d *decider) {
	d.hearDirect(e.By)
	session, hasSession := d.Task.Session()
	_, asideIsLive := d.liveAside()
	switch {
	case !e.By.steers():
		d.refuse(Forbidden, writersOnlyText)
	case !d.idle():
	case !hasSession:
		d.refuse(Conflict, d.noSessionText())
	case asideIsLive:
		d.refuse(Conflict, fmt.Sprintf("An agent is answering a question or reviewing on this task. Wait for that, or end it with %s.", d.slash("stop")))
	case slices.ContainsFunc(d.Runs, Run.leased):
		d.refuse(Conflict, notExitedText)
	case d.Task.Process.awaitsApproval():
		d.refuse(Conflict, d.approvalHintText())
	default:
		d.cause.Kind, d.cause.Slot = ByResume, session.Slot
		d.dropQuestion()
		d.enterProgress()
		run := d.newRun()
		if d.Task.SessionOf(run).Ref == "" {
			d.refuse(Conflict, fmt.Sprintf("The next turn on %[1]s begins a new session, which the server does: run `bot start %[1]s`.", d.name()))
			return
		}
		run.Foreground = true
		d.lease(run, e.Host)
	}
}

// held returns the run of a lease that is still good, and refuses otherwise.
func (d *decider) held(lease Lease) (Run, bool) {
	for _, run := range d.Runs {
		if run.Lease() == lease && run.leased() {
			d.cause.Thread = run.Trigger.Thread
			return run, true
		}
	}
	d.refuse(LeaseLost, "The run's lease has been lost.")
	return Run{}, false
}
