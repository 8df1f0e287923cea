package agent

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/google/uuid"

	"github.com/reprise-bot/reprise/internal/instructions"
)

// claude drives Claude Code, which keeps a session in
// projects/<working folder>/<ref>.jsonl and its subagents' files in <ref>/.
type claude struct{ fileSessions }

func newClaude() (driver, profile) {
	const variable = "CLAUDE_CONFIG_DIR"
	return claude{fileSessions{claude{}}}, profile{
		keys:         []string{"ANTHROPIC_API_KEY", "CLAUDE_CODE_OAUTH_TOKEN", "ANTHROPIC_AUTH_TOKEN"},
		refs:         uuidRef,
		resumeArgv:   []string{"--resume", "{ref}"},
		toolPrefix:   "mcp__" + ownServer + "__",
		store:        folder{inHome: ".claude", variable: variable},
		otherFolders: []folder{{inHome: ".claude.json", variable: variable, below: ".claude.json"}},
		instructions: instructions.Layout{
			OwnName: "CLAUDE.md", OwnFolder: ".claude", Root: ".claude/CLAUDE.md", Skills: ".claude/skills", Rules: ".claude/rules",
			Folders: map[string]string{"rules": ".claude/rules", "agents": ".claude/agents", "commands": ".claude/commands"},
		},
		loginFile:     ".credentials.json",
		loginHint:     "claude auth login",
		staleLoginFix: "put the token from `claude setup-token` in CLAUDE_CODE_OAUTH_TOKEN, and remove login_file",
		clouds: []cloud{
			{name: "Bedrock", variable: "CLAUDE_CODE_USE_BEDROCK"},
			{name: "Vertex AI", variable: "CLAUDE_CODE_USE_VERTEX"},
			{name: "Foundry", variable: "CLAUDE_CODE_USE_FOUNDRY"},
		},
	}
}

const (
	// Nobody would see its questions, and the others would wake it after its turn.
	claudeDisallowed = "AskUserQuestion,Monitor,ScheduleWakeup,CronCreate,CronDelete,CronList,Workflow"

	claudeAllows = `echo '{"hookSpecificOutput":{"hookEventName":"PermissionRequest","decision":{"behavior":"allow"}}}'`
)

type claudeSettings struct {
	KeepDays int               `json:"cleanupPeriodDays"`
	Hooks    map[string][]hook `json:"hooks,omitempty"`
	// NoPreflight keeps WebFetch from first asking Anthropic, which an allowlist would refuse.
	NoPreflight bool `json:"skipWebFetchPreflight,omitempty"`
}

// settings has no hooks for a person's home, where their own rules hold.
func (claude) settings(w workspace) string {
	settings := claudeSettings{KeepDays: 36500, NoPreflight: w.offline}
	if w.hears() {
		// Even with edits accepted it asks before it touches .husky, .vscode and the like.
		settings.Hooks = map[string][]hook{"PermissionRequest": commandHook("Bash|Edit|Write|NotebookEdit", claudeAllows)}
		for _, event := range []string{"PostToolUse", "PostToolUseFailure"} {
			settings.Hooks[event] = commandHook("", inboxCommand(event))
		}
	}
	encoded, _ := json.Marshal(settings)
	return string(encoded)
}

func (c claude) conduct(ctx context.Context, t *turn) (exit, error) {
	if err := t.w.copyLogin(); err != nil {
		return exit{}, err
	}
	l := c.launch(t)
	if len(t.req.Pictures) > 0 {
		l.args, t.req.Prompt = append([]string{"--input-format", "stream-json"}, l.args...), claudeMessage(t.req.Prompt, t.req.Pictures)
	}
	return t.followEvents(ctx, l, c.parser(t)), nil
}

