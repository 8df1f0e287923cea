package resume

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"
)

// Failure sorts the ways in which a run can end badly.
type Failure string

// The failures that the rules tell apart.
const (
	SessionLost    Failure = "session_lost"    // the agent says that it has no such session
	SessionDamaged Failure = "session_damaged" // the session would not load
	SessionRefused Failure = "session_refused" // the provider will never take the session again
	UsageLimit     Failure = "usage_limit"     // the provider asks us to wait
	ProviderDown   Failure = "provider_down"   // the provider is overloaded or out of reach
	Shutdown       Failure = "shutdown"        // the runner had to stop, through no fault of the run
	MergeConflict  Failure = "merge_conflict"
	OtherFailure   Failure = "other"
)

const (
	maxCrashes  = 3
	maxParkings = 12
	// A wrong address looks like an outage, so a person hears of one sooner.
	maxOutageParkings = 4
	maxLimitBackoff   = 5 * time.Hour

	rememberedPictures = 200
)

// Ended is the [Event] for the end of a claim on a run: its agent has exited
// and its checkpoint, if any, is committed with this event.
type Ended struct {
	Lease
	Failure Failure   // empty on success
	Reason  string    // a failure, in words that a person can act on
	RetryAt time.Time // when a usage limit ends, if the provider says

	Summary string
	Notes   string // see [Run]
	Usage   Usage  // of this claim
	LeftOut int

	// Read says that the saved session holds the prompt and the agent's turn, so
	// that the next run need not be given the same input again.
	Read     bool
	Heard    int64    // with Read: how much of the record it holds, if it was given more in mid-turn
	Pictures []string // with Read: those to add to the session's
	Totals   *Usage   // the agent's new running totals
	Paths    []string // where it last worked, latest first

	Findings *Findings // of a run that was to review

	// What became of finished work: at most one of these.
	Pushed     *Pushed
	NoChange   bool
	Unapproved string // the commit that must be approved before any push: a fork's head, or with Why the work's
	Why        string // see [Gate]

	Proposal  *Proposal // if the task's own pull request is to be opened or reworded
	BaseFails bool      // with a Failure and Why: verify failed, and fails on the base too
}

// Pushed is finished work on a branch.
type Pushed struct {
	Branch, Head string
	NeedsPull    bool // the branch is ours, on GitHub, so it needs a pull request
}

func (e Ended) apply(d *decider) {
	run, ok := d.held(e.Lease)
	if !ok {
		return
	}
	d.release(&run, e.Usage)
	run.Summary, run.LeftOut = cmp.Or(e.Summary, run.Summary), e.LeftOut
	run.Notes = withLines(run.Notes, e.Notes)
	if !d.Task.superseded(run) {
		d.countHeard(&run, e)
		d.updateSession(run, e)
	}
	if run.Status == Cancelled {
		d.putRun(run)
		d.conclude("the stopped run's agent has exited")
		if d.Task.superseded(run) {
			d.reply("The task was given another session while this one ran, so the server does not keep this one's last turns.")
		}
		return
	}
	if run.Aside == nil {
		d.Task.Work.Conflict = e.Failure == MergeConflict || d.Task.Work.Conflict && e.Failure != ""
	}

	switch {
	case run.Aside != nil && (e.Failure == "" || e.Findings != nil):
		d.completeAside(run, e)
	case run.QuestionID != "":
		if !e.Read {
			d.mayHaveLost(run)
		}
		d.pause(run)
	case e.Failure == "":
		d.complete(run, e)
	case e.Failure == Shutdown && !run.Foreground:
		run.Interrupted = true
		d.requeue(run, cmp.Or(e.Reason, "the server is restarting"))
	case e.Failure == UsageLimit && run.Parkings < maxParkings && !run.Foreground:
		d.park(run, e, "the provider's usage limit was reached")
	case e.Failure == ProviderDown && run.Parkings < maxOutageParkings && !run.Foreground:
		d.park(run, e, "the provider is overloaded or out of reach")
	case run.Aside != nil:
		d.fail(run, e.Reason)
	case e.Failure == SessionRefused && d.restartSession(run, "The provider refuses the earlier session", e.Reason):
	case (e.Failure == SessionLost || d.Task.SessionOf(run).LoadFailures >= maxLoadFailures) &&
		d.restartSession(run, "The earlier session could not be loaded", ""):
	default:
		waiting := d.waitedOut(run)
		d.fail(run, e.Reason)
		d.Task.Memory.BaseFails = d.Task.Memory.BaseFails || e.BaseFails
		if _, hasSession := d.Task.Session(); hasSession && waiting != nil && waiting.By.Kind == Human {
			d.actFor(*waiting, d.launch)
		} else if e.BaseFails {
			d.Task.Work.Summary = cmp.Or(e.Summary, d.Task.Work.Summary)
			d.awaitWaiver(e.Why)
		}
	}
}

