package app

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/reprise-bot/reprise/config"
	"github.com/reprise-bot/reprise/internal/github"
	"github.com/reprise-bot/reprise/internal/githubsim"
	"github.com/reprise-bot/reprise/internal/testenv"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func openApp(t *testing.T, cfg config.Config) *App {
	a := must(Open(t.Context(), cfg, Options{}))
	t.Cleanup(func() { a.Close() })
	return a
}

func TestNodesKeepOnePace(t *testing.T) {
	cfg := config.Default()
	cfg.DatabaseURL, cfg.DataDir = testenv.Postgres(t), t.TempDir()
	sim := must(githubsim.Start(githubsim.Options{}))
	t.Cleanup(func() { sim.Close() })
	repo := must(sim.AddRepo("acme/app", nil))
	issue := repo.OpenIssue(sim.AddUser("alice"), "Add login", "")
	cfg.GitHub.APIURL, cfg.GitHub.WebURL, cfg.GitHub.WritesPerHour = sim.APIURL, sim.WebURL, 6
	cfg.GitHub.AppID, cfg.GitHub.PrivateKeyFile = sim.App.ID, filepath.Join(cfg.DataDir, "key.pem")
	if err := os.WriteFile(cfg.GitHub.PrivateKeyFile, sim.App.PrivateKey, 0o600); err != nil {
		t.Fatal(err)
	}
	nodes := []*App{openApp(t, cfg), openApp(t, cfg)}
	for i := range 12 {
		_, err := nodes[i%2].github.CreateComment(t.Context(),
			github.Repo{Installation: repo.InstallationID(), Owner: "acme", Name: "app"}, github.Thread{Number: issue.Number}, "Which?", github.Question)
		if _, paced := github.WaitUntil(err); paced != (i >= 6) {
			t.Errorf("write %d: got error %v", i+1, err)
		}
	}
}
