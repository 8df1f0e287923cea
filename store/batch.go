package store

import (
	"context"
	"fmt"
	"sync"
	"time"
)

const (
	maxBatch     = 256
	batchTimeout = 8 * time.Second // GitHub waits ten for its answer
)

type batcher struct {
	mu      sync.Mutex
	waiting []batchCall
	running bool
}

type batchCall struct {
	fn   func(context.Context, *Tx) error
	done chan error
}

// Batch is like Update, but calls made at the same time share one commit. If
// any of them fails, each is tried again alone, so fn may run twice.
func (s *Store) Batch(ctx context.Context, fn func(context.Context, *Tx) error) error {
	call := batchCall{fn: fn, done: make(chan error, 1)}
	b := &s.batches
	b.mu.Lock()
	b.waiting = append(b.waiting, call)
	if !b.running {
		b.running = true
		go s.commitBatches()
	}
	b.mu.Unlock()
	select {
	case err := <-call.done:
		return err
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

func (s *Store) commitBatches() {
	for calls := s.batches.take(); len(calls) > 0; calls = s.batches.take() {
		ctx, cancel := context.WithTimeout(context.Background(), batchTimeout)
		err := s.commitTogether(ctx, calls)
		for i, call := range calls {
			if err != nil && len(calls) > 1 {
				call.done <- s.commitTogether(ctx, calls[i:i+1])
			} else {
				call.done <- err
			}
		}
		cancel()
	}
}

func (b *batcher) take() []batchCall {
	b.mu.Lock()
	defer b.mu.Unlock()
	n := min(len(b.waiting), maxBatch)
	calls := b.waiting[:n:n]
	b.waiting, b.running = b.waiting[n:], n > 0
	return calls
}

func (s *Store) commitTogether(ctx context.Context, calls []batchCall) error {
	return s.Update(ctx, func(tx *Tx) (err error) {
		defer func() {
			if p := recover(); p != nil { // this goroutine is not the caller's, who could not catch it
				err = fmt.Errorf("panic in a shared commit: %v", p)
			}
		}()
		// The SQLite driver starts a goroutine for each statement whose context
		// can end. The transaction's own context bounds them all.
		statements := ctx
		if !s.postgres() {
			statements = context.WithoutCancel(ctx)
		}
		for _, call := range calls {
			if err := call.fn(statements, tx); err != nil {
				return err
			}
		}
		return nil
	})
}
