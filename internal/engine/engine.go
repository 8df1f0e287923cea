// Package engine is the one place that loads a task, decides and commits.
//
// GitHub's events are stored by [Engine.Intake] and decided later by
// [Engine.ApplyEvents]. Everything else goes through [Engine.Submit] and is
// decided within its request.
package engine

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"sync"
	"sync/atomic"

	"github.com/reprise-bot/reprise/config"
	"github.com/reprise-bot/reprise/internal/db"
	"github.com/reprise-bot/reprise/internal/forecast"
	"github.com/reprise-bot/reprise/internal/github"
	"github.com/reprise-bot/reprise/internal/redact"
	"github.com/reprise-bot/reprise/resume"
	"github.com/reprise-bot/reprise/store"
)

// Options are an engine's parts.
type Options struct {
	Store        *store.Store
	GitHub       *github.Client
	Config       config.Config
	DefaultAgent string // the configured one, or the first that is installed
	Log          *slog.Logger
	Redactor     *redact.Redactor // for CI's output; by default it knows only the shapes of keys

	// Decided, if set, sees every decision once it is committed.
	Decided func(before resume.State, d resume.Decision)
}

// Engine is safe for concurrent use.
type Engine struct {
	store    *store.Store
	github   *github.Client
	config   config.Config
	policy   resume.Policy
	log      *slog.Logger
	redactor *redact.Redactor
	decided  func(resume.State, resume.Decision)

	access  *accessCache
	appSlug atomic.Pointer[string]
	local   sync.Map // the leases that this process is renewing
}

// New returns an engine. It starts nothing: see [Engine.Tend].
func New(opts Options) *Engine {
	cfg := opts.Config
	return &Engine{
		store: opts.Store, github: opts.GitHub, config: cfg, log: cmp.Or(opts.Log, slog.New(slog.DiscardHandler)), decided: opts.Decided,
		policy: resume.Policy{
			Limits: cfg.ServerLimits(), Agents: cfg.AgentNames(), DefaultAgent: opts.DefaultAgent,
			Lease: cfg.Runner.Lease, LimitBackoff: cfg.Runner.LimitBackoff,
		},
		access: newAccessCache(), redactor: cmp.Or(opts.Redactor, redact.New()),
	}
}

// Names returns the words by which people address the bot.
func (e *Engine) Names() resume.Names {
	if slug := e.appSlug.Load(); slug != nil {
		return e.config.Names(*slug)
	}
	return e.config.Names("")
}

// Submit decides an event and commits the result. If the rules turn the event
// down, the error is a *resume.Refusal.
func (e *Engine) Submit(ctx context.Context, taskID string, event resume.Event) (resume.Decision, error) {
	return e.SubmitWith(ctx, taskID, event, nil)
}

// SubmitWith is Submit with more to commit together with the decision, such as
// a run's checkpoint.
func (e *Engine) SubmitWith(ctx context.Context, taskID string, event resume.Event, also func(*store.Tx, resume.Decision) error) (_ resume.Decision, err error) {
	if request, ok := event.(resume.Request); ok {
		if request.StartFacts, err = e.startFacts(ctx, taskID, request.Command); err != nil {
			return resume.Decision{}, err
		}
		event = request
	}
	return e.commit(ctx, taskID, func(*store.Tx) (resume.Event, error) { return event, nil }, also)
}

// DryRun returns what Submit would return now. It saves nothing and takes no
// lock, so the task may have changed by the time the event is submitted.
func (e *Engine) DryRun(ctx context.Context, taskID string, event resume.Event) (resume.Decision, error) {
	state, err := e.snapshot(ctx, taskID, event)
	if err != nil {
		return resume.Decision{}, err
	}
	return decide(state, event)
}

// Forecast loads a task once, for any number of dry runs of comments and commands.
func (e *Engine) Forecast(ctx context.Context, taskID string) (forecast.Task, error) {
	state, err := e.snapshot(ctx, taskID, resume.Request{})
	return forecast.Of(state), err
}

func (e *Engine) snapshot(ctx context.Context, taskID string, event resume.Event) (resume.State, error) {
	state, err := e.store.State(ctx, taskID, event)
	if err != nil {
		return resume.State{}, fmt.Errorf("loading task %s: %w", taskID, err)
	}
	return e.withPolicy(state), nil
}

// commit is load, decide and save, in one transaction that prepare begins and
// also ends.
func (e *Engine) commit(ctx context.Context, taskID string,
	prepare func(*store.Tx) (resume.Event, error), also func(*store.Tx, resume.Decision) error,
) (decision resume.Decision, err error) {
	var state resume.State
	err = e.store.Update(ctx, func(tx *store.Tx) error {
		event, err := prepare(tx)
		if err != nil {
			return err
		}
		if state, err = tx.State(ctx, taskID, event); err != nil {
			return fmt.Errorf("loading task %s: %w", taskID, err)
		}
		state = e.withPolicy(state)
		if decision, err = decide(state, event); err != nil {
			return err
		}
		if err := tx.Apply(ctx, state, decision); err != nil {
			return err
		}
		if err := e.keepBooks(ctx, db.Of(tx), state, decision); err != nil {
			return err
		}
		if _, err := e.dropOutdated(ctx, tx, decision.Task); err != nil || also == nil {
			return err
		}
		return also(tx, decision)
	})
	if err != nil {
		return resume.Decision{}, err
	}
	e.report(state, decision)
	return decision, nil
}

func (e *Engine) withPolicy(state resume.State) resume.State {
	state.Policy = e.policy
	state.Names = e.Names()
	return state
}

func decide(state resume.State, event resume.Event) (resume.Decision, error) {
	decision := resume.Decide(state, event)
	if decision.Refusal != nil {
		return resume.Decision{}, decision.Refusal
	}
	return decision, nil
}

func (e *Engine) report(before resume.State, d resume.Decision) {
	task := before.Board.TaskName(before.Task.Number)
	for _, entry := range d.History {
		e.log.Info("task changed", "task", task, "action", entry.Action, "by", entry.ActorDetail, "column", d.Task.Column)
	}
	if d.Warning != "" {
		e.log.Warn(d.Warning, "task", task)
	}
	if e.decided != nil {
		e.decided(before, d)
	}
}
