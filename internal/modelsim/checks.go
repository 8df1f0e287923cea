package modelsim

import (
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// The checks here refuse what the real APIs refuse with a 400, in their words.

var toolName = regexp.MustCompile(`^[a-zA-Z0-9_-]{1,64}$`)

func checkToolNames(names []string) error {
	for i, name := range names {
		if !toolName.MatchString(name) {
			return fmt.Errorf("tools.%d.name: string does not match pattern '%s'", i, toolName)
		}
		if slices.Contains(names[:i], name) {
			return errors.New("tools: Tool names must be unique")
		}
	}
	return nil
}

// openCalls holds the ids of tool calls that have no result yet.
type openCalls []string

// answer reports whether the call was open.
func (c *openCalls) answer(id string) bool {
	i := slices.Index(*c, id)
	if i >= 0 {
		*c = slices.Delete(*c, i, i+1)
	}
	return i >= 0
}

func (anthropic) check(body []byte, req Request) error {
	var doc struct {
		Messages []struct {
			Role    string `json:"role"`
			Content blocks `json:"content"`
		} `json:"messages"`
	}
	_ = json.Unmarshal(body, &doc) // parse has read it
	var open openCalls
	unanswered := func(i int) error {
		return fmt.Errorf("messages.%d: `tool_use` ids were found without `tool_result` blocks immediately after: %s", i, strings.Join(open, ", "))
	}
	for i, message := range doc.Messages {
		for _, b := range message.Content {
			switch {
			case b.Type == "tool_use":
				open = append(open, b.ID)
			case b.Type == "tool_result":
				if !open.answer(b.CallID) {
					return fmt.Errorf("messages.%d: unexpected `tool_use_id` found in `tool_result` blocks: %s", i, b.CallID)
				}
			case b.Type == "text" && b.Text == "":
				return errors.New("messages: text content blocks must be non-empty")
			case message.Role == "user" && len(open) > 0:
				return unanswered(i)
			}
		}
		if len(open) > 0 && (message.Role == "user" || i == len(doc.Messages)-1) {
			return unanswered(i)
		}
	}
	return checkToolNames(req.Tools)
}

func (responses) check(body []byte, _ Request) error {
	var doc struct {
		Input []struct {
			Type   string `json:"type"`
			CallID string `json:"call_id"`
		} `json:"input"`
	}
	_ = json.Unmarshal(body, &doc)
	var open openCalls
	for _, item := range doc.Input {
		switch item.Type {
		case "function_call", "custom_tool_call":
			open = append(open, item.CallID)
		case "function_call_output", "custom_tool_call_output":
			if !open.answer(item.CallID) {
				return fmt.Errorf("no tool call found for function call output with call_id %s", item.CallID)
			}
		}
	}
	if len(open) > 0 {
		return fmt.Errorf("no tool output found for function call %s", open[0])
	}
	return nil
}

func (chat) check(body []byte, req Request) error {
	var doc struct {
		Messages []struct {
			Role   string  `json:"role"`
			CallID string  `json:"tool_call_id"`
			Calls  []block `json:"tool_calls"`
		} `json:"messages"`
	}
	_ = json.Unmarshal(body, &doc)
	var open openCalls
	for _, message := range doc.Messages {
		if message.Role == "tool" {
			if !open.answer(message.CallID) {
				return errors.New("messages with role 'tool' must be a response to a preceeding message with 'tool_calls'") //nolint:misspell // as OpenAI spells it
			}
			continue
		}
		if len(open) > 0 {
			break
		}
		for _, call := range message.Calls {
			open = append(open, call.ID)
		}
	}
	if len(open) > 0 {
		return errors.New("an assistant message with 'tool_calls' must be followed by tool messages responding to each 'tool_call_id'")
	}
	return checkToolNames(req.Tools)
}

func (gemini) check(body []byte, req Request) error {
	var doc struct {
		Contents []struct {
			Parts []struct {
				Call   *named `json:"functionCall"`
				Result *named `json:"functionResponse"`
			} `json:"parts"`
		} `json:"contents"`
	}
	_ = json.Unmarshal(body, &doc)
	unequal := errors.New("please ensure that the number of function response parts is equal to the number of function call parts of the function call turn")
	var open int
	for _, content := range doc.Contents {
		var calls, results int
		for _, part := range content.Parts {
			if part.Call != nil {
				calls++
			}
			if part.Result != nil {
				results++
			}
		}
		switch {
		case open == 0 && results > 0:
			return errors.New("please ensure that function response turn comes immediately after a function call turn")
		case open != results:
			return unequal
		}
		open = calls
	}
	if open > 0 {
		return unequal
	}
	return checkToolNames(req.Tools)
}
