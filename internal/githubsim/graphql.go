package githubsim

import (
	"slices"
	"time"
)

const graphQLPath = "/api/graphql"

type editorJSON struct {
	Type  string `json:"__typename"`
	Login string `json:"login"`
	ID    int64  `json:"databaseId"`
}

type lastEditJSON struct {
	Body         string      `json:"body"`
	LastEditedAt *time.Time  `json:"lastEditedAt"`
	Editor       *editorJSON `json:"editor"`
}

// queryLastEdit answers with the text and last edit of the comment or review with the given id.
func queryLastEdit(c *call) reply {
	var query struct{ Variables struct{ ID string } }
	if refused := c.decode(&query); refused != nil {
		return refused
	}
	type problem struct {
		Type    string `json:"type"`
		Message string `json:"message"`
	}
	var answer struct {
		Data struct {
			Node *lastEditJSON `json:"node"`
		} `json:"data"`
		Errors []problem `json:"errors,omitempty"`
	}
	id := query.Variables.ID
	if answer.Data.Node = c.lastEdit(id); answer.Data.Node == nil {
		answer.Errors = []problem{{"NOT_FOUND", "Could not resolve to a node with the global id of '" + id + "'"}}
	}
	return ok(answer)
}

func (c *call) lastEdit(id string) *lastEditJSON {
	for _, repo := range filter(c.sim.repos, c.token.covers) {
		for _, comment := range repo.comments {
			if !slices.Contains([]string{*nodeID("IC", comment.ID), *nodeID("PRRC", comment.ID)}, id) {
				continue
			}
			edit := &lastEditJSON{Body: comment.body}
			if by := comment.editor; by != nil {
				edit.LastEditedAt, edit.Editor = new(comment.updatedAt), &editorJSON{by.Type, by.Login, by.ID}
			}
			return edit
		}
		if issue := find(repo.issues, func(i *Issue) bool { return *nodeID("I", i.ID) == id }); issue != nil {
			edit := &lastEditJSON{Body: issue.body}
			if by := issue.editor; by != nil {
				edit.LastEditedAt, edit.Editor = &issue.editedAt, &editorJSON{by.Type, by.Login, by.ID}
			}
			return edit
		}
		for _, pull := range repo.pulls() {
			if review := find(pull.reviews, func(r *Review) bool { return *nodeID("PRR", r.ID) == id }); review != nil {
				return &lastEditJSON{Body: review.body}
			}
		}
	}
	return nil
}
