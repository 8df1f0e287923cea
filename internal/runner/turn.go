package runner

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/reprise-bot/reprise/internal/agent"
	"github.com/reprise-bot/reprise/internal/github"
	"github.com/reprise-bot/reprise/resume"
)

const (
	maxVerifyReturns = 2
	// budgetGrace lets an agent exit by itself, since some tell their cost only in their last words.
	budgetGrace = time.Second
)

// prompt waits for as long as GitHub cannot say who may be heard.
func (x *execution) prompt(ctx context.Context) (string, error) {
	briefing, err := x.engine.Briefing(ctx, x.task, x.run)
	for wait := firstRetryWait; err != nil; wait = min(2*wait, maxRemoteWait) {
		if _, hopeless := github.Permanent(err); hopeless {
			return "", err
		}
		x.warn("The discussion cannot be read yet", err)
		if !pause(ctx, waitAfter(err, wait)) {
			return "", err
		}
		briefing, err = x.engine.Briefing(ctx, x.task, x.run)
	}
	briefing.AskTool = x.agent.AskToolSeenAs()
	if x.tree != nil {
		briefing.Guidance, briefing.Conflicts = x.guidance(ctx), x.tree.Conflicts
		if briefing.Artifacts, err = x.tree.Artifacts(); err != nil {
			x.warn("Earlier stages' files are left out of the prompt", err)
		}
	}
	prompt, leftOut := briefing.Prompt()
	x.report.LeftOut = leftOut
	x.journal.update(func(p *resume.Progress) { p.Doing, p.LeftOut = "", leftOut })
	return prompt, nil
}

// converse gives the agent its prompt, and then any failures of the verify command.
func (x *execution) converse(ctx context.Context, prompt string) error {
	err := x.turn(ctx, prompt)
	if x.copy.kept && wouldNotLoad(err) {
		x.journal.notice("This runner's copy of the session would not load, so the saved one is restored.")
		if err := errors.Join(x.forgetUnsaved(), x.restoreSession(ctx)); err != nil {
			return err
		}
		err = x.turn(ctx, prompt)
	}
	for returns := 0; err == nil && x.tree != nil; returns++ {
		if err := x.lease.confirm(ctx, nil); err != nil {
			return err
		}
		task, run := x.lease.latest()
		if run.QuestionID != "" || run.Status != resume.Running || !task.Finishes(run, x.report.Summary) {
			return nil
		}
		err = x.runScript(ctx, "verify", x.repoFile.Verify)
		failed, ok := errors.AsType[*scriptError](err)
		if !ok || returns == maxVerifyReturns {
			x.finished = err == nil
			return err
		}
		if err := x.overBudget(x.report.Usage); err != nil {
			return err
		}
		x.journal.notice("The verify command failed, so the work goes back to the agent.")
		err = x.turn(ctx, resume.VerifyPrompt(x.repoFile.Verify, failed.output))
	}
	return err
}

// turn runs the agent once. One that has asked a question has done well, however it ends.
func (x *execution) turn(working context.Context, prompt string) error {
	ctx, end := context.WithCancelCause(working)
	defer end(nil)
	asker := x.newAsker(func() { end(errAsked) })
	defer x.tools.Grant(x.token, asker.tool())()

	totals := x.task.SessionOf(x.run).Totals
	if x.report.Totals != nil {
		totals = *x.report.Totals
	}
	env := x.boardEnv()
	if x.agent.Kind() == agent.Custom { // promised even to one that has no tool
		env = append(env, "REPRISE_MCP_URL="+x.tools.URL(), "REPRISE_RUN_TOKEN="+x.token)
	}
	var outOfBudget sync.Once
	result := x.agent.Run(ctx, x.execAgent, agent.Request{
		Session: x.session, Prompt: prompt, MCPURL: x.tools.URL(), Token: x.token, Env: env, Totals: reported(totals),
		OnSession: func(ref string) {
			if err := x.sessionOpened(x.lease.lasts, ref); err != nil {
				end(err)
			}
		},
		OnStep: func(step agent.Step) { x.journal.add(string(step.Kind), step.Text) },
		OnUsage: func(usage agent.Usage) {
			used := x.report.Usage.Plus(recorded(usage))
			x.journal.update(func(p *resume.Progress) { p.Usage = used })
			if err := x.overBudget(used); err != nil {
				outOfBudget.Do(func() { time.AfterFunc(budgetGrace, func() { end(err) }) })
			}
		},
	})
	x.book(result)
	switch {
	case result.Failure == nil || asker.asked.Load():
		x.report.Read = true
		return nil
	case ctx.Err() != nil:
		return context.Cause(ctx)
	default:
		x.ran = x.ran && !wouldNotLoad(result.Failure)
		return result.Failure
	}
}

// book adds a turn to the run's report.
func (x *execution) book(result agent.Result) {
	x.report.Usage = x.report.Usage.Plus(recorded(result.Usage))
	x.journal.update(func(p *resume.Progress) { p.Usage = x.report.Usage })
	x.report.Totals = new(recorded(result.Totals))
	if result.Text != "" {
		x.report.Summary = clip(x.secrets.mask(result.Text), agent.MaxTextBytes)
	}
	if len(result.Paths) > 0 {
		x.report.Paths = slices.DeleteFunc(result.Paths, func(path string) bool { return x.secrets.mask(path) != path })
	}
}

func (x *execution) overBudget(used resume.Usage) error {
	task, _ := x.lease.latest()
	if limit := task.OverBudget(x.board.Settings, used); limit != "" {
		return fmt.Errorf("the agent was stopped because %s; an admin can raise it with %s", limit, x.slash("budget USD"))
	}
	return nil
}
