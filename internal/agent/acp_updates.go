package agent

import (
	"cmp"
	"encoding/json"
	"strings"

	"github.com/coder/acp-go-sdk"
)

// acpUpdate has what is worth showing of every kind of update.
type acpUpdate struct {
	Kind    string          `json:"sessionUpdate"`
	Content json.RawMessage `json:"content"` // a message's block, or a call's list of them
	Cost    acp.Cost        `json:"cost"`    // of the whole session

	CallID string             `json:"toolCallId"`
	Status acp.ToolCallStatus `json:"status"`
	Title  string             `json:"title"`
	Tool   acp.ToolKind       `json:"kind"`
	Input  toolInput          `json:"rawInput"`
	Places []struct {
		Path string `json:"path"`
	} `json:"locations"`
}

type acpText struct {
	Text string `json:"text"`
}

func (c *acpClient) update(session string, u acpUpdate) {
	if c.prompted == "" {
		if u.Kind == "user_message_chunk" || u.Kind == "agent_message_chunk" || u.Kind == "tool_call" {
			c.replayed.Add(1)
		}
		return
	}
	if session != c.prompted {
		return // a subagent's
	}
	switch {
	case u.Kind == "usage_update" && u.Cost.Currency == "USD":
		used := c.usage
		used.CostUSD = growth(c.req.Totals.CostUSD, u.Cost.Amount)
		c.setUsage(used)
	case c.replied.Load(): // what it says later is no part of the turn
	case u.Kind == "agent_message_chunk":
		c.works()
		var piece acpText
		decode(u.Content, &piece)
		if c.isCopilot && c.isCopilotsNotice(piece.Text) {
			c.step(StepNotice, piece.Text, "")
		} else if len(c.messageSoFar) <= MaxTextBytes {
			c.messageSoFar = append(c.messageSoFar, piece.Text...)
		}
	case u.Kind == "tool_call" || u.Kind == "tool_call_update":
		c.works()
		c.copilotError = reportedError{}
		c.updateCall(u)
	}
}

// isCopilotsNotice tells Copilot CLI's own lines, its errors among them, from the model's words: it sends both alike.
func (c *acpClient) isCopilotsNotice(piece string) bool {
	label, _, _ := strings.Cut(piece, ": ")
	first, said := len(c.messageSoFar) == 0, reportedError{text: piece}
	c.copilotError = reportedError{}
	if label == "Error" && (first || said.classify() != OtherFailure) {
		c.copilotError = said
	}
	return first && (label == "Info" || label == "Warning" || label == "Error")
}

func (c *acpClient) flush() {
	c.message(string(c.messageSoFar))
	c.messageSoFar = c.messageSoFar[:0]
}

// acpCall is a tool call, as its updates have described it so far.
type acpCall struct {
	title string
	tool  acp.ToolKind
	input toolInput
	shown bool
}

// updateCall shows a call as soon as its arguments are known.
func (c *acpClient) updateCall(u acpUpdate) {
	call := c.calls[u.CallID]
	if call == nil {
		if c.flush(); len(c.calls) == maxOpenCommands {
			clear(c.calls)
		}
		call = &acpCall{}
		c.calls[u.CallID] = call
	}
	call.title, call.tool, call.input = cmp.Or(shortLine(u.Title), call.title), cmp.Or(u.Tool, call.tool), cmp.Or(u.Input, call.input)
	if len(u.Places) > 0 && (call.tool == acp.ToolKindRead || call.tool == acp.ToolKindEdit) {
		call.input.FilePath = u.Places[0].Path
	}
	over := u.Status == acp.ToolCallStatusCompleted || u.Status == acp.ToolCallStatusFailed
	if !call.shown && (over || u.Status == acp.ToolCallStatusInProgress || call.input != toolInput{}) {
		call.shown = true
		c.tool(u.CallID, call.name(), call.input)
	}
	if over {
		var blocks []struct {
			Content acpText `json:"content"`
		}
		decode(u.Content, &blocks)
		var output string
		for _, block := range blocks {
			output += block.Content.Text
		}
		c.toolEnded(u.CallID, output, 0) // the protocol has no exit code
		delete(c.calls, u.CallID)
	}
}

// name stands in for the tool's, which the protocol does not tell.
func (call acpCall) name() string {
	switch {
	case call.input.Question != "":
		return AskUser
	case call.tool == acp.ToolKindRead && call.input.path() != "":
		return "read"
	}
	return call.title
}
