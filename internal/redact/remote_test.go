package redact_test

import (
	"testing"

	"github.com/reprise-bot/reprise/internal/redact"
)

func TestARemoteIsShownWithoutItsPassword(t *testing.T) {
	for remote, want := range map[string]string{
		"https://token@example.com/app.git":      "https://example.com/app.git",
		"https://me:ab/c+d=@example.com/app.git": "https://example.com/app.git",
		"https://me:10%#@@example.com/app.git":   "https://example.com/app.git",
		"ssh://git:word@example.com/app.git":     "ssh://git@example.com/app.git",
		"https://example.com/@me/app.git":        "https://example.com/@me/app.git",
		"git@example.com:me/app.git":             "git@example.com:me/app.git",
		"/src/100%@home":                         "/src/100%@home",
	} {
		if got := redact.WithoutCredentials(remote); got != want {
			t.Errorf("%s is shown as %s, want %s", remote, got, want)
		}
	}
}
