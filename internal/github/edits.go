package github

import (
	"context"
	"time"
)

// Edit is the last change to the text of a comment, a review or an item.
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

// LastEdit says who last edited such a text, which only GraphQL tells.
func (c *Client) LastEdit(ctx context.Context, repo Repo, nodeID string) (Edit, error) {
	type variables struct {
		ID string `json:"id"`
	}
	type data struct {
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
	activity := "asking who edited a comment in " + repo.String()
	reply, err := graphQLCall[data](ctx, c, repo, activity, lastEditQuery, variables{nodeID})
	switch node := reply.Data.Node; {
	case err != nil:
		return Edit{}, err
	case len(reply.Errors) > 0 && (node == nil || reply.Errors[0].passing()):
		err = reply.Errors[0].classified()
	case node == nil:
		err = graphQLError{Type: "NOT_FOUND"}.classified()
	default:
		return Edit{node.Body, node.LastEditedAt, User{ID: node.Editor.ID, Login: node.Editor.Login, Type: node.Editor.Type}}, nil
	}
	return Edit{}, during(activity, err)
}
