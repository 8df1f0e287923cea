package github_test

import (
	"testing"

	"github.com/reprise-bot/reprise/internal/github"
	"github.com/reprise-bot/reprise/internal/githubsim"
)

func testReviews(t *testing.T, w *world) {
	ctx := t.Context()
	head := must(w.repo.Push(w.alice, "cache", "Add a cache", githubsim.Files{"cache.go": "a\nb\n"}))
	pull := must(w.repo.OpenPullRequest(w.alice, githubsim.NewPullRequest{Title: "Add a cache", Head: "cache"}))
	pull.Review(w.alice, githubsim.Commented, "<!-- ours -->")
	review := github.NewReview{Commit: head, Body: "<!-- ours -->", Comments: []github.LineComment{{Path: "cache.go", StartLine: 1, Line: 3, Body: "Why?"}}}
	equal(t, "a line outside the diff", github.CauseOf(w.CreateReview(ctx, w.ref, pull.Number, review)), github.Refused)
	equal(t, "a copy of our marker", must(w.HasOwnReview(ctx, w.ref, pull.Number, review.Body)), false)
	review.Comments[0].Line = 2
	equal(t, "lines of the diff", w.CreateReview(ctx, w.ref, pull.Number, review), nil)
	equal(t, "our review", []any{must(w.HasOwnReview(ctx, w.ref, pull.Number, review.Body)), len(pull.DiffComments())}, []any{true, 1})
}
