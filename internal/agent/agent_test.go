package agent_test

import (
	"context"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/reprise-bot/reprise/internal/agent"
)

const someRef = "0a1b2c3d-1111-4111-8111-111111111111"

// commandOf returns the command that a request would run.
func commandOf(t *testing.T, a *agent.Agent, req agent.Request) agent.Command {
	t.Helper()
	var command agent.Command
	got := a.Run(t.Context(), func(_ context.Context, c agent.Command) (int, error) {
		command = c
		return 1, nil
	}, req)
	if command.Argv == nil {
		t.Fatalf("nothing ran: %v", got.Failure)
	}
	return command
}

func variable(c agent.Command, name string) string {
	for _, entry := range c.Env {
		if value, ok := strings.CutPrefix(entry, name+"="); ok {
			return value
		}
	}
	return ""
}

func shellAgent(t *testing.T, script string) *agent.Agent {
	return build(t, agent.Spec{Name: "mine", Start: []string{"sh", "-c", script}})
}

func TestNewRefusesBadSpecs(t *testing.T) {
	for want, spec := range map[string]agent.Spec{
		"use one of claude, codex": {Name: "cluade"},
		"needs a start command":    {Name: "mine", Kind: agent.Custom},
		"use program and args":     {Name: "claude", Resume: []string{"x"}},
		"cannot be negative":       {Name: "codex", InputPrice: -1},
	} {
		if _, err := agent.New(spec, nil); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("New(%+v) = %v, want %q", spec, err, want)
		}
	}
	if kind := build(t, agent.Spec{Name: " Claude-Code"}).Kind(); kind != agent.Claude {
		t.Errorf("kind = %s, want claude", kind)
	}
}

func TestRefsNeverBecomeFlagsOrPaths(t *testing.T) {
	agents := []*agent.Agent{shellAgent(t, "true")}
	for _, name := range agent.BuiltIn() {
		agents = append(agents, build(t, agent.Spec{Name: name}))
	}
	never := func(context.Context, agent.Command) (int, error) {
		t.Error("a command ran")
		return 0, nil
	}
	for _, a := range agents {
		for _, ref := range []string{"--help", "-", "..", "../x", "a/b", "/etc", "a b", "*", someRef + "\n", strings.Repeat("a", 129)} {
			s := newSession(t)
			s.Ref = ref
			_, saveErr := a.Save(t.Context(), never, s)
			_, resumeErr := a.InteractiveResume(ref)
			if a.Run(t.Context(), never, agent.Request{Session: s}).Failure == nil || saveErr == nil || resumeErr == nil {
				t.Errorf("%s accepted the ref %q", a.Name(), ref)
			}
		}
	}
}

func TestInteractiveResume(t *testing.T) {
	for want, spec := range map[string]agent.Spec{
		"claude --resume REF":    {Name: "claude"},
		"/opt/codex resume REF":  {Name: "codex", Program: "/opt/codex"},
		"opencode --session REF": {Name: "opencode"},
		"gemini --resume REF":    {Name: "gemini"},
		"my --id=REF --quiet":    {Name: "my", Start: []string{"my"}, Resume: []string{"my", "--id={ref}"}, Args: []string{"--quiet"}},
	} {
		argv, err := build(t, spec).InteractiveResume(someRef)
		if got := strings.ReplaceAll(strings.Join(argv, " "), someRef, "REF"); err != nil || got != want {
			t.Errorf("got %q, %v; want %q", got, err, want)
		}
	}
}

