package github

import (
	"context"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"
)

// Issue is an issue, or a pull request seen as one.
type Issue struct {
	ID      int64   `json:"id"`
	NodeID  string  `json:"node_id"`
	Number  int     `json:"number"`
	Title   string  `json:"title"`
	Body    string  `json:"body"`
	State   string  `json:"state"` // open or closed
	Locked  bool    `json:"locked"`
	User    User    `json:"user"`
	Labels  []Label `json:"labels"`
	HTMLURL string  `json:"html_url"`
	ViaApp  *struct {
		ID int64 `json:"id"`
	} `json:"performed_via_github_app,omitempty"` // nil unless opened through an App
	CreatedAt   time.Time `json:"created_at"`
	UpdatedAt   time.Time `json:"updated_at"`
	PullRequest *struct {
		MergedAt time.Time `json:"merged_at"`
	} `json:"pull_request"` // nil for a plain issue
}

// Issue reads an issue or pull request, following a transfer.
func (c *Client) Issue(ctx context.Context, repo Repo, number int) (Issue, error) {
	return fetch[Issue](ctx, c.as(repo.Installation), "reading "+repo.item(number), request{path: repo.path("/issues/%d", number)})
}

// CreateIssue opens an issue as the App.
func (c *Client) CreateIssue(ctx context.Context, repo Repo, title, body string) (Issue, error) {
	issue := struct {
		Title string `json:"title"`
		Body  string `json:"body"`
	}{title, body}
	return fetch[Issue](ctx, c.as(repo.Installation), "opening an issue in "+repo.String(),
		request{method: http.MethodPost, path: repo.path("/issues"), body: issue})
}

// Label is a repository's label. GitHub ignores the letter case of its name.
type Label struct {
	Name        string `json:"name"`
	Color       string `json:"color,omitempty"` // six hex digits, without #
	Description string `json:"description,omitempty"`
}

// EnsureLabels creates the labels that the repository lacks, and leaves the others as people styled them.
func (c *Client) EnsureLabels(ctx context.Context, repo Repo, labels ...Label) error {
	send := c.as(repo.Installation)
	existing, err := list[Label](ctx, send, "listing the labels of "+repo.String(), request{path: repo.path("/labels")})
	if err != nil {
		return err
	}
	for _, label := range labels {
		if slices.ContainsFunc(existing, func(l Label) bool { return strings.EqualFold(l.Name, label.Name) }) {
			continue
		}
		_, err := send(ctx, request{method: http.MethodPost, path: repo.path("/labels"), body: label})
		if err != nil && CauseOf(err) != AlreadyExists {
			return fmt.Errorf("creating label %q in %s: %w", label.Name, repo, err)
		}
	}
	return nil
}

// Labels lists the labels on an issue or pull request.
func (c *Client) Labels(ctx context.Context, repo Repo, number int) ([]Label, error) {
	return list[Label](ctx, c.as(repo.Installation), "listing the labels on "+repo.item(number), request{path: repo.path("/issues/%d/labels", number)})
}

// AddLabels puts labels on an issue or pull request.
func (c *Client) AddLabels(ctx context.Context, repo Repo, number int, names ...string) error {
	if len(names) == 0 {
		return nil
	}
	body := struct {
		Labels []string `json:"labels"`
	}{names}
	_, err := c.as(repo.Installation)(ctx, request{method: http.MethodPost, path: repo.path("/issues/%d/labels", number), body: body})
	return during("labelling "+repo.item(number), err)
}

// RemoveLabel takes a label off an issue or pull request. An absent label is a success.
func (c *Client) RemoveLabel(ctx context.Context, repo Repo, number int, name string) error {
	_, err := c.as(repo.Installation)(ctx, request{method: http.MethodDelete, path: repo.path("/issues/%d/labels/%s", number, url.PathEscape(name))})
	if CauseOf(err) == NotFound {
		return nil
	}
	return during(fmt.Sprintf("removing label %q from %s", name, repo.item(number)), err)
}
