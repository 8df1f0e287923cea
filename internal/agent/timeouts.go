package agent

import (
	"cmp"
	"time"
)

const (
	// defaultProviderWait is how long a program may wait for its provider. Left
	// alone, some would retry or sleep for hours while they hold a runner.
	defaultProviderWait = time.Minute
	// minRetries keeps two errors, far apart in one long answer, from ending a turn.
	minRetries = 3
	// defaultExitWait is how long a program may stay alive after its turn has ended.
	defaultExitWait = 10 * time.Second
)

// retries is a series of errors from the provider with no answer between them.
type retries struct {
	count int
	since time.Time
}

func (t *turn) providerWait() time.Duration { return cmp.Or(t.req.ProviderWait, defaultProviderWait) }

// retrying notes an error after which the program means to try again, in wait if
// it says so. It ends the program where that cannot help or would take too long.
func (t *turn) retrying(e reportedError, wait time.Duration) {
	t.step(StepNotice, "The model's provider answered: "+e.text, "")
	t.retries = retries{count: t.retries.count + 1, since: cmp.Or(t.retries.since, time.Now())}
	switch e.classify() {
	case RefusedKey, NoCredit, RefusedPicture:
		t.abort(e)
	case RefusedSession: // it may yet shorten the conversation
	default:
		t.willWait(e, cmp.Or(wait, max(0, time.Until(resetTime(e.text, time.Now()))), t.namedWait))
	}
}

// noteWait serves the programs that obey a Retry-After without passing it on.
func (t *turn) noteWait(_ reportedError, wait time.Duration) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.namedWait = wait
}

// willWait ends a program whose next try would come too late.
func (t *turn) willWait(e reportedError, wait time.Duration) {
	nextTry := time.Now().Add(wait)
	if wait > t.providerWait() {
		t.resetAt = cmp.Or(t.resetAt, nextTry)
		t.abort(e.passing())
	} else if t.retries.count >= minRetries && nextTry.Sub(t.retries.since) > t.providerWait() {
		t.abort(e.passing())
	}
}

// abortUnlessAnswered is for a program that sleeps before a retry without saying for how long.
func (t *turn) abortUnlessAnswered(e reportedError, within time.Duration) {
	t.setAlarm(within, func() { t.abort(e.passing()) })
}

// answered notes that the provider works.
func (t *turn) answered() {
	t.retries = retries{}
	if !t.closed {
		t.stopAlarm()
	}
}

// close notes the program's closing event. Nothing that it says later changes
// the outcome, and it is ended if something, such as a server that it started,
// keeps it alive.
func (t *turn) close() {
	if !t.closed {
		t.closed = true
		t.endIfIdle(cmp.Or(t.req.ExitWait, defaultExitWait))
	}
}

// endIfIdle ends a program whose turn is over, unless it exits or carries on in time.
func (t *turn) endIfIdle(within time.Duration) {
	t.setAlarm(within, func() {
		t.step(StepNotice, t.w.spec.Name+" stayed alive after its turn, and is being ended with all that it started.", "")
		t.outstayed = true
		t.stop()
	})
}

// setAlarm replaces the turn's one timer. The timer holds t.mu for ring.
func (t *turn) setAlarm(after time.Duration, ring func()) {
	t.stopAlarm()
	var alarm *time.Timer
	alarm = time.AfterFunc(after, func() {
		t.mu.Lock()
		defer t.mu.Unlock()
		if t.alarm == alarm {
			ring()
		}
	})
	t.alarm = alarm
}

func (t *turn) stopAlarm() {
	if t.alarm != nil {
		t.alarm.Stop()
		t.alarm = nil
	}
}
