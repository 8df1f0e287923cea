package runner

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"sync"
	"time"

	"github.com/reprise-bot/reprise/internal/engine"
	"github.com/reprise-bot/reprise/internal/retry"
	"github.com/reprise-bot/reprise/internal/supervisor"
	"github.com/reprise-bot/reprise/internal/workplace"
	"github.com/reprise-bot/reprise/resume"
	"github.com/reprise-bot/reprise/store"
)

const (
	flushInterval = 200 * time.Millisecond
	// shutdownPatience is how long a run may take to save once the runner is stopping.
	shutdownPatience = 30 * time.Second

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
	stop    context.CancelCauseFunc // ends the work, but not the saving
	lost    context.CancelCauseFunc
	renewed chan struct{} // for the supervisor
	hurried chan struct{}

	renewing   sync.Mutex // keeps the log in order, and guards the next three
	unsent     []store.LogLine
	statusAt   time.Time
	statusWait time.Duration

	mu   sync.Mutex
	task resume.Task
	run  resume.Run
}

func newLease(e *engine.Engine, s *store.Store, x *execution, term time.Duration, task resume.Task, run resume.Run) *lease {
	return &lease{
		engine: e, store: s, log: x.log, journal: x.journal, term: term, claimed: run, local: x.board.Local(), renewed: make(chan struct{}, 1),
		hurried: make(chan struct{}, 1), statusAt: time.Now().Add(firstStatusWait), statusWait: firstStatusWait, task: task, run: run,
	}
}

// hold renews the lease until release is called. working ends when the run is stopped, reaches
// its time limit or has to make way for a shutdown; leased ends with the lease.
func (l *lease) hold(serving context.Context, timeout time.Duration) (working, leased context.Context, release func()) {
	letGo := l.engine.Hold(l.claimed.Lease())
	l.lasts, l.lost = context.WithCancelCause(context.WithoutCancel(serving))
	working, l.stop = context.WithCancelCause(l.lasts)
	var beside sync.WaitGroup
	beside.Go(func() { l.keep(l.lasts) })
	beside.Go(func() {
		afterAwake(working, timeout, func() {
			l.stop(fmt.Errorf("the run was stopped at its time limit of %s (runner.timeout); its work so far is kept", timeout))
		})
	})
	beside.Go(func() {
		select {
		case <-serving.Done():
			l.stop(errShutdown)
			afterAwake(l.lasts, shutdownPatience, func() { l.lost(errShutdown) })
		case <-l.lasts.Done():
		}
	})
	return working, l.lasts, func() {
		l.lost(nil)
		beside.Wait()
		letGo()
	}
}

// Latest returns the task and the run as of the last renewal.
func (l *lease) Latest() (resume.Task, resume.Run) {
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
		case <-l.hurried:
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

// hurry has the progress sent now, without waiting for that.
func (l *lease) hurry() {
	select {
	case l.hurried <- struct{}{}:
	default:
	}
}

// noticeStop needs no write. After an error, the next renewal notices instead.
func (l *lease) noticeStop(ctx context.Context) {
	if run, err := l.store.Run(ctx, l.claimed.ID); err == nil && run.Status == resume.Cancelled {
		l.stop(workplace.ErrStopped)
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
		l.stop(workplace.ErrStopped)
	}
	if l.fresh() {
		select {
		case l.renewed <- struct{}{}:
		default:
		}
	}
	return nil
}

func (l *lease) retries(ctx context.Context) retry.Policy { return storeRetries(ctx, l.store, l.log) }

// Confirm renews the lease now, through an outage of the database.
func (l *lease) Confirm(ctx context.Context) error { return l.confirmWith(ctx, nil) }

func (l *lease) confirmWith(ctx context.Context, also func(*store.Tx, resume.Task) error) error {
	return retry.Do(ctx, l.retries(ctx), func() error { return l.renew(ctx, also) })
}

// Submit has the rules decide one of the run's events, through an outage of the database.
func (l *lease) Submit(ctx context.Context, event resume.Event) (resume.Decision, error) {
	return l.submitWith(ctx, event, nil)
}

func (l *lease) submitWith(ctx context.Context, event resume.Event, also func(*store.Tx, resume.Decision) error) (resume.Decision, error) {
	return retry.Get(ctx, l.retries(ctx), func() (resume.Decision, error) { return l.engine.SubmitWith(ctx, l.claimed.TaskID, event, also) })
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
		if err := l.Confirm(ctx); err != nil {
			return err
		}
	}
}

// fresh reports whether a supervisor that starts counting now would be done in time.
func (l *lease) fresh() bool {
	_, run := l.Latest()
	return run.LeaseUntil.Sub(l.store.Now()) >= l.term*4/5
}

// Supervise runs a command that ends before the lease does. Only one may run at a time.
func (l *lease) Supervise(ctx context.Context, c supervisor.Command) (exitCode int, err error) {
	c.Lease, c.Renewed, c.Grace = l.term*3/5, l.renewed, min(l.term/5, supervisor.DefaultGrace)
	if !l.fresh() {
		if err := l.Confirm(ctx); err != nil {
			return -1, err
		}
	}
	exitCode, err = supervisor.Run(ctx, c)
	if errors.Is(err, supervisor.ErrLeaseExpired) || errors.Is(err, supervisor.ErrInterrupted) {
		l.stop(err)
	}
	return exitCode, err
}
