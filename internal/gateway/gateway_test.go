package gateway

import (
	"encoding/json"
	"net/http"
	"strings"
	"testing"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
	"golang.org/x/oauth2"

	"github.com/reprise-bot/reprise/internal/network"
)

func bearer(t *testing.T, token string) *http.Client {
	return oauth2.NewClient(t.Context(), oauth2.StaticTokenSource(&oauth2.Token{AccessToken: token}))
}

func listen(t *testing.T) *Gateway {
	s, err := Listen(t.Context(), network.NewDialer(nil))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { s.Close() })
	return s
}

func connect(t *testing.T, s *Gateway, run Run) *sdk.ClientSession {
	token, _ := s.Admit(run)
	session, err := sdk.NewClient(&sdk.Implementation{Name: "test"}, nil).Connect(t.Context(),
		&sdk.StreamableClientTransport{Endpoint: s.ToolsURL(), HTTPClient: bearer(t, token)}, nil)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { session.Close() })
	return session
}

func call(t *testing.T, session *sdk.ClientSession, name, arguments string) (*sdk.CallToolResult, string) {
	t.Helper()
	result, err := session.CallTool(t.Context(), &sdk.CallToolParams{Name: name, Arguments: json.RawMessage(arguments)})
	if err != nil {
		t.Fatalf("%s %s: %v", name, arguments, err)
	}
	return result, result.Content[0].(*sdk.TextContent).Text
}

func TestEachTokenHasItsOwnTools(t *testing.T) {
	s := listen(t)
	with, without := connect(t, s, Run{Tools: []Offer{{AskUser, AskUser}}}), connect(t, s, Run{})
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
	s := listen(t)
	good, _ := s.Admit(Run{})
	revoked, revoke := s.Admit(Run{})
	revoke()
	const ping = `{"jsonrpc":"2.0","id":1,"method":"ping"}`
	for name, c := range map[string]struct {
		token, body string
		want        int
	}{
		"good":      {good, ping, http.StatusOK},
		"no token":  {"", ping, http.StatusUnauthorized},
		"revoked":   {revoked, ping, http.StatusUnauthorized},
		"too large": {good, strings.Repeat(" ", maxCallBytes) + ping, http.StatusRequestEntityTooLarge},
	} {
		req, _ := http.NewRequestWithContext(t.Context(), http.MethodPost, s.ToolsURL(), strings.NewReader(c.body))
		req.Header = http.Header{"Content-Type": {"application/json"}, "Accept": {"application/json, text/event-stream"}}
		resp, err := bearer(t, c.token).Do(req)
		if err != nil {
			t.Fatal(err)
		}
		resp.Body.Close()
		if resp.StatusCode != c.want {
			t.Errorf("%s: status %d, want %d", name, resp.StatusCode, c.want)
		}
	}
}
