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

type description struct {
	Title         string `json:"title"`
	Body          string `json:"body"`
	CommitMessage string `json:"commit_message"`
}

// Tools are those that [Agent] calls.
func Tools() []string { return []string{"ask_user", "describe_change"} }

var loginQuestion = questionArguments{Question: question, Options: []option{
	{Label: "JWT", Description: "no storage, but hard to revoke"},
	{Label: "Server sessions", Description: "easy to revoke, but needs a table"},
}}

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
			call(ctx, "ask_user", loginQuestion),
		)
	}
	draft, draftErr := os.ReadFile("login.md")
	if err := errors.Join(err, draftErr); err != nil {
		return err
	}
	answer, err := recall(text)
	if err != nil {
		return err
	}
	fmt.Fprintf(out, "%s: %s. It now goes on with your answer: %s.\n", Remembered, doneSoFar, answer)
	return errors.Join(
		os.WriteFile("login.md", fmt.Appendf(draft, "Staying signed in: %s.\n", answer), 0o600),
		call(ctx, "describe_change", description{Title: "Describe the login form", Body: fmt.Sprintf("Staying signed in: %s.", answer), CommitMessage: "Describe the login form"}),
	)
}

// recall returns the prompt's answer, or else the last one given: a failed verify command brings a prompt with none.
func recall(prompt []byte) (answer []byte, err error) {
	file := filepath.Join(os.Getenv("REPRISE_STATE_DIR"), "answer")
	if match := answerLine.FindSubmatch(prompt); match != nil {
		return match[1], os.WriteFile(file, match[1], 0o600)
	}
	if answer, err = os.ReadFile(file); errors.Is(err, fs.ErrNotExist) {
		return []byte("my own choice"), nil
	}
	return answer, err
}

func call[T any](ctx context.Context, tool string, arguments T) error {
	token := oauth2.StaticTokenSource(&oauth2.Token{AccessToken: os.Getenv("REPRISE_RUN_TOKEN")})
	session, err := mcp.NewClient(&mcp.Implementation{Name: "demo"}, nil).Connect(ctx, &mcp.StreamableClientTransport{
		Endpoint: os.Getenv("REPRISE_MCP_URL"), HTTPClient: oauth2.NewClient(ctx, token),
	}, nil)
	if err != nil {
		return fmt.Errorf("reaching the tool %s: %w", tool, err)
	}
	defer session.Close()
	_, err = session.CallTool(ctx, &mcp.CallToolParams{Name: tool, Arguments: arguments})
	return err
}
