package github

import (
	"context"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"time"

	gh "github.com/google/go-github/v60/github"

	"github.com/reprise-bot/reprise/internal/ghjson"
)

// PullRequest is a pull request as GitHub has it now.
type PullRequest struct {
	ID        int64     `json:"id"`
	NodeID    string    `json:"node_id"`
	Number    int       `json:"number"`
	Title     string    `json:"title"`
	Body      string    `json:"body"`
	State     string    `json:"state"` // open or closed
	Draft     bool      `json:"draft"`
	User      User      `json:"user"`
	Labels    []Label   `json:"labels"`
	Head      Branch    `json:"head"`
	Base      Branch    `json:"base"`
	HTMLURL   string    `json:"html_url"`
	MergedAt  time.Time `json:"merged_at"`
	UpdatedAt time.Time `json:"updated_at"`

	Mergeable *bool `json:"mergeable"` // nil in a list, and while GitHub works it out
}

// Branch is one end of a pull request.
type Branch struct {
	Ref  string     `json:"ref"`
	SHA  string     `json:"sha"`
	Repo Repository `json:"repo"` // zero once a fork is deleted
}

// Merged reports whether the pull request was merged.
func (p PullRequest) Merged() bool { return !p.MergedAt.IsZero() }

// FromFork reports whether the head branch is in another repository.
func (p PullRequest) FromFork() bool { return p.Head.Repo.ID != p.Base.Repo.ID }

// PullRequest reads a pull request.
func (c *Client) PullRequest(ctx context.Context, repo Repo, number int) (PullRequest, error) {
	return fetch[PullRequest](ctx, c.as(repo.Installation), "reading "+repo.item(number), request{path: repo.path("/pulls/%d", number)})
}

// FindPullRequest returns the pull request from one of the repository's own
// branches: the open one if there is one, else the newest.
func (c *Client) FindPullRequest(ctx context.Context, repo Repo, branch string) (pull PullRequest, found bool, err error) {
	pulls, err := list[PullRequest](ctx, c.as(repo.Installation), fmt.Sprintf("finding the pull request from %s in %s", branch, repo),
		request{path: repo.path("/pulls"), query: url.Values{"state": {"all"}, "head": {repo.Owner + ":" + branch}}})
	// The filter names only an owner, who may also own a fork.
	pulls = slices.DeleteFunc(pulls, func(p PullRequest) bool { return p.FromFork() || p.Head.Ref != branch })
	if len(pulls) == 0 {
		return PullRequest{}, false, orPullsOff(repo, err)
	}
	open := slices.IndexFunc(pulls, func(p PullRequest) bool { return p.State == "open" })
	return pulls[max(open, 0)], true, nil
}

// NewPullRequest describes a pull request between two of a repository's branches.
type NewPullRequest struct {
	Title, Body string
	Head, Base  string
	Draft       bool
}

// CreatePullRequest opens a pull request. If the branch has an open one
// already it returns that, so it is safe to repeat.
func (c *Client) CreatePullRequest(ctx context.Context, repo Repo, p NewPullRequest) (PullRequest, error) {
	activity := fmt.Sprintf("opening a pull request from %s in %s", p.Head, repo)
	if err := checkLength(p.Body); err != nil {
		return PullRequest{}, during(activity, err)
	}
	pull, err := fetch[PullRequest](ctx, c.as(repo.Installation), activity, request{
		method: http.MethodPost,
		path:   repo.path("/pulls"),
		body:   gh.NewPullRequest{Title: &p.Title, Body: &p.Body, Head: &p.Head, Base: &p.Base, Draft: &p.Draft},
	})
	if CauseOf(err) == AlreadyExists {
		if existing, found, err := c.FindPullRequest(ctx, repo, p.Head); found || err != nil {
			return existing, err
		}
	}
	return pull, orPullsOff(repo, err)
}

// orPullsOff explains the error of a call about a repository's pull requests as a whole.
func orPullsOff(repo Repo, err error) error {
	if CauseOf(err) == NotFound {
		return &PermanentError{Cause: NotFound, Reason: repo.String() + " has pull requests switched off, or the App cannot see it"}
	}
	return err
}

// Review is a pull request review, without its diff comments.
type Review struct {
	ID          int64     `json:"id"`
	NodeID      string    `json:"node_id"`
	User        User      `json:"user"`
	Body        string    `json:"body"`
	State       string    `json:"state"` // upper case here, though lower case in webhooks
	CommitID    string    `json:"commit_id"`
	HTMLURL     string    `json:"html_url"`
	SubmittedAt time.Time `json:"submitted_at"` // zero while pending
}

// Review reads one review.
func (c *Client) Review(ctx context.Context, repo Repo, number int, id int64) (ghjson.Comment, error) {
	return fetch[ghjson.Comment](ctx, c.as(repo.Installation), fmt.Sprintf("reading review %d of %s", id, repo.item(number)),
		request{path: repo.path("/pulls/%d/reviews/%d", number, id)})
}

// ReviewComments lists one review's diff comments. It filters the pull
// request's list, as the review's own endpoint gives positions and no line numbers.
func (c *Client) ReviewComments(ctx context.Context, repo Repo, number int, reviewID int64) ([]ghjson.Comment, error) {
	comments, err := list[ghjson.Comment](ctx, c.as(repo.Installation), fmt.Sprintf("reading review %d of %s", reviewID, repo.item(number)),
		request{path: repo.path("/pulls/%d/comments", number)})
	return slices.DeleteFunc(comments, func(comment ghjson.Comment) bool { return comment.ReviewID != reviewID }), err
}
