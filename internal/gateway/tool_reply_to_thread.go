package gateway

import (
	"context"
	"encoding/json"

	"github.com/reprise-bot/reprise/resume"
)

// ReplyToThread names the tool with which an agent answers a thread on a diff.
var ReplyToThread = define(tool[threadReply]{
	name: "reply_to_thread",
	description: "Answer a review thread on the pull request's diff. The answer is posted there after your work is pushed. " +
		"Calling it again for the same thread replaces the answer.",
	schema: `{
		"type": "object",
		"required": ["comment_id", "body"],
		"properties": {
			"comment_id": {"type": "integer", "description": "The comment_id of any comment in the thread."},
			"body": {"type": "string", "description": "What you changed, or why you did not. Markdown."},
			"resolved": {"type": "boolean", "description": "Whether to resolve the thread, since it is dealt with in full."}
		}
	}`,
	usage: "give comment_id as a number, body as a string, and resolved as true or false",
	call: func(ctx context.Context, run *Run, r threadReply) (any, error) {
		event := resume.AnswerThread{Lease: run.Lease, CommentID: r.CommentID.String(), Body: run.Mask(r.Body), Resolve: r.Resolved}
		return "Recorded. It is posted once your work is pushed.", run.wish(ctx, event)
	},
})

type threadReply struct {
	CommentID json.Number `json:"comment_id"` // also takes the number in quotes, as the prompt shows it
	Body      string      `json:"body"`
	Resolved  bool        `json:"resolved"`
}
