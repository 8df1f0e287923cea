package runner

import (
	"context"
	"errors"
	"time"

	"github.com/reprise-bot/reprise/internal/github"
	"github.com/reprise-bot/reprise/internal/worktree"
	"github.com/reprise-bot/reprise/resume"
	"github.com/reprise-bot/reprise/store"
)

const (
	firstRetryWait = 250 * time.Millisecond
	maxStoreWait   = 2 * time.Second
	maxRemoteWait  = 30 * time.Second
	remoteTries    = 6
)

// insist repeats a call to the database through an outage, until it has an
// answer or ctx ends.
func insist[T any](ctx context.Context, call func() (T, error)) (T, error) {
	for wait := firstRetryWait; ; wait = min(2*wait, maxStoreWait) {
		value, err := call()
		_, refused := errors.AsType[*resume.Refusal](err)
		if err == nil || refused || errors.Is(err, store.ErrNotFound) || !pause(ctx, wait) {
			return value, err
		}
	}
}

// reach repeats a call to GitHub or a git remote while waiting may help: a few
// times after a failure, and as long as it takes under a rate limit.
func reach[T any](ctx context.Context, call func() (T, error)) (T, error) {
	for try, wait := 1, firstRetryWait; ; try, wait = try+1, min(2*wait, maxRemoteWait) {
		value, err := call()
		_, hopeless := github.Permanent(err)
		_, unreachable := errors.AsType[*worktree.UnreachableError](err)
		_, limited := github.WaitUntil(err)
		passing := limited || (unreachable || github.IsTransient(err)) && try < remoteTries
		if hopeless || !passing || !pause(ctx, waitAfter(err, wait)) {
			return value, err
		}
	}
}

// waitAfter lengthens a wait to the end of the rate limit that err may be.
func waitAfter(err error, wait time.Duration) time.Duration {
	if until, limited := github.WaitUntil(err); limited {
		return max(wait, time.Until(until))
	}
	return wait
}

// pause reports whether the wait passed before ctx ended.
func pause(ctx context.Context, wait time.Duration) bool {
	select {
	case <-time.After(wait):
		return true
	case <-ctx.Done():
		return false
	}
}

// afterAwake calls f once the machine has been awake for d, unless ctx ends
// first. It counts ticks, of which a sleep of any length is one.
func afterAwake(ctx context.Context, d time.Duration, f func()) {
	for ; d > 0; d -= time.Second {
		if !pause(ctx, min(d, time.Second)) {
			return
		}
	}
	f()
}
