package app

import (
	"testing"

	"github.com/reprise-bot/reprise/config"
)

func TestCommandsFindOnlyANodeThatHasAnAPI(t *testing.T) {
	for role, want := range map[config.Role]bool{config.RoleAll: true, config.RoleWeb: true, config.RoleRunner: false} {
		cfg := config.Config{DataDir: t.TempDir(), DatabaseURL: "postgres:///unused", Role: role}
		release, err := occupy(t.Context(), cfg, "http://127.0.0.1:8080")
		if err != nil {
			t.Fatal(err)
		}
		if _, found := Running(cfg); found != want {
			t.Errorf("a node in the role %s is found: %t, want %t", role, found, want)
		}
		release()
	}
}
