package catchup

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/reprise-bot/reprise/internal/github"
	"github.com/reprise-bot/reprise/internal/retry"
	"github.com/reprise-bot/reprise/resume"
	"github.com/reprise-bot/reprise/webhook"
)

const (
	logCursorName = "log"

	// logRetention is how long github.com keeps deliveries.
	logRetention = 3 * 24 * time.Hour
)

// logCursor is how far the delivery log has been read. Its times are GitHub's.
// It goes by them, since nothing promises that ids rise.
type logCursor struct {
	// What the log held at the first start is history: all before Floor, and these of Floor's own second.
	Floor    time.Time `json:"floor,omitzero"`
	FloorIDs []int64   `json:"floor_ids,omitempty"`

	Newest   int64     `json:"newest"` // the log's first entry when it was last read; zero if it was empty
	NewestAt time.Time `json:"newest_at,omitzero"`
	ReadAt   time.Time `json:"read_at"`
	Began    time.Time `json:"began"`        // the first start
	Gap      span      `json:"gap,omitzero"` // what the log had lost, until that is reconciled

	History int64 `json:"history,omitempty"` // the first release's floor, as an id
}

// upgraded gives times to a cursor of the first release, which had only ids.
func (c logCursor) upgraded() logCursor {
	if c.History != 0 {
		c.Floor, c.FloorIDs, c.History = c.Began, []int64{c.History}, 0
	}
	if c.Newest != 0 && c.NewestAt.IsZero() {
		c.NewestAt = c.ReadAt
	}
	return c
}

func (c logCursor) isHistory(d github.Delivery) bool {
	return d.DeliveredAt.Before(c.Floor) || slices.Contains(c.FloorIDs, d.ID)
}

// isBehind reports whether a delivery is from before the overlap with the last reading.
func (c logCursor) isBehind(d github.Delivery) bool {
	return c.isHistory(d) || d.DeliveredAt.Before(c.ReadAt.Add(-overlap)) && !d.DeliveredAt.After(c.NewestAt)
}

// reaches reports whether a log with this delivery goes back to the last reading.
func (c logCursor) reaches(d github.Delivery) bool {
	return d.ID == c.Newest || d.DeliveredAt.Before(c.NewestAt)
}

func (c *logCursor) noteNewest(log []github.Delivery) {
	c.Newest, c.NewestAt = 0, time.Time{}
	if len(log) > 0 {
		c.Newest, c.NewestAt = log[0].ID, log[0].DeliveredAt
	}
}

// span is a stretch of GitHub's time, with both ends.
type span struct {
	From time.Time `json:"from"`
	To   time.Time `json:"to"`
}

// readLog takes in the logged deliveries that were never stored.
func (c *CatchUp) readLog(ctx context.Context) error {
	cursor, found, err := load[logCursor](ctx, c, logCursorName)
	if err != nil {
		return err
	}
	app, err := c.github.App(ctx)
	if err != nil {
		return err
	}
	now := app.ServerTime
	if now.IsZero() {
		now = c.store.Now()
	}
	if !found {
		return c.beginLog(ctx, now)
	}
	cursor = cursor.upgraded()
	log, err := c.logUntil(ctx, func(_, last github.Delivery) bool { return cursor.isBehind(last) })
	if err != nil {
		return err
	}
	since, reached := cursor.ReadAt.Add(-overlap), slices.ContainsFunc(log, cursor.reaches)
	deliveries := slices.DeleteFunc(slices.Clone(log), cursor.isBehind)
	slices.Reverse(deliveries)
	// A log that was empty cannot show that it has lost nothing while we were away.
	away := !c.logWasRead || now.Sub(since) > logRetention
	if polled := c.polling() && c.pollInterval > 0; !reached && !polled && (cursor.Newest != 0 || away) {
		if cursor.Gap.From.IsZero() {
			cursor.Gap.From = latest(since, cursor.Began)
		}
		cursor.Gap.To = now.Add(overlap)
		if len(deliveries) > 0 {
			cursor.Gap.To = deliveries[0].DeliveredAt
		}
	}
	var gapErr error
	if !cursor.Gap.From.IsZero() {
		if gapErr = c.reconcile(ctx, cursor.Gap); gapErr == nil {
			cursor.Gap = span{}
		}
	}
	if err := c.takeInMissed(ctx, deliveries); err != nil {
		return errors.Join(gapErr, err)
	}
	cursor.noteNewest(log)
	cursor.ReadAt = now
	err = c.save(ctx, logCursorName, cursor)
	c.logWasRead = c.logWasRead || err == nil
	return errors.Join(gapErr, err)
}

