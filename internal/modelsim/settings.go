package modelsim

import (
	"maps"
	"slices"
	"testing"

	"github.com/reprise-bot/reprise/internal/testenv"
)

// claudeModel is a model whose price Claude Code knows.
const claudeModel = "claude-sonnet-4-5"

// Settings are an agent's ordinary settings, pointed at a Server.
type Settings struct {
	Program string
	// Env is to be set in the bot's environment, and its names listed under the agent's env.
	Env   map[string]string
	Model string
	Args  []string
}

// EnvNames lists the names in Env, sorted.
func (s Settings) EnvNames() []string { return slices.Sorted(maps.Keys(s.Env)) }

// Environ lists Env as NAME=value.
func (s Settings) Environ() []string {
	var entries []string
	for _, name := range s.EnvNames() {
		entries = append(entries, name+"="+s.Env[name])
	}
	return entries
}

// Settings returns what makes the pinned claude, codex, opencode or gemini use
// this server and no other host. It skips the test if that CLI is not installed.
func (s *Server) Settings(tb testing.TB, agent string) Settings {
	tb.Helper()
	settings := Settings{Program: testenv.AgentCLI(tb, agent)}
	switch agent {
	case "claude":
		settings.Model = claudeModel
		settings.Env = map[string]string{"ANTHROPIC_BASE_URL": s.URL, "ANTHROPIC_API_KEY": Key}
	case "codex":
		settings.Env = map[string]string{"OPENAI_BASE_URL": s.URL + "/v1", "OPENAI_API_KEY": Key}
	case "opencode":
		settings.Model = "sim/scripted"
		settings.Env = map[string]string{
			"OPENCODE_CONFIG_CONTENT": string(fill(`{"enabled_providers":["sim"],"provider":{"sim":{"npm":"@ai-sdk/openai-compatible",`+
				`"options":{"baseURL":%s,"apiKey":"{env:OPENCODE_API_KEY}"},"models":{"scripted":{"modalities":{"input":["text","image"],"output":["text"]},"cost":{"input":3,"output":15}}}}}}`, s.URL+"/v1")),
			"OPENCODE_API_KEY":                 Key,
			"OPENCODE_DISABLE_MODELS_FETCH":    "1",
			"OPENCODE_DISABLE_DEFAULT_PLUGINS": "1",
			// It asks npm for its plugin library at every start.
			"npm_config_registry": s.URL + "/npm/",
		}
	case "gemini":
		settings.Model = "gemini-2.5-pro"
		settings.Env = map[string]string{"GOOGLE_GEMINI_BASE_URL": s.URL, "GEMINI_API_KEY": Key}
	default:
		tb.Fatalf("modelsim has no settings for the agent %q", agent)
	}
	return settings
}
