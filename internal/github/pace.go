package github

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/reprise-bot/reprise/internal/retry"
)

const (
	defaultWritesPerMinute = 70
	defaultWritesPerHour   = 450
)

// afterTooQuick spaces an installation's writes once GitHub has found them too quick.
var afterTooQuick = retry.Policy{First: 2 * time.Second, Max: maxBackoff}

// Priority decides how much of an installation's write allowance a write may use.
type Priority int

const (
	Progress Priority = iota - 1 // edits that a later one replaces: half
	Normal                       // nine tenths
	Question                     // all of it
)

func (p Priority) share(allowance int) int {
	switch p {
	case Question:
	case Progress:
		allowance /= 2
	default:
		allowance = allowance * 9 / 10
	}
	return max(allowance, 1)
}

// WriteLog remembers each installation's writes for at least an hour. GitHub
// counts them across all nodes, so those must share one.
type WriteLog interface {
	// NthLatest returns when the nth latest write was, counting from 1, or zero if there were fewer.
	NthLatest(ctx context.Context, installationID int64, n int) (time.Time, error)
	Add(ctx context.Context, installationID int64, at time.Time) error
}

// ownWrites is the log of a process that is alone.
type ownWrites struct {
	mu    sync.Mutex
	times map[int64][]time.Time // oldest first
}

func (l *ownWrites) NthLatest(_ context.Context, installationID int64, n int) (time.Time, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if times := l.times[installationID]; n <= len(times) {
		return times[len(times)-n], nil
	}
	return time.Time{}, nil
}

func (l *ownWrites) Add(_ context.Context, installationID int64, at time.Time) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.times[installationID] = slices.DeleteFunc(append(l.times[installationID], at), func(t time.Time) bool { return at.Sub(t) >= time.Hour })
	return nil
}

type writeLimit struct {
	window    time.Duration
	allowance int
}

// pace is what this node knows of one installation's writing.
type pace struct {
	mu          sync.Mutex // held from counting to adding, so that a race oversteps by at most one write a node
	pausedUntil time.Time
	pauses      int // since the last write that went through
}

// reserveWrite counts one write, or says when there will be room for it.
func (c *Client) reserveWrite(ctx context.Context, inst *installation, priority Priority) error {
	inst.pace.mu.Lock()
	defer inst.pace.mu.Unlock()
	now, until := c.now(), inst.pace.pausedUntil
	for _, limit := range c.limits {
		at, err := c.writes.NthLatest(ctx, inst.id, priority.share(limit.allowance))
		if err != nil {
			return &TransientError{fmt.Errorf("counting recent writes: %w", err)}
		}
		if free := at.Add(limit.window); free.After(until) {
			until = free
		}
	}
	if until.After(now) {
		return &WaitError{until, "pacing writes to stay under GitHub's content limits"}
	}
	if err := c.writes.Add(ctx, inst.id, now); err != nil {
		return &TransientError{fmt.Errorf("counting a write: %w", err)}
	}
	return nil
}

// observe pauses writing if a write was too quick, and returns its error.
func (p *pace) observe(now time.Time, err error) error {
	p.mu.Lock()
	defer p.mu.Unlock()
	if err == nil {
		p.pauses = 0
	}
	if !errors.Is(err, errTooQuick) {
		return err
	}
	if !now.Before(p.pausedUntil) { // a write that was already under way must not double the pause
		p.pausedUntil, p.pauses = now.Add(afterTooQuick.Wait(p.pauses)), p.pauses+1
	}
	return &WaitError{p.pausedUntil, errTooQuick.Error()}
}
