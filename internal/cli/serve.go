package cli

import (
	"fmt"
	"log/slog"
	"net"

	"github.com/spf13/cobra"

	"github.com/reprise-bot/reprise/config"
	"github.com/reprise-bot/reprise/internal/app"
	"github.com/reprise-bot/reprise/internal/supervisor"
)

func (e *env) serveCommand() *cobra.Command {
	settingOf := map[string]string{"listen": "listen", "role": "role", "public-url": "public_url"}
	cmd := &cobra.Command{
		Use:   "serve",
		Short: "Run the server: webhooks, runners, API and dashboard",
		Long: "Run the server. It needs no settings to start.\n\n" +
			"On SIGTERM or Ctrl-C it takes no new runs, gives live ones runner.shutdown_grace, and saves the rest for the next start.",
		Example: "  bot serve\n  bot serve --config reprise.yml --listen 0.0.0.0:8080",
		Args:    takes(),
		RunE: func(cmd *cobra.Command, _ []string) error {
			given := map[string]string{}
			for name, key := range settingOf {
				if flag := cmd.Flags().Lookup(name); flag.Changed {
					given[key] = flag.Value.String()
				}
			}
			cfg, err := e.settings(given)
			if err != nil {
				return err
			}
			return e.serve(cmd, cfg)
		},
	}
	cmd.Flags().String("listen", "", "the address to listen on (default 127.0.0.1:8080)")
	cmd.Flags().String("role", "", "all, web or runner (default all)")
	cmd.Flags().String("public-url", "", "where GitHub and browsers reach this server")
	return cmd
}

func (e *env) serve(cmd *cobra.Command, cfg config.Config) error {
	if err := supervisor.ProtectMemory(); err != nil {
		return err
	}
	listener, err := net.Listen("tcp", cfg.Listen)
	if err != nil {
		return fmt.Errorf("%w; choose another address with --listen", err)
	}
	defer listener.Close()
	reprise, err := app.Open(cmd.Context(), cfg, app.Options{Environ: e.environ, Log: e.serverLog(cfg)})
	if err != nil {
		return err
	}
	defer reprise.Close()
	return reprise.Serve(cmd.Context(), listener, func(started app.Started) { e.welcome(cfg, started) })
}

func (e *env) serverLog(cfg config.Config) *slog.Logger {
	options := &slog.HandlerOptions{Level: cfg.LogLevel}
	if cfg.LogFormat == "json" {
		return slog.New(slog.NewJSONHandler(e.stderr, options))
	}
	return slog.New(slog.NewTextHandler(e.stderr, options))
}

func (e *env) welcome(cfg config.Config, started app.Started) {
	fmt.Fprintf(e.stdout, "Reprise is running at %s, with its data in %s.\n", started.URL, cfg.DataDir)
	if started.SandboxWarning != "" {
		fmt.Fprintf(e.stdout, "\nWarning: %s\n", started.SandboxWarning)
	}
	if started.SignInLink != "" {
		fmt.Fprintf(e.stdout, "\nSign in as the operator with this one-time link:\n  %s\n", started.SignInLink)
	}
	if cfg.Role != config.RoleRunner {
		fmt.Fprintf(e.stdout, "\nThe operator can always sign in with the admin token, which is in %s.\n", app.AdminTokenPlace(cfg))
	}
	if !started.HasApp && cfg.Role != config.RoleRunner {
		fmt.Fprint(e.stdout, `
There is no GitHub App yet. Next:
  - create one in the dashboard, which takes about five minutes;
  - or work without GitHub, from another terminal: bot board create NAME --repo PATH
  - or watch the whole loop first, with no account or key: bot demo
`)
	}
}
