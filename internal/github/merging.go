package github

import (
	"context"
	"fmt"
	"net/http"
	"strings"

	gh "github.com/google/go-github/v60/github"
)

// This file has the calls that a repository's merge rules make necessary.

// EditPullRequest sets those of a pull request's title and body that are not nil.
func (c *Client) EditPullRequest(ctx context.Context, repo Repo, number int, title, body *string) (PullRequest, error) {
	edit := struct {
		Title *string `json:"title,omitempty"`
		Body  *string `json:"body,omitempty"`
	}{title, body}
	return fetch[PullRequest](ctx, c.as(repo.Installation), "rewording "+repo.item(number),
		request{method: http.MethodPatch, path: repo.path("/pulls/%d", number), body: edit})
}

// RequestReview asks a login, or a team given as org/team. GitHub refuses a whole list for one bad name, so it takes one.
func (c *Client) RequestReview(ctx context.Context, repo Repo, number int, reviewer string) error {
	body := gh.ReviewersRequest{Reviewers: []string{reviewer}}
	if _, team, isTeam := strings.Cut(reviewer, "/"); isTeam {
		body = gh.ReviewersRequest{TeamReviewers: []string{team}}
	}
	_, err := c.as(repo.Installation)(ctx, request{method: http.MethodPost, path: repo.path("/pulls/%d/requested_reviewers", number), body: body})
	return during("requesting a review from "+reviewer, err)
}

// RefusesDrafts reports whether a pull request was not opened because the repository's plan has no drafts.
func RefusesDrafts(err error) bool {
	reason, _ := Permanent(err)
	return strings.Contains(strings.ToLower(reason), "draft pull requests are not supported")
}

// SignedCommit makes a commit by the App of a tree that GitHub has. It names no author,
// since GitHub signs only then.
func (c *Client) SignedCommit(ctx context.Context, repo Repo, message, tree string, parents []string) (id string, err error) {
	type reply struct {
		SHA          string `json:"sha"`
		Verification struct {
			Verified bool   `json:"verified"`
			Reason   string `json:"reason"`
		} `json:"verification"`
	}
	body := struct {
		Message string   `json:"message"`
		Tree    string   `json:"tree"`
		Parents []string `json:"parents,omitempty"`
	}{message, tree, parents}
	activity := "having a commit signed in " + repo.String()
	commit, err := fetch[reply](ctx, c.as(repo.Installation), activity, request{method: http.MethodPost, path: repo.path("/git/commits"), body: body})
	if err == nil && !commit.Verification.Verified {
		err = during(activity, &PermanentError{Cause: Refused, Reason: fmt.Sprintf(
			"GitHub does not show it as verified (%s). On Enterprise Server, switch on web commit signing, or remove pull_request.signed", commit.Verification.Reason)})
	}
	return commit.SHA, err
}

// Tip is a branch's commit, with the ETag under which asking again costs no quota.
type Tip struct{ SHA, ETag string }

// PollBranch returns where a branch is now, given where it last was, or zero.
func (c *Client) PollBranch(ctx context.Context, repo Repo, branch string, last Tip) (Tip, error) {
	var ref struct {
		Object struct {
			SHA string `json:"sha"`
		} `json:"object"`
	}
	resp, err := c.as(repo.Installation)(ctx, request{path: repo.path("/git/ref/%s", refPath(branch)), etag: last.ETag, into: &ref})
	if err != nil || resp.StatusCode == http.StatusNotModified {
		return last, during(fmt.Sprintf("polling %s in %s", branch, repo), err)
	}
	return Tip{ref.Object.SHA, resp.Header.Get("ETag")}, nil
}