func latest(a, b time.Time) time.Time {
	if a.After(b) {
		return a
	}
	return b
}

// beginLog makes history of all that the log holds.
func (c *CatchUp) beginLog(ctx context.Context, now time.Time) error {
	log, err := c.logUntil(ctx, func(first, last github.Delivery) bool { return last.DeliveredAt.Before(first.DeliveredAt) })
	if err != nil {
		return err
	}
	cursor := logCursor{ReadAt: now, Began: now}
	cursor.noteNewest(log)
	cursor.Floor, c.logWasRead = cursor.NewestAt, true
	for _, d := range log {
		if !d.DeliveredAt.Before(cursor.Floor) {
			cursor.FloorIDs = append(cursor.FloorIDs, d.ID)
		}
	}
	return c.save(ctx, logCursorName, cursor)
}

// logRetries repeats a call that failed in passing. The log can only be read from
// its newest end, so if each failure began the round anew, a long log would
// never be got through on a bad day.
var logRetries = retry.Policy{First: 50 * time.Millisecond, Max: time.Second, Tries: 6, Judge: func(err error) (retry.Verdict, time.Time) {
	if until, limited := github.WaitUntil(err); limited || github.IsTransient(err) {
		return retry.Again, until
	}
	return retry.Stop, time.Time{}
}}

// logPage takes an App without a webhook to have an empty log.
func (c *CatchUp) logPage(ctx context.Context, from string) (page []github.Delivery, next string, err error) {
	err = retry.Do(ctx, logRetries, func() (err error) {
		page, next, err = c.github.Deliveries(ctx, from)
		return err
	})
	if from == "" && github.IsNotFound(err) {
		return nil, "", nil
	}
	return page, next, err
}

// logUntil reads the log, newest first, until what it has is enough.
func (c *CatchUp) logUntil(ctx context.Context, enough func(first, last github.Delivery) bool) (log []github.Delivery, err error) {
	for next := ""; ; {
		var page []github.Delivery
		if page, next, err = c.logPage(ctx, next); err != nil {
			return nil, err
		}
		if log = append(log, page...); next == "" || len(page) == 0 || enough(log[0], log[len(log)-1]) {
			return log, nil
		}
	}
}

// takeInMissed stops at a failure, to keep the order. A delivery that has done
// that once lets the later ones pass, though the cursor still waits for it.
func (c *CatchUp) takeInMissed(ctx context.Context, deliveries []github.Delivery) error {
	var errs []error
	for _, d := range deliveries {
		err := c.takeInLogged(ctx, d)
		if err == nil {
			delete(c.failedOnce, d.ID)
			continue
		}
		errs = append(errs, err)
		if _, limited := github.WaitUntil(err); limited || ctx.Err() != nil {
			break
		}
		if !c.failedOnce[d.ID] {
			c.failedOnce[d.ID] = true
			break
		}
	}
	return errors.Join(errs...)
}

func (c *CatchUp) takeInLogged(ctx context.Context, d github.Delivery) error {
	if stored, err := c.store.HasDelivery(ctx, d.GUID); err != nil || stored {
		return err
	}
	payload, err := retry.Get(ctx, logRetries, func() ([]byte, error) { return c.github.DeliveryPayload(ctx, d.ID) })
	if _, gone := github.Permanent(err); err != nil && !gone {
		return err
	}
	var delivery resume.Delivery
	if err == nil {
		delivery, err = webhook.Parse(d.GUID, d.Event, payload)
	}
	if err != nil {
		// It is not stored, so that a redelivery still counts.
		c.log.Error("a missed delivery cannot be read", "delivery", d.GUID, "event", d.Event, "error", err)
		return nil
	}
	duplicate, err := c.engine.Intake(ctx, delivery)
	if err == nil && !duplicate {
		c.log.Info("took in a missed delivery", "delivery", d.GUID, "event", d.Event)
	}
	return err
}