func TestOnlyListedVariablesArePassed(t *testing.T) {
	a := build(t, agent.Spec{Name: "claude", Env: []string{"HTTPS_PROXY", "MY_TOKEN", "MODE", "HOME", "CLAUDE_CONFIG_DIR"}},
		"ANTHROPIC_API_KEY=anthropic-key", "OPENAI_API_KEY=openai-key", "GITHUB_TOKEN=github-token", "LANG=C", "HOME=/home/me",
		"CLAUDE_CONFIG_DIR=/home/me/claude", "HTTPS_PROXY=http://me:proxy-password@127.0.0.1", "MY_TOKEN=my-own-token", "MODE=production")
	s := newSession(t)
	c := commandOf(t, a, agent.Request{Session: s, Env: []string{"BOARD=1"}})
	for name, want := range map[string]string{
		"ANTHROPIC_API_KEY": "anthropic-key", "LANG": "C", "MODE": "production", "BOARD": "1", "HOME": s.Home,
		"OPENAI_API_KEY": "", "GITHUB_TOKEN": "", "CLAUDE_CONFIG_DIR": "",
	} {
		if got := variable(c, name); got != want {
			t.Errorf("%s = %q, want %q", name, got, want)
		}
	}
	if diff := cmp.Diff([]string{"anthropic-key", "my-own-token", "proxy-password"}, a.Secrets()); diff != "" {
		t.Errorf("secrets (-want +got):\n%s", diff)
	}

	s.Linked = true
	c = commandOf(t, a, agent.Request{Session: s})
	if variable(c, "HOME") != "/home/me" || variable(c, "CLAUDE_CONFIG_DIR") != a.LinkedPaths()[0] {
		t.Errorf("a linked session has %q, want the person's own folders", c.Env)
	}
}

func TestTheTokenNeedsTheTool(t *testing.T) {
	for _, name := range agent.BuiltIn() {
		spec := agent.Spec{Name: name}
		c := commandOf(t, build(t, spec), agent.Request{Session: newSession(t), MCPURL: "http://127.0.0.1/mcp", Token: runToken})
		if all := strings.Join(slices.Concat(c.Argv, c.Env), " "); strings.Contains(all, runToken) || strings.Contains(all, "/mcp") {
			t.Errorf("%s has no tools, but got %s", spec.Name, all)
		}
	}
}

func TestACustomAgentIsToldOfTheServerEvenWithoutTools(t *testing.T) {
	c := commandOf(t, shellAgent(t, "true"), agent.Request{Session: newSession(t), MCPURL: "http://127.0.0.1/mcp", Token: runToken})
	if variable(c, "REPRISE_MCP_URL") != "http://127.0.0.1/mcp" || variable(c, "REPRISE_RUN_TOKEN") != runToken {
		t.Errorf("environment = %q", c.Env)
	}
}

func TestTools(t *testing.T) {
	for want, spec := range map[string]agent.Spec{
		"ask_user=mcp__bot__ask_user read_item=mcp__bot__read_item": {Name: "claude"},
		"ask_human=mcp_bot_ask_human read_item=mcp_bot_read_item":   {Name: "gemini"},
		"read_item=bot_read_item":                                   {Name: "opencode", Tools: []string{"read_item", "not_served"}},
		"ask_user=ask_user":                                         {Name: "mine", Start: []string{"true"}, Tools: []string{"ask_user"}},
		"":                                                          {Name: "mine", Start: []string{"true"}},
	} {
		a := build(t, spec)
		var got []string
		for _, tool := range a.Tools(agent.AskUser, "read_item") {
			got = append(got, a.ToolServedAs(tool)+"="+a.ToolSeenAs(tool))
		}
		if strings.Join(got, " ") != want {
			t.Errorf("%s has %q, want %q", spec.Name, got, want)
		}
	}
}

func TestLoginFile(t *testing.T) {
	login := write(t, t.TempDir(), "login.json", `{"claudeAiOauth": {"accessToken": "first-access", "subscriptionType": "my-account"}}`)
	a := build(t, agent.Spec{Name: "claude", LoginFile: login}, "ANTHROPIC_API_KEY=would-be-billed")
	req := agent.Request{Session: newSession(t)}
	if c := commandOf(t, a, req); variable(c, "ANTHROPIC_API_KEY") != "" {
		t.Error("a key was passed beside the login")
	}
	if !strings.Contains(read(t, req.Home, ".claude/.credentials.json"), "first-access") || !slices.Equal(a.Secrets(), []string{"first-access"}) {
		t.Errorf("the login was not copied, or its secrets are %q", a.Secrets())
	}

	must(t, os.Chtimes(login, time.Time{}, time.Now().Add(-time.Hour)))
	write(t, req.Home, ".claude/.credentials.json", "refreshed")
	if commandOf(t, a, req); read(t, req.Home, ".claude/.credentials.json") != "refreshed" {
		t.Error("an older login replaced the refreshed one")
	}
	must(t, os.Chtimes(login, time.Time{}, time.Now().Add(time.Hour)))
	if commandOf(t, a, req); read(t, req.Home, ".claude/.credentials.json") == "refreshed" {
		t.Error("a renewed login was not copied")
	}
}

