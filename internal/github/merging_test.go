package github_test

import (
	"os/exec"
	"strings"
	"testing"

	"github.com/reprise-bot/reprise/internal/github"
	"github.com/reprise-bot/reprise/internal/githubsim"
)

func testMerging(t *testing.T, w *world) {
	ctx, pull := t.Context(), w.openPull("work")
	edited := must(w.EditPullRequest(ctx, w.ref, pull.Number, nil, new("Why.")))
	equal(t, "words", []string{edited.Title, edited.Body}, []string{"Work", "Why."})

	check(w.RequestReview(ctx, w.ref, pull.Number, "alice"))
	check(w.RequestReview(ctx, w.ref, pull.Number, "acme/web"))
	equal(t, "a stranger's review", github.CauseOf(w.RequestReview(ctx, w.ref, pull.Number, "nobody")), github.Refused)
	equal(t, "reviewers", pull.RequestedReviewers(), []string{"alice", "web"})

	tip := must(w.PollBranch(ctx, w.ref, "main", github.Tip{}))
	equal(t, "a branch that stands still", must(w.PollBranch(ctx, w.ref, "main", tip)), tip)
	moved := must(w.repo.Push(w.alice, "main", "Clash", githubsim.Files{"a.go": "other"}))
	equal(t, "one that has moved", must(w.PollBranch(ctx, w.ref, "main", tip)).SHA, moved)
	equal(t, "mergeable at first", must(w.PullRequest(ctx, w.ref, pull.Number)).Mergeable, nil)
	equal(t, "and then", must(w.PullRequest(ctx, w.ref, pull.Number)).Mergeable, new(false))

	git := func(args ...string) string {
		return strings.TrimSpace(string(must(exec.Command("git", append([]string{"--git-dir", w.repo.Dir()}, args...)...).Output())))
	}
	signed := must(w.SignedCommit(ctx, w.ref, "Merge\n", git("rev-parse", "work^{tree}"), []string{pull.HeadSHA(), moved}))
	equal(t, "signed", git("log", "-1", "--format=%an %cn %P", signed), w.sim.Bot.Login+" GitHub "+pull.HeadSHA()+" "+moved)
	_, err := w.SignedCommit(ctx, w.ref, "Work\n", strings.Repeat("1", 40), nil)
	equal(t, "a tree that GitHub lacks", github.CauseOf(err), github.Refused)
}

func TestResolveThread(t *testing.T) {
	w := newWorld(t, githubsim.Options{MaxPageSize: 2}, github.Options{})
	pull, line := w.openPull("work"), githubsim.DiffComment{Path: "a.go", Line: 1, Body: "Why?"}
	tops := pull.Review(w.alice, githubsim.Commented, "", line, line, line).Comments
	for _, id := range []int64{tops[2].ID, tops[2].ID, 1} {
		check(w.ResolveThread(t.Context(), w.ref, github.Thread{Number: pull.Number, ReplyTo: id}))
	}
	equal(t, "resolved", []bool{tops[0].Resolved(), tops[1].Resolved(), tops[2].Resolved()}, []bool{false, false, true})
}
