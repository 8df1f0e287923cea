package github

import (
	"context"
	"errors"
	"net/http"
	"strings"
)

// graphQL makes a query or a mutation, and returns its data unless GitHub reports an error.
func graphQL[T any](ctx context.Context, c *Client, repo Repo, activity, query string, variables any) (T, error) {
	reply, err := graphQLCall[T](ctx, c, repo, activity, query, variables)
	if err == nil && len(reply.Errors) > 0 {
		err = during(activity, reply.Errors[0].classified())
	}
	return reply.Data, err
}

// graphQLCall leaves the errors in the reply to its caller.
func graphQLCall[T any](ctx context.Context, c *Client, repo Repo, activity, query string, variables any) (graphQLReply[T], error) {
	type body struct {
		Query     string `json:"query"`
		Variables any    `json:"variables"`
	}
	return fetch[graphQLReply[T]](ctx, c.as(repo.Installation), activity,
		request{method: http.MethodPost, path: c.graphQLPath(), readOnly: !strings.HasPrefix(query, "mutation"), body: body{query, variables}})
}

type graphQLReply[T any] struct {
	Data   T
	Errors []graphQLError
}

func (c *Client) graphQLPath() string {
	if strings.HasSuffix(c.apiURL.Path, "/v3/") { // Enterprise Server
		return "../graphql"
	}
	return "graphql"
}

// graphQLError comes with status 200.
type graphQLError struct {
	Type, Message string
	Extensions    struct{ Code string } // set for a query that the schema refuses
}

func (e graphQLError) passing() bool {
	failedInside := e.Type == "" && e.Extensions.Code == "" || e.Type == "INTERNAL" || e.Type == "SERVICE_UNAVAILABLE"
	return failedInside || strings.HasPrefix(e.Type, "RATE_LIMIT")
}

func (e graphQLError) classified() error {
	switch {
	case e.passing():
		return &TransientError{errors.New(e.Message)}
	case e.Type == "NOT_FOUND":
		return &PermanentError{Cause: NotFound, Reason: "it does not exist on GitHub, or the App cannot see it"}
	default:
		return &PermanentError{Cause: Refused, Reason: e.Message}
	}
}
