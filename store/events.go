package store

import (
	"context"
	"database/sql"
	"errors"
	"time"

	"github.com/reprise-bot/reprise/internal/db"
	"github.com/reprise-bot/reprise/resume"
)

// Delivery is the log entry of something that came from GitHub or the API.
type Delivery struct {
	GUID, Event, Action string
	BoardID, TaskID     string // empty if it concerns none
	Sender              string
	Outcome             string // what was decided and why
	ReceivedAt          time.Time

	// CommentLink is where its comment is, if it has one: a path under the repository
	// on GitHub or, with a leading slash, in the dashboard.
	CommentLink string
}

// HasDelivery reports whether a delivery was stored, and is not yet pruned.
func (r reader) HasDelivery(ctx context.Context, guid string) (bool, error) {
	return r.q.HasDelivery(ctx, guid)
}

// AddDelivery logs a delivery as received now. It fails with ErrExists for a repeat.
func (tx *Tx) AddDelivery(ctx context.Context, d Delivery) error {
	inserted, err := tx.q.InsertDelivery(ctx, db.InsertDeliveryParams{
		Guid: d.GUID, Event: d.Event, Action: d.Action, BoardID: d.BoardID, TaskID: d.TaskID,
		Sender: d.Sender, Outcome: d.Outcome, ReceivedAt: millis(tx.now()), CommentLink: d.CommentLink,
	})
	if err == nil && inserted == 0 {
		return ErrExists
	}
	tx.changes[Change{BoardID: d.BoardID, TaskID: d.TaskID}] = true
	return err
}

// Event is an activity that waits for its decision.
type Event struct {
	TaskID   string
	GUID     string
	Activity resume.Activity
	Attempts int // that were put off

	n int64
}

func eventFrom(row db.Event) (Event, error) {
	activity, err := decode[resume.Activity](row.Doc)
	return Event{TaskID: row.TaskID, GUID: row.Guid, Activity: activity, Attempts: int(row.Attempts), n: row.N}, err
}

// Enqueue puts an activity at the end of a locked task's events. Only the first
// in line needs a job: that job carries on while there are more.
func (tx *Tx) Enqueue(ctx context.Context, taskID, guid string, activity resume.Activity) error {
	doc, err := encode(activity)
	if err != nil {
		return err
	}
	waiting, err := tx.q.HasWaitingEvent(ctx, taskID)
	if err != nil {
		return err
	}
	if !waiting {
		tx.jobs[eventsJob{taskID}] = true
	}
	return tx.q.InsertEvent(ctx, db.InsertEventParams{TaskID: taskID, Guid: guid, Doc: doc, DueAt: tx.patience()})
}

// NextEvent returns a task's oldest waiting event, or ErrNotFound.
func (r reader) NextEvent(ctx context.Context, taskID string) (Event, error) {
	row, err := r.q.NextEvent(ctx, taskID)
	return one(row, err, eventFrom)
}

// FinishEvent takes an event out of a locked task's line and logs its outcome.
// It fails with ErrNotFound if another job has done so.
func (tx *Tx) FinishEvent(ctx context.Context, e Event, outcome string) error {
	deleted, err := tx.q.DeleteEvent(ctx, db.DeleteEventParams{TaskID: e.TaskID, N: e.n, Guid: e.GUID})
	if err != nil {
		return err
	}
	if deleted == 0 {
		return ErrNotFound
	}
	return tx.setOutcome(ctx, e, outcome)
}

// PostponeEvent has an event, and those behind it, tried again later.
func (tx *Tx) PostponeEvent(ctx context.Context, e Event, until time.Time, why string) error {
	if waits, err := tx.stillWaits(ctx, e); err != nil || !waits {
		return err
	}
	if err := tx.q.PostponeEvents(ctx, db.PostponeEventsParams{TaskID: e.TaskID, N: e.n, DueAt: millis(until)}); err != nil {
		return err
	}
	return tx.setOutcome(ctx, e, why)
}

// ParkEvent has an event tried again later, and lets those behind it go first.
func (tx *Tx) ParkEvent(ctx context.Context, e Event, until time.Time, why string) error {
	if waits, err := tx.stillWaits(ctx, e); err != nil || !waits {
		return err
	}
	if err := tx.q.ParkEvent(ctx, db.ParkEventParams{TaskID: e.TaskID, N: e.n, DueAt: millis(until)}); err != nil {
		return err
	}
	return tx.setOutcome(ctx, e, why)
}

// stillWaits locks an event's task, and reports whether no other job has
// decided the event. A later one may have taken its number.
func (tx *Tx) stillWaits(ctx context.Context, e Event) (bool, error) {
	if _, err := tx.lock(ctx, e.TaskID); err != nil && !errors.Is(err, sql.ErrNoRows) {
		return false, err
	}
	return tx.q.EventExists(ctx, db.EventExistsParams{TaskID: e.TaskID, N: e.n, Guid: e.GUID})
}

func (tx *Tx) setOutcome(ctx context.Context, e Event, outcome string) error {
	return tx.q.SetDeliveryOutcome(ctx, db.SetDeliveryOutcomeParams{Guid: e.GUID, Outcome: outcome})
}
