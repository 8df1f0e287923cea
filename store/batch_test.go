package store

import (
	"context"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/reprise-bot/reprise/internal/db"
	"github.com/reprise-bot/reprise/resume"
)

func TestSlowCallDoesNotSpendTheOthersTime(t *testing.T) {
	onBothDatabases(t, func(t *testing.T, f *fixture) {
		f.batches.timeout = time.Second
		slow := batchCall{done: make(chan error, 1), fn: func(ctx context.Context, tx *Tx) error {
			for {
				if _, err := tx.Value(ctx, "anything"); err != nil { // until its time is up
					return err
				}
				time.Sleep(10 * time.Millisecond)
			}
		}}
		setting := func(name string, gone <-chan struct{}) batchCall {
			return batchCall{done: make(chan error, 1), gone: gone, fn: func(ctx context.Context, tx *Tx) error { return tx.SetValue(ctx, name, "set") }}
		}
		left := make(chan struct{})
		close(left)
		quick := setting("quick", nil)
		f.batches.waiting = []batchCall{slow, setting("abandoned", left), quick}
		f.batches.commitAll()

		equal(t, "the slow call failed", <-slow.done != nil, true)
		failsWith(t, "the quick call", <-quick.done, nil)
		equal(t, "values", []string{must(f.Value(f.ctx, "quick")), must(f.Value(f.ctx, "abandoned"))}, []string{"set", ""})
	})
}

func TestRenewalsDoNotQueueBehindOtherWrites(t *testing.T) {
	onBothDatabases(t, func(t *testing.T, f *fixture) {
		const runs = 20
		var leases []resume.Lease
		for number := 2; number < 2+runs; number++ {
			leases = append(leases, f.claim(f.queueOther(number), "one").Lease())
		}
		others := 100 * cap(f.writers)
		var writers, renewals sync.WaitGroup
		var written atomic.Int64
		begun := make(chan struct{}, others)
		busy, relax := context.WithCancel(f.ctx)
		for range others {
			writers.Go(func() {
				_ = f.Update(busy, func(*Tx) error { // the last ones are called off
					begun <- struct{}{}
					time.Sleep(50 * time.Millisecond) // a slow disk
					written.Add(1)
					return nil
				})
			})
		}
		receive(t, begun)
		receive(t, begun)
		for _, lease := range leases {
			renewals.Go(func() {
				failsWith(t, "renewing", f.Update(db.Urgent(f.ctx), func(tx *Tx) error {
					return errOf(tx.Renew(f.ctx, lease, time.Hour, resume.Progress{}))
				}), nil)
			})
		}
		renewals.Wait()
		if before := written.Load(); before > int64(others/2) {
			t.Errorf("%d of %d other writes went before the last renewal", before, others)
		}
		relax()
		writers.Wait()
		equal(t, "the first lease to end", must(f.LeasedRuns(f.ctx))[0].LeaseUntil, f.Now().Add(time.Hour))
	})
}
