package runner

import (
	"context"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/reprise-bot/reprise/config"
	"github.com/reprise-bot/reprise/internal/agent"
	"github.com/reprise-bot/reprise/internal/githubsim"
	"github.com/reprise-bot/reprise/internal/sandbox"
	"github.com/reprise-bot/reprise/internal/supervisor"
	"github.com/reprise-bot/reprise/internal/testenv"
	"github.com/reprise-bot/reprise/resume"
	"github.com/reprise-bot/reprise/store"
)

// remember adds a word to the session and to the tree, and prints what both hold.
func remember(word string) string {
	return fmt.Sprintf("echo %s | tee -a notes >>$REPRISE_STATE_DIR/memory; echo $(cat $REPRISE_STATE_DIR/memory) / $(cat notes)", word)
}

const hang = "; echo hanging >&2; sleep 600"

// ask calls the question tool as the running agent would, and returns the HTTP status.
func (w *world) ask(question string) int {
	url, token, _ := strings.Cut(strings.TrimSpace(string(must(os.ReadFile(filepath.Join(w.shared, "tool"))))), " ")
	req := must(http.NewRequestWithContext(w.t.Context(), http.MethodPost, url, strings.NewReader(fmt.Sprintf(
		`{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"ask_user","arguments":{"question":%q}}}`, question))))
	req.Header = http.Header{"Authorization": {"Bearer " + token}, "Content-Type": {"application/json"}, "Accept": {"application/json, text/event-stream"}}
	resp, err := http.DefaultClient.Do(req)
	check(err)
	defer resp.Body.Close()
	return resp.StatusCode
}

func TestQuestionPausesAndAnyNodeContinues(t *testing.T) {
	w := newWorld(t, nil, func(w *world) { w.config.Runner.QuestionGrace = 10 * time.Millisecond })
	w.agentDoes(remember("one") + "; echo $REPRISE_MCP_URL $REPRISE_RUN_TOKEN >$SHARED/tool" + hang)
	w.request("start")
	wait := w.begin(t.Context())
	w.untilLogged("hanging")
	equal(t, "asking", w.ask("Is made-up-model-key-1 right?"), http.StatusOK)
	run := wait()
	w.ended(run, resume.Paused, resume.AwaitingUserInput)
	equal(t, "question", must(w.store.Question(t.Context(), run.QuestionID)).Text, "Is [redacted] right?")
	equal(t, "asking after the run", w.ask("Again?"), http.StatusUnauthorized)
	contains(t, "status", w.file(taskBranch, ".reprise/status.md"), "phase: need_input")

	first := w.runner
	w.runner = w.newRunner()
	equal(t, "on a new node", w.do("answer yes", remember("two")).Summary, "one two / one two")
	w.runner = first
	equal(t, "on the stale node", w.do("resume", remember("three")).Summary, "one two three / one two three")
}

// crash takes the lease from a run in mid-turn, as if its runner had been thought dead.
func (w *world) crash(word string) {
	w.agentDoes(remember(word) + hang)
	w.request("resume")
	wait := w.begin(w.t.Context())
	w.untilLogged("hanging")
	lease := must(w.store.Run(w.t.Context(), w.task().LastRunID)).Lease()
	w.until("the lease to be taken", func() bool {
		check(w.store.Update(w.t.Context(), func(tx *store.Tx) error {
			_, err := tx.Renew(w.t.Context(), lease, -time.Second, resume.Progress{})
			return err
		}))
		_, err := w.engine.Submit(w.t.Context(), w.taskID, resume.LeaseExpired{Lease: lease})
		return err == nil
	})
	w.ended(wait(), resume.Queued)
}

func TestUnsavedTurnsSurviveOnlyUntilANewerSave(t *testing.T) {
	w := newWorld(t, nil)
	w.do("start", remember("one"))
	w.crash("two")
	equal(t, "pushed without a lease", w.file(taskBranch, "notes"), "one\n")
	w.agentDoes(remember("three"))
	equal(t, "on the same node", w.begin(t.Context())().Summary, "one two three / one two three")

	w.crash("lost")
	first := w.runner
	w.runner = w.newRunner()
	w.agentDoes(remember("four"))
	w.ended(w.begin(t.Context())(), resume.Completed)
	w.runner = first
	equal(t, "back on the first", w.do("resume", remember("five")).Summary, "one two three four five / one two three four five")
}

