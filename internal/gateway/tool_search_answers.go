package gateway

import "context"

// SearchAnswers names the tool that finds what people have already answered.
var SearchAnswers = define(tool[search]{
	name:        "search_answers",
	description: "Search the questions that people have already answered on this board, with who answered what, and when. Do this before you ask one.",
	schema: `{
		"type": "object",
		"required": ["query"],
		"properties": {"query": {"type": "string", "description": "Words that the question or its answer might have. Any may match, so add synonyms."}}
	}`,
	usage: "give query as a string",
	call:  func(ctx context.Context, run *Run, in search) (any, error) { return run.Reader.Answers(ctx, in.Query) },
})
