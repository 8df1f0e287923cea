package runner

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/reprise-bot/reprise/internal/agent"
	"github.com/reprise-bot/reprise/internal/folder"
	"github.com/reprise-bot/reprise/internal/network"
	"github.com/reprise-bot/reprise/internal/placement"
	"github.com/reprise-bot/reprise/internal/workplace"
	"github.com/reprise-bot/reprise/resume"
	"github.com/reprise-bot/reprise/store"
)

var errEndedByPlan = errors.New("the task's process cannot run")

// plan is a run's shape. It is chosen once, here, and nothing later asks which kind of run it has.
type plan struct {
	task    resume.Task
	run     resume.Run
	purpose purpose
	open    func(context.Context) (workplace.Place, error)

	repo    *workplace.Repository // if planning or opening has fetched it
	scratch string                // a folder that goes with the run, if it has one
}

// purpose is what a run does in its place.
type purpose interface {
	// pursue reports whether the work is finished and checked, and so to be delivered.
	pursue(context.Context, workplace.Place) (finished bool, err error)
	// pack readies the session, if there is one, for the next call of store.
	pack(context.Context, workplace.Place)
	// store adds what is packed to a transaction. After its commit, stored is called.
	store(context.Context, *store.Tx, resume.Task) error
	stored()
	// discard gives up what is packed.
	discard()
}

// publishing is the purpose of a run that only offers approved work. It has no agent.
type publishing struct{ unsaved }

// pursue verifies, because work that waited for a stage's approval has not been verified yet.
func (publishing) pursue(ctx context.Context, place workplace.Place) (bool, error) {
	err := place.Verify(ctx)
	return err == nil, err
}

// unsaved is for a purpose that has no session to keep.
type unsaved struct{}

func (unsaved) pack(context.Context, workplace.Place)               {}
func (unsaved) store(context.Context, *store.Tx, resume.Task) error { return nil }
func (unsaved) stored()                                             {}
func (unsaved) discard()                                            {}

// plan returns a plan even with an error, to be closed.
func (r *Runner) plan(ctx context.Context, x *execution, task resume.Task, run resume.Run) (*plan, error) {
	p := &plan{task: task, run: run, purpose: publishing{}}
	if err := r.sandbox.Check(); err != nil {
		return p, err
	}
	if placement.FollowsProcess(task, run) {
		if err := r.planStage(ctx, x, p); err != nil {
			return p, err
		}
	}
	last, _ := p.task.Session()
	occupant := r.agents[last.Tool] // work is published as its last agent saw it
	if p.run.Trigger.Kind != resume.ByPublish {
		var err error
		if occupant, err = r.chooseAgent(p.run.Agent); err != nil {
			return p, err
		}
		if p.run.Aside == nil {
			p.purpose = r.newConversation(x, occupant, p.task, p.run)
		} else if err := r.planAside(ctx, x, p, occupant); err != nil {
			return p, err
		}
	}
	return p, r.planPlace(ctx, x, p, occupant)
}

// planStage has the rules choose the stage and its agent, from the repository's templates.
func (r *Runner) planStage(ctx context.Context, x *execution, p *plan) error {
	if err := p.fetch(ctx, x, r.places); err != nil {
		return err
	}
	planned, err := x.lease.Submit(ctx, resume.Plan{Lease: p.run.Lease(), Templates: p.repo.File.Templates(r.config.Templates())})
	if err != nil {
		return err
	}
	if p.task, p.run = planned.Task, changedRun(planned, p.run); p.run.Status == resume.Failed {
		return errEndedByPlan
	}
	return nil
}

func (p *plan) fetch(ctx context.Context, x *execution, places *workplace.Places) (err error) {
	if p.repo == nil {
		x.journal.update(func(progress *resume.Progress) { progress.Doing = "Fetching the repository" })
		if p.repo, err = places.FetchFor(ctx, x.board, p.task); err == nil && p.repo.Note != "" {
			x.report.note(p.repo.Note + ".")
		}
	}
	return err
}

func (p *plan) close() {
	if p.repo != nil {
		_ = p.repo.Close() // it only holds a lock
	}
	if p.scratch != "" {
		_ = folder.RemoveAll(p.scratch) // the server's next start removes what is left
	}
}

func (r *Runner) chooseAgent(name string) (*agent.Agent, error) {
	if name == "" {
		return nil, fmt.Errorf("no agent is installed on the server: install one of %s, or set default_agent", strings.Join(agent.BuiltIn(), ", "))
	}
	settings, ok := r.config.Agent(name)
	if !ok {
		return nil, fmt.Errorf("unknown agent %q: the server has %s. Choose one with `/%s use AGENT`, or add it under agents in the server's settings",
			name, strings.Join(r.config.AgentNames(), ", "), r.engine.Names().Handle)
	}
	return r.agents[settings.Name], nil
}

func (r *Runner) planPlace(ctx context.Context, x *execution, p *plan, occupant *agent.Agent) (err error) {
	home := r.home(p.task.ID)
	run := workplace.Run{
		Board: workplace.Board{Board: x.board}, Task: p.task, Occupant: r.needsOf(occupant, r.config.Board(x.board.Name).MCPServers), Lease: x.lease, Log: x.journal, Secrets: x.secrets,
		Toolless: func() bool { return x.toolless },
		State:    x.state, Account: x.account,
		Store: func(ctx context.Context, write func(*store.Tx) error) error { return x.store(ctx, p.purpose, write) },
	}
	for _, a := range r.agents {
		x.secrets.add(a.Secrets()...) // a login file may have changed since the start
	}
	session := p.task.SessionOf(p.run)
	if !session.Linked() {
		if run.Board, err = r.operatorsBoard(x.board); err != nil {
			return err
		}
	}
	var direct []network.Host
	x.routes, direct = r.planModels(occupant, session, run.Board.Env)
	if x.network, err = r.planNetwork(ctx, x, p.task, direct); err != nil {
		return err
	}
	run.Network = x.network.forPlace()
	if session.Linked() {
		run.Home, err = home.make(linkedHome)
		p.open = func(context.Context) (workplace.Place, error) { return r.places.OpenLinked(run, session) }
		return err
	}
	x.secrets.addBoard(run.Board)
	if a, ok := p.purpose.(*aside); ok {
		return r.planThrowaway(x, p, a, run)
	}
	run.Home, err = home.make(managedHome)
	p.open = func(ctx context.Context) (workplace.Place, error) {
		if err := p.fetch(ctx, x, r.places); err != nil {
			return nil, err
		}
		return r.places.OpenManaged(ctx, run, p.repo)
	}
	return err
}
