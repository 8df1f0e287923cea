package github_test

import (
	"context"
	"strings"
	"testing"
	"time"

	"github.com/reprise-bot/reprise/internal/github"
	"github.com/reprise-bot/reprise/internal/githubsim"
)

func TestRateLimitsFailFastUntilTheyEnd(t *testing.T) {
	w := plainWorld(t)
	other := must(w.sim.AddRepo("other/app", nil))
	for _, status := range []int{403, 429} {
		for fault, wait := range map[githubsim.Fault]time.Duration{
			{Limit: githubsim.PrimaryLimit, ResetAfter: 90 * time.Second}:   90 * time.Second,
			{Limit: githubsim.PrimaryLimit, RetryAfter: 7 * time.Second}:    7 * time.Second,
			{Limit: githubsim.SecondaryLimit, RetryAfter: 30 * time.Second}: 30 * time.Second,
			{Limit: githubsim.SecondaryLimit}:                               time.Minute,
		} {
			fault.Status, fault.Path = status, "/comments"
			w.sim.Inject(fault)
			until, _ := github.WaitUntil(w.say(t, github.Normal))
			equal(t, "wait", until.Sub(w.now), wait)

			reads := w.sim.Reads()
			_, err := w.Issue(t.Context(), w.ref, 1)
			again, _ := github.WaitUntil(err)
			equal(t, "next call", []any{again, w.sim.Reads()}, []any{until, reads})
			must(w.PollRepositories(t.Context(), other.InstallationID(), ""))
			w.now = until
			check(w.say(t, github.Normal))
		}
	}
}

func TestUnexplainedLimitBacksOff(t *testing.T) {
	w := plainWorld(t)
	w.sim.Inject(githubsim.Fault{Path: "/comments", Limit: githubsim.SecondaryLimit, Times: githubsim.Always})
	for _, want := range []time.Duration{time.Minute, 2 * time.Minute, 4 * time.Minute} {
		until, _ := github.WaitUntil(w.say(t, github.Normal))
		equal(t, "wait", until.Sub(w.now), want)
		w.now = until
	}
}

func TestPacingKeepsAReserveForQuestions(t *testing.T) {
	w := newWorld(t, githubsim.Options{}, github.Options{WritesPerMinute: 10, WritesPerHour: 12})
	start := w.now
	fill := func(priority github.Priority) (writes int, wait time.Duration) {
		for ; writes < 20; writes++ {
			if until, ok := github.WaitUntil(w.say(t, priority)); ok {
				return writes, until.Sub(start)
			}
		}
		return writes, 0
	}
	for _, step := range []struct {
		at       time.Duration
		priority github.Priority
		writes   int
		wait     time.Duration
	}{
		{0, github.Progress, 5, time.Minute}, {0, github.Normal, 4, time.Minute}, {0, github.Question, 1, time.Minute},
		{time.Minute, github.Progress, 0, time.Hour}, {time.Minute, github.Question, 2, time.Hour},
	} {
		w.now = start.Add(step.at)
		writes, wait := fill(step.priority)
		equal(t, "writes and wait", []any{writes, wait}, []any{step.writes, step.wait})
	}
}

func TestPermanentFailures(t *testing.T) {
	for cause, stage := range map[github.Cause]func(*world){
		github.Locked:            func(w *world) { w.issue.Lock(w.alice) },
		github.Deleted:           func(w *world) { w.issue.Delete(w.alice) },
		github.Archived:          func(w *world) { w.repo.Archive(w.alice) },
		github.Suspended:         func(w *world) { w.repo.Suspend() },
		github.Uninstalled:       func(w *world) { w.repo.Uninstall() },
		github.NotFound:          func(w *world) { w.repo.RemoveFromInstallation() },
		github.MissingPermission: func(w *world) { w.sim.SetPermission("issues", "read") },
	} {
		t.Run(string(cause), func(t *testing.T) {
			w := plainWorld(t)
			check(w.say(t, github.Normal))
			stage(w)
			w.now = w.now.Add(time.Minute) // a young token's refusals are doubted
			equal(t, "cause", github.CauseOf(w.say(t, github.Normal)), cause)
		})
	}
}

