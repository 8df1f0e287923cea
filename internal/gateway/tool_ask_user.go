package gateway

import (
	"context"
	"errors"
	"slices"

	"github.com/reprise-bot/reprise/resume"
)

// AskUser names the tool with which an agent asks a person.
var AskUser = define(tool[question]{
	name: "ask_user",
	description: "Ask the people who own this task a question, when you need a decision that you cannot make yourself. " +
		"The answer may take days. After calling this, end your turn: you will be resumed with the answer.",
	schema: `{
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
	}`,
	usage: "give question as a string, and options as a list of objects that each have a label",
	call:  ask,
})

const stopMessage = "Your question has been sent. Stop now: call no more tools and end your turn. You will be resumed with the answer."

type question struct {
	Question string          `json:"question"`
	Options  []resume.Option `json:"options"`
}

type questionReceipt struct {
	QuestionID string `json:"question_id"`
	Status     string `json:"status"`
	Message    string `json:"message"`
}

func ask(ctx context.Context, run *Run, q question) (any, error) {
	event := resume.Ask{Lease: run.Lease, Text: run.Mask(q.Question)}
	for _, o := range q.Options {
		event.Options = append(event.Options, resume.Option{Label: run.Mask(o.Label), Value: run.Mask(o.Value), Description: run.Mask(o.Description)})
	}
	return pause(ctx, run, event)
}

// pause records a question, and tells the agent to end its turn.
func pause(ctx context.Context, run *Run, event resume.Ask) (any, error) {
	decision, err := run.Submit(ctx, event)
	if refusal, ok := errors.AsType[*resume.Refusal](err); ok {
		return nil, refusal
	}
	if err != nil {
		return nil, errors.New("the question could not be stored; ask it again")
	}
	run.EndTurn()
	receipt := questionReceipt{Status: string(resume.Paused), Message: stopMessage}
	if i := slices.IndexFunc(decision.Runs, func(r resume.Run) bool { return r.ID == run.Lease.RunID }); i >= 0 {
		receipt.QuestionID = decision.Runs[i].QuestionID
	}
	return receipt, nil
}