func TestInterruptedWorkIsSaved(t *testing.T) {
	for name, c := range map[string]struct {
		interrupt func(w *world, shutDown func())
		status    resume.RunStatus
	}{
		"stop":     {func(w *world, _ func()) { w.request("stop") }, resume.Cancelled},
		"shutdown": {func(_ *world, shutDown func()) { shutDown() }, resume.Queued},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, nil)
			w.agentDoes(remember("one") + hang)
			w.request("start")
			ctx, shutDown := context.WithCancel(t.Context())
			defer shutDown()
			wait := w.begin(ctx)
			w.untilLogged("hanging")
			c.interrupt(w, shutDown)
			w.ended(wait(), c.status)
			equal(t, "branches", must(w.repo.Branches()), []string{taskBranch, "main"})

			if w.runner = w.newRunner(); c.status == resume.Cancelled {
				w.request("resume")
			}
			w.agentDoes(remember("two"))
			equal(t, "summary", w.begin(t.Context())().Summary, "one two / one two")
		})
	}
}

func TestTimeLimit(t *testing.T) {
	w := newWorld(t, nil, func(w *world) { w.config.Runner.Timeout = 300 * time.Millisecond })
	w.link("script", t.TempDir(), "")
	w.ended(w.do("resume", "sleep 600"), resume.Failed, "time limit", "runner.timeout")
}

func TestBudgetEndsTheAgent(t *testing.T) {
	w := newWorld(t, nil, func(w *world) {
		w.config.Agents["claude"] = config.Agent{Name: "claude", Kind: "claude", Program: w.script}
		w.config.DefaultAgent, w.config.BoardDefaults.BudgetTokens = "claude", 1000
	})
	check(os.WriteFile(w.script, []byte(`#!/bin/sh
echo '{"type":"assistant","message":{"id":"m","usage":{"input_tokens":900,"output_tokens":200}}}'
sleep 600`), 0o700))
	w.request("start")
	run := w.begin(t.Context())()
	w.ended(run, resume.Failed, "1000 tokens", "/agent budget")
	equal(t, "usage", run.Usage, resume.Usage{InputTokens: 900, OutputTokens: 200, UnpricedTokens: 1100})
}

func TestLinkedSessionStaysInItsFolder(t *testing.T) {
	w := newWorld(t, nil)
	dir := filepath.Join(t.TempDir(), "project")
	w.link("script", dir, "")
	run := w.do("resume", "true")
	w.ended(run, resume.Failed, `"project" is missing`, "bot session link")
	lacks(t, "the reason", run.Reason, filepath.Dir(dir))

	check(os.Mkdir(dir, 0o700))
	w.do("resume", remember("one"))
	equal(t, "summary", w.do("resume", remember("two")).Summary, "one two / one two")
	equal(t, "the folder", string(must(os.ReadFile(filepath.Join(dir, "notes")))), "one\ntwo\n")
	equal(t, "branches", must(w.repo.Branches()), []string{"main"})
}

func TestUnusableAgentIsExplained(t *testing.T) {
	w := newWorld(t, nil, func(w *world) {
		w.config.Agents["gone"] = config.Agent{Name: "gone", Start: []string{"no-such-program"}}
	})
	for tool, reason := range map[string]string{"gone": "no-such-program", "unheard-of": `unknown agent "unheard-of"`, "claude": "link the session again"} {
		w.link(tool, t.TempDir(), "")
		run := w.do("resume", "true")
		w.ended(run, resume.Failed, reason)
		lacks(t, "the reason", run.Reason, "my-own-session")
	}
}

func TestDamagedTranscriptLeadsToAFreshSession(t *testing.T) {
	w := newWorld(t, nil)
	w.do("start", remember("one"))
	session, _ := w.task().Session()
	check(w.store.Update(t.Context(), func(tx *store.Tx) error {
		return tx.SaveTranscript(t.Context(), w.taskID, store.Transcript{Ref: session.Ref, Version: "bad", Data: []byte("not an archive")})
	}))
	w.ended(w.do("resume", remember("two")), resume.Failed, "damaged")
	w.ended(w.do("resume", remember("two")), resume.Queued, "fresh session")
	equal(t, "summary", w.begin(t.Context())().Summary, "two / one two")
}

func TestFloodOfOutputIsBounded(t *testing.T) {
	w := newWorld(t, githubsim.Files{config.RepoFilePath: "setup: seq 300000; head -c 30000000 /dev/zero | tr '\\0' x; echo; echo last; exit 1\n"})
	run := w.do("start", "true")
	w.ended(run, resume.Failed, "setup command failed", "last")
	contains(t, "log", w.logText(), "too fast to keep")
	if size := len(w.logText()); size > 100<<10 || len(run.Reason) > maxReasonBytes {
		t.Errorf("the log has %d bytes and the reason %d", size, len(run.Reason))
	}
}

