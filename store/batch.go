package store

import (
	"context"
	"fmt"
	"sync"
	"time"
)

const (
	maxBatch      = 256
	batchTimeout  = 8 * time.Second // GitHub waits ten for its answer
	urgentTimeout = 5 * time.Minute // a renewal may carry a run's whole save
)

// batcher commits together the calls that came during its last commit.
type batcher struct {
	store   *Store
	update  func(context.Context, func(*Tx) error) error
	timeout time.Duration // of each commit

	mu      sync.Mutex
	waiting []batchCall
	running bool
}

type batchCall struct {
	fn   func(context.Context, *Tx) error
	done chan error
	gone <-chan struct{} // closed once the caller has stopped waiting
}

func (c batchCall) abandoned() bool {
	select {
	case <-c.gone:
		return true
	default:
		return false
	}
}

// Batch is like Update, but calls made at the same time share one commit. If
// any of them fails, each is tried again alone, so fn may run twice.
func (s *Store) Batch(ctx context.Context, fn func(context.Context, *Tx) error) error {
	return s.batches.do(ctx, fn)
}

func (b *batcher) do(ctx context.Context, fn func(context.Context, *Tx) error) error {
	call := batchCall{fn: fn, done: make(chan error, 1), gone: ctx.Done()}
	b.mu.Lock()
	b.waiting = append(b.waiting, call)
	if !b.running {
		b.running = true
		go b.commitAll()
	}
	b.mu.Unlock()
	select {
	case err := <-call.done:
		return err
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

func (b *batcher) commitAll() {
	for calls := b.take(); len(calls) > 0; calls = b.take() {
		err := b.commit(calls)
		for i, call := range calls {
			switch {
			case err == nil || len(calls) == 1:
				call.done <- err
			case !call.abandoned(): // or a stuck database would cost a whole time-out for each
				call.done <- b.commit(calls[i : i+1])
			}
		}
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

func (b *batcher) commit(calls []batchCall) error {
	ctx, cancel := context.WithTimeout(context.Background(), b.timeout)
	defer cancel()
	return b.update(ctx, func(tx *Tx) (err error) {
		defer func() {
			if p := recover(); p != nil { // this goroutine is not the caller's, who could not catch it
				err = fmt.Errorf("panic in a shared commit: %v", p)
			}
		}()
		statements := b.store.forStatements(ctx)
		for _, call := range calls {
			if err := call.fn(statements, tx); err != nil {
				return err
			}
		}
		return nil
	})
}