// withLines adds the lines that text lacks. A run that is queued again reports more than once.
func withLines(text, more string) string {
	for line := range strings.SplitSeq(more, "\n") {
		if !strings.Contains(text, line) {
			text = strings.TrimPrefix(text+"\n"+line, "\n")
		}
	}
	return text
}

// waitedOut returns the trigger that came during a run and is owed one of its own.
func (d *decider) waitedOut(run Run) *Trigger {
	if waiting := d.Task.Memory.Waiting; waiting != nil && waiting.Seq > run.Through && d.Board.Settings.followsUp() {
		return waiting
	}
	return nil
}

// release ends the run's lease and books what it used.
func (d *decider) release(run *Run, used Usage) {
	run.LeaseUntil, run.Progress = time.Time{}, Progress{}
	run.Usage = run.Usage.Plus(used)
	d.Task.Spent, d.out.Spent = d.Task.Spent.Plus(used), used
	d.BoardToday, d.ServerToday = d.BoardToday.Plus(used), d.ServerToday.Plus(used)
	d.cause.By = Actor{Kind: Agent, Login: run.Agent}
}

func (d *decider) updateSession(run Run, e Ended) {
	session := d.Task.SessionOf(run)
	if session.Ref == "" || run.Trigger.Kind == ByPublish {
		return
	}
	if e.Read {
		session.Read, session.LoadFailures = run.Through, 0
		d.Task.Memory.Unsaved = d.Task.Memory.Unsaved && run.Aside != nil
		pictures := slices.Concat(session.Pictures, e.Pictures)
		session.Pictures = pictures[max(0, len(pictures)-rememberedPictures):]
	}
	if e.Failure == SessionDamaged {
		session.LoadFailures++
	}
	if e.Totals != nil {
		session.Totals = *e.Totals
	}
	if len(e.Paths) > 0 {
		session.Paths = e.Paths
	}
	d.Task.putSession(session)
}

func (d *decider) end(run Run, status RunStatus, reason string) {
	run.Status, run.Reason, run.EndedAt = status, reason, d.Now
	d.putRun(run)
}

func (d *decider) requeue(run Run, reason string) {
	run.Status, run.Reason = Queued, reason
	d.putRun(run)
	d.conclude("the run is queued again: %s", reason)
}

func (d *decider) park(run Run, e Ended, reason string) {
	run.NotBefore = d.Now.Add(min(d.LimitBackoff<<run.Parkings, maxLimitBackoff))
	if e.RetryAt.After(d.Now) {
		run.NotBefore = e.RetryAt
	}
	if run.NotBefore.Sub(d.Now) > maxLimitBackoff { // such as a month's spending limit, which the operator can raise
		d.write(Write{Key: fmt.Sprintf("notice:%s:%d", run.ID, run.Parkings), Kind: WriteNotice, Quote: e.Reason,
			Text: "A run on " + d.name() + " is on hold until " + run.NotBefore.UTC().Format("15:04 UTC on 2 January")})
	}
	run.Parkings++
	run.Interrupted = true
	d.requeue(run, reason)
}

