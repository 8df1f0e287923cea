package config

import (
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	boardsetting "github.com/reprise-bot/reprise/internal/setting"
	"github.com/reprise-bot/reprise/resume"
)

func writeSettings(t *testing.T, text string) string {
	t.Helper()
	file := filepath.Join(t.TempDir(), "reprise.yml")
	if err := os.WriteFile(file, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return file
}

func mustLoad(t *testing.T, text string, environ ...string) Config {
	t.Helper()
	c, err := Load(Sources{File: writeSettings(t, text), Environ: append([]string{"HOME=/home/kim"}, environ...)})
	if err != nil {
		t.Fatal(err)
	}
	return c
}

func equal[T any](t *testing.T, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

func wantError(t *testing.T, err error, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if err == nil || !strings.Contains(err.Error(), part) {
			t.Errorf("error %q lacks %q", fmt.Sprint(err), part)
		}
	}
}

func TestNoSettingsAreNeeded(t *testing.T) {
	got, err := Load(Sources{Environ: []string{"XDG_DATA_HOME=/data", "REPRISE_PORT=tcp://10.0.0.1:80", "REPRISE_LISTEN="}})
	if err != nil {
		t.Fatal(err)
	}
	want := Default()
	want.DataDir = "/data/reprise"
	equal(t, got, want)
	equal(t, got.Names(""), resume.DefaultNames())
	equal(t, len(got.Templates()), len(resume.BuiltInTemplates()))
	for _, empty := range []string{"", "# nothing\n", "---\n", "runner:\npublic_url: \"\"\nagents:\n  claude:\n"} {
		c := mustLoad(t, empty, "XDG_DATA_HOME=/data")
		c.File = ""
		equal(t, c, want)
	}
}

func TestFlagsBeatEnvironmentBeatsFile(t *testing.T) {
	file := writeSettings(t, "listen: :1\nrunner: {size: 1, timeout: 1m, lease: 1s}\nagents: {gpt-5.1: {kind: codex, model: a}}")
	c, err := Load(Sources{
		Environ: []string{
			"REPRISE_CONFIG=" + file, "REPRISE_RUNNER_SIZE=2", "REPRISE_RUNNER_TIMEOUT=2d", "REPRISE_LOG_LEVEL=Debug",
			"REPRISE_AGENTS_GPT_5_1_MODEL=b", "REPRISE_AGENTS_GPT_5_1_PRICE_INPUT=1.25", "REPRISE_BOARD_DEFAULTS_BRANCH_PREFIX=",
			"REPRISE_GITHUB_ALLOWED_ACCOUNTS=Acme, @kim", `REPRISE_AGENTS_OWN_START=[own, "a,b"]`,
		},
		Flags: map[string]string{"runner.size": "3"},
	})
	if err != nil {
		t.Fatal(err)
	}
	equal(t, []any{c.File, c.Listen, c.Runner.Size, c.Runner.Timeout, c.Runner.Lease, c.LogLevel, c.BoardSettings().BranchPrefix},
		[]any{file, ":1", 3, 48 * time.Hour, time.Second, slog.LevelDebug, ""})
	equal(t, c.Agents["gpt-5.1"], Agent{Name: "gpt-5.1", Kind: "codex", Model: "b", Tools: []string{"all"}, Price: Price{Input: 1.25}})
	equal(t, c.Agents["own"].Resume, []string{"own", "a,b"})
	equal(t, c.GitHub.AllowedAccounts, []string{"acme", "kim"})
}

func TestAgents(t *testing.T) {
	c := mustLoad(t, `
default_agent: Claude-Code
agents:
  claude-code: &base {env: [Base_URL], model: big}
  quick: {<<: *base, kind: claude-code, model: small}
  codex: {tools: []}
  gemini: {start: fake}
  mine: {start: [my-agent, "", 007], resume: [my-agent, "{ref}"]}
`)
	all := []string{"all"}
	equal(t, c.Agents, map[string]Agent{
		"claude":   {Name: "claude", Kind: "claude", Model: "big", Env: []string{"Base_URL"}, Tools: all},
		"quick":    {Name: "quick", Kind: "claude", Model: "small", Env: []string{"Base_URL"}, Tools: all},
		"codex":    {Name: "codex", Kind: "codex", Tools: []string{}},
		"opencode": {Name: "opencode", Kind: "opencode", Tools: all},
		"gemini":   {Name: "gemini", Start: []string{"fake"}, Resume: []string{"fake"}},
		"mine":     {Name: "mine", Start: []string{"my-agent", "", "007"}, Resume: []string{"my-agent", "{ref}"}},
	})
	found, _ := c.Agent(" CLAUDE-code")
	equal(t, []string{c.DefaultAgent, found.Name}, []string{"claude", "claude"})
}

func TestPathsAndURLs(t *testing.T) {
	c := mustLoad(t, `
data_dir: ~/data
public_url: https://bot.test/
github: {api_url: "http://ghe.test/api/v3"}
agents: {mine: {start: [bin/agent, src/main]}}
boards: {Acme/Shop.JS: {env: {Mixed_Case: " 1.10"}, files: {./App/.env: secrets/env}}}
`, "REPRISE_RUNNER_SANDBOX_READ=cache")
	dir := filepath.Dir(c.File)
	here, _ := os.Getwd()
	equal(t, []string{c.DataDir, c.PublicURL, c.GitHub.APIURL}, []string{"/home/kim/data", "https://bot.test", "http://ghe.test/api/v3/"})
	equal(t, c.Runner.SandboxRead, []string{here + "/cache"})
	equal(t, c.Agents["mine"].Start, []string{dir + "/bin/agent", "src/main"})
	equal(t, c.Board("acme/SHOP.js"), Board{Env: map[string]string{"Mixed_Case": " 1.10"}, Files: map[string]string{"App/.env": dir + "/secrets/env"}})
}

func TestAPIURLFollowsWebURL(t *testing.T) {
	for settings, want := range map[string]string{
		"web_url: https://WWW.GitHub.com":                                      "https://api.github.com/",
		"web_url: https://acme.ghe.com":                                        "https://api.acme.ghe.com/",
		"web_url: https://git.example.com:8443/":                               "https://git.example.com:8443/api/v3/",
		"web_url: /srv/repositories":                                           "https://api.github.com/",
		"web_url: https://git.example.com\n  api_url: https://api.example.com": "https://api.example.com/",
	} {
		equal(t, mustLoad(t, "github:\n  "+settings).GitHub.APIURL, want)
	}
}

func TestUntidyFileReadsLikeACleanOne(t *testing.T) {
	clean := mustLoad(t, "role: web\nboard_defaults:\n  resume_mode: auto\n  follow_up: true\nrunner:\n  sandbox: off\n")
	untidy := mustLoad(t, "\ufeffRole :  WEB \r\nBoard-Defaults:\r\n  \" resume_mode\": ' Auto '\r\n  FOLLOW_UP: Yes\r\nrunner:\r\n  sandbox: Off\r\n---\r\n")
	untidy.File = clean.File
	equal(t, untidy, clean)
	equal(t, clean.BoardSettings().Mode, resume.Auto)
}

func TestALowCeilingLowersTheDefaultBudget(t *testing.T) {
	c := mustLoad(t, "limits: {max_budget_usd: 3}")
	equal(t, []float64{c.BoardSettings().BudgetUSD, c.ServerLimits().MaxBudgetUSD}, []float64{3, 3})
}

func TestMistakesNameTheirLineAndCause(t *testing.T) {
	for text, parts := range map[string][]string{
		"runner:\n  sise: 2":                                  {"line 2", `"runner.sise"`, `"runner.size"`},
		"resume_mode: auto":                                   {"line 1", `"board_defaults.resume_mode"`},
		"runner.size: 2":                                      {"line 1", "indented"},
		"agents:\n  claude:\n    modell: x":                   {"line 3", `"agents.claude.model"`},
		"\nboard_defaults:\n  resume_mode: always":            {"line 3", "board_defaults.resume_mode", `"always"`, "manual, command or auto"},
		"runner: {size: 0}":                                   {"runner.size", "at least 1"},
		"runner: {timeout: 60}":                               {"runner.timeout", "unit"},
		"runner: 4":                                           {"runner", "key: value"},
		"limits: {daily_usd: NaN}":                            {"limits.daily_usd", "dollars"},
		"listen: 8080":                                        {"listen", "host:port"},
		"listen: [a]":                                         {"listen", "single value"},
		"role: web\nROLE: all":                                {"line 2", "already set on line 1"},
		"role: web\n---\nrole: all":                           {"line 2", "second document"},
		"runner:\n\tsize: 1":                                  {"line 2", "not valid YAML", "tab"},
		"handle: my bot":                                      {"handle", "hyphens"},
		"board_defaults: {branch_prefix: a..b}":               {"branch_prefix", "branch name"},
		"board_defaults: {budget_usd: 500}":                   {"limits.max_budget_usd"},
		"labels: {working: Need-Input}":                       {"labels.working", "labels.need_input"},
		"github: {app_id: 5}":                                 {"github.private_key_file"},
		"\ndefault_agent: clod":                               {"line 2", `"clod"`, "claude, codex, gemini or opencode"},
		"agents:\n  mine:":                                    {"line 2", "agents.mine", "start"},
		"agents: {mine: {start: run --fast}}":                 {"agents.mine.start", "list"},
		"agents: {a: {kind: codex, start: [x]}}":              {"not both"},
		"agents: {a: {start: [x], program: p}}":               {"built-in agents"},
		"agents: {claude: {tools: [a shell]}}":                {"ask_user"},
		"agents: {a: {kind: acp}}":                            {"agents.a", "needs start"},
		"agents: {a: {start: [x], state: [y]}}":               {"kind: acp"},
		"agents: {a: {kind: acp, start: [x], model: m}}":      {"built-in agents"},
		"agents: {a: {kind: acp, start: [x], resume: [y]}}":   {"agents.a.resume"},
		"agents: {a: {kind: acp, start: [x], state: [../y]}}": {"agents.a.state", "inside the agent's home"},
		"agents: {claude: {env: [A=b]}}":                      {"without a value"},
		"boards: {a: {files: {../x: y}}}":                     {"inside the working tree"},
		"boards: {a: {files: {.Git/config: y}}}":              {"outside .git"},
		"mention: [@agent]":                                   {"line 1", "starts with @"},

		"processes:\n  p:\n    stages:\n      - name: a\n        agents: [x]": {"line 5", `no agent "x"`},
	} {
		_, err := Load(Sources{File: writeSettings(t, text), Environ: []string{"HOME=/home/kim"}})
		wantError(t, err, append(parts, "reprise.yml")...)
	}
}

func TestMistakesOutsideTheFileNameTheirSource(t *testing.T) {
	_, err := Load(Sources{Environ: []string{"REPRISE_RUNNER_SIZE=many"}})
	wantError(t, err, "REPRISE_RUNNER_SIZE", `"many"`, "whole number")
	_, err = Load(Sources{Flags: map[string]string{"role": "boss"}})
	wantError(t, err, "command line", "all, web or runner")
	_, err = Load(Sources{File: filepath.Join(t.TempDir(), "absent.yml")})
	wantError(t, err, "absent.yml")
}

func TestErrorsDoNotRepeatSecrets(t *testing.T) {
	for _, entry := range []string{"REPRISE_DATABASE_URL=mysql://u:hunter2@db", "REPRISE_NOTIFY_URL=hooks.test/hunter2"} {
		if _, err := Load(Sources{Environ: []string{entry}}); err == nil || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%s gave %v", entry, err)
		}
	}
}

func TestBoardSettingWithoutAField(t *testing.T) {
	equal(t, boardsetting.PushCheckpoints.Of(mustLoad(t, "board_defaults: {follow_up: true}").BoardSettings()), true)
	off := mustLoad(t, "board_defaults: {Push-Checkpoints: No}").BoardSettings()
	equal(t, off, Default().BoardSettings().With(boardsetting.PushCheckpoints.Layer(false)))
	equal(t, mustLoad(t, "board_defaults: {push_checkpoints: false}", "REPRISE_BOARD_DEFAULTS_PUSH_CHECKPOINTS=true").BoardDefaults, Default().BoardDefaults)
}
