package runner

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/reprise-bot/reprise/config"
	"github.com/reprise-bot/reprise/internal/agent"
	"github.com/reprise-bot/reprise/internal/clip"
	"github.com/reprise-bot/reprise/internal/gateway"
	"github.com/reprise-bot/reprise/internal/github"
	"github.com/reprise-bot/reprise/internal/picture"
	"github.com/reprise-bot/reprise/internal/reading"
	"github.com/reprise-bot/reprise/internal/retry"
	"github.com/reprise-bot/reprise/internal/workplace"
	"github.com/reprise-bot/reprise/resume"
)

// At a limit on money, an agent gets a while to exit by itself. Some tell their cost only in their last words.
// One whose calls the gateway refuses can spend no more meanwhile.
const (
	budgetGrace  = time.Second
	refusalGrace = 10 * time.Second
)

// An agent waits for its provider no longer than a parked run would, within these bounds.
const (
	minProviderWait = 15 * time.Second
	maxProviderWait = time.Minute
)

var errToldToStop = errors.New("the agent asked a question")

// conversation is the purpose of a run in which an agent works: one turn, and one more
// for each time that the work goes back to it.
type conversation struct {
	session
	gateway  *gateway.Gateway
	reader   *reading.Reader
	tools    []string
	grace    time.Duration // for which an agent may go on once it is told to stop
	patience time.Duration // with a provider that asks for a wait
	github   picture.GitHub
	servers  map[string]config.MCPServer
	meter    *meter
	mayAsk   bool // for hosts
	review   func(context.Context, resume.Findings) (string, error)

	pictures   picture.Set // of the prompt
	messenger  *messenger
	watch      agent.Watch
	token      string
	toldToStop atomic.Bool
	reminded   bool
}

func (r *Runner) newConversation(x *execution, a *agent.Agent, task resume.Task, run resume.Run) *conversation {
	return &conversation{
		session: session{x: x, agent: a, home: r.home(task.ID), task: task, run: run},
		gateway: r.gateway, tools: a.Tools(toolsOn(x.board)...), reader: r.newReader(x, task, r.config.Board(x.board.Name).ReadRepos), grace: r.config.Runner.QuestionGrace,
		patience: min(max(r.config.Runner.LimitBackoff, minProviderWait), maxProviderWait),
		github:   r.github, servers: r.config.Board(x.board.Name).MCPServers,
		meter: newMeter(x, r.config.Agents[a.Name()]), mayAsk: r.config.Runner.RequestHosts,
	}
}

func (c *conversation) pursue(working context.Context, place workplace.Place) (finished bool, err error) {
	ctx, stop := context.WithCancelCause(working)
	defer stop(nil)
	defer c.countWithheld()
	defer c.meter.close()
	defer c.admit(stop)()
	c.messenger = newMessenger(c, place.Session())
	if err := c.restore(ctx, place); err != nil {
		return false, err
	}
	prompt, err := c.prompt(ctx, place)
	if err != nil {
		return false, err
	}
	first, isNew := prompt, c.copy.Ref == ""
	if err = c.firstTurn(ctx, place, prompt); c.keptCopy && wouldNotLoad(err) {
		c.x.journal.Notice("This runner's copy of the session would not load, so the saved one is restored.")
		if err := errors.Join(c.home.forgetUnsaved(), c.restore(ctx, place)); err != nil {
			return false, err
		}
		err = c.firstTurn(ctx, place, prompt)
	}
	for err == nil {
		if finishes, err := c.finishes(working); err != nil || !finishes {
			return false, err
		}
		if prompt = c.reminder(ctx, place); prompt != "" {
			err = c.remind(ctx, place, prompt)
			continue
		}
		if prompt, err = place.Check(ctx); err != nil || prompt == "" {
			return err == nil, err
		}
		// A program that cannot load sessions has to hear of its task again.
		if err = c.turn(ctx, place, prompt); isNew && wouldNotLoad(err) {
			c.copy.Ref = ""
			err = c.turn(ctx, place, first+"\n\nAn earlier session has done this task in the working tree, and was then told:\n\n"+prompt)
		}
	}
	return false, err
}

// admit gives the run its token for the gateway, until revoke is called.
func (c *conversation) admit(stop context.CancelCauseFunc) (revoke func()) {
	run := gateway.Run{Lease: c.run.Lease(), Submit: c.x.lease.Submit, Reader: c.reader, Review: c.review, Mask: c.x.secrets.Mask, Servers: c.gatewaysServers(), EndTurn: func() {
		if !c.toldToStop.Swap(true) {
			time.AfterFunc(c.grace, func() { stop(errToldToStop) })
		}
	}}
	run.Providers, run.Meter, run.Answered = c.x.routes.Providers(), c.meter, c.watch.Answered
	for _, p := range run.Providers {
		maps.Copy(c.meter.prices, p.Prices)
	}
	if c.x.network != nil {
		run.Offline, run.AllowsHost, c.agent = true, c.x.network.allows, c.agent.Offline()
	}
	if !run.Offline || !c.mayAsk {
		c.tools = slices.DeleteFunc(c.tools, func(tool string) bool { return tool == gateway.RequestHost })
	}
	for _, tool := range c.tools {
		run.Tools = append(run.Tools, gateway.Offer{Tool: tool, As: c.agent.ToolServedAs(tool)})
	}
	c.token, revoke = c.gateway.Admit(run)
	c.x.secrets.add(c.token)
	if c.x.routes != nil {
		c.agent = c.agent.Through(c.x.routes, c.gateway.ModelURL, c.token)
	}
	return revoke
}

