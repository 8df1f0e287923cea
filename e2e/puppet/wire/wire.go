// Package wire holds the JSON messages between a test and its puppet.
package wire

import (
	"encoding/json"
	"time"
)

// Hello is the puppet's first message.
type Hello struct {
	Prompt  string
	Earlier string // the session's earlier prompts, from its state folder
	Dir     string
	Env     []string
	Args    []string
}

// Order is one thing to do: run a command, ask, call a tool or its model, or print and perhaps exit.
type Order struct {
	Shell     string
	Ask       *Question
	Tool      string          // to call with Arguments
	Arguments json.RawMessage `json:",omitempty"`
	ToModel   json.RawMessage `json:",omitempty"` // a request for Anthropic's API at $MODEL_URL, with $MODEL_KEY
	Print     string
	Exit      *int
}

// Question is the arguments of ask_user.
type Question struct {
	Question string   `json:"question"`
	Options  []Option `json:"options,omitempty"`
}

// Option is a choice in a question.
type Option struct {
	Label       string `json:"label"`
	Value       string `json:"value,omitempty"`
	Description string `json:"description,omitempty"`
}

// Report answers an order.
type Report struct {
	Output    string
	Failed    bool
	FirstByte time.Duration // of the model's reply
}
