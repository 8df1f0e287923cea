package gateway

import "context"

// SearchItems names the tool that finds issues and pull requests.
var SearchItems = define(tool[search]{
	name:        "search_items",
	description: "Search this repository's issues and pull requests, open and closed. Returns their numbers and titles.",
	schema: `{
		"type": "object",
		"required": ["query"],
		"properties": {
			"query": {"type": "string", "description": "A few words that must all match, and qualifiers such as is:issue, is:pr, is:open, label:bug or author:LOGIN."}
		}
	}`,
	usage: "give query as a string",
	call:  func(ctx context.Context, run *Run, in search) (any, error) { return run.Reader.Search(ctx, in.Query) },
})