func (d *decider) fail(run Run, reason string) {
	d.end(run, Failed, reason)
	if d.conclude("the run failed"); run.Aside == nil {
		d.move(NeedInput, "failed", d.cause.By, reason)
	}
	d.write(Write{Key: "notice:" + run.ID, Kind: WriteNotice, Text: "A run on " + d.name() + " failed", Quote: reason})
}

// pause ends a run that asked a question, and applies an answer that came
// while it was ending.
func (d *decider) pause(run Run) {
	answered, offered := d.Task.Memory.Deferred, d.Task.Memory.Offer
	d.end(run, Paused, AwaitingUserInput)
	d.move(NeedInput, "paused", d.cause.By, "a question waits for its answer")
	if offered != nil && offered.BoxKey != "" {
		d.Task.Memory.Offer = offered // its box was posted while the run was ending, and must still work
	}
	if answered != nil {
		// Whoever answered has long had their reply, so what follows goes to the thread.
		d.inThread, d.replyThread, d.replyKey = true, answered.Thread, "reply:answer:"+run.QuestionID
		d.actFor(*answered, d.resumeWithAnswer)
	}
}

func (d *decider) complete(run Run, e Ended) {
	if e.Summary != "" {
		d.Task.Work.Summary = e.Summary
		d.note(d.cause.By, e.Summary, d.Task.SessionOf(run).Ref)
	}
	run.ChangedNoFile = e.NoChange
	if e.Pushed != nil {
		run.Pushed, d.Task.Work.Head = e.Pushed.Branch, e.Pushed.Head
	}
	d.offerWork(run, e)
	d.end(run, Completed, "")
	if run.Stage != "" && !d.finishTurn(run) {
		return
	}
	if e.Unapproved != "" {
		d.awaitPushApproval(e.Unapproved, e.Why)
		return
	}
	d.answerThreads(run)
	waiting := d.waitedOut(run)
	d.move(Review, "completed", d.cause.By, "")
	if waiting != nil {
		d.actFor(*waiting, func() { d.followUp(waiting.Kind) })
	}
}

// LeaseExpired is the [Event] for a run whose holder has stopped renewing.
type LeaseExpired struct{ Lease }

func (e LeaseExpired) apply(d *decider) {
	run, ok := d.held(e.Lease)
	if !ok {
		return
	}
	if d.Now.Before(run.LeaseUntil) {
		d.refuse(Conflict, "The lease has been renewed.")
		return
	}
	d.release(&run, run.Progress.Usage)
	d.cause.By = system("runner")
	if d.mayHaveLost(run) {
		run.Notes = withLines(run.Notes, "A runner stopped answering, and may not have saved its work on this run. "+
			"Another runner starts from the last save, and tells the agent to do the rest again.")
	}
	switch {
	case run.Status == Cancelled:
		d.putRun(run)
	case run.QuestionID != "":
		d.pause(run)
	case run.Foreground:
		d.fail(run, fmt.Sprintf("the terminal on %s that ran the session stopped answering", run.Node))
	case run.Crashes >= maxCrashes:
		d.fail(run, fmt.Sprintf("the run was interrupted, and so were %d tries to continue it; check the runner's log", maxCrashes))
	default:
		run.Interrupted, run.Crashes = true, run.Crashes+1
		d.requeue(run, "its runner stopped answering")
	}
}

// mayHaveLost has the next agent told that a run's work may not have been saved, and reports whether there was any to save.
func (d *decider) mayHaveLost(run Run) bool {
	saves := run.Aside == nil && !run.Foreground && run.Trigger.Kind != ByPublish && !d.Task.SessionOf(run).Linked()
	d.Task.Memory.Unsaved = d.Task.Memory.Unsaved || saves
	return saves
}

// Unrunnable is the [Event] for a queued run that no runner can ever take.
type Unrunnable struct {
	RunID  string
	Reason string
}

func (e Unrunnable) apply(d *decider) {
	if run, ok := d.queuedRun(e.RunID); ok {
		d.fail(run, e.Reason)
	}
}
