package agent

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"time"

	"github.com/google/uuid"

	"github.com/reprise-bot/reprise/internal/instructions"
)

// gemini drives Gemini CLI.
type gemini struct{ fileSessions }

func newGemini() (driver, profile) {
	return gemini{fileSessions{gemini{}}}, profile{
		keys:       []string{"GEMINI_API_KEY", "GOOGLE_API_KEY"},
		refs:       uuidRef,
		resumeArgv: []string{"--resume", "{ref}"},
		// Gemini drops any tool named like its own question tool.
		toolAliases: map[string]string{AskUser: "ask_human"},
		toolPrefix:  "mcp_" + ownServer + "_",
		store:       folder{inHome: ".gemini", variable: "GEMINI_CLI_HOME", below: ".gemini"},
		hidden:      []Hidden{{Path: ".gemini/.env"}},
		// The working tree's skills would win over its home's, so it loads none, and they are listed for it.
		instructions: instructions.Layout{
			OwnName: "GEMINI.md", OwnFolder: ".gemini", Root: ".gemini/GEMINI.md", Folders: map[string]string{"agents": ".gemini/agents"},
		},
		loginFile: "oauth_creds.json",
		loginHint: "gemini",
		clouds:    []cloud{{name: "Vertex AI", variable: "GOOGLE_GENAI_USE_VERTEXAI"}},
	}
}

// geminiSettings takes the login's type, whether to load skills, and as JSON the tools to leave out, the hooks and the MCP servers.
const geminiSettings = `{
  "security": {"auth": {"selectedType": %q}},
  "privacy": {"usageStatisticsEnabled": false},
  "telemetry": {"enabled": false},
  "advanced": {"ignoreLocalEnv": true},
  "general": {"enableAutoUpdate": false, "enableAutoUpdateNotification": false, "sessionRetention": {"enabled": false}},
  "skills": {"enabled": %t},
  "tools": {"exclude": %s},
  "hooks": %s,
  "mcpServers": %s
}
`

func (g gemini) conduct(ctx context.Context, t *turn) (exit, error) {
	if err := t.w.copyLogin(); err != nil {
		return exit{}, err
	}
	l, err := g.launch(t)
	if err != nil {
		return exit{}, err
	}
	if t.req.Prompt, err = g.asCommand(t); err != nil {
		return exit{}, err
	}
	return t.followEvents(ctx, l, g.parser(t)), nil
}

func (g gemini) launch(t *turn) (launch, error) {
	w := t.w
	if err := g.writeSettings(t); err != nil {
		return launch{}, fmt.Errorf("writing its settings: %w", err)
	}
	if w.Ref != "" {
		if err := g.dropRepeatedResults(w); err != nil {
			return launch{}, fmt.Errorf("mending its session: %w", err)
		}
	}
	servers := []string{ownServer}
	for _, server := range t.req.Servers {
		servers = append(servers, server.Name)
	}
	args := []string{
		"--allowed-mcp-server-names", strings.Join(servers, ","),
		"--include-directories", filepath.Join(w.Home, ownFolder), // it reads no picture or skill outside these
		"--output-format", "stream-json", "--approval-mode", "yolo", "--skip-trust",
	}
	if w.spec.Model != "" {
		args = append(args, "--model", w.spec.Model)
	}
	if w.Ref == "" {
		args = append(args, "--session-id", uuid.NewString())
	} else {
		args = append(args, "--resume", w.Ref)
	}
	return launch{
		args: append(args, w.spec.Args...),
		// Without NO_RELAUNCH the first process ignores SIGTERM.
		env:  environment{"GEMINI_CLI_HOME": w.Home, "GEMINI_CLI_NO_RELAUNCH": "true", "NO_BROWSER": "true"},
		hide: w.findHidden(),
	}, nil
}

// writeSettings always writes in the private home, since Gemini takes settings
// only from a file. For a linked session, links there lead to the person's own
// sessions and login.
func (gemini) writeSettings(t *turn) error {
	w := t.w
	store, err := w.openStore()
	if err != nil {
		return err
	}
	defer store.Close()
	private, err := w.openPrivate(w.store.inHome)
	if err != nil {
		return err
	}
	defer private.Close()
	if w.Linked {
		err = makeGeminiLinks(private, store, w)
	} else {
		err = removeGeminiLinks(private, w)
	}
	if err != nil {
		return err
	}

	if err := w.inHome(func(home *os.Root) error { return home.MkdirAll(ownFolder, 0o700) }); err != nil {
		return err
	}

	hooks := map[string][]hook{}
	if w.hears() {
		hooks["AfterTool"] = commandHook("", inboxCommand("AfterTool"))
	}
	variables := map[string]string{}
	for _, name := range t.serverVariables() {
		variables[name] = "${" + name + "}"
	}
	hooksJSON, _ := json.Marshal(hooks)
	serversJSON, _ := json.Marshal(describeServers(t.servers(), func(s *serverSettings) {
		if s.Command != "" {
			s.Env = variables
		}
	}).Servers)
	leftOut := `[]`
	if w.offline {
		leftOut = `["google_web_search", "web_fetch"]` // Google carries out both
	}
	settings := fmt.Appendf(nil, geminiSettings, geminiLoginType(w, store), w.Linked, leftOut, hooksJSON, serversJSON)
	return replaceFile(private, "settings.json", bytes.NewReader(settings), 0o600)
}

