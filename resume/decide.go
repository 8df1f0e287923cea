package resume

import (
	"cmp"
	"fmt"
	"slices"
	"time"
)

// Event is something that happens to a task: an [Activity], a [Request], a
// runner's report, and so on.
type Event interface {
	apply(*decider)
}

// Policy is the part of the server's settings that decisions depend on.
type Policy struct {
	Names        Names
	Limits       Limits
	Agents       []string // the names that can be chosen
	DefaultAgent string   // empty if the server has none
	Lease        time.Duration
	LimitBackoff time.Duration // the first wait after a provider's usage limit
}

// State is all that [Decide] may know.
type State struct {
	Policy
	Now   time.Time
	NewID func() string

	Board    Board
	Task     Task
	Runs     []Run     // the task's live runs, and any other that still holds a lease
	Question *Question // the pending one

	BoardRunning int   // runs on the board that hold a lease; needed for [Claim]
	BoardToday   Usage // since midnight UTC; for a [Claim], with other tasks' runs under way
	ServerToday  Usage

	Saved      Revision // for a [Handoff]
	PlaceTaken bool     // for a transfer: work has begun on another task at the new place

	// For an [Activity] with a comment.
	CommentHandled bool
	CommentDeleted bool
	Posted         map[string]string // by key, the ids of our comments on the task; needed for an edit of a bot's comment
}

// Decision is what one event changes. It is committed whole.
type Decision struct {
	// Refusal is set if the event was turned down. Nothing else then is.
	Refusal *Refusal

	Task      Task
	Runs      []Run      // new or changed, in the order to save them
	Questions []Question // likewise
	Notes     []Comment  // new entries of the record, numbered
	History   []HistoryEntry
	Writes    []Write
	Spent     Usage  // to add to today's totals
	Mode      Mode   // a new resume mode for the board
	Handled   string // the key of a comment that must never trigger again

	Outcome string // what was decided and why, in a line
	Reply   string // Markdown for whoever caused the event, if there is more to say
	Warning string // for the operator's log
}

// RefusalKind sorts refusals for callers that answer with a status.
type RefusalKind int

// The kinds of refusal.
const (
	Invalid   RefusalKind = iota + 1 // the request makes no sense
	Forbidden                        // the actor may not do that
	Conflict                         // not in the task's present state
	Busy                             // a claim that may succeed later
	LeaseLost                        // the run is no longer the caller's
)

// Refusal is the error for an event that was turned down. Its message is fit
// for the person who asked.
type Refusal struct {
	Kind    RefusalKind
	Message string
}

func (r *Refusal) Error() string { return r.Message }

// HistoryEntry records one change to a task and who made it.
type HistoryEntry struct {
	Timestamp   time.Time         `json:"timestamp"`
	Action      string            `json:"action"`
	Actor       string            `json:"actor"` // user, agent or system
	ActorDetail string            `json:"actor_detail"`
	ActorID     int64             `json:"actor_id,omitempty"` // GitHub's
	Changes     map[string]Change `json:"changes"`
	Metadata    Metadata          `json:"metadata"`
}

// Change is a field's value before and after.
type Change struct {
	From string `json:"from"`
	To   string `json:"to"`
}

// Metadata ties a history entry to its cause.
type Metadata struct {
	TriggerComment string `json:"trigger_comment,omitempty"`
	Reason         string `json:"reason,omitempty"`
}

// Decide applies one event to a task. It leaves its arguments untouched.
func Decide(state State, event Event) Decision {
	d := &decider{State: state}
	d.Runs = slices.Clone(state.Runs)
	if state.Task.Process != nil {
		process := *state.Task.Process
		d.Task.Process = &process
	}
	d.cause = Trigger{By: system("reprise"), At: state.Now}
	event.apply(d)
	if d.out.Refusal != nil {
		return Decision{Refusal: d.out.Refusal}
	}
	d.nextAside()
	d.out.Task = d.Task
	d.out.Outcome = cmp.Or(d.out.Outcome, "nothing to do")
	return d.out
}

// decider is a decision in the making. Its State always shows the changes so far.
type decider struct {
	State
	out Decision

	cause Trigger // who caused what is being decided, when and where; see actFor

	startFacts *StartFacts
	goesOn     bool // the message, or a label beside it, also starts or resumes the task

	// Replies go to whoever sent the event, whatever the cause is by then.
	inThread    bool   // it came from GitHub, so replies and refusals are posted there
	replyThread Thread // where
	replyKey    string // makes replies to one comment the same write on any repeat
}

// actFor makes a trigger the cause of one step. What the step does to the cause
// ends with it, so the next is again in the name of the event's sender.
func (d *decider) actFor(cause Trigger, step func()) {
	before := d.cause
	d.cause = cause
	step()
	d.cause = before
}

func (d *decider) name() string { return d.Board.TaskName(d.Task.Number) }

// conclude records why the event had the effect that it had.
func (d *decider) conclude(format string, args ...any) {
	d.out.Outcome = fmt.Sprintf(format, args...)
}

