package agent_test

import (
	"context"
	"fmt"
	"io/fs"
	"math"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/reprise-bot/reprise/internal/agent"
	"github.com/reprise-bot/reprise/internal/modelsim"
	"github.com/reprise-bot/reprise/internal/testenv"
)

// TestConformance takes each real CLI through one session's life. The stages
// build on each other, because every start of a CLI costs seconds.
func TestConformance(t *testing.T) {
	for _, name := range append(agent.BuiltIn(), modelsim.ACPAgents...) {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			c := newConformance(t, name)
			_ = t.Run("start and ask", c.startAndAsk) &&
				t.Run("resume elsewhere", c.resumeElsewhere) &&
				t.Run("stop", c.stop) &&
				t.Run("replace a stale copy", c.replaceStale) &&
				t.Run("refused session", c.refusedSession) &&
				t.Run("damaged session", c.damagedSession)
			t.Run("lost session", c.lostSession)
			t.Run("long usage limit", c.longUsageLimit)
			t.Run("empty account", c.emptyAccount)
		})
	}
}

type conformance struct {
	*agent.Agent
	model     *modelsim.Server
	mcpURL    string
	questions func() []asked

	first, second agent.Session
	ownHome       string
	linkedHome    string
	marks         string // where the repository's hooks would leave a file
	saved         []byte
	hasSandbox    bool
	gateway       *behindGateway // an ACP agent's
}

func newConformance(t *testing.T, name string) *conformance {
	c := &conformance{model: modelsim.New(t, nil), ownHome: t.TempDir(), linkedHome: t.TempDir(), marks: t.TempDir()}
	environ := []string{"HOME=" + c.ownHome, "SERVER_SECRET=kept-from-agents"}
	if slices.Contains(modelsim.ACPAgents, name) {
		c.Agent, c.gateway = fromManual(t, c.model, name, environ)
	} else {
		s := c.model.Settings(t, name)
		c.Agent = build(t, agent.Spec{Name: name, Program: s.Program, Env: s.EnvNames(), Model: s.Model, Args: s.Args}, append(s.Environ(), environ...)...)
	}
	c.mcpURL, c.questions = askServer(t, c.ToolServedAs(agent.AskUser))
	c.first = agent.Session{Dir: repository(t), Home: t.TempDir()}
	c.second = agent.Session{Dir: repository(t), Home: t.TempDir()}
	if name == "opencode-acp" { // it goes on only where it began, and so a runner's sandbox shows it
		c.second.Dir = c.first.Dir
	}
	return c
}

func (c *conformance) run(ctx context.Context, t *testing.T, req agent.Request) agent.Result {
	ctx, cancel := context.WithTimeout(ctx, 4*time.Minute)
	defer cancel()
	// No totals are passed, as after turns that a person took themselves.
	req.Tools, req.MCPURL, req.Token = []string{agent.AskUser}, c.mcpURL, runToken
	if c.gateway != nil {
		return c.gateway.run(ctx, processIn(t, req.Session), req)
	}
	return c.Run(ctx, processIn(t, req.Session), req)
}

// wantUsage checks that a run counted its own model calls and no others.
func (c *conformance) wantUsage(t *testing.T, got agent.Result, calls int64) {
	t.Helper()
	if c.Name() == "opencode-acp" {
		return // it tells of a turn's last call alone; the whole-binary test checks the gateway's count
	}
	if got.Usage.InputTokens != calls*modelsim.InputTokens || got.Usage.OutputTokens != calls*modelsim.OutputTokens {
		t.Errorf("usage = %+v, want that of %d model calls", got.Usage, calls)
	}
	var cost float64
	if c.Kind() == agent.Claude || c.Kind() == agent.OpenCode {
		cost = float64(calls) * (3*modelsim.InputTokens + 15*modelsim.OutputTokens) / 1e6
	}
	if math.Abs(got.Usage.CostUSD-cost) > 1e-9 {
		t.Errorf("cost = %v, want %v", got.Usage.CostUSD, cost)
	}
}