func TestCheckLogin(t *testing.T) {
	home := t.TempDir()
	write(t, home, ".codex/auth.json", "{}")
	for _, tc := range []struct {
		spec              agent.Spec
		env, source, hint string
	}{
		{spec: agent.Spec{Name: "claude"}, env: "CLAUDE_CODE_OAUTH_TOKEN=made-up", source: "CLAUDE_CODE_OAUTH_TOKEN"},
		{spec: agent.Spec{Name: "claude", Env: []string{"MAX_TOKENS"}}, env: "MAX_TOKENS=9", hint: "set ANTHROPIC_API_KEY"},
		{spec: agent.Spec{Name: "claude", Env: []string{"CLAUDE_CODE_USE_BEDROCK"}}, env: "CLAUDE_CODE_USE_BEDROCK=1", source: "the machine's credentials for Bedrock"},
		{spec: agent.Spec{Name: "claude", Env: []string{"CLAUDE_CODE_USE_BEDROCK"}}, env: "CLAUDE_CODE_USE_BEDROCK=0", hint: "set ANTHROPIC_API_KEY"},
		{spec: agent.Spec{Name: "claude"}, env: "CLAUDE_CODE_USE_VERTEX=true", hint: "list those variables in agents.claude.env"},
		{spec: agent.Spec{Name: "gemini", Env: []string{"GOOGLE_GENAI_USE_VERTEXAI"}}, env: "GOOGLE_GENAI_USE_VERTEXAI=true", source: "the machine's credentials for Vertex AI"},
		{spec: agent.Spec{Name: "opencode", Model: "amazon-bedrock/some-model"}, source: "the machine's credentials for Bedrock"},
		{spec: agent.Spec{Name: "codex"}, hint: "linked sessions only"},
		{spec: agent.Spec{Name: "gemini", LoginFile: filepath.Join(home, "none")}, hint: "agents.gemini.login_file"},
	} {
		source, err := build(t, tc.spec, "HOME="+home, tc.env).CheckLogin()
		if source != tc.source || (err == nil) != (tc.hint == "") || err != nil && !strings.Contains(err.Error(), tc.hint) {
			t.Errorf("%+v: got %q, %v", tc, source, err)
		}
	}
}

func TestCaveats(t *testing.T) {
	withRipgrep := "PATH=" + filepath.Dir(write(t, t.TempDir(), "rg", ""))
	login := write(t, t.TempDir(), "login.json", `{"refreshToken": "made-up"}`)
	for _, tc := range []struct {
		spec       agent.Spec
		path, want string
	}{
		{agent.Spec{Name: "opencode"}, "PATH=", "install ripgrep"},
		{agent.Spec{Name: "opencode"}, withRipgrep, ""},
		{agent.Spec{Name: "claude"}, "PATH=", ""},
		{agent.Spec{Name: "claude", LoginFile: login}, "PATH=", "claude setup-token"},
		{agent.Spec{Name: "codex", LoginFile: login}, "PATH=", ""},
	} {
		got := build(t, tc.spec, tc.path).Caveats()
		if (len(got) == 0) != (tc.want == "") || len(got) > 0 && !strings.Contains(got[0].Fix, tc.want) {
			t.Errorf("%+v: got %v", tc, got)
		}
	}
}

func TestOnlyExistingFilesAreHidden(t *testing.T) {
	top := repository(t)
	s := agent.Session{Dir: filepath.Dir(write(t, top, "sub/opencode.jsonc", "{}")), Home: t.TempDir()}
	write(t, top, ".opencode/plugins/p.js", "")
	write(t, top, "../opencode.json", "outside the repository")
	want := []agent.Hidden{{Path: top + "/sub/opencode.jsonc", Content: "{}\n"}, {Path: top + "/.opencode", Dir: true}}
	if diff := cmp.Diff(want, commandOf(t, build(t, agent.Spec{Name: "opencode"}), agent.Request{Session: s}).Hide); diff != "" {
		t.Errorf("hidden (-want +got):\n%s", diff)
	}
}

