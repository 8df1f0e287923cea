package e2e

import (
	"bytes"
	"context"
	"image"
	"image/png"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/reprise-bot/reprise/internal/githubsim"
	"github.com/reprise-bot/reprise/internal/modelsim"
)

// The part of TestConformance that shows what reaches the model.

const docsKey = "made-up-docs-key-1"

// operatorsAdditions gives the board instructions, and an MCP server that needs a key.
func operatorsAdditions(t *testing.T) settings {
	server := mcp.NewServer(&mcp.Implementation{Name: "docs", Version: "1"}, nil)
	mcp.AddTool(server, &mcp.Tool{Name: "look_up", Description: "Searches the handbook."}, func(context.Context, *mcp.CallToolRequest, struct{}) (*mcp.CallToolResult, any, error) {
		return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: "handbook-page-9"}}}, nil, nil
	})
	handler := mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return server }, nil)
	docs := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Authorization") != "Bearer "+docsKey {
			http.Error(w, "wrong key", http.StatusUnauthorized)
			return
		}
		handler.ServeHTTP(w, r)
	}))
	t.Cleanup(docs.Close)
	return settings{"boards": map[string]any{"acme/shop": map[string]any{
		"instructions": "operators-word",
		"mcp_servers":  map[string]any{"docs": map[string]any{"url": docs.URL, "headers": map[string]string{"Authorization": "Bearer " + docsKey}}},
	}}}
}

// screenshot attaches a picture that is known by its width.
func (w *world) screenshot(width int) string {
	var data bytes.Buffer
	must(w.t, png.Encode(&data, image.NewGray(image.Rect(0, 0, width, 40))))
	return "![Screenshot](" + w.repo.Attach(data.Bytes()) + ")"
}

// startIllustratedTask does so in a private repository that has instructions and a skill.
func (w *world) startIllustratedTask() *githubsim.Issue {
	w.repo.SetPrivate(w.alice)
	_, err := w.repo.Push(w.alice, "main", "Instruct agents", githubsim.Files{
		"AGENTS.md": "See @docs/style.md", "docs/style.md": "trusted-style",
		".agents/skills/ship/SKILL.md": "---\nname: ship\ndescription: trusted-skill\n---\nShip it.",
	})
	must(w.t, err)
	issue := w.repo.OpenIssue(w.alice, "Add login", w.screenshot(51)+"\n![](https://example.com/mock.png)")
	issue.Label(w.alice, "agent")
	return issue
}

// looksAround is how the first turn begins. Its first move waits for release.
func looksAround(release <-chan struct{}) []modelsim.Reply {
	return []modelsim.Reply{
		modelsim.Hang(release, modelsim.Call("look_up", `{}`)),
		modelsim.Shell(`(env; cat /proc/[0-9]*/cmdline; find ~ -type f -size -99k -exec cat {} +) | grep -ac 'made-up-docs-ke[y]' | sed 's/^/keys found: /'`),
	}
}

// writesInMidTurn releases the model's first move once a comment lies in the agent's inbox.
func (c conformance) writesInMidTurn(release chan<- struct{}) {
	defer close(release)
	c.model.Wait(c.t, "Add login")
	if c.isACP {
		return // the protocol has no way to do that
	}
	c.issue.Comment(c.bob, "@agent stop, wrong file")
	eventually(c.t, "the comment lies in the inbox", func() bool {
		found, _ := filepath.Glob(filepath.Join(c.dataDir, "homes/*/home/.reprise/inbox.json"))
		return len(found) > 0
	})
}

func (c conformance) sawAllInTheFirstTurn() {
	request := c.model.Wait(c.t, "Your question has been sent")
	for _, text := range []string{"trusted-style", "trusted-skill", "operators-word", "handbook-page-9", "keys found: 0"} {
		if !request.Saw(text) {
			c.t.Errorf("the model was not given %q", text)
		}
	}
	c.wantPictures(request, 51)
	if !c.isACP {
		contains(c.t, request.Text, "stop, wrong file")
		c.awaitComment(c.issue, "has reached the agent")
	}
	c.awaitComment(c.issue, "mock.png")
}

// sawOnlyWhatIsNew checks the first request after the answer, which had a picture of its own.
func (c conformance) sawOnlyWhatIsNew(request modelsim.Request) {
	c.wantPictures(request, 51, 52)
	if n := strings.Count(request.Text, "stop, wrong file"); n != 1 && !c.isACP {
		c.t.Errorf("the comment from mid-turn is in the conversation %d times", n)
	}
}

func (c conformance) wantPictures(request modelsim.Request, widths ...int) {
	c.t.Helper()
	if len(request.Images) != len(widths) {
		c.t.Fatalf("the model got %d pictures, want %d", len(request.Images), len(widths))
	}
	for i, data := range request.Images {
		if size, err := png.DecodeConfig(bytes.NewReader(data)); err != nil || size.Width != widths[i] {
			c.t.Errorf("picture %d is %d wide (%v), want %d", i+1, size.Width, err, widths[i])
		}
	}
}
