package gateway

import "context"

// ReadItem names the tool that reads an issue or pull request.
var ReadItem = define(tool[item]{
	name:        "read_item",
	description: "Read an issue or pull request with its discussion, and a pull request's checks.",
	schema: `{
		"type": "object",
		"required": ["number"],
		"properties": {
			"number": {"type": "integer", "description": "The number of the issue or pull request."},
			"repo": {"type": "string", "description": "Another repository, as owner/name, if the operator allows it. Default: this task's."}
		}
	}`,
	usage: "give number as an integer, and repo as a string",
	call: func(ctx context.Context, run *Run, in item) (any, error) {
		return run.Reader.Item(ctx, in.Repo, int(in.Number))
	},
})

type item struct {
	Number integer `json:"number"`
	Repo   string  `json:"repo"`
}
