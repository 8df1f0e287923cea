package mcp

import (
	"context"
	"encoding/json"
	"fmt"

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

// inputSchema gives each field one type, since not every model's API accepts more.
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
	server.AddTool(&sdk.Tool{Name: t.Name, Description: description, InputSchema: json.RawMessage(inputSchema)}, t.call)
}

// call leaves judging a question to Ask. The schema would turn down the null
// that models write for a field which they do not use.
func (t Tool) call(ctx context.Context, req *sdk.CallToolRequest) (*sdk.CallToolResult, error) {
	var q question
	if arguments := req.Params.Arguments; len(arguments) > 0 {
		if err := json.Unmarshal(arguments, &q); err != nil {
			return toolError(fmt.Errorf("give question as a string, and options as a list of objects that each have a label: %w", err)), nil
		}
	}
	id, err := t.Ask(ctx, q.Question, q.Options)
	if err != nil {
		return toolError(err), nil
	}
	paused := receipt{QuestionID: id, Status: string(resume.Paused), Message: stopMessage}
	text, err := json.Marshal(paused)
	return &sdk.CallToolResult{StructuredContent: paused, Content: []sdk.Content{&sdk.TextContent{Text: string(text)}}}, err
}

func toolError(err error) *sdk.CallToolResult {
	return &sdk.CallToolResult{IsError: true, Content: []sdk.Content{&sdk.TextContent{Text: err.Error()}}}
}
