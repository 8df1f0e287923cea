// Package runner executes runs and reports what became of them. What follows
// from a report is for package resume to decide.
//
// A run is a straight line (run.go): plan it, open its place, converse, save, deliver
// and report. Beside that line its lease is renewed (lease.go).
//
// In the data folder, homes/<task> holds the home of a task's agents.
package runner

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"time"

	"github.com/reprise-bot/reprise/config"
	"github.com/reprise-bot/reprise/internal/agent"
	"github.com/reprise-bot/reprise/internal/cache"
	"github.com/reprise-bot/reprise/internal/engine"
	"github.com/reprise-bot/reprise/internal/environ"
	"github.com/reprise-bot/reprise/internal/folder"
	"github.com/reprise-bot/reprise/internal/gateway"
	"github.com/reprise-bot/reprise/internal/github"
	"github.com/reprise-bot/reprise/internal/layers"
	"github.com/reprise-bot/reprise/internal/network"
	"github.com/reprise-bot/reprise/internal/redact"
	"github.com/reprise-bot/reprise/internal/retry"
	"github.com/reprise-bot/reprise/internal/sandbox"
	"github.com/reprise-bot/reprise/internal/workplace"
	"github.com/reprise-bot/reprise/resume"
	"github.com/reprise-bot/reprise/store"
)

// Options are a runner's parts.
type Options struct {
	Config   config.Config
	Store    *store.Store
	Engine   *engine.Engine
	GitHub   *github.Client
	Redactor *redact.Redactor
	Environ  []string // where agents' programs and keys come from; usually os.Environ()
	Log      *slog.Logger
}

// Runner is safe for concurrent use. Its binary must call supervisor.Main first.
type Runner struct {
	config   config.Config
	store    *store.Store
	engine   *engine.Engine
	github   *github.Client
	redactor *redact.Redactor
	environ  []string
	log      *slog.Logger

	node    store.Node
	agents  map[string]*agent.Agent
	sandbox *sandbox.Sandbox
	places  *workplace.Places
	gateway *gateway.Gateway
	folders taskLocks

	startedAt time.Time
}

// New finds out what can confine agents here, and starts its gateway.
func New(ctx context.Context, opts Options) (_ *Runner, err error) {
	cfg := opts.Config
	r := &Runner{
		config: cfg, store: opts.Store, engine: opts.Engine, github: opts.GitHub,
		redactor: opts.Redactor, environ: opts.Environ, log: opts.Log, startedAt: opts.Store.Now(),
	}
	if r.agents, err = Agents(cfg, opts.Environ); err != nil {
		return nil, err
	}
	for _, a := range r.agents {
		r.redactor.Add(a.Secrets()...)
	}
	if r.sandbox, err = sandbox.New(ctx, sandbox.Mode(cfg.Runner.Sandbox), cfg.Runner.SandboxWrapper); err != nil {
		return nil, err
	}
	host, err := os.Hostname()
	if err != nil {
		return nil, fmt.Errorf("naming this runner: %w", err)
	}
	digest, status := sha256.Sum256([]byte(cfg.DataDir)), r.sandbox.Status()
	r.node = store.Node{Name: fmt.Sprintf("%s-%x", host, digest[:3]), Host: host, Size: cfg.Runner.Size, Sandbox: string(status.Kind)}
	if status.Kind == sandbox.None {
		r.node.Sandbox += ": " + status.Reason
	}
	r.places = &workplace.Places{
		DataDir: cfg.DataDir, Host: host, Environ: r.environ, Sandbox: r.sandbox, Policy: r.basePolicy(), GitHub: opts.GitHub, Conceal: r.conceal,
		Inherited: func(ctx context.Context, board resume.Board) (layers.RepoFile, error) {
			return layers.Inherited(ctx, cfg, opts.GitHub, board)
		},
		Caches: cache.Store{Dir: filepath.Join(cfg.DataDir, "caches"), Limit: cfg.Runner.CacheSize},
		Saves:  workplace.Saves{Store: r.store, Retries: func(ctx context.Context) retry.Policy { return storeRetries(ctx, r.store, r.log) }},
	}
	if err := errors.Join(os.RemoveAll(r.socketsDir()), folder.RemoveAll(r.asidesDir())); err != nil { // those that a crash has left
		return nil, err
	}
	if r.gateway, err = gateway.Listen(ctx, network.NewDialer(r.environ)); err != nil {
		return nil, err
	}
	return r, nil
}

// Sandbox says what confines this runner's agents.
func (r *Runner) Sandbox() sandbox.Status { return r.sandbox.Status() }

// Close stops the gateway. Every Run must have returned.
func (r *Runner) Close() error { return r.gateway.Close() }

// conceal masks a token from now on. Most are known by their shape, and the redactor keeps for good what it is told.
func (r *Runner) conceal(token string) {
	if r.redactor.String(token) != redact.Mask {
		r.redactor.Add(token)
	}
}

func (r *Runner) getenv(name string) string { return environ.Get(r.environ, name) }
