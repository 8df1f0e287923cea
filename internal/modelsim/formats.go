package modelsim

import (
	"crypto/rand"
	"encoding/json"
	"regexp"
	"slices"
)

// blocks is a message's content, which may also be a bare string.
type blocks []block

type block struct {
	Type string `json:"type"`
	Text string `json:"text"`
	// ID names a tool call, and CallID the call that a result is for.
	ID     string `json:"id"`
	CallID string `json:"tool_use_id"`
}

func (b *blocks) UnmarshalJSON(data []byte) error {
	var text string
	if json.Unmarshal(data, &text) == nil {
		*b = blocks{{Type: "text", Text: text}}
		return nil
	}
	return json.Unmarshal(data, (*[]block)(b))
}

type named struct {
	Name string `json:"name"`
}

func newID(prefix string) string { return prefix + "_" + rand.Text() }

var (
	claudeTools   = toolNames{"Bash", "Write", "Read", "file_path", "content", "Agent", `{"description":"Errand","prompt":%s}`}
	codexTools    = toolNames{shell: "exec_command", write: "apply_patch", delegate: "spawn_agent", errand: `{"task_name":"errand","fork_turns":"none","message":%s}`}
	openCodeTools = toolNames{"bash", "write", "read", "filePath", "content", "task", `{"description":"Errand","subagent_type":"general","prompt":%s}`}
	copilotTools  = toolNames{shell: "bash", write: "create", read: "view", path: "path", text: "file_text"}
	geminiTools   = toolNames{"run_shell_command", "write_file", "read_file", "file_path", "content", "invoke_agent", `{"agent_name":"generalist","prompt":%s}`}
)

// anthropic is the Messages API, as Claude Code uses it.
type anthropic struct{}

func (anthropic) parse(body []byte, into *Request) error {
	var req struct {
		Tools    []named `json:"tools"`
		Messages []struct {
			Role    string `json:"role"`
			Content blocks `json:"content"`
		} `json:"messages"`
	}
	err := json.Unmarshal(body, &req)
	for _, tool := range req.Tools {
		into.Tools = append(into.Tools, tool.Name)
	}
	for _, message := range req.Messages {
		for _, b := range message.Content {
			switch {
			case b.Type == "tool_use":
				into.modelCalled()
			case message.Role == "assistant":
				into.modelSaid()
			case message.Role == "user":
				into.userSaid(b.Text)
			}
		}
	}
	return err
}

func (anthropic) answer(events eventWriter, to Request, reply Reply) {
	events.send(`{"type":"message_start","message":{"id":%s,"type":"message","role":"assistant","model":%s,"content":[],`+
		`"usage":{"input_tokens":%s,"cache_read_input_tokens":%s,"output_tokens":%s}}}`, newID("msg"), claudeModel, InputTokens, events.cached, OutputTokens)
	stop := "end_turn"
	if name, arguments := reply.call(to, claudeTools); name != "" {
		stop = "tool_use"
		events.send(`{"type":"content_block_start","index":0,"content_block":{"type":"tool_use","id":%s,"name":%s,"input":{}}}`, newID("toolu"), name)
		events.send(`{"type":"content_block_delta","index":0,"delta":{"type":"input_json_delta","partial_json":%s}}`, string(arguments))
	} else {
		events.send(`{"type":"content_block_start","index":0,"content_block":{"type":"text","text":""}}`)
		events.send(`{"type":"content_block_delta","index":0,"delta":{"type":"text_delta","text":%s}}`, reply.text)
	}
	events.send(`{"type":"content_block_stop","index":0}`)
	events.send(`{"type":"message_delta","delta":{"stop_reason":%s},"usage":{"output_tokens":%s}}`, stop, OutputTokens)
	events.send(`{"type":"message_stop"}`)
}

// responses is OpenAI's Responses API, as Codex uses it with its default model:
// that model has one tool, exec, and calls the others from JavaScript.
type responses struct{}

var codexTool = regexp.MustCompile(`\b(exec_command|request_user_input\w*|mcp__\w+__\w+)\b`)

func (responses) parse(body []byte, into *Request) error {
	var req struct {
		Input []struct {
			Type    string          `json:"type"`
			Role    string          `json:"role"`
			Content blocks          `json:"content"`
			Tools   json.RawMessage `json:"tools"`
		} `json:"input"`
		Tools []named `json:"tools"` // where Codex puts them for a model that it does not know
	}
	err := json.Unmarshal(body, &req)
	for _, tool := range req.Tools {
		into.Tools = append(into.Tools, tool.Name)
	}
	for _, item := range req.Input {
		into.Tools = append(into.Tools, codexTool.FindAllString(allText(item.Tools), -1)...)
		switch {
		case item.Type == "custom_tool_call" || item.Type == "function_call":
			into.modelCalled()
		case item.Role == "assistant":
			into.modelSaid()
		case item.Role == "user":
			for _, b := range item.Content {
				into.userSaid(b.Text)
			}
		}
	}
	return err
}

