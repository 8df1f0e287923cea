package agent

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"strings"

	"github.com/reprise-bot/reprise/internal/instructions"
)

// codex drives Codex, which keeps a session in
// sessions/<year>/<month>/<day>/rollout-<time>-<ref>.jsonl.
type codex struct{ fileSessions }

func newCodex() (driver, profile) {
	return codex{fileSessions{codex{}}}, profile{
		keys:        []string{"CODEX_API_KEY", "OPENAI_API_KEY"},
		refs:        uuidRef,
		resumeArgv:  []string{"resume", "{ref}"},
		toolPrefix:  "mcp__" + ownServer + "__",
		store:       folder{inHome: ".codex", variable: "CODEX_HOME"},
		loginFile:   "auth.json",
		loginHint:   "codex login",
		renewsLogin: true,
		// It would load the working tree's skills beside its home's, so it loads none, and they are listed for it.
		instructions: instructions.Layout{OwnFolder: ".codex", Root: ".codex/AGENTS.md"},
	}
}

func (c codex) conduct(ctx context.Context, t *turn) (exit, error) {
	if err := c.placeLogin(ctx, t); err != nil {
		return exit{}, err
	}
	l, err := c.launch(t)
	if err != nil {
		return exit{}, err
	}
	return t.followEvents(ctx, l, c.parser(t)), nil
}

func (codex) launch(t *turn) (launch, error) {
	w := t.w
	// Codex does not make its own folder.
	store, err := w.openStore()
	if err != nil {
		return launch{}, err
	}
	defer store.Close()

	settings := []string{"tools.experimental_request_user_input.enabled=false"}
	for _, server := range t.servers() {
		settings = append(settings, codexServer(server, t.serverVariables()))
	}
	if len(t.req.Servers) > 0 {
		settings = append(settings, "mcp_optional_startup_grace_ms=30000") // or it begins without one that is slow to start
	}
	if w.offline {
		settings = append(settings, `web_search="disabled"`)
	}
	if !w.Linked {
		settings = append(settings, codexWithoutSkills(w)...)
	}

	// Codex itself reads neither OPENAI_API_KEY nor OPENAI_BASE_URL. A person's
	// own login is not overridden by a key that they keep for other programs.
	env := environment{}
	key := cmp.Or(w.env["CODEX_API_KEY"], w.env["OPENAI_API_KEY"])
	endpoint := w.env["OPENAI_BASE_URL"]
	if _, err := store.Stat(w.loginFile); key != "" && (!w.Linked || err != nil || endpoint != "") {
		env["CODEX_API_KEY"] = key
	}
	if endpoint != "" {
		provider := `name="reprise",wire_api="responses",base_url=` + tomlString(endpoint)
		if key != "" {
			provider += `,env_key="CODEX_API_KEY"`
		} else if w.spec.LoginFile != "" {
			provider += ",requires_openai_auth=true"
		}
		settings = append(settings, "model_provider=reprise", "model_providers.reprise={"+provider+"}")
	}

	args := append([]string{"exec", "--json", "--dangerously-bypass-approvals-and-sandbox", "--skip-git-repo-check"}, codexOwnSettings(w)...)
	if w.hears() {
		// The working tree's hooks stay off all the same, since its folder is not trusted.
		args = append(args, "--dangerously-bypass-hook-trust")
		settings = append(settings, `hooks.PostToolUse=[{hooks=[{type="command",command=`+tomlString(inboxCommand("PostToolUse"))+`}]}]`)
	}
	for _, setting := range settings {
		args = append(args, "-c", setting)
	}
	if w.spec.Model != "" {
		args = append(args, "--model", w.spec.Model)
	}
	args = append(args, w.spec.Args...)
	if w.Ref != "" {
		args = append(args, "resume", w.Ref)
	}
	pictures, err := t.keepPictures()
	for _, picture := range pictures {
		args = append(args, "--image="+picture)
	}
	return launch{args: append(args, "-"), env: env}, err
}

// codexServer describes an MCP server. The turn fails without ours, and goes on without one of the operator's.
func codexServer(server Server, variables []string) string {
	way := fmt.Sprintf("url=%s,bearer_token_env_var=%q", tomlString(server.URL), tokenVariable)
	if server.URL == "" {
		way = fmt.Sprintf("command=%s,args=%s,env_vars=%s", tomlString(server.Command[0]), tomlList(server.Command[1:]), tomlList(variables))
	}
	return fmt.Sprintf(`mcp_servers.%s={%s,required=%t,default_tools_approval_mode="approve",omit_tools_from=["deferred"]}`,
		server.Name, way, server.Name == ownServer)
}

