package catchup

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/reprise-bot/reprise/internal/github"
	"github.com/reprise-bot/reprise/resume"
	"github.com/reprise-bot/reprise/webhook"
)

const (
	logCursorName = "log"

	// logRetention is how long github.com keeps deliveries.
	logRetention = 3 * 24 * time.Hour
)

// logCursor is how far the delivery log has been read. Its times are GitHub's.
type logCursor struct {
	History int64     `json:"history"` // deliveries up to this id came before the first start
	Newest  int64     `json:"newest"`  // the newest id in the log when it was last read
	ReadAt  time.Time `json:"read_at"`
	Began   time.Time `json:"began"`        // the first start
	Gap     span      `json:"gap,omitzero"` // what the log had lost, until that is reconciled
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
	since := cursor.ReadAt.Add(-overlap)
	deliveries, newest, reached, err := c.deliveriesSince(ctx, cursor, since)
	if err != nil {
		return err
	}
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
	cursor.Newest, cursor.ReadAt = newest, now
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
	page, _, err := c.logPage(ctx, "")
	if err != nil {
		return err
	}
	cursor := logCursor{ReadAt: now, Began: now}
	for _, d := range page {
		cursor.History = max(cursor.History, d.ID)
	}
	cursor.Newest, c.logWasRead = cursor.History, true
	return c.save(ctx, logCursorName, cursor)
}

// persist repeats a call that failed in passing. The log can only be read from
// its newest end, so if each failure began the round anew, a long log would
// never be got through on a bad day.
func persist(ctx context.Context, call func() error) error {
	const tries, firstWait = 6, 25 * time.Millisecond
	for try := 1; ; try++ {
		err := call()
		until, limited := github.WaitUntil(err)
		if try == tries || ctx.Err() != nil || !limited && !github.IsTransient(err) {
			return err
		}
		sleep(ctx, max(time.Until(until), firstWait<<try))
	}
}

// logPage takes an App without a webhook to have an empty log.
func (c *CatchUp) logPage(ctx context.Context, from string) (page []github.Delivery, next string, err error) {
	err = persist(ctx, func() (err error) {
		page, next, err = c.github.Deliveries(ctx, from)
		return err
	})
	if from == "" && github.IsNotFound(err) {
		return nil, "", nil
	}
	return page, next, err
}

// deliveriesSince reads the log back to a time, and returns it oldest first.
// reached reports whether the log still goes back to what was last read.
func (c *CatchUp) deliveriesSince(ctx context.Context, cursor logCursor, since time.Time) (deliveries []github.Delivery, newest int64, reached bool, err error) {
	for next, more := "", true; more; more = more && next != "" {
		var page []github.Delivery
		if page, next, err = c.logPage(ctx, next); err != nil {
			return nil, 0, false, err
		}
		for _, d := range page {
			newest = max(newest, d.ID)
			if d.ID <= cursor.History || d.DeliveredAt.Before(since) && d.ID <= cursor.Newest {
				more = false
			} else {
				deliveries = append(deliveries, d)
			}
			reached = reached || d.ID <= cursor.Newest
		}
	}
	slices.Reverse(deliveries)
	return deliveries, newest, reached, nil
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
	var payload []byte
	err := persist(ctx, func() (err error) {
		payload, err = c.github.DeliveryPayload(ctx, d.ID)
		return err
	})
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
