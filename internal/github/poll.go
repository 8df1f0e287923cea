package github

import (
	"context"
	"encoding/json"
	"net/http"
	"net/url"
	"slices"
	"time"

	gh "github.com/google/go-github/v60/github"

	"github.com/reprise-bot/reprise/internal/ghjson"
)

// Item is one entry of a polled listing, decoded and as GitHub sent it.
type Item[T any] struct {
	Value T
	Raw   json.RawMessage
}

// UnmarshalJSON fills both fields.
func (i *Item[T]) UnmarshalJSON(data []byte) error {
	i.Raw = slices.Clone(data)
	return json.Unmarshal(data, &i.Value)
}

// Listing is the result of a poll. Pass its ETag to the next poll of the same
// list: if nothing has changed, that one is Unchanged and costs no quota.
type Listing[T any] struct {
	Items      []Item[T] // oldest first
	Unchanged  bool
	ETag       string
	ServerTime time.Time // GitHub's clock when the poll began
}

// IssueEvent is something that happened to an issue or pull request.
type IssueEvent struct {
	ID        int64     `json:"id"`
	Event     string    `json:"event"` // labeled, unlabeled, closed, merged, reopened and more
	Actor     User      `json:"actor"`
	Label     Label     `json:"label"`
	Issue     Issue     `json:"issue"` // as it is now, not as it was then
	CreatedAt time.Time `json:"created_at"`
}

// PollIssues lists the issues and pull requests updated at or after since.
func (c *Client) PollIssues(ctx context.Context, repo Repo, since time.Time, etag string) (Listing[Issue], error) {
	query := updatedSince(since)
	query.Set("state", "all")
	return pollNewest(ctx, c.as(repo.Installation), "polling the issues of "+repo.String(),
		request{path: repo.path("/issues"), query: query, etag: etag}, since, func(i Issue) time.Time { return i.UpdatedAt })
}

// PollComments lists the repository's comments of one kind written or edited at or after since.
func (c *Client) PollComments(ctx context.Context, repo Repo, kind CommentKind, since time.Time, etag string) (Listing[Comment], error) {
	return pollNewest(ctx, c.as(repo.Installation), "polling the comments of "+repo.String(),
		request{path: repo.path("/%s/comments", kind.collection()), query: updatedSince(since), etag: etag},
		since, func(c Comment) time.Time { return c.UpdatedAt })
}

// PollIssueEvents lists the repository's issue events at or after since.
func (c *Client) PollIssueEvents(ctx context.Context, repo Repo, since time.Time, etag string) (Listing[IssueEvent], error) {
	return pollNewest(ctx, c.as(repo.Installation), "polling the issue events of "+repo.String(),
		request{path: repo.path("/issues/events"), etag: etag}, since, func(e IssueEvent) time.Time { return e.CreatedAt })
}

// PollReviews lists all of a pull request's reviews.
func (c *Client) PollReviews(ctx context.Context, repo Repo, number int, etag string) (Listing[Review], error) {
	return pollAll(ctx, c.as(repo.Installation), "polling the reviews of "+repo.item(number),
		request{path: repo.path("/pulls/%d/reviews", number), etag: etag}, func(page []Item[Review]) []Item[Review] { return page })
}

// PollCheckRuns lists the latest run of each check on the head of a branch.
func (c *Client) PollCheckRuns(ctx context.Context, repo Repo, branch, etag string) (Listing[ghjson.CheckRun], error) {
	return c.pollCheckRuns(ctx, repo, "heads/"+branch, etag)
}

func (c *Client) pollCheckRuns(ctx context.Context, repo Repo, ref, etag string) (Listing[ghjson.CheckRun], error) {
	type page struct {
		CheckRuns []Item[ghjson.CheckRun] `json:"check_runs"`
	}
	return pollAll(ctx, c.as(repo.Installation), "reading the checks on "+ref+" in "+repo.String(),
		request{path: repo.path("/commits/%s/check-runs", url.PathEscape(ref)), etag: etag},
		func(p page) []Item[ghjson.CheckRun] { return p.CheckRuns })
}

// PollRepositories lists all of an installation's repositories.
func (c *Client) PollRepositories(ctx context.Context, installationID int64, etag string) (Listing[Repository], error) {
	type page struct {
		Repositories []Item[Repository] `json:"repositories"`
	}
	return pollAll(ctx, c.as(installationID), "polling the installation's repositories",
		request{path: "installation/repositories", etag: etag}, func(p page) []Item[Repository] { return p.Repositories })
}

// updatedSince asks for the newest first, so that any change shows in the first page's ETag.
func updatedSince(since time.Time) url.Values {
	query := url.Values{"sort": {"updated"}, "direction": {"desc"}}
	if !since.IsZero() {
		query.Set("since", since.UTC().Format(time.RFC3339))
	}
	return query
}

// pollNewest reads a list that comes newest first, as far back as since.
func pollNewest[T any](ctx context.Context, send sender, activity string, r request, since time.Time, at func(T) time.Time) (Listing[T], error) {
	var listing Listing[T]
	since = since.Truncate(time.Second) // GitHub's times have no fractions
	err := eachPage(ctx, send, r, func(page []Item[T], resp *gh.Response) bool {
		listing.noteFirstPage(resp, r.etag)
		for _, item := range page {
			if at(item.Value).Before(since) {
				return false
			}
			listing.Items = append(listing.Items, item)
		}
		return !listing.Unchanged
	})
	if err != nil {
		return Listing[T]{}, during(activity, err)
	}
	slices.Reverse(listing.Items)
	return listing, nil
}

// pollAll reads a whole list that grows at its end.
func pollAll[P, T any](ctx context.Context, send sender, activity string, r request, items func(P) []Item[T]) (Listing[T], error) {
	var listing Listing[T]
	err := eachPage(ctx, send, r, func(page P, resp *gh.Response) bool {
		listing.noteFirstPage(resp, r.etag)
		listing.Items = append(listing.Items, items(page)...)
		if nextPage(resp) != nil || len(listing.Items) >= pageSize {
			listing.ETag = "" // a full first page stays the same while later ones change
		}
		return !listing.Unchanged
	})
	if err != nil {
		return Listing[T]{}, during(activity, err)
	}
	return listing, nil
}

func (l *Listing[T]) noteFirstPage(resp *gh.Response, sentETag string) {
	if !l.ServerTime.IsZero() {
		return
	}
	l.ServerTime = serverTime(resp, time.Now())
	l.ETag = resp.Header.Get("ETag")
	if resp.StatusCode == http.StatusNotModified {
		l.Unchanged, l.ETag = true, sentETag
	}
}
