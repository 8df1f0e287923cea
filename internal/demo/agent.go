package demo

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"golang.org/x/oauth2"
)

const (
	question = "How should the login keep people signed in?"
	// Remembered begins the summary of an agent that has found its session again.
	Remembered = "I remember where I stopped"
)

type questionArguments struct {
	Question string   `json:"question"`
	Options  []option `json:"options"`
}

type option struct {
	Label       string `json:"label"`
	Description string `json:"description"`
}

var answerLine = regexp.MustCompile(`(?m)^Answer: (.*)$`)

// Agent is the demo's scripted agent, an ordinary custom one. Its first run
// drafts a file and asks; its second finds both its memory and the draft again.
func Agent(ctx context.Context, prompt io.Reader, out io.Writer) error {
	text, err := io.ReadAll(prompt)
	if err != nil {
		return err
	}
	memory := filepath.Join(os.Getenv("REPRISE_STATE_DIR"), "memory")
	doneSoFar, err := os.ReadFile(memory)
	if errors.Is(err, fs.ErrNotExist) {
		return errors.Join(
			os.WriteFile("login.md", []byte("# Login\n\nA form with email and password.\n"), 0o600),
			os.WriteFile(memory, []byte("I had drafted the form in `login.md`"), 0o600),
			ask(ctx),
		)
	}
	draft, draftErr := os.ReadFile("login.md")
	if err := errors.Join(err, draftErr); err != nil {
		return err
	}
	answer := "my own choice"
	if match := answerLine.FindSubmatch(text); match != nil {
		answer = string(match[1])
	}
	fmt.Fprintf(out, "%s: %s. It now goes on with your answer: %s.\n", Remembered, doneSoFar, answer)
	return os.WriteFile("login.md", fmt.Appendf(draft, "Staying signed in: %s.\n", answer), 0o600)
}

func ask(ctx context.Context) error {
	token := oauth2.StaticTokenSource(&oauth2.Token{AccessToken: os.Getenv("REPRISE_RUN_TOKEN")})
	session, err := mcp.NewClient(&mcp.Implementation{Name: "demo"}, nil).Connect(ctx, &mcp.StreamableClientTransport{
		Endpoint: os.Getenv("REPRISE_MCP_URL"), HTTPClient: oauth2.NewClient(ctx, token),
	}, nil)
	if err != nil {
		return fmt.Errorf("reaching the question tool: %w", err)
	}
	defer session.Close()
	_, err = session.CallTool(ctx, &mcp.CallToolParams{Name: "ask_user", Arguments: questionArguments{Question: question, Options: []option{
		{Label: "JWT", Description: "no storage, but hard to revoke"},
		{Label: "Server sessions", Description: "easy to revoke, but needs a table"},
	}}})
	return err
}
