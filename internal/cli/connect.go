package cli

import (
	"cmp"
	"context"
	"log/slog"
	"net/url"
	"strings"

	"github.com/reprise-bot/reprise/internal/app"
	"github.com/reprise-bot/reprise/internal/client"
	"github.com/reprise-bot/reprise/internal/environ"
	"github.com/reprise-bot/reprise/internal/laptop"
)

// namedServer is the server that --server or REPRISE_SERVER names, or "".
func (e *env) namedServer() string {
	return strings.TrimRight(strings.TrimSpace(cmp.Or(e.server, environ.Get(e.environ, "REPRISE_SERVER"))), "/")
}

func (e *env) namedToken() string {
	return strings.TrimSpace(cmp.Or(e.token, environ.Get(e.environ, "REPRISE_TOKEN")))
}

// chosenServer returns the server and token that flags or the environment name,
// else those of the clone that the command runs in. The server may be "".
func (e *env) chosenServer(ctx context.Context) (server, token string, err error) {
	server, token = e.namedServer(), e.namedToken()
	if server != "" && token != "" || server == "" && e.dataDir != "" {
		return server, token, nil
	}
	tied, err := laptop.FindSettings(ctx, ".")
	if server == "" {
		server = tied.Server
	} else {
		err = nil // the clone's settings could only have added a token
	}
	if server == tied.Server {
		token = cmp.Or(token, tied.Token)
	}
	return server, token, err
}

// connect sets e.client, for the named server, the clone's, or else the one that the settings describe.
func (e *env) connect(ctx context.Context) error {
	if e.client != nil {
		return nil
	}
	server, token, err := e.chosenServer(ctx)
	if err != nil {
		return err
	}
	if server == "" {
		return e.connectLocally(ctx)
	}
	if u, err := url.Parse(server); err != nil || u.Scheme != "http" && u.Scheme != "https" || u.Host == "" {
		return wrongCallf("%q is not a server's address: write it like https://reprise.example.com or http://127.0.0.1:8080", server)
	}
	// The data folder's token is never sent to a server that was merely named.
	e.client = client.New(server, token)
	return nil
}

func (e *env) disconnect() error {
	if e.client != nil {
		e.client.Close()
	}
	if e.opened == nil {
		return nil
	}
	return e.opened.Close()
}

// connectLocally reaches the server that holds the settings' data folder. If
// none does, it opens that folder itself.
func (e *env) connectLocally(ctx context.Context) error {
	cfg, err := e.settings(nil)
	if err != nil {
		return err
	}
	adminToken, err := app.AdminToken(cfg)
	if err != nil {
		return err
	}
	token := cmp.Or(e.namedToken(), adminToken)
	if server, ok := app.Running(cfg); ok {
		e.client = client.New(server, token)
		return nil
	}
	log := slog.New(slog.NewTextHandler(e.stderr, &slog.HandlerOptions{Level: slog.LevelWarn}))
	opened, err := app.Open(ctx, cfg, app.Options{Environ: e.environ, Log: log})
	if err != nil {
		return err
	}
	e.client, e.opened = client.InProcess(opened.Handler(), token), opened
	return nil
}
