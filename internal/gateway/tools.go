package gateway

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
)

const (
	maxCallBytes = 512 << 10
	// callTimeout is within the agents' own limits on a tool call.
	callTimeout = 30 * time.Second
)

// Offer gives a run one of the tools.
type Offer struct {
	Tool string // one of ToolNames
	As   string // what the agent calls it
}

// tool takes its arguments as In.
type tool[In any] struct {
	name, description string
	// schema gives each field one type, since not every model's API accepts more. It is not
	// enforced: it would turn down the null that models write for a field which they do not use.
	schema string
	usage  string // what to say of arguments that do not fit In
	// call returns text, or a struct to be sent as JSON. The model reads its error, and may try again.
	call func(context.Context, *Run, In) (any, error)
}

// integer is an argument that models also write as a string.
type integer int

func (i *integer) UnmarshalJSON(data []byte) error {
	return json.Unmarshal(bytes.Trim(data, `"#`), (*int)(i))
}

// tools holds, by name, how each tool is added to a run's server.
var tools = map[string]func(server *sdk.Server, run *Run, as string){}

// define adds a tool to the list, and returns its name.
func define[In any](t tool[In]) string {
	tools[t.name] = func(server *sdk.Server, run *Run, as string) {
		server.AddTool(&sdk.Tool{Name: as, Description: t.description, InputSchema: json.RawMessage(t.schema)},
			func(ctx context.Context, req *sdk.CallToolRequest) (*sdk.CallToolResult, error) {
				return result(t.decodeAndCall(ctx, run, req.Params.Arguments))
			})
	}
	return t.name
}

// ToolNames lists every tool, in order.
func ToolNames() []string { return slices.Sorted(maps.Keys(tools)) }

func (t tool[In]) decodeAndCall(ctx context.Context, run *Run, arguments json.RawMessage) (any, error) {
	var in In
	if len(arguments) > 0 {
		if err := json.Unmarshal(arguments, &in); err != nil {
			return nil, fmt.Errorf("%s: %w", t.usage, err)
		}
	}
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	return t.call(ctx, run, in)
}

func result(reply any, failure error) (*sdk.CallToolResult, error) {
	content := func(text string) []sdk.Content { return []sdk.Content{&sdk.TextContent{Text: text}} }
	if failure != nil {
		return &sdk.CallToolResult{IsError: true, Content: content(failure.Error())}, nil //nolint:nilerr // it is the model's to read
	}
	if text, ok := reply.(string); ok {
		return &sdk.CallToolResult{Content: content(text)}, nil
	}
	text, err := json.Marshal(reply)
	return &sdk.CallToolResult{StructuredContent: reply, Content: content(string(text))}, err
}

// toolHandler is an MCP server that shows each run its own tools.
func toolHandler() http.Handler {
	return sdk.NewStreamableHTTPHandler(func(r *http.Request) *sdk.Server {
		server := sdk.NewServer(&sdk.Implementation{Name: "reprise", Version: "1"}, &sdk.ServerOptions{
			Capabilities: &sdk.ServerCapabilities{Tools: &sdk.ToolCapabilities{}},
		})
		run := runOf(r)
		for _, offer := range run.Tools {
			tools[offer.Tool](server, run, offer.As)
		}
		return server
	}, &sdk.StreamableHTTPOptions{Stateless: true, JSONResponse: true, MaxRequestBodyBytes: maxCallBytes})
}
