package mcp

import (
	"context"
	"encoding/json"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/reprise-bot/reprise/resume"
)

// Tool is one run's way of asking.
type Tool struct {
	// Name is what the agent calls. Left empty, the agent is offered no tool.
	Name string
	// Ask stores a question. The model reads its error, and may try again.
	Ask func(ctx context.Context, text string, options []resume.Option) (questionID string, err error)
}

const (
	description = "Ask the people who own this task a question, when you need a decision that you cannot make yourself. " +
		"The answer may take days. After calling this, end your turn: you will be resumed with the answer."
	stopMessage = "Your question has been sent. Stop now: call no more tools and end your turn. You will be resumed with the answer."
)

// inputSchema is written out because an inferred one gives a list two types,
// array and null, which not every model's API accepts.
const inputSchema = `{
	"type": "object",
	"required": ["question"],
	"properties": {
		"question": {"type": "string", "description": "The question, with the context needed to answer it. Markdown."},
		"options": {
			"type": "array",
			"description": "Answers to choose from. Leave out for an open question.",
			"items": {
				"type": "object",
				"required": ["label"],
				"properties": {
					"label": {"type": "string", "description": "A few words that people see."},
					"value": {"type": "string", "description": "What you get back. Default: the label."},
					"description": {"type": "string", "description": "What choosing this means."}
				}
			}
		}
	}
}`

type question struct {
	Question string          `json:"question"`
	Options  []resume.Option `json:"options"`
}

type receipt struct {
	QuestionID string `json:"question_id"`
	Status     string `json:"status"`
	Message    string `json:"message"`
}

func (t Tool) addTo(server *sdk.Server) {
	spec := &sdk.Tool{Name: t.Name, Description: description, InputSchema: json.RawMessage(inputSchema)}
	sdk.AddTool(server, spec, func(ctx context.Context, _ *sdk.CallToolRequest, q question) (*sdk.CallToolResult, receipt, error) {
		id, err := t.Ask(ctx, q.Question, q.Options)
		return nil, receipt{QuestionID: id, Status: string(resume.Paused), Message: stopMessage}, err
	})
}