// record adds a history entry. The task has changed, so it may be hinted at again.
func (d *decider) record(action string, by Actor, field string, change Change) *HistoryEntry {
	entry := HistoryEntry{
		Timestamp: d.Now, Action: action, Actor: "system", ActorDetail: by.Login, ActorID: by.ID,
		Changes: map[string]Change{}, Metadata: Metadata{TriggerComment: d.cause.CommentID},
	}
	switch by.Kind {
	case Human:
		entry.Actor = "user"
	case Agent:
		entry.Actor = "agent"
	}
	if change.From != change.To {
		entry.Changes[field] = change
	}
	d.Task.Memory.Hinted = ""
	d.conclude("%s", action)
	d.out.History = append(d.out.History, entry)
	return &d.out.History[len(d.out.History)-1]
}

// move is the only way that a task changes column, so history explains every one.
func (d *decider) move(to Column, action string, by Actor, reason string) {
	from := d.Task.Column
	d.record(action, by, "column", Change{From: string(from), To: string(to)}).Metadata.Reason = reason
	d.conclude("%s: %s to %s", action, from, to)
	d.Task.Column, d.Task.WaitReason, d.Task.Gate = to, "", nil
	memory := &d.Task.Memory
	memory.Offer, memory.Waiting, memory.WaitingHint, memory.Deferred = nil, nil, nil, nil
	if to == NeedInput {
		d.Task.WaitReason = reason
		memory.LabelDropped = false
	} else if from == NeedInput {
		memory.LabelDropped = true
	}
	if d.Names.Label(from) != d.Names.Label(to) {
		d.syncLabels()
	}
}

// halt ends whatever is under way and moves the task.
func (d *decider) halt(to Column, action, reason string) {
	d.stopRun(reason)
	d.cancelQuestion()
	d.move(to, action, d.cause.By, reason)
}

func (d *decider) syncLabels() { d.write(Write{Key: LabelsKey, Kind: WriteLabels}) }

// write owes the outside world something. A local board has no thread.
func (d *decider) write(w Write) {
	if d.Board.Local() && w.Kind != WriteNotice {
		return
	}
	d.out.Writes = upsert(d.out.Writes, w, func(w Write) string { return w.Key })
}

// announce posts in the thread of the event, wherever that came from.
func (d *decider) announce(w Write) {
	w.Kind, w.Thread = WriteReply, d.cause.Thread
	if w.Key == "" {
		w.Key = "reply:" + d.NewID()
	}
	d.write(w)
	d.out.Reply = paragraphs(d.out.Reply, w.Text)
}

// reply answers whoever caused the event, where they will see it. All replies
// to one comment make one post.
func (d *decider) reply(text string) {
	d.out.Reply = paragraphs(d.out.Reply, text)
	if d.inThread {
		d.write(Write{Key: d.replyKey, Kind: WriteReply, Thread: d.replyThread, Text: paragraphs(d.posted(d.replyKey), text)})
	}
}

func (d *decider) posted(key string) string {
	if i := slices.IndexFunc(d.out.Writes, func(w Write) bool { return w.Key == key }); i >= 0 {
		return d.out.Writes[i].Text
	}
	return ""
}

// refuse turns a request down. A comment stands whatever becomes of its
// commands, so it gets a reply where an API call gets an error.
func (d *decider) refuse(kind RefusalKind, message string) {
	if d.replyKey == "" {
		d.out.Refusal = &Refusal{Kind: kind, Message: message}
		return
	}
	d.conclude("refused: %s", message)
	d.reply(message)
}

// note adds an entry to the record that prompts are built from.
func (d *decider) note(by Actor, body, sessionRef string) int64 {
	d.Task.Seq++
	d.out.Notes = append(d.out.Notes, Comment{
		Kind: Note, ID: d.NewID(), Author: by, Body: body, SessionRef: sessionRef,
		CreatedAt: d.Now, UpdatedAt: d.Now, Seq: d.Task.Seq,
	})
	return d.Task.Seq
}

// liveRun returns the one that works. An aside is never it.
func (d *decider) liveRun() (Run, bool) {
	return d.findRun(func(r Run) bool { return r.live() && r.Aside == nil })
}

func (d *decider) queuedRun(id string) (Run, bool) {
	return d.findRun(func(r Run) bool { return r.ID == id && r.Status == Queued })
}

func (s State) findRun(matches func(Run) bool) (Run, bool) {
	if i := slices.IndexFunc(s.Runs, matches); i >= 0 {
		return s.Runs[i], true
	}
	return Run{}, false
}

func (d *decider) putRun(run Run) {
	id := func(r Run) string { return r.ID }
	d.Runs = upsert(d.Runs, run, id)
	d.out.Runs = upsert(d.out.Runs, run, id)
	d.write(StatusWrite(run))
}

func (d *decider) putQuestion(q Question) {
	q.UpdatedAt = d.Now
	d.Question = nil
	if q.Status == Pending {
		d.Question = &q
	}
	d.out.Questions = upsert(d.out.Questions, q, func(q Question) string { return q.ID })
	d.write(questionWrite(q))
}

func upsert[T any](list []T, item T, key func(T) string) []T {
	if i := slices.IndexFunc(list, func(other T) bool { return key(other) == key(item) }); i >= 0 {
		list[i] = item
		return list
	}
	return append(list, item)
}

func paragraphs(first, second string) string {
	if first == "" || second == "" {
		return first + second
	}
	return first + "\n\n" + second
}
