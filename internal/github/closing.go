package github

import (
	"context"
	"net/http"
)

type stateChange struct {
	State string `json:"state"`
}

// CloseIssue closes an issue as the App.
func (c *Client) CloseIssue(ctx context.Context, repo Repo, number int) error {
	_, err := c.as(repo.Installation)(ctx, request{method: http.MethodPatch, path: repo.path("/issues/%d", number), body: stateChange{"closed"}})
	return during("closing "+repo.item(number), err)
}

// ClosePullRequest closes a pull request without merging it.
func (c *Client) ClosePullRequest(ctx context.Context, repo Repo, number int) error {
	_, err := c.as(repo.Installation)(ctx, request{method: http.MethodPatch, path: repo.path("/pulls/%d", number), body: stateChange{"closed"}})
	return during("closing "+repo.item(number), err)
}
