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
	"github.com/reprise-bot/reprise/internal/mcp"
	"github.com/reprise-bot/reprise/internal/worktree"
	"github.com/reprise-bot/reprise/resume"
)

const (
	// shutdownPatience is how long a run may take to save once the runner is stopping.
	shutdownPatience = 30 * time.Second
)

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

func (r *Runner) execute(ctx context.Context, board resume.Board, task resume.Task, run resume.Run) error {
	return r.newExecution(board, task, run).execute(ctx)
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
