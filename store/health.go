package store

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"sync"
	"time"
)

const (
	probeInterval = 2 * time.Second
	probeTimeout  = 5 * time.Second

	// probeSize is about what a delivery needs. A smaller write could still fit
	// into the last free pages of a full disk.
	probeSize = 32 << 10
)

// health remembers the latest probe, which may still be under way.
type health struct {
	dir string // of the SQLite file

	mu     sync.Mutex
	latest *probe
}

type probe struct {
	done  chan struct{} // closed once the other fields are set
	err   error
	ended time.Time
}

// Check reports whether the database takes writes, by committing one. Callers
// share a result for two seconds, so it may be called at any rate.
func (s *Store) Check(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, probeTimeout)
	defer cancel()
	p := s.currentProbe()
	select {
	case <-p.done:
		return p.err
	case <-ctx.Done():
		return fmt.Errorf("waiting for the database: %w", ctx.Err())
	}
}

func (s *Store) currentProbe() *probe {
	s.health.mu.Lock()
	defer s.health.mu.Unlock()
	if p := s.health.latest; p != nil && !p.stale(s.now()) {
		return p
	}
	p := &probe{done: make(chan struct{})}
	s.health.latest = p
	go func() {
		defer close(p.done)
		if p.err = s.tryWrite(); p.err == nil && !s.postgres() {
			p.err = tryDisk(s.health.dir)
		}
		p.ended = s.now()
	}()
	return p
}

func (p *probe) stale(now time.Time) bool {
	select {
	case <-p.done:
		return now.Sub(p.ended).Abs() >= probeInterval
	default:
		return false
	}
}

// tryWrite commits a change that reaches the disk and leaves no row behind.
func (s *Store) tryWrite() error {
	ctx, cancel := context.WithTimeout(context.Background(), probeTimeout)
	defer cancel()
	name := "probe " + NewID()
	err := s.Update(ctx, func(tx *Tx) error {
		if err := tx.SetValue(ctx, name, strings.Repeat(".", probeSize)); err != nil {
			return err
		}
		return tx.q.DeleteServerValue(ctx, name)
	})
	if err != nil {
		return fmt.Errorf("writing to the database: %w", err)
	}
	return nil
}

// tryDisk notices a full disk while SQLite is still reusing space that it has.
func tryDisk(dir string) error {
	file, err := os.CreateTemp(dir, ".probe-*")
	if err == nil {
		_, err = file.Write(make([]byte, probeSize))
		err = errors.Join(err, file.Close(), os.Remove(file.Name()))
	}
	if err != nil {
		return fmt.Errorf("writing to the database's disk: %w", err)
	}
	return nil
}

// Backlog is the work that all nodes together have yet to do.
type Backlog struct {
	Events Line // aged from their delivery
	Writes Line // aged from when they were last wanted or tried
	Runs   Line // queued ones, aged from their creation

	FailingWrites int // among Writes, those whose last attempt failed
	Running       int // runs that hold a lease
}

// Line describes one kind of waiting work.
type Line struct {
	Depth int
	Age   time.Duration // of the oldest; zero if nothing waits
}

// Backlog counts the work that waits.
func (r reader) Backlog(ctx context.Context) (Backlog, error) {
	events, eventsErr := r.q.EventBacklog(ctx)
	writes, writesErr := r.q.WriteBacklog(ctx)
	runs, runsErr := r.q.RunBacklog(ctx)
	if err := errors.Join(eventsErr, writesErr, runsErr); err != nil {
		return Backlog{}, fmt.Errorf("counting waiting work: %w", err)
	}
	line := func(depth, oldest int64) Line {
		if oldest == 0 {
			return Line{Depth: int(depth)}
		}
		return Line{Depth: int(depth), Age: max(0, r.now().Sub(instant(oldest)))}
	}
	return Backlog{
		Events: line(events.Depth, events.Oldest), Writes: line(writes.Depth, writes.Oldest), Runs: line(runs.Depth, runs.Oldest),
		FailingWrites: int(writes.Failing), Running: int(runs.Running),
	}, nil
}