func TestOpenCodeKeepsTheOperatorsSettings(t *testing.T) {
	spec := agent.Spec{Name: "opencode", Env: []string{"OPENCODE_CONFIG_CONTENT"}}
	req := agent.Request{Session: newSession(t), Tools: []string{agent.AskUser}, MCPURL: "http://127.0.0.1/mcp"}
	c := commandOf(t, build(t, spec, `OPENCODE_CONFIG_CONTENT={"model":"p/m","mcp":{"own":{}}}`), req)
	for _, want := range []string{`"model":"p/m"`, `"own":{}`, `"bot":{"type":"remote"`} {
		if got := variable(c, "OPENCODE_CONFIG_CONTENT"); !strings.Contains(got, want) {
			t.Errorf("settings %s lack %s", got, want)
		}
	}
	got := build(t, spec, "OPENCODE_CONFIG_CONTENT=[").Run(t.Context(), nil, req)
	if got.Failure == nil || !strings.Contains(got.Failure.Message, "OPENCODE_CONFIG_CONTENT is not a JSON object") {
		t.Errorf("failure = %v", got.Failure)
	}
}

func TestCustomAgentResumesElsewhere(t *testing.T) {
	a := build(t, agent.Spec{
		Name: "mine", Tools: []string{agent.AskUser},
		Start:  []string{"sh", "-c", `cat > "$REPRISE_STATE_DIR/memory"; echo "$REPRISE_SESSION_REF $REPRISE_MCP_URL $REPRISE_RUN_TOKEN"`},
		Resume: []string{"sh", "-c", `printf '%s\r\n' "$0 $REPRISE_SESSION_REF"; cat "$REPRISE_STATE_DIR/memory" -`, "{ref}"},
	})
	first := newSession(t)
	got := a.Run(t.Context(), process(t), agent.Request{Session: first, Prompt: "one ", MCPURL: "http://127.0.0.1/mcp", Token: runToken})
	if got.Failure != nil || got.Ref == "" || got.Text != got.Ref+" http://127.0.0.1/mcp "+runToken {
		t.Fatalf("result = %+v", got)
	}
	second := newSession(t)
	first.Ref, second.Ref, second.Linked = got.Ref, got.Ref, true
	saved, err := a.Save(t.Context(), nil, first)
	must(t, err)
	must(t, a.Restore(t.Context(), nil, second, saved))
	got = a.Run(t.Context(), process(t), agent.Request{Session: second, Prompt: "two"})
	if want := first.Ref + " " + first.Ref + "\none two"; got.Failure != nil || got.Text != want {
		t.Errorf("result = %+v, want text %q", got, want)
	}
}

func TestRunFailures(t *testing.T) {
	gone := newSession(t)
	gone.Dir += "/gone"
	for want, tc := range map[string]struct {
		agent   *agent.Agent
		session agent.Session
		kind    agent.FailureKind
		started bool
	}{
		"exit status 3: rate limit": {shellAgent(t, "echo rate limit >&2; exit 3"), newSession(t), agent.OtherFailure, true},
		"working folder is missing": {shellAgent(t, "true"), gone, agent.OtherFailure, false},
		"agents.mine.start":         {build(t, agent.Spec{Name: "mine", Start: []string{"no-such-agent"}}), newSession(t), agent.MissingProgram, false},
		"agents.codex.program":      {build(t, agent.Spec{Name: "codex", Program: "/no/such/codex"}), newSession(t), agent.MissingProgram, false},
		"without finishing":         {build(t, agent.Spec{Name: "claude", Program: "true"}), newSession(t), agent.OtherFailure, false},
	} {
		got := tc.agent.Run(t.Context(), process(t), agent.Request{Session: tc.session})
		wantFailure(t, got, tc.kind)
		if !strings.Contains(got.Failure.Message, want) || (got.Ref != "") != tc.started {
			t.Errorf("result = %+v, want %q and a ref only if it started", got, want)
		}
	}
}

func TestAStoppedCustomAgentHasNotSucceeded(t *testing.T) {
	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	got := shellAgent(t, "true").Run(ctx, func(_ context.Context, c agent.Command) (int, error) {
		stop()
		_, err := io.WriteString(c.Stdout, "so far\n")
		return 0, err
	}, agent.Request{Session: newSession(t)})
	wantFailure(t, got, agent.OtherFailure)
	if got.Ref == "" || got.Text != "so far" {
		t.Errorf("result = %+v, want its ref and text", got)
	}
}
