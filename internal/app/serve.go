package app

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"path/filepath"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/reprise-bot/reprise/config"
	"github.com/reprise-bot/reprise/internal/catchup"
	"github.com/reprise-bot/reprise/internal/github"
	"github.com/reprise-bot/reprise/internal/network"
	"github.com/reprise-bot/reprise/internal/outbox"
	"github.com/reprise-bot/reprise/internal/retry"
	"github.com/reprise-bot/reprise/internal/runner"
	"github.com/reprise-bot/reprise/store"
)

// Limits on slow clients.
const (
	headerTimeout  = 10 * time.Second
	requestTimeout = 30 * time.Second
	replyTimeout   = 30 * time.Minute // outlasts the slowest upload; a stream sets its own for each write
	idleTimeout    = 2 * time.Minute
	maxHeaderBytes = 64 << 10
)

const (
	upkeepInterval = time.Hour
	drainTimeout   = time.Second // for requests under way at the very end
)

// Started describes a server that is ready.
type Started struct {
	URL            string // where browsers reach it
	SignInLink     string // the operator's one-time link, until they have signed in
	HasApp         bool
	SandboxWarning string
}

// Serve does this node's work until ctx ends. It then takes no new runs, gives
// live ones the grace period, and saves and requeues the rest. Deliveries are
// stored to the last. An App serves only once.
func (a *App) Serve(ctx context.Context, listener net.Listener, started func(Started)) error {
	defer listener.Close()
	release, err := occupy(ctx, a.config, localURL(listener))
	if err != nil {
		return err
	}
	defer release()

	group, ctx := errgroup.WithContext(ctx)
	workers := store.Workers{RunSlots: a.config.Runner.Size, Grace: a.config.Runner.ShutdownGrace}
	loops := []func(context.Context){a.engine.Tend, a.engine.ApplyServerLimits, a.keepUp}
	if a.config.Role != config.RoleWeb {
		pool, err := a.newRunner(ctx)
		if err != nil {
			return err
		}
		defer pool.Close()
		a.sandboxWarning = sandboxWarning(a.config.Runner.Sandbox, pool.Sandbox())
		workers.Run, workers.Node, loops = pool.Run, pool.Name(), append(loops, pool.Tend)
	}
	if a.config.Role != config.RoleRunner {
		workers.Events = a.engine.ApplyEvents
		workers.Writes = outbox.New(outbox.Options{
			Settings: outbox.Settings{
				PublicURL: a.config.PublicURL, WebURL: a.config.GitHub.WebURL, NotifyURL: a.config.NotifyURL, DataDir: a.config.DataDir,
			},
			Store: a.store, Engine: a.engine, GitHub: a.github, Redactor: a.redactor, Log: a.log, Polling: a.polling,
		}).Send
		loops = append(loops, a.engine.TendWrites, a.saveRefusals, catchup.New(catchup.Options{
			LogInterval: a.config.GitHub.CatchUpInterval, PollInterval: a.config.GitHub.PollInterval,
			Store: a.store, Engine: a.engine, GitHub: a.github, Log: a.log, Polling: a.polling,
		}).Run)
	}
	a.learnAppName(ctx)
	summary, err := a.summary(ctx, listener)
	if err != nil {
		return err
	}

	server := &http.Server{
		Handler: a.servedRoutes(), ErrorLog: slog.NewLogLogger(a.log.Handler(), slog.LevelDebug),
		ReadHeaderTimeout: headerTimeout, ReadTimeout: requestTimeout, WriteTimeout: replyTimeout,
		IdleTimeout: idleTimeout, MaxHeaderBytes: maxHeaderBytes,
	}
	group.Go(func() error {
		if err := server.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
			return fmt.Errorf("serving HTTP: %w", err)
		}
		return nil
	})
	group.Go(func() error {
		defer a.closeServer(server)
		return a.store.Work(ctx, workers)
	})
	for _, loop := range loops {
		group.Go(func() error { loop(ctx); return nil })
	}
	started(summary)

	<-ctx.Done()
	a.draining.Store(true)
	a.log.Info("shutting down", "grace", a.config.Runner.ShutdownGrace)
	return group.Wait()
}

// newRunner gives agents and setup commands the server's certificates, in a file that the sandbox shows.
func (a *App) newRunner(ctx context.Context) (*runner.Runner, error) {
	cfg := a.config
	environ, bundle, err := network.Bundle(a.environ, filepath.Join(cfg.DataDir, "certificates"))
	if err != nil {
		a.log.Warn("agents get the system's certificates only", "error", err)
	} else if bundle != "" {
		cfg.Runner.SandboxRead = append(slices.Clone(cfg.Runner.SandboxRead), bundle)
	}
	return runner.New(ctx, runner.Options{
		Config: cfg, Store: a.store, Engine: a.engine, GitHub: a.github, Redactor: a.redactor, Environ: environ, Log: a.log,
	})
}

func (a *App) closeServer(server *http.Server) {
	close(a.closing)
	ctx, cancel := context.WithTimeout(context.Background(), drainTimeout)
	defer cancel()
	if server.Shutdown(ctx) != nil {
		_ = server.Close()
	}
}

func (a *App) summary(ctx context.Context, listener net.Listener) (Started, error) {
	started := Started{URL: cmp.Or(a.config.PublicURL, localURL(listener)), HasApp: a.github.AppID() != 0, SandboxWarning: a.sandboxWarning}
	signedIn, err := a.auth.OperatorHasSignedIn(ctx)
	if err == nil && !signedIn && a.config.Role != config.RoleRunner {
		started.SignInLink, err = a.auth.OperatorLink(ctx, started.URL)
	}
	return started, err
}

// localURL is where this machine reaches the listener.
func localURL(listener net.Listener) string {
	address := *listener.Addr().(*net.TCPAddr)
	if address.IP.IsUnspecified() {
		address.IP = net.IPv4(127, 0, 0, 1)
	}
	return "http://" + address.String()
}

// keepUp does the chores that can wait.
func (a *App) keepUp(ctx context.Context) {
	for wait := time.Minute; retry.Sleep(ctx, min(wait, a.config.Retention)); wait = upkeepInterval {
		a.learnAppName(ctx)
		a.findBoards(ctx)
		if err := a.store.Prune(ctx, a.config.Retention); err != nil && ctx.Err() == nil {
			a.log.Error("pruning old deliveries and logs", "error", err)
		}
	}
}

// findBoards is for repositories that had the App before the server could hear of it. Polling finds its own.
func (a *App) findBoards(ctx context.Context) {
	if a.polling() || a.github.AppID() == 0 || a.config.Role == config.RoleRunner {
		return
	}
	if _, err := a.engine.FindBoards(ctx); err != nil && ctx.Err() == nil {
		a.log.Warn("looking for the App's repositories", "error", err)
	}
}

func (a *App) learnAppName(ctx context.Context) {
	ctx, cancel := context.WithTimeout(ctx, 3*time.Second) // it must not hold up the start
	defer cancel()
	if err := a.engine.LearnAppName(ctx); err != nil && !errors.Is(err, github.ErrNoApp) {
		a.log.Warn("GitHub did not say what the App is called; run bot doctor", "error", err)
	}
}
