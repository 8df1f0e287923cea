package gateway

import "context"

// Reader answers the reading tools of one run. Its errors are for the agent.
type Reader interface {
	Item(ctx context.Context, repo string, number int) (string, error)
	Search(ctx context.Context, query string) (string, error)
	Check(ctx context.Context, name string) (string, error)
	Answers(ctx context.Context, query string) (string, error)
}

type search struct {
	Query string `json:"query"`
}
