package mcp

import (
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/reprise-bot/reprise/resume"
)

type bearer string

func (b bearer) RoundTrip(r *http.Request) (*http.Response, error) {
	r = r.Clone(r.Context())
	r.Header.Set("Authorization", "Bearer "+string(b))
	return http.DefaultTransport.RoundTrip(r)
}

func listen(t *testing.T) *Server {
	s, err := Listen(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { s.Close() })
	return s
}

func connect(t *testing.T, s *Server, tool Tool) *sdk.ClientSession {
	token := NewToken()
	s.Grant(token, tool)
	session, err := sdk.NewClient(&sdk.Implementation{Name: "test"}, nil).Connect(t.Context(),
		&sdk.StreamableClientTransport{Endpoint: s.URL(), HTTPClient: &http.Client{Transport: bearer(token)}}, nil)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { session.Close() })
	return session
}

func TestAsking(t *testing.T) {
	s, asked := listen(t), make(chan []resume.Option, 1)
	session := connect(t, s, Tool{Name: "ask_human", Ask: func(_ context.Context, text string, options []resume.Option) (string, error) {
		if text == "" {
			return "", errors.New("the question is empty")
		}
		asked <- options
		return "q1", nil
	}})
	call := func(arguments string) (*sdk.CallToolResult, string) {
		result, err := session.CallTool(t.Context(), &sdk.CallToolParams{Name: "ask_human", Arguments: json.RawMessage(arguments)})
		if err != nil {
			t.Fatalf("%s: %v", arguments, err)
		}
		return result, result.Content[0].(*sdk.TextContent).Text
	}

	result, text := call(`{"question": "Which?", "options": [{"label": "JWT", "description": "Stateless"}]}`)
	if diff := cmp.Diff([]resume.Option{{Label: "JWT", Description: "Stateless"}}, <-asked); diff != "" {
		t.Error(diff)
	}
	if diff := cmp.Diff(map[string]any{"question_id": "q1", "status": "paused", "message": stopMessage}, result.StructuredContent); diff != "" {
		t.Error(diff)
	}
	if !strings.Contains(text, `"question_id":"q1"`) {
		t.Errorf("text = %s", text)
	}
	if result, text := call(`{"question": "Open?", "options": null}`); result.IsError {
		t.Errorf("null for no options: %s", text)
	}
	for arguments, cause := range map[string]string{`{"question": ""}`: "empty", `{}`: "question", `{"question": "Q", "options": ["JWT"]}`: "options"} {
		if result, text := call(arguments); !result.IsError || !strings.Contains(text, cause) {
			t.Errorf("%s: got %q, want a tool error about %q", arguments, text, cause)
		}
	}
}

func TestEachTokenHasItsOwnTools(t *testing.T) {
	s := listen(t)
	with, without := connect(t, s, Tool{Name: "ask_user"}), connect(t, s, Tool{})
	for session, want := range map[*sdk.ClientSession]int{with: 1, without: 0} {
		if list, err := session.ListTools(t.Context(), nil); err != nil || len(list.Tools) != want {
			t.Errorf("ListTools = %v, %v; want %d", list, err, want)
		}
	}
	if _, err := without.CallTool(t.Context(), &sdk.CallToolParams{Name: "ask_user", Arguments: question{Question: "Q"}}); err == nil {
		t.Error("an agent without the tool could call it")
	}
}

func TestRefusals(t *testing.T) {
	s, good, revoked := listen(t), NewToken(), NewToken()
	s.Grant(good, Tool{})
	s.Grant(revoked, Tool{})()
	const ping = `{"jsonrpc":"2.0","id":1,"method":"ping"}`
	for name, c := range map[string]struct {
		token, body string
		want        int
	}{
		"good":      {good, ping, http.StatusOK},
		"no token":  {"", ping, http.StatusUnauthorized},
		"revoked":   {revoked, ping, http.StatusUnauthorized},
		"too large": {good, strings.Repeat(" ", maxRequestBytes) + ping, http.StatusRequestEntityTooLarge},
	} {
		req, _ := http.NewRequestWithContext(t.Context(), http.MethodPost, s.URL(), strings.NewReader(c.body))
		req.Header = http.Header{"Content-Type": {"application/json"}, "Accept": {"application/json, text/event-stream"}}
		resp, err := bearer(c.token).RoundTrip(req)
		if err != nil {
			t.Fatal(err)
		}
		resp.Body.Close()
		if resp.StatusCode != c.want {
			t.Errorf("%s: status %d, want %d", name, resp.StatusCode, c.want)
		}
	}
}