func TestSandboxHidesTheServer(t *testing.T) {
	testenv.Program(t, "bwrap")
	w := newWorld(t, githubsim.Files{config.RepoFilePath: "verify: test $PWD = /reprise/tree -a ! -e ../../mirror.git\n"}, func(w *world) {
		w.config.Runner.Sandbox, w.config.File = config.SandboxAuto, filepath.Join(w.shared, "settings.yml")
		check(os.WriteFile(w.config.File, []byte("the settings"), 0o600))
	})
	if status := w.runner.Sandbox(); status.Kind != sandbox.Bubblewrap {
		testenv.Missing(t, "%s", status.Reason)
	}
	run := w.do("start", `touch work; git add work; echo "$PWD $HOME" $(ls ..) "$(cat $SHARED/settings.yml 2>/dev/null)"`)
	w.ended(run, resume.Completed)
	equal(t, "what the agent saw", run.Summary, "/reprise/tree /reprise/home home tree")
	equal(t, "pushed", run.Pushed, pullBranch)
}

func TestSandboxShowsTheAgentsProgramToAShell(t *testing.T) {
	testenv.Program(t, "bwrap")
	w := newWorld(t, nil, func(w *world) {
		w.config.Runner.Sandbox, w.config.DefaultAgent = config.SandboxAuto, "opencode"
		w.config.Agents["opencode"] = config.Agent{Name: "opencode", Kind: "opencode", Program: w.script, Env: []string{"SHARED"}}
	})
	check(os.WriteFile(w.script, []byte(`#!/bin/sh
mkdir -p $HOME/.local/share/opencode; touch $HOME/.local/share/opencode/opencode.db
case "$*" in *export*) touch $SHARED/exported ;; esac
echo '{"type":"step_start","sessionID":"ses_1"}'`), 0o700))
	w.request("start")
	w.begin(t.Context())()
	equal(t, "OpenCode's export, which a shell starts, ran", exists(filepath.Join(w.shared, "exported")), true)
}

func TestRepositorySettingsNeedASandbox(t *testing.T) {
	w := newWorld(t, githubsim.Files{"opencode.json": "{}"}, func(w *world) {
		w.config.Agents["opencode"] = config.Agent{Name: "opencode", Kind: "opencode", Program: "true"}
		w.config.DefaultAgent = "opencode"
	})
	w.ended(w.do("start", ""), resume.Failed, "opencode.json", "sandbox")
}

func TestALapsedLeaseIsNotCalledARestart(t *testing.T) {
	w := newWorld(t, nil)
	w.request("start")
	claim := must(w.engine.Submit(t.Context(), w.taskID, resume.Claim{RunID: w.task().LastRunID, Node: w.runner.node.Name}))
	x := w.runner.newExecution(must(w.store.Board(t.Context(), claim.Task.BoardID)), claim.Task, claim.Runs[0])
	x.report.fail(supervisor.ErrLeaseExpired)
	w.submit(x.report.Ended)
	w.ended(must(w.store.Run(t.Context(), x.report.RunID)), resume.Queued, "lost touch with the database")
}

func TestCachedTokensAreKeptAndNotCharged(t *testing.T) {
	used := agent.Usage{InputTokens: 1, CachedTokens: 100, OutputTokens: 10}
	equal(t, "tokens for the budget", recorded(used).UnpricedTokens, 11)
	equal(t, "totals for the next run", reported(recorded(used).Plus(resume.Usage{})), used)
}

func TestASessionIsNotSavedWithoutItsTree(t *testing.T) {
	w := newWorld(t, nil)
	w.do("start", remember("one"))
	w.ended(w.do("resume", remember("lost")+`; rm -rf "$PWD"`), resume.Failed)
	w.runner = w.newRunner()
	equal(t, "on another node", w.do("resume", remember("two")).Summary, "one two / one two")
}

func TestAResultThatCannotBeStoredEndsTheRun(t *testing.T) {
	w := newWorld(t, nil)
	w.breakTable("transcripts")
	run := w.do("start", remember("one"))
	w.ended(run, resume.Failed, "no room")
	contains(t, "notes", run.Notes, "could not be saved")
	equal(t, "branches", must(w.repo.Branches()), []string{"main"})

	w.link("script", t.TempDir(), "")
	w.ended(w.do("resume", remember("one")), resume.Failed, "storing the run's result", "no room")
}

func TestUnknownToolIsNamed(t *testing.T) {
	cfg := config.Default()
	cfg.Agents["mine"] = config.Agent{Start: []string{"mine"}, Tools: []string{"shell"}}
	_, err := Agents(cfg, nil)
	contains(t, "the error", fmt.Sprint(err), "agents.mine.tools", `"shell"`, "ask_user")
}
