package gateway

import (
	"context"

	"github.com/reprise-bot/reprise/resume"
)

// SubmitReview names the tool with which an agent gives the review that it was asked for.
var SubmitReview = define(tool[findings]{
	name:        "submit_review",
	description: "Give your review of the pull request: a summary, and comments on lines of its diff. Calling it again replaces the whole review.",
	schema: `{
		"type": "object",
		"required": ["body"],
		"properties": {
			"body": {"type": "string", "description": "The summary, and whatever belongs to no line. Markdown without HTML."},
			"comments": {"type": "array", "items": {
				"type": "object",
				"required": ["path", "line", "body"],
				"properties": {
					"path": {"type": "string", "description": "From the top of the repository."},
					"line": {"type": "integer", "description": "In the file as the pull request has it. It must be a line that the diff shows."},
					"start_line": {"type": "integer", "description": "For a range: its first line, in the same hunk."},
					"body": {"type": "string"}
				}
			}}
		}
	}`,
	usage: "give body as a string, and comments as a list of objects with path, line, body and perhaps start_line",
	call: func(ctx context.Context, run *Run, in findings) (any, error) {
		f := resume.Findings{Body: in.Body}
		for _, c := range in.Comments {
			f.Comments = append(f.Comments, resume.LineComment{Path: c.Path, Line: int(c.Line), StartLine: int(c.StartLine), Body: c.Body})
		}
		return run.Review(ctx, f)
	},
})

type findings struct {
	Body     string `json:"body"`
	Comments []struct {
		Path      string  `json:"path"`
		Line      integer `json:"line"`
		StartLine integer `json:"start_line"`
		Body      string  `json:"body"`
	} `json:"comments"`
}
