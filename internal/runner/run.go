package runner

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"sync"
	"time"

	"github.com/reprise-bot/reprise/config"
	"github.com/reprise-bot/reprise/internal/agent"
	"github.com/reprise-bot/reprise/internal/engine"
	"github.com/reprise-bot/reprise/internal/mcp"
	"github.com/reprise-bot/reprise/internal/worktree"
	"github.com/reprise-bot/reprise/resume"
	"github.com/reprise-bot/reprise/store"
)

const (
	busyWait = time.Second
	// shutdownPatience is how long a run may take to save once the runner is stopping.
	shutdownPatience = 30 * time.Second
)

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
	return 0, r.newExecution(board, claim.Task, run).execute(ctx)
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

// followsProcess reports whether a template has the last word on the run's session.
func followsProcess(task resume.Task, run resume.Run) bool {
	return task.Process != nil && task.Process.Status == resume.ProcessRunning && run.Trigger.Kind != resume.ByPublish
}

// changedRun returns run as a decision left it.
func changedRun(d resume.Decision, run resume.Run) resume.Run {
	if i := slices.IndexFunc(d.Runs, func(r resume.Run) bool { return r.ID == run.ID }); i >= 0 {
		return d.Runs[i]
	}
	return run
}

// execution is one claim on a run.
type execution struct {
	*Runner
	log       *slog.Logger
	board     resume.Board
	task      resume.Task // as of the claim and the plan; the lease has the latest
	run       resume.Run
	lease     *lease
	claimedAt time.Time
	stop      context.CancelCauseFunc // ends the work, but not the saving

	token   string // the agent's, for asking
	secrets *secrets
	journal *journal

	agent   *agent.Agent // nil in a run that only publishes
	session agent.Session
	copy    localCopy

	// These stay zero for a linked session.
	repoFile config.RepoFile
	mirror   *worktree.Mirror
	branches worktree.Task
	tree     *worktree.Tree

	report   resume.Ended // filled in as the run goes
	cause    error        // of the failure in the report
	unstored unstored
	ran      bool // the session has turns to save
	finished bool // the work is complete and verified
}

func (r *Runner) newExecution(board resume.Board, task resume.Task, run resume.Run) *execution {
	x := &execution{
		Runner: r, log: r.log.With("task", board.TaskName(task.Number), "run", run.ID),
		board: board, task: task, run: run, claimedAt: run.LeaseUntil.Add(-r.config.Runner.Lease),
		token: mcp.NewToken(), report: resume.Ended{Lease: run.Lease()},
	}
	x.secrets = newSecrets(r.redactor)
	x.secrets.add(x.token)
	x.journal = newJournal(x.secrets.mask)
	return x
}

// execute works under two contexts. Anything that stops the agent ends the
// first; the second, for saving, lasts as long as the lease.
func (x *execution) execute(serving context.Context) error {
	defer x.engine.Hold(x.run.Lease())()
	var beside sync.WaitGroup
	defer beside.Wait()
	leased, release := context.WithCancelCause(context.WithoutCancel(serving))
	defer release(nil)
	working, stop := context.WithCancelCause(leased)
	defer stop(nil)
	x.stop, x.lease = stop, x.newLease(leased, stop, release)

	beside.Go(func() { x.lease.keep(leased) })
	beside.Go(func() {
		timeout := x.config.Runner.Timeout
		afterAwake(working, timeout, func() {
			stop(fmt.Errorf("the run was stopped at its time limit of %s (runner.timeout); its work so far is kept", timeout))
		})
	})
	beside.Go(func() {
		select {
		case <-serving.Done():
			stop(errShutdown)
			afterAwake(leased, shutdownPatience, func() { release(errShutdown) })
		case <-leased.Done():
		}
	})

	x.log.Info("run started", "agent", x.run.Agent, "trigger", x.run.Trigger.Kind)
	err := x.work(working)
	if err != nil && working.Err() != nil {
		err = context.Cause(working)
	}
	if errors.Is(err, errEndedByPlan) {
		x.log.Warn("run failed", "reason", x.run.Reason)
		return nil
	}
	return x.finish(leased, working, err)
}

// work takes the run as far as it goes. Its error becomes the run's reason.
func (x *execution) work(ctx context.Context) error {
	if err := x.sandbox.Check(); err != nil {
		return err
	}
	if !x.task.SessionOf(x.run).Linked() || followsProcess(x.task, x.run) {
		if err := x.openRepository(ctx); err != nil {
			return err
		}
		if err := x.plan(ctx); err != nil {
			return err
		}
	}
	if x.run.Trigger.Kind == resume.ByPublish {
		return x.readyApprovedWork(ctx)
	}
	if err := x.chooseAgent(); err != nil {
		return err
	}
	if err := x.openFolder(ctx); err != nil {
		return err
	}
	if err := x.restoreSession(ctx); err != nil {
		return err
	}
	prompt, err := x.prompt(ctx)
	if err != nil {
		return err
	}
	return x.converse(ctx, prompt)
}

func (x *execution) plan(ctx context.Context) error {
	if !followsProcess(x.task, x.run) {
		return nil
	}
	planned, err := x.submit(ctx, resume.Plan{Lease: x.run.Lease(), Templates: x.repoFile.Templates(x.config.Templates())})
	if err != nil {
		return err
	}
	x.task, x.run = planned.Task, changedRun(planned, x.run)
	if x.run.Status == resume.Failed {
		return errEndedByPlan
	}
	return nil
}

func (x *execution) submit(ctx context.Context, event resume.Event) (resume.Decision, error) {
	return insist(ctx, func() (resume.Decision, error) { return x.engine.Submit(ctx, x.task.ID, event) })
}

func (x *execution) taskName() string { return x.board.TaskName(x.task.Number) }

// slash writes a slash command as people type it here.
func (x *execution) slash(command string) string {
	return fmt.Sprintf("`/%s %s`", x.engine.Names().Handle, command)
}
