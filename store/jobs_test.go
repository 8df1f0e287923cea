package store

import (
	"context"
	"errors"
	"sync"
	"testing"
	"time"

	"github.com/reprise-bot/reprise/resume"
)

func (f *fixture) enqueue(guid string) {
	f.update(func(tx *Tx) error {
		return errors.Join(tx.AddDelivery(f.ctx, Delivery{GUID: guid}), tx.Enqueue(f.ctx, f.taskID, guid, resume.Activity{Kind: resume.ItemClosed}))
	})
}

// jobsAfter loses all jobs, lets time pass, and counts those that Rearm makes.
func (f *fixture) jobsAfter(d time.Duration, kind string) int {
	f.loseJobs()
	f.pass(d)
	check(f.Rearm(f.ctx))
	check(f.Rearm(f.ctx))
	return f.jobCount(kind)
}

// work runs the workers until stop is called, which waits for them.
func (f *fixture) work(w Workers) (stop func()) {
	ctx, cancel := context.WithCancel(f.ctx)
	done := make(chan error)
	go func() { done <- f.Work(ctx, w) }()
	stop = sync.OnceFunc(func() { cancel(); check(receive(f.t, done)) })
	f.t.Cleanup(stop)
	return stop
}

func TestEventLine(t *testing.T) {
	const job = "apply_events"
	onBothDatabases(t, func(t *testing.T, f *fixture) {
		next := func() Event { return must(f.NextEvent(f.ctx, f.taskID)) }
		finish := func(e Event) error {
			return f.Update(f.ctx, func(tx *Tx) error { return tx.FinishEvent(f.ctx, e, "done") })
		}
		f.enqueue("a")
		f.enqueue("b")
		equal(t, "jobs for two events", f.jobCount(job), 1)
		equal(t, "jobs soon after a loss", f.jobsAfter(time.Second, job), 0)
		equal(t, "jobs a while after", f.jobsAfter(jobPatience, job), 1)

		a := next()
		f.update(func(tx *Tx) error { return tx.PostponeEvent(f.ctx, a, tx.now().Add(time.Minute), "later") })
		equal(t, "postponed", []any{next().GUID, next().Attempts}, []any{"a", 1})
		equal(t, "jobs while postponed", f.jobsAfter(59*time.Second, job), 0)
		equal(t, "jobs once due", f.jobsAfter(time.Second, job), 1)

		f.update(func(tx *Tx) error { return tx.ParkEvent(f.ctx, a, tx.now().Add(time.Minute), "aside") })
		equal(t, "behind a parked event", []any{next().GUID, next().Attempts}, []any{"b", 0})
		check(finish(next()))
		failsWith(t, "with only a parked event", errOf(f.NextEvent(f.ctx, f.taskID)), ErrNotFound)
		equal(t, "jobs once it is due", f.jobsAfter(time.Minute, job), 1)
		check(finish(next()))

		// A second job still holds a, whose number passes to c.
		f.enqueue("c")
		failsWith(t, "finishing twice", finish(a), ErrNotFound)
		f.update(func(tx *Tx) error {
			return errors.Join(tx.PostponeEvent(f.ctx, a, dawn, "stale"), tx.ParkEvent(f.ctx, a, dawn, "stale"))
		})
		equal(t, "untouched", []any{next().GUID, next().Attempts}, []any{"c", 0})
	})
}

func TestWriteClaims(t *testing.T) {
	const job = "send_writes"
	onBothDatabases(t, func(t *testing.T, f *fixture) {
		want := func(key, text string) {
			f.update(func(tx *Tx) error { return tx.Want(f.ctx, f.taskID, resume.Write{Key: key, Text: text}) })
		}
		claim := func() (Outgoing, error) { return f.ClaimWrite(f.ctx, f.taskID, time.Minute) }
		want("z", "first")
		want("a", "second")
		z := must(claim())
		equal(t, "first claim", []any{z.Text, z.Tried}, []any{"first", false})
		failsWith(t, "claiming beside another sender", errOf(claim()), ErrNotFound)

		want("z", "again")
		failsWith(t, "claiming what is wanted again", errOf(claim()), ErrNotFound)
		z.RemoteID, z.Digest = bigID, "sent"
		check(f.Settle(f.ctx, z))
		z = must(claim())
		equal(t, "wanted during its claim", []any{z.Text, z.RemoteID, z.Digest, z.Tried}, []any{"again", bigID, "sent", true})

		z.Failures, z.Problem, z.RetryAt = 1, "502", f.Now().Add(time.Hour)
		check(f.Settle(f.ctx, z))
		dead := must(claim())
		equal(t, "behind a write that waits", dead.Key, "a")
		equal(t, "jobs after its sender died", f.jobsAfter(time.Minute, job), 1)
		a := must(claim())
		check(f.Settle(f.ctx, dead))
		equal(t, "owed after a stale claim settled", must(f.Unsent(f.ctx, f.taskID, "a")), true)
		check(f.Settle(f.ctx, a))
		equal(t, "owed", must(f.Unsent(f.ctx, f.taskID, "a")), false)

		equal(t, "jobs before the retry", f.jobsAfter(time.Minute, job), 0)
		failsWith(t, "claiming before the retry", errOf(claim()), ErrNotFound)
		equal(t, "jobs at the retry", f.jobsAfter(time.Hour, job), 1)
		z = must(claim())
		equal(t, "failures", z.Failures, 1)

		z.Problem = "the App lacks a permission"
		check(f.Settle(f.ctx, z))
		equal(t, "jobs once it is given up", f.jobsAfter(time.Hour, job), 0)
		equal(t, "unsent", must(f.Unsent(f.ctx, f.taskID, "z")), true)
	})
}

