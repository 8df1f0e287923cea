package laptop

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"os"
	"os/signal"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/reprise-bot/reprise/internal/api/wire"
	"github.com/reprise-bot/reprise/internal/retry"
	"github.com/reprise-bot/reprise/resume"
)

// maxRenewalGap bounds how long a stop goes unnoticed.
const maxRenewalGap = 2 * time.Second

// Why an agent is ended from outside.
var (
	errInterrupted = errors.New("the run was interrupted at the person's terminal")
	errStopped     = errors.New("the run was stopped")
)

func (f *foreground) leaseTerm() time.Duration {
	return time.Duration(f.lease.Seconds * float64(time.Second))
}

func (f *foreground) renewalGap() time.Duration { return min(f.leaseTerm()/4, maxRenewalGap) }

// heldLease is renewed until it is released or lost.
type heldLease struct {
	release func()
	loss    atomic.Pointer[error]
}

// lost returns why the lease is gone, or nil.
func (h *heldLease) lost() error {
	if err := h.loss.Load(); err != nil {
		return *err
	}
	return nil
}

// holdLease calls stopWork if the run is stopped or its lease lost. A stopped
// run keeps its lease, so that its work can still be saved.
func (f *foreground) holdLease(ctx context.Context, stopWork context.CancelCauseFunc) *heldLease {
	ctx, cancel := context.WithCancel(ctx)
	done := make(chan struct{})
	held := &heldLease{release: func() { cancel(); <-done }}
	go func() {
		defer close(done)
		if err := f.keepRenewing(ctx, stopWork); ctx.Err() == nil {
			err = fmt.Errorf("the run's lease is lost, so the agent was ended: %w", err)
			held.loss.Store(&err)
			stopWork(err)
		}
	}()
	return held
}

func (f *foreground) keepRenewing(ctx context.Context, stopWork context.CancelCauseFunc) error {
	for deadline := time.Now().Add(f.leaseTerm()); ; {
		if !retry.Sleep(ctx, f.renewalGap()) {
			return ctx.Err()
		}
		asked := time.Now()
		attempt, cancel := context.WithTimeout(ctx, f.leaseTerm()/2)
		run, err := f.Server.Renew(attempt, f.lease.Run)
		cancel()
		switch {
		case err == nil:
			deadline = asked.Add(f.leaseTerm())
			if run.Status != resume.Running {
				stopWork(errStopped)
			}
		case refused(err) || time.Now().After(deadline):
			return err
		}
	}
}

// end reports the run's end. It tries for as long as the lease could outlast a server that is away.
func (f *foreground) end(ctx context.Context, ending wire.Ending) (wire.Receipt, error) {
	for deadline := time.Now().Add(f.leaseTerm()); ; time.Sleep(f.renewalGap()) {
		receipt, err := f.Server.EndRun(ctx, f.lease.Run, ending)
		if err == nil || refused(err) || time.Now().After(deadline) {
			return receipt, err
		}
	}
}

// refused reports whether the server has given an answer that trying again will not change.
func refused(err error) bool {
	problem, ok := errors.AsType[*wire.Problem](err)
	return ok && problem.Status < http.StatusInternalServerError && problem.Status != http.StatusTooManyRequests
}

// catchSignals keeps this process alive until release is called. Ctrl-C is only
// swallowed here: at a terminal it is the agent's to handle.
func catchSignals(stopWork context.CancelCauseFunc) (release func()) {
	signals := make(chan os.Signal, 4)
	signal.Notify(signals, os.Interrupt, syscall.SIGTERM, syscall.SIGHUP, syscall.SIGPIPE)
	go func() {
		for s := range signals {
			if s == syscall.SIGTERM || s == syscall.SIGHUP {
				stopWork(errInterrupted)
			}
		}
	}()
	return func() {
		signal.Stop(signals)
		close(signals)
	}
}
