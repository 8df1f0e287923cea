// Package app wires Reprise's parts together from its settings.
package app

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"sync/atomic"

	"github.com/reprise-bot/reprise/config"
	"github.com/reprise-bot/reprise/internal/auth"
	"github.com/reprise-bot/reprise/internal/engine"
	"github.com/reprise-bot/reprise/internal/github"
	"github.com/reprise-bot/reprise/internal/layers"
	"github.com/reprise-bot/reprise/internal/metrics"
	"github.com/reprise-bot/reprise/internal/network"
	"github.com/reprise-bot/reprise/internal/redact"
	"github.com/reprise-bot/reprise/internal/runner"
	"github.com/reprise-bot/reprise/store"
)

// Options are what an App takes from its process.
type Options struct {
	Environ []string
	Log     *slog.Logger // nil: none
}

// App is an open Reprise. Its handler works at once; jobs and agents run only
// within [App.Serve].
type App struct {
	config  config.Config
	environ []string
	log     *slog.Logger

	redactor *redact.Redactor
	store    *store.Store
	github   *github.Client
	engine   *engine.Engine
	auth     *auth.Auth
	metrics  *metrics.Metrics

	webhookSecret  atomic.Pointer[string]
	bodies         *bodyBudget // of webhooks
	refusals       refusals
	sandboxWarning string
	draining       atomic.Bool
	closing        chan struct{} // closed once the runs have ended, which ends the streams that follow them
}

// Open makes the data folder if need be, and opens the database.
func Open(ctx context.Context, cfg config.Config, opts Options) (_ *App, err error) {
	if cfg.AdminToken, err = AdminToken(cfg); err != nil {
		return nil, err
	}
	a := &App{config: cfg, environ: opts.Environ, log: slog.New(slog.DiscardHandler), closing: make(chan struct{}), bodies: newBodyBudget(maxBodyBytes)}
	a.redactor = redact.New(cfg.AdminToken, cfg.NotifyURL, redact.URLPassword(cfg.DatabaseURL))
	a.redactor.Add(network.Secrets(opts.Environ)...)
	if opts.Log != nil {
		a.log = slog.New(a.redactor.Handler(opts.Log.Handler()))
	}
	a.store, err = store.Open(ctx, store.Options{URL: cfg.DatabaseURL, DataDir: cfg.DataDir, Defaults: cfg.BoardSettings(), ByName: layers.ByName(cfg), Log: a.log})
	if err != nil {
		return nil, err
	}
	if err := a.connectGitHub(); err != nil {
		return nil, errors.Join(err, a.Close())
	}
	a.metrics = metrics.New(a.store, a.github)
	a.engine = engine.New(engine.Options{
		Store: a.store, GitHub: a.github, Config: cfg, Log: a.log, Redactor: a.redactor,
		DefaultAgent: runner.DefaultAgent(cfg, opts.Environ), Decided: a.metrics.Decided,
	})
	a.auth = auth.New(auth.Options{Store: a.store, Engine: a.engine, AdminToken: cfg.AdminToken, PublicURL: cfg.PublicURL})
	return a, nil
}

func (a *App) connectGitHub() (err error) {
	settings := a.config.GitHub
	opts := github.Options{APIURL: settings.APIURL, WebURL: settings.WebURL, WritesPerMinute: settings.WritesPerMinute, WritesPerHour: settings.WritesPerHour}
	if a.config.DatabaseURL != "" { // SQLite has one server
		opts.WriteLog = sharedWriteLog{a.store}
	}
	if a.github, err = github.New(opts); err != nil {
		return fmt.Errorf("setting up the GitHub client: %w", err)
	}
	return a.loadCredentials()
}

// Close releases the database. Serve must have returned.
func (a *App) Close() error { return a.store.Close() }

// polling reports whether GitHub cannot reach this server, which must so ask for news.
func (a *App) polling() bool { return a.config.PublicURL == "" }
