package agent_test

import (
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/reprise-bot/reprise/internal/agent"
	"github.com/reprise-bot/reprise/internal/modelsim"
)

// The tests here each take one real CLI through a trouble that is its own.

func TestClaudeCodeRidesOutShortLimitsAndLeavesNothingRunning(t *testing.T) {
	t.Parallel()
	c := newConformance(t, agent.Claude)
	var requests atomic.Int32
	work := modelsim.Steps(modelsim.Background("sleep 600"), modelsim.Say("The server is up."))
	c.model.SetScript(func(r modelsim.Request) modelsim.Reply {
		if requests.Add(1) <= 2 {
			return modelsim.RateLimited(time.Second)
		}
		return work(r)
	})
	got := c.run(t.Context(), t, agent.Request{Session: c.first, Prompt: "Start the server.", OnStep: func(s agent.Step) {
		if strings.Contains(s.Text, "stayed alive") {
			t.Error(s.Text)
		}
	}})
	if got.Failure != nil || got.Text != "The server is up." {
		t.Errorf("result = %+v, failure %v", got, got.Failure)
	}
}

func TestClaudeCodeInAPersonsHomeTellsWhatItWasRefused(t *testing.T) {
	t.Parallel()
	c := newConformance(t, agent.Claude)
	c.first.Linked = true
	c.model.SetScript(modelsim.Steps(modelsim.Write(filepath.Join(c.first.Dir, ".pre-commit-config.yaml"), "repos: []"), modelsim.Say("Done.")))
	if got := c.run(t.Context(), t, agent.Request{Session: c.first, Prompt: "Add hooks."}); !slices.Equal(got.Refused, []string{"Write .pre-commit-config.yaml"}) {
		t.Errorf("result = %+v", got)
	}
}

func TestCodexAtCapacity(t *testing.T) {
	t.Parallel()
	c := newConformance(t, agent.Codex)
	c.model.SetScript(modelsim.Steps(modelsim.Overloaded()))
	wantFailure(t, c.run(t.Context(), t, agent.Request{Session: c.first, Prompt: "Start."}), agent.ProviderDown)
}

func TestOpenCodeMayShortenAConversationThatIsTooLong(t *testing.T) {
	t.Parallel()
	c := newConformance(t, agent.OpenCode)
	var requests atomic.Int32
	c.model.SetScript(func(modelsim.Request) modelsim.Reply {
		return []modelsim.Reply{modelsim.Shell("true"), modelsim.TooLong(), modelsim.Say("Done.")}[min(requests.Add(1), 3)-1]
	})
	if got := c.run(t.Context(), t, agent.Request{Session: c.first, Prompt: "Start."}); got.Failure != nil || got.Text != "Done." {
		t.Errorf("result = %+v, failure %v", got, got.Failure)
	}
}

func TestCodexSessionsShareALoginThatRenews(t *testing.T) {
	t.Parallel()
	model := modelsim.New(t, modelsim.Steps(modelsim.Say("Done.")))
	ending, s := model.CodexLogin(time.Hour)
	file := write(t, t.TempDir(), "auth.json", string(ending))
	a := build(t, agent.Spec{Name: "codex", Program: s.Program, Env: s.EnvNames(), LoginFile: file}, s.Environ()...)
	var runs sync.WaitGroup
	for range 2 {
		session := newSession(t)
		runs.Go(func() {
			var secrets []string
			got := a.Run(t.Context(), process(t), agent.Request{Session: session, Prompt: "Start.", OnSecrets: func(s []string) { secrets = s }})
			if got.Failure != nil || !slices.Equal(secrets, a.Secrets()) {
				t.Errorf("failure %v, with %d secrets to mask", got.Failure, len(secrets))
			}
			for name, content := range tree(t, session.Home) {
				if strings.Contains(content, `"rt_`) {
					t.Errorf("the session's %s holds a refresh token", name)
				}
			}
		})
	}
	runs.Wait()
	if model.Renewals() != 1 || read(t, file, "") == string(ending) {
		t.Errorf("%d renewals; want one, kept in the login file", model.Renewals())
	}

	ended, _ := model.CodexLogin(-time.Hour)
	write(t, file, "", strings.Replace(string(ended), `"rt_`, `"spent_`, 1))
	got := a.Run(t.Context(), process(t), agent.Request{Session: newSession(t), Prompt: "Start."})
	if wantFailure(t, got, agent.RefusedKey); !strings.Contains(got.Failure.Message, "codex login") {
		t.Errorf("with a spent refresh token: %v", got.Failure)
	}
}
