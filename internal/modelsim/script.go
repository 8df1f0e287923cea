package modelsim

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"
)

// Request is one call to the model, in the same terms for every CLI.
type Request struct {
	// Text is all that the model saw: instructions, tools and the conversation.
	Text string
	// Prompt is what the user said since the model last spoke or called a tool,
	// with whatever the CLI added. It stays the same through a turn.
	Prompt string
	// Calls counts the model's tool calls since Prompt.
	Calls int
	// Tools names the tools on offer.
	Tools []string
	// Images holds the pictures in the conversation, oldest first.
	Images [][]byte

	answered bool // the model has spoken since Prompt
}

// Saw reports whether Text has every one of texts.
func (r Request) Saw(texts ...string) bool {
	return !slices.ContainsFunc(texts, func(text string) bool { return !strings.Contains(r.Text, text) })
}

// AskTool is the name under which the CLI offers the bot's question tool, if it does.
func (r Request) AskTool() string {
	return cmp.Or(r.Tool("_ask_user"), r.Tool("-ask_user"), r.Tool("_ask_human"))
}

// Tool returns the name of the tool on offer that ends so, if there is one.
func (r Request) Tool(ending string) string {
	for _, name := range r.Tools {
		if strings.HasSuffix(name, ending) {
			return name
		}
	}
	return ""
}

func (r *Request) userSaid(text string) {
	// Claude Code's reminders also come as the user, in the middle of a turn.
	if text == "" || strings.HasPrefix(strings.TrimSpace(text), "<system-reminder>") {
		return
	}
	if r.answered {
		r.Prompt, r.Calls, r.answered = "", 0, false
	}
	r.Prompt += text + "\n"
}

func (r *Request) modelSaid() { r.answered = true }

func (r *Request) modelCalled() {
	r.answered = true
	r.Calls++
}

// Script decides the model's next move. It may be called concurrently, and
// again for the same request when a CLI retries.
type Script func(Request) Reply

// Steps makes the same moves after every prompt: a reply for each tool call
// so far, and the last one from then on.
func Steps(replies ...Reply) Script {
	return func(r Request) Reply { return replies[min(r.Calls, len(replies)-1)] }
}

// Reply is a move of the model.
type Reply struct {
	text       string
	command    string
	background bool
	path       string // of a file to write text to
	read       string // the path of a file to read
	tool       string // the end of the name of a tool to call with arguments
	arguments  json.RawMessage
	errand     string // for a subagent
	ask        *question
	refusal    *refusal
	held       bool
	release    <-chan struct{}
}

// Option is a choice in a question.
type Option struct {
	Label       string `json:"label"`
	Value       string `json:"value,omitempty"`
	Description string `json:"description,omitempty"`
}

type question struct {
	Question string   `json:"question"`
	Options  []Option `json:"options,omitempty"`
}

// Say ends the turn with a message.
func Say(text string) Reply { return Reply{text: text} }

// Shell runs a command with the CLI's shell tool.
func Shell(command string) Reply { return Reply{command: command} }

// Background starts a command as Claude Code's models start a server.
func Background(command string) Reply { return Reply{command: command, background: true} }

// Write makes a file of one line with the CLI's own editing tool.
func Write(path, line string) Reply { return Reply{path: path, text: line} }

// Read opens a file with the CLI's own tool. Codex has none, and uses its shell.
func Read(path string) Reply { return Reply{read: path} }

// Call calls the tool whose name ends so, since each CLI puts its own prefix before an MCP server's.
func Call(ending, argumentsJSON string) Reply {
	return Reply{tool: ending, arguments: json.RawMessage(argumentsJSON)}
}

// Delegate starts a subagent, whose conversation holds the errand alone. Codex does not wait for it.
func Delegate(errand string) Reply { return Reply{errand: errand} }

// Ask calls the bot's question tool.
func Ask(text string, options ...Option) Reply { return Reply{ask: &question{text, options}} }

// Hang holds back a reply until release is closed; with nil, until the agent gives up.
func Hang(release <-chan struct{}, then Reply) Reply {
	then.held, then.release = true, release
	return then
}

// toolNames is what a CLI calls its tools, their arguments for a file and its text, and a template of those for an errand.
type toolNames struct{ shell, write, read, path, text, delegate, errand string }

// call returns the tool and arguments of a reply. The name is empty for a message.
func (r Reply) call(to Request, tools toolNames) (name string, arguments []byte) {
	switch {
	case r.ask != nil:
		return to.AskTool(), fill(`%s`, r.ask)
	case r.tool != "":
		return to.Tool(r.tool), r.arguments
	case r.errand != "":
		return tools.delegate, fill(tools.errand, r.errand)
	case r.read != "":
		return tools.read, fill(`{%s:%s}`, tools.path, r.read)
	case r.background:
		return tools.shell, fill(`{"command":%s,"run_in_background":true}`, r.command)
	case r.command != "":
		return tools.shell, fill(`{"command":%s,"description":"Scripted command"}`, r.command)
	case r.path != "":
		return tools.write, fill(`{%s:%s,%s:%s}`, tools.path, r.path, tools.text, r.text+"\n")
	}
	return "", nil
}
