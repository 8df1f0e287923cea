package app

import (
	"context"

	"github.com/reprise-bot/reprise/config"
	"github.com/reprise-bot/reprise/internal/github"
	"github.com/reprise-bot/reprise/internal/redact"
	"github.com/reprise-bot/reprise/resume"
	"github.com/reprise-bot/reprise/store"
)

// Scratch is a throw-away Reprise that acts as an install's GitHub App. It has
// a database of its own, hears nothing from GitHub and tells nobody else of its
// work, so it can run beside the install's server.
type Scratch struct{ *App }

// OpenScratch opens one in dir, with the install's other settings.
func OpenScratch(ctx context.Context, install config.Config, dir string, opts Options) (Scratch, error) {
	credentials, webhookSecret, err := Credentials(install)
	if err != nil {
		return Scratch{}, err
	}
	if credentials.AppID == 0 {
		return Scratch{}, github.ErrNoApp
	}
	cfg := install
	cfg.DataDir, cfg.Role, cfg.Runner.ShutdownGrace = dir, config.RoleAll, 0
	cfg.DatabaseURL, cfg.AdminToken, cfg.PublicURL, cfg.NotifyURL = "", "", "", ""
	cfg.GitHub.CatchUpInterval, cfg.GitHub.PollInterval = 0, 0
	a, err := Open(ctx, cfg, opts)
	if err != nil {
		return Scratch{}, err
	}
	a.redactor.Add(webhookSecret, credentials.ClientSecret, string(credentials.PrivateKey), install.AdminToken)
	if err := a.github.SetCredentials(credentials); err != nil {
		_ = a.Close()
		return Scratch{}, err
	}
	return Scratch{a}, nil
}

// GitHub is the client that all its work goes through.
func (s Scratch) GitHub() *github.Client { return s.github }

// Redactor knows its secrets.
func (s Scratch) Redactor() *redact.Redactor { return s.redactor }

// Token is its operator's token.
func (s Scratch) Token() string { return s.config.AdminToken }

// AddBoard does what a repository's first delivery would, and gives the board settings of its own.
func (s Scratch) AddBoard(ctx context.Context, repo github.Repo, own resume.Overrides) error {
	return s.store.Update(ctx, func(tx *store.Tx) error {
		id, err := tx.SeeRepo(ctx, resume.Repo{ID: repo.ID, Name: repo.String()}, repo.Installation)
		if err != nil {
			return err
		}
		return tx.ChangeBoard(ctx, id, func(settings *resume.Overrides) { *settings = own })
	})
}