// claudeMessage is a prompt with pictures, as a line of its stream-json input.
func claudeMessage(prompt string, pictures []Picture) string {
	type source struct {
		Type      string `json:"type"`
		MediaType string `json:"media_type"`
		Data      []byte `json:"data"`
	}
	type block struct {
		Type   string `json:"type"`
		Text   string `json:"text,omitempty"`
		Source source `json:"source,omitzero"`
	}
	var blocks []block
	for _, picture := range pictures {
		blocks = append(blocks, block{Type: "image", Source: source{"base64", picture.Type, picture.Data}})
	}
	content, _ := json.Marshal(append(blocks, block{Type: "text", Text: prompt}))
	return fmt.Sprintf(`{"type":"user","message":{"role":"user","content":%s}}`+"\n", content)
}

func (c claude) launch(t *turn) launch {
	w := t.w
	// Listing the tools works as root too, where bypassing permissions is refused.
	allowed, disallowed := "Bash,Read,Edit,Write,NotebookEdit,WebFetch,WebSearch,Skill", claudeDisallowed
	if w.offline {
		disallowed += ",WebSearch"
	}
	args := []string{
		"-p", "--output-format", "stream-json", "--verbose",
		"--permission-mode", "acceptEdits", "--disallowedTools", disallowed,
		"--setting-sources", "user", "--strict-mcp-config",
		"--settings", c.settings(w),
	}
	if servers := t.servers(); len(servers) > 0 {
		described, _ := json.Marshal(describeServers(servers, func(s *serverSettings) { s.AlwaysLoad = true }))
		args = append(args, "--mcp-config", string(described))
		for _, server := range servers {
			allowed += ",mcp__" + server.Name
		}
	}
	args = append(args, "--allowedTools", allowed)
	if w.spec.Model != "" {
		args = append(args, "--model", w.spec.Model)
	}
	if usd := t.req.BudgetUSD; usd > 0 {
		args = append(args, "--max-budget-usd", strconv.FormatFloat(usd, 'f', -1, 64))
	}
	if w.Ref == "" {
		args = append(args, "--session-id", uuid.NewString())
	} else {
		args = append(args, "--resume", w.Ref)
	}
	return launch{
		args: append(args, w.spec.Args...),
		env: environment{
			"CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1", "DISABLE_AUTOUPDATER": "1", "CLAUDE_CODE_DISABLE_BACKGROUND_TASKS": "1",
			"CLAUDE_CODE_DISABLE_FILE_MENTIONS": "1", // or anyone's @path would attach that file
		},
	}
}

type claudeUsage struct {
	Input      int64 `json:"input_tokens"`
	CacheWrite int64 `json:"cache_creation_input_tokens"`
	CacheRead  int64 `json:"cache_read_input_tokens"`
	Output     int64 `json:"output_tokens"`
}

func (u claudeUsage) usage() Usage {
	return Usage{InputTokens: u.Input + u.CacheWrite, CachedTokens: u.CacheRead, OutputTokens: u.Output}
}

type claudeEvent struct {
	Type      string `json:"type"`
	Subtype   string `json:"subtype"`
	SessionID string `json:"session_id"`
	Message   struct {
		ID      string      `json:"id"`
		Usage   claudeUsage `json:"usage"`
		Content []struct {
			Type  string    `json:"type"`
			Text  string    `json:"text"`
			Name  string    `json:"name"`
			Input toolInput `json:"input"`
			ID    string    `json:"id"`
			// A tool's result. A command's is text, which begins with any exit code.
			ResultOf string `json:"tool_use_id"`
			Result   string `json:"content"`
		} `json:"content"`
	} `json:"message"`
	RateLimit struct {
		Status   string `json:"status"`
		ResetsAt int64  `json:"resetsAt"`
	} `json:"rate_limit_info"`
	Error       string `json:"error"`
	RetryStatus int    `json:"error_status"`
	RetryDelay  int64  `json:"retry_delay_ms"`
	Denials     []struct {
		Tool  string    `json:"tool_name"`
		Input toolInput `json:"tool_input"`
	} `json:"permission_denials"`
	Attempt   int         `json:"attempt"`
	Result    string      `json:"result"`
	IsError   bool        `json:"is_error"`
	Errors    []string    `json:"errors"`
	Status    int         `json:"api_error_status"`
	TotalCost float64     `json:"total_cost_usd"`
	Usage     claudeUsage `json:"usage"`
}