// geminiLinks is what a linked session shares with its person's home.
var geminiLinks = []string{"tmp", "oauth_creds.json", "google_accounts.json", "gemini-credentials.json", ".env", "GEMINI.md"}

func makeGeminiLinks(private, own *os.Root, w workspace) error {
	ownDir := w.storePath()
	if ownDir == w.StateDir(w.HostHome) {
		return errors.New("a linked session's private folder cannot be the person's home")
	}
	if err := own.MkdirAll("tmp", 0o700); err != nil {
		return err
	}
	for _, name := range geminiLinks {
		if err := errors.Join(private.RemoveAll(name), private.Symlink(filepath.Join(ownDir, name), name)); err != nil {
			return err
		}
	}
	return nil
}

// removeGeminiLinks clears a private home that a linked session has used before.
func removeGeminiLinks(store *os.Root, w workspace) error {
	for _, name := range geminiLinks {
		if _, err := store.Readlink(name); err == nil && !w.Linked {
			if err := store.Remove(name); err != nil {
				return err
			}
		}
	}
	return nil
}

func geminiLoginType(w workspace, store *os.Root) string {
	_, err := store.Lstat(w.loginFile)
	switch {
	case w.cloudLogin(w.env) != "":
		return "vertex-ai"
	case w.env["GEMINI_API_KEY"] == "" && err == nil:
		return "oauth-personal"
	case w.env["GEMINI_API_KEY"] == "" && w.env["GOOGLE_API_KEY"] != "":
		return "vertex-ai"
	}
	return "gemini-api-key"
}

type geminiEvent struct {
	Type       string    `json:"type"`
	SessionID  string    `json:"session_id"`
	Role       string    `json:"role"`
	Content    string    `json:"content"`
	Tool       string    `json:"tool_name"`
	ToolID     string    `json:"tool_id"`
	Parameters toolInput `json:"parameters"`
	Output     string    `json:"output"`
	Message    string    `json:"message"`
	Status     string    `json:"status"`
	Error      struct {
		Message string `json:"message"`
	} `json:"error"`
	Stats struct {
		Total  int64 `json:"total_tokens"`
		Input  int64 `json:"input_tokens"`
		Cached int64 `json:"cached"`
		Output int64 `json:"output_tokens"`
	} `json:"stats"`
}

type geminiParser struct {
	*turn
	lastError    reportedError
	started      time.Time
	messageSoFar []byte // the pieces of the current message
}

func (gemini) parser(t *turn) eventParser { return &geminiParser{turn: t, started: time.Now()} }

// Before it retries, Gemini prints the error, which may take several lines and then ends in the wait.
var (
	geminiRetry = regexp.MustCompile(`^Attempt \d+ failed`)
	geminiWait  = regexp.MustCompile(`Retrying after (\d+ms)\.\.\.$`)
)

func (p *geminiParser) stderr(line []byte) {
	if geminiRetry.Match(line) {
		p.lastError = reportedError{text: shorten(string(line), maxDetailBytes)}
		p.retrying(p.lastError, 0)
	}
	if match := geminiWait.FindSubmatch(line); match != nil {
		wait, _ := time.ParseDuration(string(match[1]))
		p.willWait(p.lastError, wait)
	}
}

func (p *geminiParser) stdout(line []byte) {
	var e geminiEvent
	if !decode(line, &e) {
		return
	}
	if e.Type == "message" {
		if e.Role == "assistant" {
			p.answered()
		}
		if e.Role == "assistant" && len(p.messageSoFar) <= MaxTextBytes {
			p.messageSoFar = append(p.messageSoFar, e.Content...)
		}
		return
	}
	p.message(string(p.messageSoFar))
	p.messageSoFar = p.messageSoFar[:0]
	switch e.Type {
	case "init":
		p.session(e.SessionID)
	case "tool_use":
		p.tool(e.ToolID, e.Tool, e.Parameters)
	case "tool_result":
		p.toolEnded(e.ToolID, cmp.Or(e.Output, e.Error.Message), 0) // it does not print the exit code
	case "error":
		p.step(StepNotice, e.Message, "")
		p.fail(reportedError{text: e.Message})
	case "result":
		// Thinking is billed as output, but counted only in the total.
		s := e.Stats
		p.setUsage(Usage{InputTokens: s.Input - s.Cached, CachedTokens: s.Cached, OutputTokens: max(s.Output, s.Total-s.Input)})
		if p.completed = e.Status == "success"; !p.completed {
			p.fail(reportedError{text: cmp.Or(e.Error.Message, p.reportedError.text)})
		}
		p.close()
	}
}

// afterExit finds the usage of an unfinished turn, which Gemini does not print.
func (p *geminiParser) afterExit(context.Context) {
	p.message(string(p.messageSoFar))
	if p.usage == (Usage{}) && p.ref != "" {
		p.setUsage(gemini{}.recordedUsage(p.w, p.ref, p.started))
	}
}
