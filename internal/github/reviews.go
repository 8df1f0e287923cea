package github

import (
	"context"
	"net/http"
	"slices"
	"strings"

	gh "github.com/google/go-github/v60/github"
)

// NewReview is a review that neither approves nor asks for changes.
type NewReview struct {
	Commit   string // empty for the pull request's head
	Body     string
	Comments []LineComment
}

// LineComment is on a line of the new file, or on those from StartLine up to it.
type LineComment struct {
	Path            string
	Line, StartLine int
	Body            string
}

// CreateReview submits a review. One line outside the diff has all of it Refused. After a transient
// error the review may exist, so look for it with [Client.HasOwnReview] before submitting it again.
func (c *Client) CreateReview(ctx context.Context, repo Repo, number int, review NewReview) error {
	body := gh.PullRequestReviewRequest{Body: &review.Body, Event: new("COMMENT")}
	if review.Commit != "" {
		body.CommitID = &review.Commit
	}
	for _, comment := range review.Comments {
		draft := &gh.DraftReviewComment{Path: &comment.Path, Body: &comment.Body, Line: &comment.Line, Side: new("RIGHT")}
		if comment.StartLine != 0 {
			draft.StartLine, draft.StartSide = &comment.StartLine, draft.Side
		}
		body.Comments = append(body.Comments, draft)
	}
	_, err := c.as(repo.Installation)(ctx, request{method: http.MethodPost, path: repo.path("/pulls/%d/reviews", number), body: body})
	return during("reviewing "+repo.item(number), err)
}

// HasOwnReview reports whether our App has submitted a review whose body contains marker.
func (c *Client) HasOwnReview(ctx context.Context, repo Repo, number int, marker string) (bool, error) {
	bot, err := c.BotUser(ctx, repo.Installation)
	if err != nil {
		return false, err
	}
	reviews, err := list[Review](ctx, c.as(repo.Installation), "listing the reviews of "+repo.item(number), request{path: repo.path("/pulls/%d/reviews", number)})
	return slices.ContainsFunc(reviews, func(r Review) bool { return r.User.is(bot) && strings.Contains(r.Body, marker) }), err
}
