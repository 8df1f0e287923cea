package agent_test

import (
	"context"
	"fmt"
	"strings"
	"testing"

	"github.com/reprise-bot/reprise/internal/agent"
	"github.com/reprise-bot/reprise/internal/modelsim"
	"github.com/reprise-bot/reprise/internal/provider"
)

func TestWhichCallsCanGoThroughAGateway(t *testing.T) {
	const key = "=made-up-real-key"
	for _, c := range []struct {
		spec      agent.Spec
		env, want string
	}{
		{agent.Spec{Name: agent.Claude}, "ANTHROPIC_API_KEY" + key, "anthropic https://api.anthropic.com"},
		{agent.Spec{Name: agent.Claude}, "CLAUDE_CODE_OAUTH_TOKEN" + key + " COPY" + key, "anthropic https://api.anthropic.com"},
		{agent.Spec{Name: agent.Claude}, "ANTHROPIC_AUTH_TOKEN" + key + " ANTHROPIC_BASE_URL=http://own.invalid/a", "anthropic http://own.invalid/a"},
		{agent.Spec{Name: agent.Claude}, "ANTHROPIC_API_KEY" + key + " CLAUDE_CODE_USE_BEDROCK=1", "it uses Bedrock"},
		{agent.Spec{Name: agent.Claude, LoginFile: "/login.json"}, "ANTHROPIC_API_KEY" + key, "it logs in with a file"},
		{agent.Spec{Name: agent.Codex}, "OPENAI_API_KEY" + key, "openai https://api.openai.com/v1"},
		{agent.Spec{Name: agent.Codex, Args: []string{"-c", "model_provider=own"}}, "OPENAI_API_KEY" + key, "its args choose a provider"},
		{agent.Spec{Name: agent.Gemini}, "GEMINI_API_KEY" + key, "gemini https://generativelanguage.googleapis.com"},
		{agent.Spec{Name: agent.Gemini}, "GOOGLE_API_KEY" + key, "it uses Vertex AI"},
		{agent.Spec{Name: agent.OpenCode, Model: "anthropic/m"}, "ANTHROPIC_API_KEY" + key + " OPENCODE_API_KEY" + key, "anthropic https://api.anthropic.com/v1"},
		{agent.Spec{Name: agent.OpenCode}, "OPENCODE_API_KEY" + key, `its provider "opencode" is not one that Reprise knows`},
		{
			agent.Spec{Name: agent.OpenCode},
			`OPENCODE_CONFIG_CONTENT={"provider":{"own":{"npm":"@ai-sdk/openai-compatible","options":{"baseURL":"http://own.invalid","apiKey":"` + key[1:] + `"}}}}`,
			"openai http://own.invalid",
		},
	} {
		for variable := range strings.FieldsSeq(c.env) {
			c.spec.Env = append(c.spec.Env, strings.Split(variable, "=")[0])
		}
		a := build(t, c.spec, strings.Fields(c.env)...)
		routes, err := a.Routes(nil)
		got := fmt.Sprint(err)
		for _, p := range routes.Providers() {
			got = fmt.Sprint(p.API, " ", p.URL)
		}
		if got != c.want {
			t.Errorf("%s with %s: got %q, want %q", c.spec.Name, c.env, got, c.want)
		}
		if err != nil {
			continue
		}
		var given string
		a.Through(routes, func(provider.Provider) string { return "http://gateway.invalid" }, runToken).Run(t.Context(), func(_ context.Context, cmd agent.Command) (int, error) {
			given = fmt.Sprint(cmd.Argv, cmd.Env)
			return 1, nil
		}, agent.Request{Session: newSession(t)})
		if strings.Contains(given, key[1:]) || !strings.Contains(given, runToken) || !strings.Contains(given, "http://gateway.invalid") {
			t.Errorf("%s with %s is given %s", c.spec.Name, c.env, given)
		}
	}
}

func TestClaudeCodeStopsItselfAtWhatIsLeftOfABudget(t *testing.T) {
	t.Parallel()
	c := newConformance(t, agent.Claude)
	c.model.SetScript(modelsim.Steps(modelsim.Shell("true")))
	const calls, each = 3, (3*modelsim.InputTokens + 15*modelsim.OutputTokens) / 1e6
	for range 2 { // what the session has cost before does not count
		got := c.run(t.Context(), t, agent.Request{Session: c.first, Prompt: "Go on for ever.", BudgetUSD: (calls - 0.5) * each})
		wantFailure(t, got, agent.OverBudget)
		c.wantUsage(t, got, calls)
		c.first.Ref = got.Ref
	}
}
