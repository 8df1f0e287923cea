package github

import (
	"context"
	"fmt"
	"strconv"
)

const (
	threadsQuery = `query($owner: String!, $name: String!, $number: Int!, $after: String) {
  repository(owner: $owner, name: $name) {
    pullRequest(number: $number) {
      reviewThreads(first: 100, after: $after) {
        pageInfo { hasNextPage endCursor }
        nodes { id isResolved comments(first: 1) { nodes { fullDatabaseId } } }
      }
    }
  }
}`
	resolveMutation = `mutation($id: ID!) { resolveReviewThread(input: {threadId: $id}) { thread { id } } }`
)

type reviewThread struct {
	ID         string
	IsResolved bool
	Comments   struct {
		Nodes []struct{ FullDatabaseID string } // databaseId has only 32 bits
	}
}

// ResolveThread resolves a thread on a diff. One that is resolved already, or gone, is a success.
func (c *Client) ResolveThread(ctx context.Context, repo Repo, thread Thread) error {
	activity := fmt.Sprintf("resolving the thread of comment %d on %s", thread.ReplyTo, repo.item(thread.Number))
	found, err := c.findThread(ctx, repo, activity, thread)
	if err != nil || found.ID == "" || found.IsResolved {
		return err
	}
	_, err = graphQL[struct{}](ctx, c, repo, activity, resolveMutation, struct {
		ID string `json:"id"`
	}{found.ID})
	return err
}

// findThread goes by the top comment, since the REST API has no ids for threads.
func (c *Client) findThread(ctx context.Context, repo Repo, activity string, thread Thread) (reviewThread, error) {
	type data struct {
		Repository struct {
			PullRequest struct {
				ReviewThreads struct {
					Nodes    []reviewThread
					PageInfo struct {
						HasNextPage bool
						EndCursor   string
					}
				}
			}
		}
	}
	variables := struct {
		Owner  string `json:"owner"`
		Name   string `json:"name"`
		Number int    `json:"number"`
		After  string `json:"after,omitempty"`
	}{Owner: repo.Owner, Name: repo.Name, Number: thread.Number}
	for range maxPages {
		reply, err := graphQL[data](ctx, c, repo, activity, threadsQuery, variables)
		page := reply.Repository.PullRequest.ReviewThreads
		for _, t := range page.Nodes {
			if top := t.Comments.Nodes; len(top) > 0 && top[0].FullDatabaseID == strconv.FormatInt(thread.ReplyTo, 10) {
				return t, nil
			}
		}
		if variables.After = page.PageInfo.EndCursor; err != nil || !page.PageInfo.HasNextPage {
			return reviewThread{}, err
		}
	}
	return reviewThread{}, nil
}
