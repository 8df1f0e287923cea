package runner

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/reprise-bot/reprise/internal/engine"
	"github.com/reprise-bot/reprise/internal/placement"
	"github.com/reprise-bot/reprise/internal/workplace"
	"github.com/reprise-bot/reprise/resume"
	"github.com/reprise-bot/reprise/store"
)

const (
	busyWait = time.Second

	// A run that only another host can take is looked at this often, and fails
	// once that host's runner has been silent for longer than a restart takes.
	hostCheckWait = 30 * time.Second
	hostPatience  = 5 * time.Minute
)

// Name is what the store knows this node by.
func (r *Runner) Name() string { return r.node.Name }

// Run executes a queued run, or says how long to wait before it is offered
// again. When ctx ends it stops the agent, saves its work and queues it anew.
func (r *Runner) Run(ctx context.Context, runID string) (wait time.Duration, err error) {
	run, err := r.store.Run(ctx, runID)
	if errors.Is(err, store.ErrNotFound) || err == nil && run.Status != resume.Queued {
		return 0, nil
	}
	if err != nil {
		return 0, fmt.Errorf("loading run %s: %w", runID, err)
	}
	task, err := r.store.Task(ctx, run.TaskID)
	if err != nil {
		return 0, fmt.Errorf("loading the task of run %s: %w", runID, err)
	}
	board, err := r.store.Board(ctx, task.BoardID)
	if err != nil {
		return 0, fmt.Errorf("loading the board of run %s: %w", runID, err)
	}
	if host := placement.Host(task, run); host != "" && host != r.node.Host {
		return r.leaveToHost(ctx, run, host, board.TaskName(task.Number))
	}

	patience, cancel := context.WithTimeout(ctx, busyWait)
	defer cancel()
	unlock, ok := r.folders.lock(patience, task.ID)
	if !ok {
		return busyWait, nil
	}
	defer unlock()
	claim, err := r.engine.Submit(ctx, task.ID, resume.Claim{RunID: runID, Node: r.node.Name})
	switch {
	case engine.Refused(err, resume.Busy):
		return busyWait, nil
	case engine.Refused(err, resume.LeaseLost):
		return 0, nil
	case err != nil:
		return 0, fmt.Errorf("claiming run %s: %w", runID, err)
	}
	if run = changedRun(claim, run); run.Status != resume.Running {
		return 0, nil // a cap was reached while it was queued
	}
	return 0, r.execute(ctx, board, claim.Task, run)
}

// leaveToHost deals with a run whose session is in a folder on another machine.
// That one has a job of its own for it, so this job is only to see that the wait ends.
func (r *Runner) leaveToHost(ctx context.Context, run resume.Run, host, taskName string) (wait time.Duration, err error) {
	nodes, err := r.store.Nodes(ctx)
	if err != nil {
		return 0, fmt.Errorf("looking for the runner on %s: %w", host, err)
	}
	var seen time.Time
	for _, node := range nodes {
		if node.Host == host && node.SeenAt.After(seen) {
			seen = node.SeenAt
		}
	}
	// After an outage of all nodes, the first one back gives the others time too.
	if now := r.store.Now(); !seen.IsZero() && min(now.Sub(seen), now.Sub(r.startedAt)) < hostPatience {
		return hostCheckWait, nil
	}
	reason := workplace.Elsewhere(taskName)
	if !seen.IsZero() {
		reason += fmt.Sprintf(". Its runner has been down since %s; once that is back, you can also resume the task", seen.UTC().Format("2006-01-02 15:04 UTC"))
	}
	_, err = r.engine.Submit(ctx, run.TaskID, resume.Unrunnable{RunID: run.ID, Reason: reason})
	return 0, err
}
