package store

import (
	"cmp"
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
	timeout time.Duration // of each commit; default batchTimeout
}

type batchCall struct {
	fn   func(context.Context, *Tx) error
	done chan error
	gone <-chan struct{} // closed once the caller has stopped waiting
}

// Batch is like Update, but calls made at the same time share one commit. If
// any of them fails, each is tried again alone, so fn may run twice.
func (s *Store) Batch(ctx context.Context, fn func(context.Context, *Tx) error) error {
	call := batchCall{fn: fn, done: make(chan error, 1), gone: ctx.Done()}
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
		err := s.commitTogether(calls)
		for _, call := range calls {
			if err != nil && len(calls) > 1 {
				s.commitAlone(call)
			} else {
				call.done <- err
			}
		}
	}
}

// commitAlone passes over a call that nobody waits for, so that a stuck
// database does not cost a whole time-out for each.
func (s *Store) commitAlone(call batchCall) {
	select {
	case <-call.gone:
	default:
		call.done <- s.commitTogether([]batchCall{call})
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

func (s *Store) commitTogether(calls []batchCall) error {
	ctx, cancel := context.WithTimeout(context.Background(), cmp.Or(s.batches.timeout, batchTimeout))
	defer cancel()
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
