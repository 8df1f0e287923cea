package app

import (
	"context"
	"sync"
	"time"

	"github.com/reprise-bot/reprise/internal/db"
	"github.com/reprise-bot/reprise/internal/retry"
	"github.com/reprise-bot/reprise/store"
)

const (
	refusalsSaveGap = time.Second
	refusalsQuiet   = 24 * time.Hour // after which a count starts afresh
)

// refusals counts, by reason, the deliveries that were refused for their
// signature. Anyone can send one, so none costs a write of its own.
type refusals struct {
	mu    sync.Mutex
	times map[string]int64
}

func (r *refusals) add(reason string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.times == nil {
		r.times = map[string]int64{}
	}
	r.times[reason]++
}

func (r *refusals) take() (times map[string]int64) {
	r.mu.Lock()
	defer r.mu.Unlock()
	times, r.times = r.times, nil
	return times
}

// saveRefusals adds this node's counts to those that the Activity page shows.
func (a *App) saveRefusals(ctx context.Context) {
	for retry.Sleep(ctx, refusalsSaveGap) {
		for reason, times := range a.refusals.take() {
			now := a.store.Now()
			count := db.CountRefusedDeliveriesParams{Reason: reason, Times: times, Now: now.UnixMilli(), QuietSince: now.Add(-refusalsQuiet).UnixMilli()}
			err := a.store.Update(ctx, func(tx *store.Tx) error { return db.Of(tx).CountRefusedDeliveries(ctx, count) })
			if err != nil && ctx.Err() == nil {
				a.log.Error("counting refused deliveries", "error", err)
			}
		}
	}
}
