package cli

import (
	"cmp"
	"context"
	"log/slog"

	"github.com/reprise-bot/reprise/internal/app"
	"github.com/reprise-bot/reprise/internal/client"
)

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