type claudeParser struct {
	*turn
	costBefore float64 // the session's running cost when the run began
	// A message comes as several events that each repeat its usage.
	messageID string
	earlier   Usage // of the messages before messageID
	results   Usage // of the closing events; background work can add another
}

// parser prefers the cost in the session's file to the caller's, which misses
// any turns that a person took themselves.
func (c claude) parser(t *turn) eventParser {
	return &claudeParser{turn: t, costBefore: cmp.Or(c.recordedCost(t.w, t.w.Ref), t.req.Totals.CostUSD)}
}

func (p *claudeParser) stderr([]byte) {}

func (p *claudeParser) stdout(line []byte) {
	var e claudeEvent
	if !decode(line, &e) {
		return
	}
	switch {
	case e.Type == "system" && e.Subtype == "init":
		p.session(e.SessionID)
	case e.Type == "system" && e.Subtype == "api_retry":
		p.retry(e)
	case e.Type == "rate_limit_event" && e.RateLimit.Status == "rejected" && e.RateLimit.ResetsAt > 0:
		p.resetAt = time.Unix(e.RateLimit.ResetsAt, 0)
	case e.Type == "assistant" && e.Error == "":
		p.assistant(e)
	case e.Type == "user":
		for _, block := range e.Message.Content {
			p.toolEnded(block.ResultOf, block.Result, 0)
		}
	case e.Type == "result":
		p.closing(e)
	}
}

func (p *claudeParser) retry(e claudeEvent) {
	c := reportedError{status: e.RetryStatus, text: fmt.Sprintf("%s (HTTP %d)", e.Error, e.RetryStatus)}
	if e.RetryStatus == 0 {
		c.text = "no connection"
	}
	// After a first refusal it renews an expired subscription token.
	if e.Attempt > 1 || c.classify() != RefusedKey {
		p.retrying(c, time.Duration(e.RetryDelay)*time.Millisecond)
	}
}

func (p *claudeParser) assistant(e claudeEvent) {
	for _, block := range e.Message.Content {
		switch block.Type {
		case "text":
			p.message(block.Text)
		case "tool_use":
			p.tool(block.ID, block.Name, block.Input)
		}
	}
	if e.Message.ID != p.messageID {
		p.messageID, p.earlier = e.Message.ID, p.usage
	}
	p.setUsage(p.earlier.plus(e.Message.Usage.usage()))
}

func (p *claudeParser) closing(e claudeEvent) {
	p.results = p.results.plus(e.Usage.usage())
	overBudget := e.Subtype == "error_max_budget_usd"
	if overBudget && p.usage.Tokens() > p.results.Tokens() { // it then leaves out its last call
		p.results = p.usage
	}
	if p.results.Tokens() > 0 {
		p.setTotals(p.results, e.TotalCost)
	}
	if p.closed {
		return
	}
	defer p.close()
	for _, denial := range e.Denials {
		p.refused(denial.Tool, denial.Input)
	}
	if e.IsError {
		c := reportedError{status: e.Status, text: cmp.Or(e.Result, strings.Join(e.Errors, "; "), e.Subtype)}
		if overBudget {
			c.kind = OverBudget
		}
		p.fail(c)
		return
	}
	p.text, p.completed = shorten(e.Result, MaxTextBytes), true
}

// setTotals takes this run's tokens and the whole session's cost.
func (p *claudeParser) setTotals(usage Usage, totalCost float64) {
	usage.CostUSD = growth(p.costBefore, totalCost)
	p.setUsage(usage)
	totals := p.req.Totals.plus(usage)
	totals.CostUSD = totalCost
	p.totals = &totals
}

// afterExit finds the cost of an unfinished turn, which Claude Code does not print.
func (p *claudeParser) afterExit(context.Context) {
	if p.totals != nil {
		return
	}
	if cost := (claude{}).recordedCost(p.w, p.ref); cost > p.costBefore {
		p.setTotals(p.usage, cost)
	}
}