func (responses) answer(events eventWriter, to Request, reply Reply) {
	item := fill(`{"type":"message","id":%s,"role":"assistant","content":[{"type":"output_text","text":%s}]}`, newID("msg"), reply.text)
	if reply.read != "" {
		reply = Shell("cat " + reply.read)
	}
	if name, arguments := reply.call(to, codexTools); name == codexTools.delegate {
		item = fill(`{"type":"function_call","call_id":%s,"namespace":"collaboration","name":%s,"arguments":%s}`, newID("call"), name, string(arguments))
	} else if name != "" {
		switch {
		case reply.command != "":
			arguments = fill(`{"cmd":%s,"login":false}`, reply.command)
		case reply.path != "":
			arguments = fill(`%s`, "*** Begin Patch\n*** Add File: "+reply.path+"\n+"+reply.text+"\n*** End Patch")
		}
		code := "text(await tools." + name + "(" + string(arguments) + "))"
		item = fill(`{"type":"custom_tool_call","call_id":%s,"name":"exec","input":%s}`, newID("call"), code)
	}
	id := newID("resp")
	events.send(`{"type":"response.created","response":{"id":%s}}`, id)
	events.send(`{"type":"response.output_item.done","output_index":0,"item":%s}`, item)
	events.send(`{"type":"response.completed","response":{"id":%s,"usage":`+
		`{"input_tokens":%s,"input_tokens_details":{"cached_tokens":%s},"output_tokens":%s,"total_tokens":%s}}}`,
		append([]any{id}, events.figures()...)...)
}

// chat is OpenAI's Chat Completions API, as OpenCode and Copilot CLI use it.
type chat struct{}

func (chat) parse(body []byte, into *Request) error {
	var req struct {
		Tools []struct {
			Function named `json:"function"`
		} `json:"tools"`
		Messages []struct {
			Role    string            `json:"role"`
			Content blocks            `json:"content"`
			Calls   []json.RawMessage `json:"tool_calls"`
		} `json:"messages"`
	}
	err := json.Unmarshal(body, &req)
	for _, tool := range req.Tools {
		into.Tools = append(into.Tools, tool.Function.Name)
	}
	for _, message := range req.Messages {
		switch {
		case len(message.Calls) > 0:
			into.modelCalled()
		case message.Role == "assistant":
			into.modelSaid()
		case message.Role == "user":
			for _, b := range message.Content {
				into.userSaid(b.Text)
			}
		}
	}
	return err
}

func (chat) answer(events eventWriter, to Request, reply Reply) {
	delta, finish := fill(`{"role":"assistant","content":%s}`, reply.text), "stop"
	tools := openCodeTools
	if slices.Contains(to.Tools, "create") {
		tools = copilotTools
	}
	if name, arguments := reply.call(to, tools); name != "" {
		finish = "tool_calls"
		delta = fill(`{"role":"assistant","tool_calls":[{"index":0,"id":%s,"type":"function","function":{"name":%s,"arguments":%s}}]}`,
			newID("call"), name, string(arguments))
	}
	id := newID("chatcmpl")
	events.send(`{"id":%s,"choices":[{"index":0,"delta":%s}]}`, id, delta)
	events.send(`{"id":%s,"choices":[{"index":0,"delta":{},"finish_reason":%s}],"usage":`+
		`{"prompt_tokens":%s,"prompt_tokens_details":{"cached_tokens":%s},"completion_tokens":%s,"total_tokens":%s}}`,
		append([]any{id, finish}, events.figures()...)...)
	events.send(`[DONE]`)
}

// gemini is Google's streamGenerateContent.
type gemini struct{}

func (gemini) parse(body []byte, into *Request) error {
	var req struct {
		Tools []struct {
			Functions []named `json:"functionDeclarations"`
		} `json:"tools"`
		Contents []struct {
			Role  string `json:"role"`
			Parts []struct {
				Text string `json:"text"`
				Call *named `json:"functionCall"`
			} `json:"parts"`
		} `json:"contents"`
	}
	err := json.Unmarshal(body, &req)
	for _, tools := range req.Tools {
		for _, function := range tools.Functions {
			into.Tools = append(into.Tools, function.Name)
		}
	}
	for _, content := range req.Contents {
		for _, part := range content.Parts {
			switch {
			case part.Call != nil:
				into.modelCalled()
			case content.Role == "model":
				into.modelSaid()
			default:
				into.userSaid(part.Text)
			}
		}
	}
	return err
}

func (gemini) answer(events eventWriter, to Request, reply Reply) {
	part := fill(`{"text":%s}`, reply.text)
	if name, arguments := reply.call(to, geminiTools); name != "" {
		part = fill(`{"functionCall":{"name":%s,"args":%s}}`, name, json.RawMessage(arguments))
	}
	events.send(`{"candidates":[{"index":0,"finishReason":"STOP","content":{"role":"model","parts":[%s]}}],`+
		`"usageMetadata":{"promptTokenCount":%s,"cachedContentTokenCount":%s,"candidatesTokenCount":%s,"totalTokenCount":%s}}`,
		append([]any{part}, events.figures()...)...)
}
