package github

import (
	"context"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	gh "github.com/google/go-github/v60/github"

	"github.com/reprise-bot/reprise/internal/ghjson"
	"github.com/reprise-bot/reprise/resume"
)

// Remark is a comment or review as a list shows it: its present text, under its author's name, whoever wrote that.
type Remark struct {
	resume.Comment
	NodeID string
}

// Discussion is what has been written on an issue or pull request.
type Discussion struct {
	Remarks []Remark // oldest first
	Skipped int      // from the middle of a long list
}

// Discussion reads an item's comments, and a pull request's reviews and diff comments. Of each
// list it reads the first page and the last ones, at most pages in all.
func (c *Client) Discussion(ctx context.Context, repo Repo, number int, isPull bool, pages int) (d Discussion, err error) {
	type listed struct {
		ghjson.Comment
		NodeID string `json:"node_id"`
	}
	for _, list := range []struct {
		kind resume.CommentKind
		path string
	}{{resume.IssueComment, "/issues/%d/comments"}, {resume.ReviewComment, "/pulls/%d/reviews"}, {resume.DiffComment, "/pulls/%d/comments"}} {
		if list.kind != resume.IssueComment && !isPull {
			break
		}
		items, skipped, err := listEnds[listed](ctx, c.as(repo.Installation), repo.path(list.path, number), pages)
		if err != nil {
			return Discussion{}, during("reading the discussion on "+repo.item(number), err)
		}
		d.Skipped += skipped
		for _, item := range items {
			if !strings.EqualFold(item.State, "pending") && strings.TrimSpace(item.Body) != "" {
				d.Remarks = append(d.Remarks, Remark{item.As(list.kind), item.NodeID})
			}
		}
	}
	slices.SortStableFunc(d.Remarks, func(a, b Remark) int { return a.CreatedAt.Compare(b.CreatedAt) })
	return d, nil
}

// listEnds reads a list's first page and its last ones, at most pages in all.
func listEnds[T any](ctx context.Context, send sender, path string, pages int) (all []T, skipped int, err error) {
	for number := 1; number != 0 && pages > 0; pages-- {
		var page []T
		var resp *gh.Response
		query := url.Values{"per_page": {strconv.Itoa(pageSize)}, "page": {strconv.Itoa(number)}}
		if resp, err = send(ctx, request{path: path, query: query, into: &page}); err != nil {
			return nil, 0, err
		}
		all, number = append(all, page...), resp.NextPage
		if first := resp.LastPage - pages + 2; number != 0 && first > number {
			skipped, number = skipped+(first-number)*len(page), first
		}
	}
	return all, skipped, nil
}

// Summary is an issue or pull request with what says whether its author may be heard.
type Summary struct {
	ghjson.Authorship
	NodeID        string    `json:"node_id"`
	Number        int       `json:"number"`
	Title         string    `json:"title"`
	Body          string    `json:"body"`
	State         string    `json:"state"`
	Labels        []Label   `json:"labels"`
	RepositoryURL string    `json:"repository_url"`
	CreatedAt     time.Time `json:"created_at"`
	UpdatedAt     time.Time `json:"updated_at"`
	PullRequest   *struct {
		MergedAt time.Time `json:"merged_at"`
	} `json:"pull_request"` // nil for a plain issue
}

// In reports whether the item is in the repository that has this full name now.
func (s Summary) In(fullName string) bool {
	return strings.HasSuffix(strings.ToLower(s.RepositoryURL), "/repos/"+strings.ToLower(fullName))
}

// Summary reads an issue or pull request. It follows a transfer, so see [Summary.In].
func (c *Client) Summary(ctx context.Context, repo Repo, number int) (Summary, error) {
	return fetch[Summary](ctx, c.as(repo.Installation), "reading "+repo.item(number), request{path: repo.path("/issues/%d", number)})
}

// Found is the first page of a search.
type Found struct {
	Total int       `json:"total_count"`
	Items []Summary `json:"items"`
}

// SearchItems returns the best matches for a query in GitHub's syntax. It looks wherever the
// installation can see, which is every public repository too, unless the query says otherwise.
func (c *Client) SearchItems(ctx context.Context, installationID int64, query string, most int) (Found, error) {
	return fetch[Found](ctx, c.as(installationID), "searching",
		request{path: "search/issues", query: url.Values{"q": {query}, "per_page": {strconv.Itoa(most)}}, search: true})
}
