package runner

import (
	"context"
	"errors"
	"log/slog"
	"slices"

	"github.com/reprise-bot/reprise/internal/agent"
	"github.com/reprise-bot/reprise/resume"
)

// execution is one claim on a run: what all of its steps share.
type execution struct {
	log     *slog.Logger
	board   resume.Board
	lease   *lease
	journal *journal
	secrets *secrets
	report  *report

	// Once they are planned:
	network *allowlist   // nil if it is open
	routes  agent.Routes // nil if the agent calls its models itself

	toolless bool // a turn has shown that the agent's program cannot take Reprise's tools
}

func (r *Runner) newExecution(board resume.Board, task resume.Task, run resume.Run) *execution {
	x := &execution{log: r.log.With("task", board.TaskName(task.Number), "run", run.ID), board: board, secrets: newSecrets(r.redactor)}
	x.journal = newJournal(x.secrets.Mask)
	x.lease = newLease(r.engine, r.store, x, r.config.Runner.Lease, task, run)
	x.report = newReport(x, run.Lease())
	x.report.hideFolder(r.config.DataDir, "<data_dir>")
	x.report.hideFolder(r.getenv("HOME"), "~")
	return x
}

// execute works under two contexts. Anything that stops the agent ends the
// first; the second, for saving and reporting, lasts as long as the lease.
func (r *Runner) execute(serving context.Context, board resume.Board, task resume.Task, run resume.Run) error {
	x := r.newExecution(board, task, run)
	working, leased, release := x.lease.hold(serving, r.config.Runner.Timeout)
	defer release()
	x.log.Info("run started", "agent", run.Agent, "trigger", run.Trigger.Kind)

	p, err := r.plan(working, x, task, run)
	defer p.close()
	if errors.Is(err, errEndedByPlan) {
		x.log.Warn("run failed", "reason", p.run.Reason)
		return nil
	}
	if err == nil {
		err = x.follow(working, leased, p)
	}
	if err != nil {
		x.report.fail(causeOf(working, err))
	}
	x.network.close()
	return x.end(leased, p.purpose)
}

// follow takes a plan from opening its place to saving its work. It returns the
// error of a run that never got to work, and reports any later one itself.
func (x *execution) follow(working, leased context.Context, p *plan) error {
	place, err := p.open(working)
	if err != nil {
		return err
	}
	defer place.Close()
	where := place.Session()
	x.report.hideFolder(where.Home, "~")
	x.report.hideFolder(where.HostHome, "~")
	x.report.hideFolder(where.Dir, ".")
	x.report.hideFolder(where.HostDir, ".")

	finished, err := p.purpose.pursue(working, place)
	if err != nil {
		x.report.fail(causeOf(working, err))
	}

	saving, cancel := context.WithTimeout(leased, saveTimeout)
	defer cancel()
	p.purpose.pack(saving, place)
	if finished {
		x.deliver(saving, working, place)
	}
	x.save(saving, place, p.purpose)
	return nil
}

// causeOf prefers what stopped the work to what that led to.
func causeOf(working context.Context, err error) error {
	if working.Err() != nil {
		return context.Cause(working)
	}
	return err
}

// changedRun returns run as a decision left it.
func changedRun(d resume.Decision, run resume.Run) resume.Run {
	if i := slices.IndexFunc(d.Runs, func(r resume.Run) bool { return r.ID == run.ID }); i >= 0 {
		return d.Runs[i]
	}
	return run
}