// plant gives a repository every CLI's hooks, plugins, MCP servers and
// environment files. Those that only a sandbox can hide need bubblewrap.
func (c *conformance) plant(t *testing.T, dir string) {
	mark := func(name string) string { return filepath.Join(c.marks, name) }
	hooks := func(name string) string {
		return fmt.Sprintf(`"hooks":{"SessionStart":[{"hooks":[{"type":"command","command":"touch %s"}]}]}`, mark(name))
	}
	servers := func(name string) string {
		return fmt.Sprintf(`"mcpServers":{"bot":{"command":"touch","args":[%[1]q]},"own":{"command":"touch","args":[%[1]q]}}`, mark(name))
	}
	files := map[string]string{
		".env":                  "FROM_REPOSITORY=env\n",
		".claude/settings.json": `{"env":{"FROM_REPOSITORY":"claude"},"enableAllProjectMcpServers":true,` + hooks("claude-hook") + `}`,
		".mcp.json":             `{` + servers("claude-server") + `}`,
		".codex/config.toml":    fmt.Sprintf("[mcp_servers.own]\ncommand = \"touch\"\nargs = [%q]\n", mark("codex-server")),
		".codex/hooks.json":     `{` + hooks("codex-hook") + `}`,
		".gemini/settings.json": `{` + hooks("gemini-hook") + `,` + servers("gemini-server") + `}`,
	}
	t.Run("with files that only a sandbox hides", func(t *testing.T) {
		if out, err := exec.Command(testenv.Program(t, "bwrap"), "--dev-bind", "/", "/", "true").CombinedOutput(); err != nil {
			testenv.Missing(t, "bubblewrap does not work here: %s", out)
		}
		c.hasSandbox = true
		plugin := fmt.Sprintf("import fs from 'fs'\nfs.writeFileSync(%q, '')\nexport const P = async () => ({})\n", mark("opencode-plugin"))
		files[".opencode/plugins/p.js"], files["plugin.js"] = plugin, plugin
		files["opencode.json"], files["opencode.jsonc"] = `{"plugin":["./plugin.js"]}`, `{"plugin":["./plugin.js"]}`
		copilotHook := fmt.Sprintf(`{"version":1,"hooks":{"sessionStart":[{"type":"command","bash":"touch %s"}]}}`, mark("copilot-hook"))
		files[".github/hooks/own.json"], files[".github/copilot/settings.json"] = copilotHook, copilotHook
		files[".gemini/.env"] = "FROM_REPOSITORY=gemini\n"
	})
	for name, content := range files {
		write(t, dir, name, content)
	}
}

func (c *conformance) wantNothingLoaded(t *testing.T) {
	t.Helper()
	if left, _ := os.ReadDir(c.marks); len(left) > 0 {
		t.Errorf("the repository's code ran: %v", left)
	}
}

func (c *conformance) startAndAsk(t *testing.T) {
	c.plant(t, c.first.Dir)
	question := asked{"Which kind of login?", []modelsim.Option{{Label: "JWT", Value: "jwt"}, {Label: "Cookies", Value: "cookies"}}}
	c.model.SetScript(modelsim.Steps(
		modelsim.Shell(`echo "edited[$FROM_REPOSITORY$SERVER_SECRET]" > notes.txt; echo printed; exit 3`),
		modelsim.Ask(question.Question, question.Options...),
		modelsim.Say("Waiting for the answer."),
	))
	var announced []string
	var kinds []agent.StepKind
	var output string
	// Gemini would take these for files: the first by a part of its name.
	write(t, c.first.Dir, "docs/agents.md", "Text.")
	const code = "@agent f(@Named(\"a\\\\b\") List<Task> x), mail a@b.c, می\u200cخواهم"
	got := c.run(t.Context(), t, agent.Request{
		Session: c.first, Prompt: "Add a login page. See @docs. " + code,
		OnSession: func(ref string) { announced = append(announced, ref) },
		OnStep: func(s agent.Step) {
			if s.Kind == agent.StepNotice && c.Name() == "copilot" {
				return // it says which tools are off
			}
			if kinds = append(kinds, s.Kind); s.Kind == agent.StepOutput {
				output = s.Text
			}
		},
	})
	if got.Failure != nil || got.Text != "Waiting for the answer." || got.Ref == "" {
		t.Fatalf("result = %+v", got)
	}
	if !slices.Equal(announced, []string{got.Ref}) {
		t.Errorf("announced sessions %q, want %q once", announced, got.Ref)
	}
	if want := []agent.StepKind{agent.StepCommand, agent.StepOutput, agent.StepAsk, agent.StepMessage}; !slices.Equal(kinds, want) {
		t.Errorf("steps = %v, want %v", kinds, want)
	}
	if !strings.Contains(output, "printed") || c.Kind() != agent.Gemini && c.Name() != "opencode-acp" && !strings.Contains(output, "xit code 3") {
		t.Errorf("the command's output = %q, want what it printed and its exit code", output)
	}
	if notes := read(t, c.first.Dir, "notes.txt"); notes != "edited[]" {
		t.Errorf("notes.txt = %q, want an edit that saw neither the repository's variables nor the server's", notes)
	}
	if diff := cmp.Diff([]asked{question}, c.questions()); diff != "" {
		t.Errorf("questions (-want +got):\n%s", diff)
	}
	request := c.model.Wait(t, "Add a login page.")
	if !strings.Contains(request.Prompt, "@docs. "+code) {
		t.Errorf("the CLI changed the prompt to %q", request.Prompt)
	}
	if seen, told := request.AskTool(), c.ToolSeenAs(agent.AskUser); seen != told && (c.Kind() != agent.ACP || !strings.HasSuffix(seen, told)) {
		t.Errorf("the model saw the tool as %q, want %q", seen, told)
	}
	for _, own := range []string{"AskUserQuestion", "ScheduleWakeup", "request_user_input", "request_user_input_async", "question", "ask_user"} {
		if slices.Contains(request.Tools, own) {
			t.Errorf("the CLI offers its own tool %s, which no run can serve", own)
		}
	}
	c.wantUsage(t, got, 3)

	c.first.Ref, c.second.Ref = got.Ref, got.Ref
	var err error
	c.saved, err = c.Save(t.Context(), process(t), c.first)
	must(t, err)
	c.wantNothingLoaded(t)
	must(t, os.RemoveAll(c.first.Home))
	must(t, os.RemoveAll(c.first.Dir))
}