// finishes reports whether the agent's last turn ends the task's work.
func (c *conversation) finishes(ctx context.Context) (bool, error) {
	if err := c.x.lease.Confirm(ctx); err != nil {
		return false, err
	}
	task, run := c.x.lease.Latest()
	return run.QuestionID == "" && run.Status == resume.Running && task.Finishes(run, c.x.report.Summary), nil
}

// prompt waits for as long as GitHub cannot say who may be heard.
func (c *conversation) prompt(ctx context.Context, place workplace.Place) (string, error) {
	c.fetchEarlier(ctx)
	briefing, err := retry.Get(ctx, retry.Policy{
		First: 250 * time.Millisecond, Max: 30 * time.Second,
		Judge: func(err error) (retry.Verdict, time.Time) {
			if _, permanent := github.Permanent(err); permanent {
				return retry.Stop, time.Time{}
			}
			until, _ := github.WaitUntil(err)
			return retry.Outwait, until
		},
		Waiting: func(err error) { c.x.report.log("The discussion cannot be read yet", err) },
	}, func() (resume.Briefing, error) { return c.x.lease.engine.Briefing(ctx, c.task, c.run) })
	if err != nil {
		return "", err
	}
	if slices.Contains(c.tools, gateway.AskUser) {
		briefing.AskTool = c.agent.ToolSeenAs(gateway.AskUser)
	}
	c.inform(ctx, &briefing)
	place.Brief(ctx, &briefing)
	prompt, leftOut := briefing.Prompt()
	if err := c.x.showThreads(ctx, briefing, prompt); err != nil {
		return "", err
	}
	c.x.report.LeftOut = leftOut
	c.x.journal.update(func(p *resume.Progress) { p.Doing, p.LeftOut = "", leftOut })
	c.pictures = picture.Gather(ctx, c.github, briefing, prompt, c.task.SessionOf(c.run).Pictures)
	return prompt + c.messenger.forewarning(), nil
}

// turn runs the agent once. One that was told to stop has done well, however it ends.
func (c *conversation) turn(ctx context.Context, place workplace.Place, prompt string, pictures ...agent.Picture) error {
	ctx, end := context.WithCancelCause(ctx)
	defer end(nil)
	x := c.x
	totals := c.task.SessionOf(c.run).Totals
	if x.report.Totals != nil {
		totals = *x.report.Totals
	}
	left, err := c.meter.left(ctx)
	if err != nil {
		return err
	}
	if x.routes != nil {
		left = 0 // the gateway holds it to that, and sees a budget that is raised meanwhile
	}
	c.meter.beginTurn(func(limit error) { time.AfterFunc(refusalGrace, func() { end(limit) }) })
	var outOfBudget sync.Once
	stopMessenger := c.messenger.serve(ctx)
	result := c.agent.Run(ctx, place.Exec, agent.Request{
		Session: c.in(place), Prompt: prompt, Pictures: pictures, Env: place.Env(), Totals: reported(totals), ProviderWait: c.patience, BudgetUSD: left,
		Tools: c.tools, MCPURL: c.gateway.ToolsURL(), Token: c.token, Servers: c.agentsServers(), Watch: &c.watch,
		OnSecrets: func(secrets []string) { x.secrets.add(secrets...) },
		OnSession: func(ref string) {
			if err := c.opened(x.lease.lasts, place, ref); err != nil {
				end(err)
			}
		},
		OnStep: func(step agent.Step) { x.journal.add(string(step.Kind), step.Text) },
		OnUsage: func(usage agent.Usage) {
			if c.meter.report(usage); c.meter.seesCalls() {
				return
			}
			if _, err := c.meter.left(ctx); err != nil {
				outOfBudget.Do(func() { time.AfterFunc(budgetGrace, func() { end(err) }) })
			}
		},
	})
	stopMessenger()
	x.report.catchUp()
	c.book(result)
	switch refusal := c.meter.refusal(); {
	case refusal != nil && !c.toldToStop.Load():
		return refusal
	case result.Failure == nil || c.toldToStop.Load():
		x.report.Read = true
		return nil
	case ctx.Err() != nil:
		return context.Cause(ctx)
	case result.Failure.Kind == agent.OverBudget:
		_, err := c.meter.left(ctx)
		return cmp.Or[error](err, result.Failure)
	default:
		c.ran = c.ran && !wouldNotLoad(result.Failure)
		return result.Failure
	}
}

func wouldNotLoad(err error) bool {
	failure, ok := errors.AsType[*agent.Failure](err)
	return ok && (failure.Kind == agent.LostSession || failure.Kind == agent.DamagedSession)
}

// book adds a turn to the run's report.
func (c *conversation) book(result agent.Result) {
	report, mask := c.x.report, c.x.secrets.Mask
	c.meter.report(result.Usage)
	report.Totals = new(recorded(result.Totals))
	if result.Text != "" {
		report.Summary = clip.Head(mask(result.Text), agent.MaxTextBytes)
	}
	if len(result.Paths) > 0 {
		report.Paths = slices.DeleteFunc(result.Paths, func(path string) bool { return mask(path) != path })
	}
	c.x.toolless = c.x.toolless || slices.Contains(result.Lacked, agent.OwnTools)
	if len(result.Lacked) > 0 {
		report.note(fmt.Sprintf("%s does not take every kind of MCP server, so it worked without %s.", c.agent.Name(), strings.Join(result.Lacked, ", ")))
	}
	if len(result.Refused) > 0 {
		report.note(fmt.Sprintf("%s's own permission rules refused the agent this: %s.", c.agent.Name(), strings.Join(result.Refused, ", ")))
	}
}
