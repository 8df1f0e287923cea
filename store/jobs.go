package store

import (
	"context"
	"crypto/sha256"
	"fmt"
	"log/slog"
	"time"

	"github.com/riverqueue/river"
)

// A job is only a wake-up call: what is to be done stands in the events, writes
// and runs tables. A repeated job is therefore harmless, and a lost one is
// replaced by [Store.Rearm], so River neither retries nor deduplicates them.

const (
	eventsQueue = "events"
	writesQueue = "writes"
	runsQueue   = "runs"

	anyNodeKind = "run"

	fetchCooldown   = time.Millisecond
	shortJobWorkers = 64
	shortJobTimeout = 5 * time.Minute
)

type eventsJob struct {
	TaskID string `json:"task_id"`
}

type writesJob struct {
	TaskID string `json:"task_id"`
}

type runJob struct {
	RunID string `json:"run_id"`
	node  string // the only one to take it; "" for any
}

func (eventsJob) Kind() string { return "apply_events" }
func (writesJob) Kind() string { return "send_writes" }

// Kind is how a job is addressed: a node fetches only the kinds that it knows.
// With a queue for each node instead, River could not keep one count of its slots.
func (j runJob) Kind() string {
	if j.node == "" {
		return anyNodeKind
	}
	return fmt.Sprintf("%s:%.8x", anyNodeKind, sha256.Sum256([]byte(j.node)))
}

func (eventsJob) InsertOpts() river.InsertOpts {
	return river.InsertOpts{Queue: eventsQueue, MaxAttempts: 1}
}

func (writesJob) InsertOpts() river.InsertOpts {
	return river.InsertOpts{Queue: writesQueue, MaxAttempts: 1}
}

func (runJob) InsertOpts() river.InsertOpts {
	return river.InsertOpts{Queue: runsQueue, MaxAttempts: 1}
}

func (tx *Tx) insertJobs(ctx context.Context) error {
	if len(tx.jobs) == 0 {
		return nil
	}
	var params []river.InsertManyParams
	for args := range tx.jobs {
		params = append(params, river.InsertManyParams{Args: args})
	}
	inserted, err := tx.store.jobs.InsertManyTx(ctx, tx.tx, params)
	if err != nil {
		return fmt.Errorf("inserting jobs: %w", err)
	}
	for _, result := range inserted {
		tx.queues[result.Job.Queue] = true
	}
	return nil
}

// Workers say what this node does. A nil function leaves that work to others.
type Workers struct {
	Events func(ctx context.Context, taskID string) error // applies the task's waiting events
	Writes func(ctx context.Context, taskID string) error // sends the task's pending writes

	// Run executes a queued run, or says how long to wait before it is offered
	// again, to any node. Its context ends when the grace period has.
	Run      func(ctx context.Context, runID string) (wait time.Duration, err error)
	RunSlots int
	Grace    time.Duration

	// Node is this node's name, as given to [Tx.SeeNode]. With it, the node is
	// the first to be offered the runs whose files it has.
	Node string
}

// Work runs jobs until ctx ends. It then takes no more, gives those under way
// the grace period, cancels them and waits for them to return.
func (s *Store) Work(ctx context.Context, w Workers) error {
	workers := river.NewWorkers()
	river.AddWorker(workers, &worker[eventsJob]{timeout: shortJobTimeout, work: func(ctx context.Context, job eventsJob) error {
		return w.Events(ctx, job.TaskID)
	}})
	river.AddWorker(workers, &worker[writesJob]{timeout: shortJobTimeout, work: func(ctx context.Context, job writesJob) error {
		return w.Writes(ctx, job.TaskID)
	}})
	runs := &worker[runJob]{timeout: -1, work: func(ctx context.Context, job runJob) error {
		wait, err := w.Run(ctx, job.RunID)
		if err == nil && wait > 0 {
			return s.snooze(ctx, job.RunID, wait)
		}
		return err
	}}
	river.AddWorker(workers, runs)
	if w.Node != "" {
		river.AddWorkerArgs(workers, runJob{node: w.Node}, runs)
	}
	var poll time.Duration // River's own, by default
	if !s.postgres() {
		poll = jobPatience // commits, freed slots and snooze wake their queues, so polling is mostly idle load
	}
	queues := map[string]river.QueueConfig{}
	if w.Events != nil {
		queues[eventsQueue] = river.QueueConfig{MaxWorkers: shortJobWorkers, FetchPollInterval: poll}
	}
	if w.Writes != nil {
		queues[writesQueue] = river.QueueConfig{MaxWorkers: shortJobWorkers, FetchPollInterval: poll}
	}
	if w.Run != nil {
		queues[runsQueue] = river.QueueConfig{MaxWorkers: w.RunSlots, FetchPollInterval: poll}
	}
	client, err := river.NewClient(s.driver, &river.Config{
		Queues: queues, Workers: workers, FetchOnlyKnownKinds: true, FetchCooldown: fetchCooldown,
		CompletedJobRetentionPeriod: time.Minute, CancelledJobRetentionPeriod: time.Hour, DiscardedJobRetentionPeriod: time.Hour,
		Logger: slog.New(quiet{s.log.Handler()}),
	})
	if err != nil {
		return fmt.Errorf("setting up the job queues: %w", err)
	}
	lasting := context.WithoutCancel(ctx)
	if err := client.Start(lasting); err != nil {
		return fmt.Errorf("starting the job queues: %w", err)
	}
	<-ctx.Done()
	grace, cancel := context.WithTimeout(lasting, w.Grace)
	defer cancel()
	if client.Stop(grace) != nil {
		return client.StopAndCancel(lasting)
	}
	return nil
}

type worker[Args river.JobArgs] struct {
	river.WorkerDefaults[Args]
	timeout time.Duration
	work    func(context.Context, Args) error
}

func (w *worker[Args]) Timeout(*river.Job[Args]) time.Duration { return w.timeout }

func (w *worker[Args]) Work(ctx context.Context, job *river.Job[Args]) error {
	return w.work(ctx, job.Args)
}

// quiet keeps River's routine reports out of the log.
type quiet struct{ slog.Handler }

func (q quiet) Enabled(ctx context.Context, level slog.Level) bool {
	return level >= slog.LevelWarn && q.Handler.Enabled(ctx, level)
}
