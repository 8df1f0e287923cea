package runner

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"net"
	"path/filepath"
	"slices"
	"sync"

	"github.com/reprise-bot/reprise/internal/agent"
	"github.com/reprise-bot/reprise/internal/db"
	"github.com/reprise-bot/reprise/internal/folder"
	"github.com/reprise-bot/reprise/internal/gateway"
	"github.com/reprise-bot/reprise/internal/hosts"
	"github.com/reprise-bot/reprise/internal/network"
	"github.com/reprise-bot/reprise/internal/retry"
	"github.com/reprise-bot/reprise/internal/sandbox"
	"github.com/reprise-bot/reprise/internal/workplace"
	"github.com/reprise-bot/reprise/resume"
	"github.com/reprise-bot/reprise/store"
)

// maxHostsKept bounds the hosts that a run names as refused, and those that a setup teaches.
const maxHostsKept = 100

// allowlist is the network of a run that is under one. A nil one is an open network.
type allowlist struct {
	runner *Runner
	x      *execution
	task   resume.Task
	named  []network.Host
	outlet *gateway.Outlet

	mu      sync.Mutex
	refused map[string]error
}

func (r *Runner) socketsDir() string { return filepath.Join(r.config.DataDir, "sockets") }

// planModels returns an agent's routes through the gateway. One that is to call its providers
// itself gets their hosts instead, as far as they are known.
func (r *Runner) planModels(a *agent.Agent, session resume.Session, boardEnv []string) (_ agent.Routes, direct []network.Host) {
	if a == nil {
		return nil, nil
	}
	ownLogin := session.Linked() && a.KeepsOwnSessions()
	if routes, err := GatewayRoutes(r.config, a, boardEnv); err == nil && !ownLogin {
		return routes, nil
	}
	routes, _ := a.Routes(boardEnv)
	for _, p := range routes.Providers() {
		usual := map[string]string{"http": "80", "https": "443"}[p.URL.Scheme]
		direct = append(direct, network.ParseHosts(net.JoinHostPort(p.URL.Hostname(), cmp.Or(p.URL.Port(), usual)))...)
	}
	return nil, direct
}

// planNetwork returns nil for an open network. The agent may also reach these hosts of the operator's.
func (r *Runner) planNetwork(ctx context.Context, x *execution, task resume.Task, own []network.Host) (*allowlist, error) {
	limited, err := retry.Get(ctx, x.lease.retries(ctx), func() (bool, error) { return hosts.Limited(ctx, r.store, r.config) })
	if err != nil || !limited {
		return nil, err
	}
	if err := r.sandbox.CheckOffline(); err != nil {
		return nil, fmt.Errorf("runner.network is allowlist, which cannot be enforced on this runner: %w. Or set runner.network to open", err)
	}
	l := &allowlist{runner: r, x: x, task: task, named: append(hosts.Named(r.config, x.board), own...), refused: map[string]error{}}
	advice := "The operator can add it to allow_hosts."
	if r.config.Runner.RequestHosts {
		advice = "An agent that has the tool request_host can ask for a public host with that."
	}
	l.outlet, err = r.gateway.Open(r.socketsDir(), gateway.Reach{Named: l.named, Allows: l.allows, Refused: l.refuse, Advice: advice})
	if err != nil {
		return nil, err
	}
	return l, nil
}

// forPlace returns what the run's commands are confined with.
func (l *allowlist) forPlace() workplace.Network {
	if l == nil {
		return workplace.Network{Trusted: func(_ context.Context, setup func(*sandbox.Exit) error) error { return setup(nil) }}
	}
	return workplace.Network{Offline: true, Exit: &l.outlet.Exit, Trusted: l.trusted}
}

// allows reads the list each time, so that a removal counts at once.
func (l *allowlist) allows(ctx context.Context, to network.Host) (bool, error) {
	if to.In(l.named) {
		return true, nil
	}
	return hosts.Allows(ctx, db.Of(l.runner.store), l.task, to)
}

func (l *allowlist) refuse(to network.Host, why error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if host := to.Entry().String(); l.refused[host] == nil && len(l.refused) < maxHostsKept {
		l.refused[host] = why
		l.x.journal.Notice(fmt.Sprintf("A connection to %s was refused: %v.", host, why))
	}
}

// trusted lets a setup reach any public host. If it succeeds, those that it used are the board's from then on.
func (l *allowlist) trusted(ctx context.Context, setup func(*sandbox.Exit) error) error {
	used := map[string]bool{}
	outlet, err := l.runner.gateway.Open(l.runner.socketsDir(), gateway.Reach{
		Named: l.named, Refused: l.refuse, Advice: "The operator can add it to allow_hosts.",
		Allows: func(context.Context, network.Host) (bool, error) { return true, nil },
		Reached: func(to network.Host) {
			l.mu.Lock()
			defer l.mu.Unlock()
			if host := to.Entry().String(); len(used) < maxHostsKept && l.x.secrets.Mask(host) == host {
				used[host] = true
			}
		},
	})
	if err != nil {
		return err
	}
	if err := errors.Join(setup(&outlet.Exit), outlet.Close()); err != nil {
		return err
	}
	l.mu.Lock()
	names := slices.Sorted(maps.Keys(used))
	l.mu.Unlock()
	var learnt []string
	err = l.x.lease.confirmWith(ctx, func(tx *store.Tx, _ resume.Task) (err error) {
		learnt, err = hosts.Learn(ctx, db.Of(tx), l.x.board, l.task, names, l.runner.store.Now())
		return err
	})
	if err == nil && len(learnt) > 0 {
		l.x.report.note("The repository's setup used these hosts, so the board's agents may now connect to them: " + folder.Names(learnt) + ".")
	}
	return err
}

// close ends the run's connections, and names in its report the hosts that it was refused.
func (l *allowlist) close() {
	if l == nil {
		return
	}
	if err := l.outlet.Close(); err != nil {
		l.x.report.tellOperator("The run's socket could not be closed", err)
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	l.nameRefused(gateway.ErrNotListed, "Connections to these hosts were refused, since they are not allowed: ")
	l.nameRefused(network.ErrPrivate, "Connections to these hosts were refused, since only the operator can allow a private address: ")
}

func (l *allowlist) nameRefused(why error, text string) {
	names := slices.DeleteFunc(slices.Sorted(maps.Keys(l.refused)), func(host string) bool { return !errors.Is(l.refused[host], why) })
	if len(names) > 0 {
		l.x.report.note(text + folder.Names(names) + ".")
	}
}
