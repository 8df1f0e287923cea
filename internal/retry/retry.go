// Package retry repeats a call while waiting may help.
package retry

import (
	"context"
	"time"
)

// Verdict is what a failure means for the next try.
type Verdict int

// The verdicts on a failure.
const (
	Stop    Verdict = iota // waiting will not help
	Again                  // it uses up one of the tries
	Outwait                // it will pass, like an outage or a rate limit, and uses up no try
)

// Policy says when and how often to try again.
type Policy struct {
	First, Max time.Duration // the waits, which double from the one to the other
	Tries      int           // zero: until the context ends

	// Judge sorts a failure, and may name a time before which trying is no use.
	// Without it, every failure is tried again.
	Judge func(error) (_ Verdict, notBefore time.Time)
	// Waiting, if set, hears of each failure that is to be tried again.
	Waiting func(error)
}

// Wait is the pause after this many earlier failures.
func (p Policy) Wait(failures int) time.Duration {
	wait := p.First
	for ; failures > 0 && wait < p.Max; failures-- {
		wait *= 2
	}
	return min(wait, max(p.First, p.Max))
}

// Get returns what call returned last: on success, when the policy gives up, or when ctx ends.
func Get[T any](ctx context.Context, p Policy, call func() (T, error)) (T, error) {
	for failures, tries := 0, 0; ; failures++ {
		value, err := call()
		if err == nil || ctx.Err() != nil {
			return value, err
		}
		verdict, notBefore := Again, time.Time{}
		if p.Judge != nil {
			verdict, notBefore = p.Judge(err)
		}
		if verdict == Again {
			tries++
		}
		if verdict == Stop || p.Tries > 0 && tries >= p.Tries {
			return value, err
		}
		if p.Waiting != nil {
			p.Waiting(err)
		}
		if !Sleep(ctx, max(p.Wait(failures), time.Until(notBefore))) {
			return value, err
		}
	}
}

// Do is [Get] for a call that has no result.
func Do(ctx context.Context, p Policy, call func() error) error {
	_, err := Get(ctx, p, func() (struct{}, error) { return struct{}{}, call() })
	return err
}

// Sleep reports whether the wait passed before ctx ended.
func Sleep(ctx context.Context, wait time.Duration) bool {
	select {
	case <-time.After(wait):
		return true
	case <-ctx.Done():
		return false
	}
}
