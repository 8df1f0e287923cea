package resume

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/reprise-bot/reprise/internal/agentname"
)

// Link is the [Event] by which a person ties a session of their own to a task.
// It goes on running in their folder, on Host.
type Link struct {
	By                          Actor
	Tool, Ref, WorkingDir, Host string
}

func (e Link) apply(d *decider) {
	if !d.takeSession(e.By, "session_linked", Session{Tool: e.Tool, Ref: e.Ref, WorkingDir: e.WorkingDir, Host: e.Host}) {
		return
	}
	if !d.knowsAgent(e.Tool) {
		d.reply("The session is linked, but this server cannot run it yet. " + d.unknownAgentText(e.Tool))
	}
}

// Handoff is the [Event] by which a person gives a session and its working
// tree to the bot. It is committed with their checkpoint.
type Handoff struct {
	By        Actor
	Tool, Ref string

	// Replaces, if set, must be what is saved now, so that nothing newer is overwritten.
	Replaces *Revision
}

// Revision names one state of a task's saved work. A field is empty while nothing is saved.
type Revision struct {
	Commit     string // of the checkpoint
	Transcript string // the version of the session that ran last
}

func (e Handoff) apply(d *decider) {
	if !d.knowsAgent(e.Tool) {
		d.refuse(Invalid, d.unknownAgentText(e.Tool))
		return
	}
	if !d.idle() || !d.hasRepository() || !d.takeSession(e.By, "session_linked", Session{Tool: e.Tool, Ref: e.Ref}) {
		return
	}
	if slices.ContainsFunc(d.Runs, func(r Run) bool { return r.leased() && r.Aside == nil }) { // what it saves as it exits would replace this work
		d.refuse(Conflict, notExitedText)
		return
	}
	if e.Replaces != nil && *e.Replaces != d.Saved {
		d.refuse(Conflict, fmt.Sprintf("Other work has just been saved on %s. Try again.", d.name()))
		return
	}
	d.Task.Work = d.Task.PlannedWork(d.Board.Settings.BranchPrefix)
	d.move(NeedInput, "handed_off", e.By, "the session was handed over by "+e.By.Login)
	d.announce(Write{Text: d.handoffText()})
}

func (d *decider) takeSession(by Actor, action string, session Session) bool {
	d.hearDirect(by)
	session.Tool, session.LinkedAt = agentname.Canonical(session.Tool), d.Now
	_, live := d.liveRun()
	switch {
	case !by.steers():
		d.refuse(Forbidden, writersOnlyText)
	case session.Tool == "" || session.Ref == "":
		d.refuse(Invalid, "A session needs a tool and a ref.")
	case live:
		d.refuse(Conflict, d.busyText())
	default:
		earlier, _ := d.Task.Session()
		d.record(action, by, "tool", Change{From: earlier.Tool, To: session.Tool})
		d.Task.putSession(session)
		d.Task.Process = nil
		if gate := d.Task.Gate; gate != nil && gate.Commit == "" {
			d.Task.Gate = nil
		}
		if d.Question != nil {
			q := *d.Question
			q.Slot = session.Slot // its answer goes to the new session
			d.putQuestion(q)
		}
		d.adopt()
		return true
	}
	return false
}

// SessionOpened is the [Event] for a runner learning the id of its run's session.
type SessionOpened struct {
	Lease
	Ref, WorkingDir string
}

func (e SessionOpened) apply(d *decider) {
	run, ok := d.held(e.Lease)
	if !ok || run.Aside != nil || d.Task.superseded(run) {
		return
	}
	session := d.Task.SessionOf(run)
	if session.Ref != e.Ref {
		session.Ref, session.LinkedAt = e.Ref, cmp.Or(run.EndedAt, d.Now) // a stopped run does not supersede itself
	}
	session.WorkingDir = e.WorkingDir
	d.Task.putSession(session)
	d.conclude("the session is known")
}

// maxLoadFailures is how often a session may fail to load before it is given up.
const maxLoadFailures = 2

// restartSession queues the run again with a fresh session, if it has not had one.
func (d *decider) restartSession(run Run, why, quote string) bool {
	session := d.Task.SessionOf(run)
	if session.Ref == "" || run.FreshSession || run.Foreground {
		return false
	}
	d.Task.putSession(Session{Slot: session.Slot, Tool: session.Tool, WorkingDir: session.WorkingDir, Host: session.Host, LinkedAt: d.Now})
	d.record("session_lost", d.cause.By, "", Change{})
	d.announce(Write{Key: "fresh:" + run.ID, Quote: quote, Text: fmt.Sprintf(
		"%s, so %s starts a fresh one from this task's record and working tree.", why, code(session.Tool))})
	run.FreshSession = true
	d.requeue(run, "starting a fresh session")
	return true
}
