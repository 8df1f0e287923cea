package github

import (
	"context"
	"errors"
	"net/http"
	"strings"
	"time"
)

// Edit is the last change to the text of a comment or review.
type Edit struct {
	Body   string    // the text as it stands
	At     time.Time // zero if it was never edited
	Editor User      // zero if GitHub no longer knows
}

const lastEditQuery = `query($id: ID!) {
  node(id: $id) {
    ... on Comment {
      body
      lastEditedAt
      editor { __typename login ... on User { databaseId } ... on Bot { databaseId } }
    }
  }
}`

// LastEdit says who last edited a comment or review, which only GraphQL tells.
func (c *Client) LastEdit(ctx context.Context, repo Repo, nodeID string) (Edit, error) {
	type variables struct {
		ID string `json:"id"`
	}
	type query struct {
		Query     string    `json:"query"`
		Variables variables `json:"variables"`
	}
	type answer struct {
		Data struct {
			Node *struct {
				Body         string
				LastEditedAt time.Time
				Editor       struct {
					ID    int64 `json:"databaseId"`
					Login string
					Type  string `json:"__typename"`
				}
			}
		}
		Errors []struct{ Type, Message string }
	}
	path := "graphql"
	if strings.HasSuffix(c.apiURL.Path, "/v3/") { // Enterprise Server
		path = "../graphql"
	}
	activity := "asking who edited a comment in " + repo.String()
	reply, err := fetch[answer](ctx, c.as(repo.Installation), activity,
		request{method: http.MethodPost, path: path, readOnly: true, body: query{lastEditQuery, variables{nodeID}}})
	switch node := reply.Data.Node; {
	case err != nil:
		return Edit{}, err
	case node != nil:
		return Edit{node.Body, node.LastEditedAt, User{ID: node.Editor.ID, Login: node.Editor.Login, Type: node.Editor.Type}}, nil
	case len(reply.Errors) == 0 || reply.Errors[0].Type == "NOT_FOUND":
		err = &PermanentError{NotFound, "it does not exist on GitHub, or the App cannot see it"}
	case strings.HasPrefix(reply.Errors[0].Type, "RATE_LIMIT"):
		err = &TransientError{errors.New(reply.Errors[0].Message)}
	default:
		err = &PermanentError{Refused, reply.Errors[0].Message}
	}
	return Edit{}, during(activity, err)
}