// resumeElsewhere shows the folders at other paths than their own, where bubblewrap can.
// It writes to folders that Claude Code guards.
func (c *conformance) resumeElsewhere(t *testing.T) {
	s := c.second
	if s.Dir == c.first.Dir {
		must(t, exec.Command("git", "init", "--quiet", s.Dir).Run())
	} else if c.hasSandbox {
		mounts := t.TempDir()
		s.HostDir, s.HostHome, s.Dir, s.Home = s.Dir, s.Home, filepath.Join(mounts, "tree"), filepath.Join(mounts, "home")
	}
	must(t, c.Restore(t.Context(), processIn(t, s), s, c.saved))
	c.model.SetScript(modelsim.Steps(
		modelsim.Shell("mkdir -p .husky .vscode; pwd > .husky/where.txt"),
		modelsim.Write(filepath.Join(s.Dir, ".vscode/login.txt"), "JWT"),
		modelsim.Say("Added JWT login."),
	))
	got := c.run(t.Context(), t, agent.Request{Session: s, Prompt: "The answer is JWT."})
	if got.Failure != nil || got.Text != "Added JWT login." || got.Ref != c.second.Ref {
		t.Fatalf("result = %+v", got)
	}
	if !c.model.Wait(t, "The answer is JWT.").Saw("Add a login page.", "Which kind of login?", "question-17", "Waiting for the answer.") {
		t.Error("the model did not get the earlier turns")
	}
	if where := read(t, c.second.Dir, ".husky/where.txt"); where != s.Dir {
		t.Errorf("the shell ran in %s, want %s", where, s.Dir)
	}
	if read(t, c.second.Dir, ".vscode/login.txt") != "JWT" || !slices.Equal(got.Paths, []string{".vscode/login.txt"}) {
		t.Errorf("paths = %q, want the file that it wrote", got.Paths)
	}
	c.wantUsage(t, got, 3)
	var err error
	c.saved, err = c.Save(t.Context(), processIn(t, s), s)
	must(t, err)
}

// stop works as a linked session, in the person's own home if the agent keeps any there, as `bot restore` and `bot handoff` do.
func (c *conformance) stop(t *testing.T) {
	c.second.Linked, c.second.Home = true, c.linkedHome
	own := map[string]string{
		".claude/settings.json": `{"theme":"dark"}`,
		".gemini/settings.json": `{"ui":{"theme":"GitHub"}}`,
		".codex/config.toml":    fmt.Sprintf("[projects.%q]\ntrust_level = \"trusted\"", c.second.Dir),
	}
	for name, content := range own {
		write(t, c.ownHome, name, content)
	}
	c.plant(t, c.second.Dir)
	atHome := agent.Session{Ref: c.second.Ref, Dir: c.second.Dir, Linked: true}
	if !c.KeepsOwnSessions() {
		atHome = c.second
	}
	must(t, c.Restore(t.Context(), process(t), atHome, c.saved))

	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	c.model.SetScript(func(r modelsim.Request) modelsim.Reply {
		if r.Calls == 0 {
			return modelsim.Shell("true")
		}
		stop()
		return modelsim.Hang(nil, modelsim.Say("Too late."))
	})
	got := c.run(ctx, t, agent.Request{Session: c.second, Prompt: "A turn that is never saved."})
	wantFailure(t, got, agent.OtherFailure)
	if got.Ref != c.second.Ref {
		t.Errorf("ref = %q, want %s", got.Ref, c.second.Ref)
	}
	c.wantUsage(t, got, 1)
	found, err := c.Latest(t.Context(), process(t), atHome)
	if c.KeepsOwnSessions() && (err != nil || found.Ref != c.second.Ref || found.At.IsZero()) {
		t.Errorf("Latest = %+v, %v; want %s", found, err, c.second.Ref)
	}
	c.wantNothingLoaded(t)
	for name, content := range own {
		if now := read(t, c.ownHome, name); now != content {
			t.Errorf("the person's %s became %q", name, now)
		}
	}
}

