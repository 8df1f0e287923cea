package runner

import (
	"context"
	"log/slog"
	"sync"
	"time"

	"github.com/reprise-bot/reprise/internal/engine"
	"github.com/reprise-bot/reprise/internal/supervisor"
	"github.com/reprise-bot/reprise/resume"
	"github.com/reprise-bot/reprise/store"
)

const (
	flushInterval = 200 * time.Millisecond

	// The status comment is edited after this long, then after twice as long each time.
	firstStatusWait = 30 * time.Second
	maxStatusWait   = 10 * time.Minute
)

// lease keeps a claim on a run alive, and carries its log and progress along.
//
// Its term is spent in fifths. A renewal is due within the first. A supervisor
// that hears of none for three more ends its processes, and has the last for
// that. So they are gone before anyone can take the run over.
type lease struct {
	engine  *engine.Engine
	store   *store.Store
	log     *slog.Logger
	journal *journal
	term    time.Duration
	claimed resume.Run
	local   bool                    // the board has no thread, and so no status comment
	lasts   context.Context         // ends when the lease is lost or given up
	stop    context.CancelCauseFunc // called when the run has been cancelled
	lost    context.CancelCauseFunc
	renewed chan struct{} // for the supervisor

	renewing   sync.Mutex // keeps the log in order, and guards the next three
	unsent     []store.LogLine
	statusAt   time.Time
	statusWait time.Duration

	mu   sync.Mutex
	task resume.Task
	run  resume.Run
}

func (x *execution) newLease(lasts context.Context, stop, lost context.CancelCauseFunc) *lease {
	return &lease{
		engine: x.engine, store: x.store, log: x.log, journal: x.journal, term: x.config.Runner.Lease,
		claimed: x.run, local: x.board.Local(), lasts: lasts, stop: stop, lost: lost, renewed: make(chan struct{}, 1),
		statusAt: time.Now().Add(firstStatusWait), statusWait: firstStatusWait, task: x.task, run: x.run,
	}
}

// latest returns the task and the run as of the last renewal.
func (l *lease) latest() (resume.Task, resume.Run) {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.task, l.run
}

// keep renews until ctx ends: on time, when there is news, and when the task changes.
func (l *lease) keep(ctx context.Context) {
	changed := l.store.Watch(ctx, func(c store.Change) bool { return c.TaskID == l.claimed.TaskID && !c.Log })
	l.noticeStop(ctx) // one that came before the watch began
	due, flush := time.Tick(l.term/6), time.Tick(flushInterval)
	var failing bool
	for {
		select {
		case <-ctx.Done():
			return
		case <-changed:
			l.noticeStop(ctx)
			continue
		case <-flush:
			if !failing && !l.journal.hasNews() {
				continue
			}
		case <-due:
		}
		attempt, cancel := context.WithTimeout(ctx, max(l.term, maxStoreWait))
		err := l.renew(attempt, nil)
		cancel()
		if err != nil && !failing && ctx.Err() == nil {
			l.log.Warn("renewing the run's lease", "error", err)
		}
		failing = err != nil
	}
}

// noticeStop needs no write. After an error, the next renewal notices instead.
func (l *lease) noticeStop(ctx context.Context) {
	if run, err := l.store.Run(ctx, l.claimed.ID); err == nil && run.Status == resume.Cancelled {
		l.stop(errCancelled)
	}
}

// renew extends the lease. also, if set, commits only if the lease still holds.
func (l *lease) renew(ctx context.Context, also func(*store.Tx, resume.Task) error) error {
	l.renewing.Lock()
	defer l.renewing.Unlock()
	if len(l.unsent) == 0 {
		l.unsent = l.journal.take()
	}
	statusDue := !l.local && time.Now().After(l.statusAt)
	var task resume.Task
	run, err := l.engine.Renew(ctx, l.claimed, l.journal.progress(), l.unsent, func(tx *store.Tx, locked resume.Task) error {
		task = locked
		if statusDue {
			if err := tx.Want(ctx, task.ID, resume.StatusWrite(l.claimed)); err != nil {
				return err
			}
		}
		if also == nil {
			return nil
		}
		return also(tx, task)
	})
	if engine.Refused(err, resume.LeaseLost) {
		l.lost(err)
	}
	if err != nil {
		return err
	}
	l.unsent = nil
	if statusDue {
		l.statusWait = min(2*l.statusWait, maxStatusWait)
		l.statusAt = time.Now().Add(l.statusWait)
	}
	l.mu.Lock()
	l.task, l.run = task, run
	l.mu.Unlock()
	if run.Status == resume.Cancelled {
		l.stop(errCancelled)
	}
	if l.fresh() {
		select {
		case l.renewed <- struct{}{}:
		default:
		}
	}
	return nil
}

// confirm is renew, tried until the database answers.
func (l *lease) confirm(ctx context.Context, also func(*store.Tx, resume.Task) error) error {
	_, err := insist(ctx, func() (struct{}, error) { return struct{}{}, l.renew(ctx, also) })
	return err
}

// flush sends the rest of the log, which nobody can add to once the run has ended.
func (l *lease) flush(ctx context.Context) error {
	for {
		l.renewing.Lock()
		sent := len(l.unsent) == 0 && !l.journal.hasNews()
		l.renewing.Unlock()
		if sent {
			return nil
		}
		if err := l.confirm(ctx, nil); err != nil {
			return err
		}
	}
}

// fresh reports whether a supervisor that starts counting now would be done in time.
func (l *lease) fresh() bool {
	_, run := l.latest()
	return run.LeaseUntil.Sub(l.store.Now()) >= l.term*4/5
}

// bind makes a command end before the lease does. Only one may be bound at a time.
func (l *lease) bind(ctx context.Context, c *supervisor.Command) error {
	c.Lease, c.Renewed, c.Grace = l.term*3/5, l.renewed, min(l.term/5, supervisor.DefaultGrace)
	if l.fresh() {
		return nil
	}
	return l.confirm(ctx, nil)
}
