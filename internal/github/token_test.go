package github_test

import (
	"testing"
	"time"

	"github.com/reprise-bot/reprise/internal/github"
	"github.com/reprise-bot/reprise/internal/githubsim"
)

func TestTokensAreKeptForTheirLife(t *testing.T) {
	w := plainWorld(t)
	check(w.say(t, github.Normal))
	w.now = w.now.Add(50 * time.Minute)
	check(w.say(t, github.Normal))
	equal(t, "tokens after two calls", w.sim.TokensMinted(), 1)
	w.sim.RevokeTokens()
	check(w.say(t, github.Normal))
	equal(t, "tokens after a revocation", w.sim.TokensMinted(), 2)
	w.now = w.now.Add(56 * time.Minute)
	writes := w.sim.Writes()
	check(w.say(t, github.Normal))
	equal(t, "renewed before use", []int{w.sim.TokensMinted(), w.sim.Writes() - writes}, []int{3, 1})
}

func TestYoungTokenIsWaitedFor(t *testing.T) {
	w := newWorld(t, githubsim.Options{TokenLag: 300 * time.Millisecond}, github.Options{})
	check(w.say(t, github.Normal))
	w.sim.Inject(githubsim.Fault{Path: "/comments", Hiccup: githubsim.NotAccessible})
	check(w.say(t, github.Normal))
	equal(t, "tokens and comments", []int{w.sim.TokensMinted(), len(w.issue.BotComments())}, []int{1, 2})
}

func TestTokenThatNeverWorksIsReplacedOnceItIsOld(t *testing.T) {
	w := newWorld(t, githubsim.Options{TokenLag: time.Hour}, github.Options{})
	equal(t, "transient, and tokens", []any{github.IsTransient(w.say(t, github.Normal)), w.sim.TokensMinted()}, []any{true, 1})
	w.sim.SetTokenLag(0)
	w.now = w.now.Add(time.Minute)
	check(w.say(t, github.Normal))
}

func TestNewPermissionCountsFromTheNextTry(t *testing.T) {
	w := plainWorld(t)
	w.sim.SetPermission("issues", "read")
	equal(t, "cause", github.CauseOf(w.say(t, github.Normal)), github.MissingPermission)
	w.sim.SetPermission("issues", "write")
	w.now = w.now.Add(time.Minute)
	check(w.say(t, github.Normal))
}