// codexOwnSettings keeps any Codex command from loading what is not ours.
func codexOwnSettings(w workspace) []string {
	// A folder that the person once trusted would load its MCP servers and hooks.
	var untrusted []string
	for _, dir := range w.repositoryFolders(w.realDir()) {
		untrusted = append(untrusted, tomlString(dir)+`={trust_level="untrusted"}`)
	}
	return []string{
		"--disable", "plugins", "--disable", "apps", "-c", "projects={" + strings.Join(untrusted, ",") + "}",
		"-c", "analytics.enabled=false", "-c", "check_for_update_on_startup=false",
	}
}

// tomlString relies on JSON's escapes all being TOML's too.
func tomlString(s string) string {
	quoted, _ := json.Marshal(s)
	return string(quoted)
}

func tomlList(items []string) string {
	quoted, _ := json.Marshal(append([]string{}, items...))
	return string(quoted)
}

// codexUsage counts a whole session.
type codexUsage struct {
	Input  int64 `json:"input_tokens"`
	Cached int64 `json:"cached_input_tokens"`
	Output int64 `json:"output_tokens"`
}

func (u codexUsage) usage() Usage {
	return Usage{InputTokens: u.Input - u.Cached, CachedTokens: u.Cached, OutputTokens: u.Output}
}

type codexEvent struct {
	Type     string     `json:"type"`
	ThreadID string     `json:"thread_id"`
	Message  string     `json:"message"`
	Usage    codexUsage `json:"usage"`
	Error    struct {
		Message string `json:"message"`
	} `json:"error"`
	Item struct {
		ID        string    `json:"id"`
		Type      string    `json:"type"`
		Text      string    `json:"text"`
		Command   string    `json:"command"`
		Output    string    `json:"aggregated_output"`
		ExitCode  int       `json:"exit_code"`
		Tool      string    `json:"tool"`
		Arguments toolInput `json:"arguments"`
		Changes   []struct {
			Path string `json:"path"`
		} `json:"changes"`
	} `json:"item"`
}

type codexParser struct {
	*turn
	before Usage // the session's totals when the run began
}

// parser prefers the totals in the session's file to the caller's, which miss
// any turns that a person took themselves.
func (c codex) parser(t *turn) eventParser {
	return codexParser{turn: t, before: cmp.Or(c.recordedTotals(t.w, t.w.Ref), t.req.Totals)}
}

func (p codexParser) stderr([]byte) {}

func (p codexParser) stdout(line []byte) {
	var e codexEvent
	if !decode(line, &e) {
		return
	}
	if e.Item.Type != "" && e.Item.Type != "error" {
		p.answered()
	}
	switch e.Type + " " + e.Item.Type {
	case "thread.started ":
		p.session(e.ThreadID)
	case "item.started command_execution":
		p.tool(e.Item.ID, "shell", toolInput{Command: e.Item.Command})
	case "item.completed command_execution":
		p.toolEnded(e.Item.ID, e.Item.Output, e.Item.ExitCode)
	case "item.started mcp_tool_call":
		p.tool(e.Item.ID, e.Item.Tool, e.Item.Arguments)
	case "item.completed file_change":
		for _, change := range e.Item.Changes {
			p.step(StepEdit, "Editing", change.Path)
		}
	case "item.completed agent_message":
		p.message(e.Item.Text)
	case "error ":
		p.retry(reportedError{text: e.Message})
	case "turn.failed ":
		p.fail(reportedError{text: e.Error.Message})
		p.close()
	case "turn.completed ":
		p.setTotals(e.Usage.usage())
		p.completed = !p.aborted
		p.close()
	}
}

func (p codexParser) retry(c reportedError) {
	kind := c.classify()
	if kind == RefusedKey || !strings.HasPrefix(c.text, "Reconnecting") {
		// It is about to give up, or to renew its login.
		p.step(StepNotice, c.text, "")
		return
	}
	p.retrying(c, 0)
	if kind == UsageLimit {
		// It sleeps out a Retry-After in silence, but is as silent while the model thinks.
		p.abortUnlessAnswered(c, 2*p.providerWait())
	}
}

func (p codexParser) setTotals(totals Usage) {
	p.totals = &totals
	p.setUsage(Usage{
		InputTokens:  growth(p.before.InputTokens, totals.InputTokens),
		CachedTokens: growth(p.before.CachedTokens, totals.CachedTokens),
		OutputTokens: growth(p.before.OutputTokens, totals.OutputTokens),
	})
}

// afterExit finds the usage of an unfinished turn, which Codex does not print.
func (p codexParser) afterExit(context.Context) {
	if p.totals != nil {
		return
	}
	if totals := (codex{}).recordedTotals(p.w, p.ref); totals != (Usage{}) {
		p.setTotals(totals)
	}
}