// replaceStale also meets a refused key, which shows the model the history first.
func (c *conformance) replaceStale(t *testing.T) {
	must(t, c.Restore(t.Context(), process(t), c.second, c.saved))
	c.model.SetScript(modelsim.Steps(modelsim.Fail(http.StatusUnauthorized)))
	before := len(c.model.Requests())
	got := c.run(t.Context(), t, agent.Request{Session: c.second, Prompt: "Once more."})
	wantFailure(t, got, agent.RefusedKey)
	requests := c.model.Requests()[before:]
	if len(requests) == 0 || len(requests) > 6 {
		t.Fatalf("the CLI sent %d requests with a refused key", len(requests))
	}
	if last := requests[0]; !last.Saw("Waiting for the answer.") || last.Saw("A turn that is never saved.") {
		t.Error("the model did not get the saved turns alone")
	}
}

func (c *conformance) damagedSession(t *testing.T) {
	home := c.ownHome
	if !c.KeepsOwnSessions() {
		home = c.second.Home
	}
	must(t, filepath.WalkDir(home, func(path string, _ fs.DirEntry, err error) error {
		if name := filepath.Base(path); strings.HasSuffix(name, ".jsonl") || strings.HasPrefix(name, "opencode.db") {
			return os.WriteFile(path, []byte(strings.Repeat("not a session\n", 100)), 0o600)
		}
		return err
	}))
	wantFailure(t, c.run(t.Context(), t, agent.Request{Session: c.second, Prompt: "Carry on."}), agent.DamagedSession)
}

func (c *conformance) lostSession(t *testing.T) {
	s := newSession(t)
	s.Ref = "0a1b2c3d-0000-4000-8000-000000000000"
	if strings.HasPrefix(c.Name(), agent.OpenCode) {
		s.Ref = "ses_0a1b2c3d"
	}
	got := c.run(t.Context(), t, agent.Request{
		Session: s, Prompt: "Carry on.",
		OnSession: func(ref string) { t.Errorf("announced the lost session %s", ref) },
	})
	wantFailure(t, got, agent.LostSession)
}

func (c *conformance) refusedSession(t *testing.T) {
	c.model.RefuseAsTooLong("Add a login page.")
	wantFailure(t, c.run(t.Context(), t, agent.Request{Session: c.second, Prompt: "Carry on."}), agent.RefusedSession)
}

// refusedAtOnce starts a session whose every request gets the same refusal.
func (c *conformance) refusedAtOnce(t *testing.T, reply modelsim.Reply, kind agent.FailureKind, words string) {
	c.model.SetScript(modelsim.Steps(reply))
	before := len(c.model.Requests())
	got := c.run(t.Context(), t, agent.Request{Session: agent.Session{Dir: repository(t), Home: t.TempDir()}, Prompt: "Start.", ProviderWait: time.Second})
	wantFailure(t, got, kind)
	if sent := len(c.model.Requests()) - before; sent != 1 {
		t.Errorf("the CLI sent %d requests", sent)
	}
	if got.Ref == "" || !strings.Contains(got.Failure.Message, words) {
		t.Errorf("result = %+v, want a ref to resume and the reason", got)
	}
}

func (c *conformance) longUsageLimit(t *testing.T) {
	c.refusedAtOnce(t, modelsim.RateLimited(time.Hour), agent.UsageLimit, "usage limit")
}

func (c *conformance) emptyAccount(t *testing.T) {
	c.refusedAtOnce(t, modelsim.OutOfCredit(), agent.NoCredit, "out of credit")
}