func TestQueuedRunKeepsExactlyOneJob(t *testing.T) {
	onBothDatabases(t, func(t *testing.T, f *fixture) {
		run := f.queueRun(f.taskID)
		for _, state := range []string{"available", "scheduled"} {
			must(f.writeDB.ExecContext(f.ctx, "UPDATE river_job SET state = '"+state+"'"))
			f.pass(jobPatience)
			check(f.Rearm(f.ctx))
			equal(t, "jobs while one is "+state, f.jobCount("run"), 1)
		}
		equal(t, "jobs after a loss", f.jobsAfter(jobPatience, "run"), 1)

		run = f.decide(f.taskID, resume.Claim{RunID: run.ID}).Runs[0]
		equal(t, "jobs while it runs", f.jobsAfter(jobPatience, "run"), 0)
		f.decide(f.taskID, resume.Ended{Lease: run.Lease(), Failure: resume.UsageLimit})
		equal(t, "jobs while it is parked", f.jobsAfter(59*time.Minute, "run"), 0)
		equal(t, "jobs after that", f.jobsAfter(2*time.Minute, "run"), 1)
	})
}

func TestWorkDeliversEachKindOfJob(t *testing.T) {
	onBothDatabases(t, func(t *testing.T, f *fixture) {
		events, writes, runs := make(chan string, 9), make(chan string, 9), make(chan string, 9)
		waits := make(chan time.Duration, 2)
		waits <- time.Millisecond
		waits <- 0
		f.work(Workers{
			Events:   func(_ context.Context, id string) error { events <- id; return nil },
			Writes:   func(_ context.Context, id string) error { writes <- id; return nil },
			Run:      func(_ context.Context, id string) (time.Duration, error) { runs <- id; return <-waits, nil },
			RunSlots: 1,
		})
		f.enqueue("a")
		equal(t, "events", receive(t, events), f.taskID)
		run := f.queueRun(f.taskID)
		equal(t, "writes", receive(t, writes), f.taskID)
		equal(t, "the run, and again after its wait", []string{receive(t, runs), receive(t, runs)}, []string{run.ID, run.ID})
	})
}

func TestCommitWakesSQLiteWorkers(t *testing.T) {
	t.Parallel()
	f := newFixture(t, "")
	f.enqueue("a")
	equal(t, "wake-up", must(f.wake.WaitForNotification(f.ctx)).Payload, `{"queue":"events"}`)

	f.enqueue("b") // needs no job
	f.wake.announce(map[string]bool{eventsQueue: true})
	f.work(Workers{Events: func(context.Context, string) error { return nil }})
	for deadline := time.Now().Add(time.Minute); len(f.wake.queues) > 0; time.Sleep(time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("River does not listen for wake-ups")
		}
	}
}

func TestWorkKeepsToItsSlotsAndItsGrace(t *testing.T) {
	const grace = 200 * time.Millisecond
	onBothDatabases(t, func(t *testing.T, f *fixture) {
		for number := 2; number <= 4; number++ {
			f.queueRun(f.seeItem(appRepo, resume.Item{Number: number, Title: "Other"}).ID)
		}
		started, cancelled := make(chan string, 3), make(chan time.Time, 3)
		stop := f.work(Workers{RunSlots: 2, Grace: grace, Run: func(ctx context.Context, id string) (time.Duration, error) {
			started <- id
			<-ctx.Done()
			cancelled <- time.Now()
			return 0, nil
		}})
		receive(t, started)
		receive(t, started)
		stopping := time.Now()
		stop()
		equal(t, "further runs started, and runs ended", []int{len(started), len(cancelled)}, []int{0, 2})
		if had := receive(t, cancelled).Sub(stopping); had < grace {
			t.Errorf("a run was cancelled after %v, within its grace", had)
		}
	})
}

func TestASnoozedRunWakesItsQueue(t *testing.T) {
	f := newFixture(t, "")
	run := f.queueRun(f.taskID)
	must(f.wake.WaitForNotification(f.ctx))
	for len(f.wake.queues) > 0 {
		<-f.wake.queues
	}
	equal(t, "it is snoozed", f.snooze(f.ctx, run.ID, time.Millisecond) != nil, true)
	equal(t, "wake-up", receive(t, f.wake.queues), runsQueue)
}