func TestBodyLimitCountsCharacters(t *testing.T) {
	w := plainWorld(t)
	body := strings.Repeat("é", github.MaxBodyLength)
	must(w.CreateComment(t.Context(), w.ref, w.thread, body, github.Normal))
	_, err := w.CreateComment(t.Context(), w.ref, w.thread, body+"!", github.Normal)
	equal(t, "cause and writes", []any{github.CauseOf(err), w.sim.Writes()}, []any{github.TooLarge, 1})
}

func TestTransientFailures(t *testing.T) {
	w := plainWorld(t)
	w.sim.Inject(githubsim.Fault{Path: "/comments", Status: 502, AfterApply: true})
	equal(t, "transient, and posted", []any{github.IsTransient(w.say(t, github.Normal)), len(w.issue.BotComments())}, []any{true, 1})

	w.sim.Inject(githubsim.Fault{Hang: true, Times: githubsim.Always})
	ctx, cancel := context.WithTimeout(t.Context(), 50*time.Millisecond)
	defer cancel()
	_, err := w.Issue(ctx, w.ref, 1)
	equal(t, "a hang is transient", github.IsTransient(err), true)
	w.sim.ClearFaults()

	w.sim.SetClockSkew(time.Hour)
	app, err := w.App(t.Context())
	equal(t, "wrong clock", []bool{github.IsTransient(err), app.ServerTime.After(time.Now())}, []bool{true, true})
}

func TestWritesFollowARenameAndATransfer(t *testing.T) {
	w := plainWorld(t)
	w.repo.Rename(w.alice, "renamed")
	check(w.AddLabels(t.Context(), w.ref, 1, "a/b", "c"))
	check(w.RemoveLabel(t.Context(), w.ref, 1, "a/b"))
	equal(t, "labels", w.issue.Labels(), []string{"c"})
	moved := w.issue.Transfer(w.alice, must(w.sim.AddRepo("acme/other", nil)))
	check(w.say(t, github.Normal))
	equal(t, "comments", len(moved.BotComments()), 1)
}

func TestOwnCommentIsFoundWhileGitHubHidesTheAppsAccount(t *testing.T) {
	w := plainWorld(t)
	w.sim.Inject(githubsim.Fault{Path: "/users/", Status: 404, Times: githubsim.Always})
	w.issue.Comment(w.sim.AddUser("reprise"), "Hello")
	check(w.say(t, github.Normal))
	comment, found, err := w.FindOwnComment(t.Context(), w.ref, w.thread, "Hello")
	check(err)
	equal(t, "found, and by", []any{found, comment.User.ID}, []any{true, w.sim.Bot.ID})

	w.sim.ClearFaults()
	equal(t, "id once it shows", must(w.BotUser(t.Context(), w.ref.Installation)).ID, w.sim.Bot.ID)
}

func TestWritingTooQuicklyPausesWritesAlone(t *testing.T) {
	w := plainWorld(t)
	for _, hiccup := range []githubsim.Hiccup{githubsim.Abuse, githubsim.TooQuick} {
		w.sim.Inject(githubsim.Fault{Path: "/comments", Hiccup: hiccup, Times: 2})
		for _, want := range []time.Duration{2 * time.Second, 4 * time.Second} {
			until, _ := github.WaitUntil(w.say(t, github.Question))
			again, _ := github.WaitUntil(w.say(t, github.Question))
			equal(t, "waits", []time.Duration{until.Sub(w.now), again.Sub(w.now)}, []time.Duration{want, want})
			must(w.Issue(t.Context(), w.ref, 1))
			w.now = until
		}
		check(w.say(t, github.Question))
	}
}

func TestGraphQLErrorWithoutATypeIsTransient(t *testing.T) {
	w := plainWorld(t)
	comment := must(w.CreateComment(t.Context(), w.ref, w.thread, "Hello", github.Normal))
	w.sim.Inject(githubsim.Fault{Path: "graphql", Hiccup: githubsim.GraphQLTimeout})
	_, err := w.LastEdit(t.Context(), w.ref, comment.NodeID)
	equal(t, "transient", github.IsTransient(err), true)
}
