package github_test

import (
	"errors"
	"strconv"
	"strings"
	"testing"

	"github.com/reprise-bot/reprise/internal/github"
	"github.com/reprise-bot/reprise/internal/githubsim"
)

func testDiscussion(t *testing.T, w *world) {
	ctx, pull := t.Context(), w.openPull("work")
	for n := range 9 {
		pull.Comment(w.alice, strconv.Itoa(n))
	}
	pull.Review(w.alice, githubsim.ChangesRequested, "No", githubsim.DiffComment{Path: "a.go", Line: 1, Body: "Why?"}).Comments[0].Reply(w.alice, "Well?")
	discussion := must(w.Discussion(ctx, w.ref, pull.Number, true, 3))
	var bodies []string
	for _, remark := range discussion.Remarks {
		bodies = append(bodies, remark.Body)
	}
	equal(t, "three pages of two", []any{strings.Join(bodies, " "), discussion.Skipped}, []any{"0 1 6 7 8 No Why? Well?", 4})
	item := must(w.Summary(ctx, w.ref, w.issue.Number))
	equal(t, "where it is", []bool{item.In("Acme/App"), item.In("me/app")}, []bool{true, false})
}

func testSearch(t *testing.T, w *world) {
	must(w.sim.AddRepo("else/where", nil)).OpenIssue(w.alice, "Their login", "")
	equal(t, "everywhere", must(w.SearchItems(t.Context(), w.ref.Installation, "login", 10)).Total, 2)
	equal(t, "here", must(w.SearchItems(t.Context(), w.ref.Installation, "repo:acme/app login", 10)).Total, 1)
}

func testJobsAndStatuses(t *testing.T, w *world) {
	ctx, pull := t.Context(), w.openPull("work")
	pull.CompleteJob("test", githubsim.Step{Name: "Test", Command: "make test", Output: strings.Repeat("noise\n", 300_000) + "boom", ExitCode: 2})
	link := must(w.CheckRuns(ctx, w.ref, pull.HeadSHA()))[0].Value.HTMLURL
	id := must(strconv.ParseInt(link[strings.LastIndex(link, "/")+1:], 10, 64))
	equal(t, "step", must(w.Job(ctx, w.ref, id)).Steps[0].Conclusion, "failure")
	log := must(w.JobLog(ctx, w.ref, id))
	equal(t, "the log's end", []any{len(log), strings.Contains(log, "boom")}, []any{4 << 20, true})

	pull.SetStatus(githubsim.Status{Context: "ci/build", State: "failure", Description: "2 tests failed"})
	status := must(w.PollStatuses(ctx, w.ref, "heads/work", "")).Items[0].Value
	equal(t, "status", []string{status.Context, status.Description, status.SHA}, []string{"ci/build", "2 tests failed", pull.HeadSHA()})
}

func TestTheLimitOnSearchesHoldsUpNothingElse(t *testing.T) {
	w := plainWorld(t)
	var err error
	for range 31 {
		_, err = w.SearchItems(t.Context(), w.ref.Installation, "login", 1)
	}
	_, limited := github.WaitUntil(err)
	equal(t, "limited", limited, true)
	check(w.say(t, github.Normal))
}

func TestAnAllowanceCountsEveryPage(t *testing.T) {
	w := newWorld(t, githubsim.Options{MaxPageSize: 1}, github.Options{})
	for range 3 {
		w.issue.Comment(w.alice, "Hello")
	}
	_, err := w.Comments(github.NewAllowance(2).Bind(t.Context()), w.ref, w.issue.Number, github.IssueComment)
	equal(t, "spent", errors.Is(err, github.ErrAllowanceSpent), true)
}
