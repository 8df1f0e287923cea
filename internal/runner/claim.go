package runner

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/reprise-bot/reprise/internal/engine"
	"github.com/reprise-bot/reprise/resume"
	"github.com/reprise-bot/reprise/store"
)

const busyWait = time.Second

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
	if session := task.SessionOf(run); session.Linked() && session.Host != r.node.Host && !followsProcess(task, run) {
		return r.leaveToHost(ctx, run, session.Host, board.TaskName(task.Number))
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
func (r *Runner) leaveToHost(ctx context.Context, run resume.Run, host, taskName string) (wait time.Duration, err error) {
	nodes, err := r.store.Nodes(ctx)
	if err != nil {
		return 0, fmt.Errorf("looking for the runner on %s: %w", host, err)
	}
	if slices.ContainsFunc(nodes, func(n store.Node) bool { return n.Host == host }) {
		return busyWait, nil
	}
	_, err = r.engine.Submit(ctx, run.TaskID, resume.Unrunnable{RunID: run.ID, Reason: elsewhereText(taskName)})
	return 0, err
}

func elsewhereText(taskName string) string {
	return fmt.Sprintf("the session is in a folder on a machine that has no runner. There, run `bot resume %s --exec` to continue it yourself, "+
		"or `bot handoff %[1]s` to give it to the server", taskName)
}
