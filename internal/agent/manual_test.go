package agent_test

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/reprise-bot/reprise/config"
	"github.com/reprise-bot/reprise/internal/agent"
	"github.com/reprise-bot/reprise/internal/gateway"
	"github.com/reprise-bot/reprise/internal/modelsim"
	"github.com/reprise-bot/reprise/internal/network"
	"github.com/reprise-bot/reprise/internal/provider"
	"github.com/reprise-bot/reprise/internal/runner"
)

const manual = "../../docs/agents.md"

// behindGateway runs an agent as a runner does, with no limit on money.
type behindGateway struct {
	agent   *agent.Agent
	routes  agent.Routes
	gateway *gateway.Gateway
	cache   string
}

func (*behindGateway) Limit(context.Context) (string, error) { return "", nil }
func (*behindGateway) Open(string) (func(provider.Used), func()) {
	return func(provider.Used) {}, func() {}
}

// fromManual builds an ACP agent from the manual's settings alone.
func fromManual(t *testing.T, model *modelsim.Server, name string, environ []string) (*agent.Agent, *behindGateway) {
	settings, variables := model.FromManual(t, manual, name)
	cfg, err := config.Load(config.Sources{File: write(t, t.TempDir(), "reprise.yml", settings), Environ: environ})
	must(t, err)
	agents, err := runner.Agents(cfg, append(append(variables, environ...), "PATH="+os.Getenv("PATH")))
	must(t, err)
	b := &behindGateway{agent: agents[name], cache: t.TempDir()}
	b.routes, err = runner.GatewayRoutes(cfg, b.agent, nil)
	must(t, err)
	b.gateway, err = gateway.Listen(t.Context(), network.NewDialer(nil))
	must(t, err)
	t.Cleanup(func() { _ = b.gateway.Close() })
	return b.agent, b
}

func (b *behindGateway) run(ctx context.Context, exec agent.Exec, req agent.Request) agent.Result {
	req.Watch = new(agent.Watch)
	req.Env = append(req.Env, "COPILOT_PKG_CACHE_HOME="+b.cache) // or it unpacks itself into each new home
	token, revoke := b.gateway.Admit(gateway.Run{Providers: b.routes.Providers(), Meter: b, Answered: req.Watch.Answered})
	defer revoke()
	return b.agent.Through(b.routes, b.gateway.ModelURL, token).Run(ctx, exec, req)
}

// TestTheManualsTableOfKinds tries each kind of agent for each row.
func TestTheManualsTableOfKinds(t *testing.T) {
	kinds := append(agent.BuiltIn(), agent.ACP, agent.Custom)
	table := "| | `claude` | `codex` | `opencode` | `gemini` | `acp` | custom |\n|---|---|---|---|---|---|---|\n"
	var tried []triedKind
	for _, kind := range kinds {
		tried = append(tried, tryKind(t, kind))
	}
	for _, row := range []struct {
		name  string
		holds func(triedKind) bool
	}{
		{"Reprise's tools by default", func(k triedKind) bool { return len(k.Tools(agent.AskUser)) > 0 }},
		{"Commands as steps in the log", func(k triedKind) bool { return k.showsCommands }},
		{"Pictures sent with the prompt, not only named in it", func(k triedKind) bool { return k.sendsPictures }},
		{"A refused key told from other failures", func(k triedKind) bool { return k.failure == agent.RefusedKey }},
		{"Instructions renewed for each run, not only in the first prompt", func(k triedKind) bool { return k.InstructionLayout().Root != "" }},
		{"A comment in mid-turn", func(k triedKind) bool { return k.Inbox(newSession(t)) != nil }},
		{"The gateway without `provider`", func(k triedKind) bool { _, err := k.Routes(nil); return err == nil }},
		{"`login_file`", func(k triedKind) bool { return k.takesLogin }},
		{"A session that you began, linked or handed over", func(k triedKind) bool { return k.TakesPeoplesSessions() }},
		{"A conversation at your terminal", func(k triedKind) bool { return k.HasTerminalUI() }},
	} {
		table += "| " + row.name + " |"
		for _, k := range tried {
			table += map[bool]string{true: " yes |", false: " no |"}[row.holds(k)]
		}
		table += "\n"
	}
	if !strings.Contains(read(t, manual, ""), table+"\n") {
		t.Errorf("%s should have this table:\n%s", manual, table)
	}
}

type triedKind struct {
	*agent.Agent
	showsCommands, sendsPictures, takesLogin bool
	failure                                  agent.FailureKind
}

// commandEvents are how the programs tell of a command.
var commandEvents = map[string]string{
	agent.Claude:   `{"type":"assistant","message":{"content":[{"type":"tool_use","name":"Bash","input":{"command":"ls"}}]}}`,
	agent.Codex:    `{"type":"item.started","item":{"type":"command_execution","command":"ls"}}`,
	agent.OpenCode: `{"type":"tool_use","part":{"tool":"bash","state":{"input":{"command":"ls"}}}}`,
	agent.Gemini:   `{"type":"tool_use","tool_name":"run_shell_command","parameters":{"command":"ls"}}`,
	agent.ACP:      `{"jsonrpc":"2.0","method":"session/update","params":{"sessionId":"s1","update":{"sessionUpdate":"tool_call","rawInput":{"command":"ls"}}}}`,
	agent.Custom:   `Running ls`,
}

// tryKind gives a picture to a program that runs a command and then has its key refused.
func tryKind(t *testing.T, kind string) (k triedKind) {
	spec := agent.Spec{Kind: kind, Program: "true"}
	if !slices.Contains(agent.BuiltIn(), kind) {
		spec.Start = []string{"true"}
	}
	k.Agent = build(t, spec, "ANTHROPIC_API_KEY=a", "OPENAI_API_KEY=b", "GEMINI_API_KEY=c")
	spec.LoginFile = "login.json"
	_, err := agent.New(spec, nil)
	k.takesLogin = err == nil

	s := newSession(t)
	k.failure = k.Run(t.Context(), func(_ context.Context, c agent.Command) (int, error) {
		in := bufio.NewReader(c.Stdin)
		var prompt string
		if kind == agent.ACP {
			for id, result := range []string{`{"protocolVersion":1,"agentCapabilities":{"promptCapabilities":{"image":true}}}`, `{"sessionId":"s1"}`} {
				_, _ = in.ReadString('\n')
				fmt.Fprintf(c.Stdout, `{"jsonrpc":"2.0","id":%d,"result":%s}`+"\n", id+1, result)
			}
			prompt, _ = in.ReadString('\n')
		} else {
			all, _ := io.ReadAll(in)
			prompt = string(all)
		}
		given := fmt.Sprint(prompt, c.Argv, tree(t, s.Home))
		k.sendsPictures = (strings.Contains(given, "a.png") || strings.Contains(given, "image/png")) && !strings.Contains(prompt, "a.png")
		fmt.Fprintln(c.Stdout, commandEvents[kind])
		fmt.Fprintln(c.Stderr, "Invalid API key")
		return 1, nil
	}, agent.Request{Session: s, Prompt: "Look.", Pictures: []agent.Picture{picture(t, "a.png", 9)}, OnStep: func(step agent.Step) {
		k.showsCommands = k.showsCommands || step.Kind == agent.StepCommand
	}}).Failure.Kind
	return k
}
