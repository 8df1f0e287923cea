package store

import (
	"context"
	"testing"
	"time"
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
		f.commitBatches()

		equal(t, "the slow call failed", <-slow.done != nil, true)
		failsWith(t, "the quick call", <-quick.done, nil)
		equal(t, "values", []string{must(f.Value(f.ctx, "quick")), must(f.Value(f.ctx, "abandoned"))}, []string{"set", ""})
	})
}
