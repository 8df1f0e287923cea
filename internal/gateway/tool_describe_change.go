package gateway

import (
	"context"
	"errors"

	"github.com/reprise-bot/reprise/resume"
)

// DescribeChange names the tool with which an agent words its pull request and its commit.
var DescribeChange = define(tool[description]{
	name: "describe_change",
	description: "Write the pull request's title and body, and the commit message for what you leave uncommitted. " +
		"Call it once your changes are made, before you end your turn. Calling it again replaces the fields that you give.",
	schema: `{
		"type": "object",
		"required": ["title", "body", "commit_message"],
		"properties": {
			"title": {"type": "string", "description": "One line that says what the whole pull request does."},
			"body": {"type": "string", "description": "What the whole pull request changes and why, for its reviewers. Markdown without HTML. The link to the issue is added for you."},
			"commit_message": {"type": "string", "description": "For the uncommitted changes alone: a subject, an empty line, and why. Trailers are added for you."}
		}
	}`,
	usage: "give title, body and commit_message as strings",
	call: func(ctx context.Context, run *Run, d description) (any, error) {
		event := resume.Describe{Lease: run.Lease, Title: run.Mask(d.Title), Body: run.Mask(d.Body), Commit: run.Mask(d.Commit)}
		return "Recorded. It is used when your work is published.", run.wish(ctx, event)
	},
})

type description struct {
	Title  string `json:"title"`
	Body   string `json:"body"`
	Commit string `json:"commit_message"`
}

// wish has the rules record something for the end of the run. Its error is fit for the agent.
func (r *Run) wish(ctx context.Context, event resume.Event) error {
	_, err := r.Submit(ctx, event)
	if refusal, ok := errors.AsType[*resume.Refusal](err); ok {
		return refusal
	}
	if err != nil {
		return errors.New("that could not be stored; call the tool again")
	}
	return nil
}
