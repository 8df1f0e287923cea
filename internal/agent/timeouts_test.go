package agent_test

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/reprise-bot/reprise/internal/agent"
)

// line is what a program prints some seconds after its start.
type line struct {
	at   int
	text string
}

// lingers is an Exec whose program prints at set times, and then exits only when it is ended or at an hour.
func lingers(lines ...line) agent.Exec {
	return func(ctx context.Context, c agent.Command) (int, error) {
		start := time.Now()
		for _, l := range append(lines, line{at: 3600}) {
			select {
			case <-ctx.Done():
				return -1, context.Cause(ctx)
			case <-time.After(time.Until(start.Add(time.Duration(l.at) * time.Second))):
			}
			if strings.HasPrefix(l.text, "{") {
				_, _ = io.WriteString(c.Stdout, l.text+"\n")
			} else {
				_, _ = io.WriteString(c.Stderr, l.text+"\n")
			}
		}
		return 0, nil
	}
}

// The lines are the real CLIs', on a clock that tests need not wait for.
func TestHowLongAProgramMayWait(t *testing.T) {
	claudeRetry := func(at, status, seconds int) line {
		return line{at, fmt.Sprintf(`{"type":"system","subtype":"api_retry","attempt":2,"error_status":%d,"retry_delay_ms":%d}`, status, seconds*1000)}
	}
	codexRetry := func(at int, message string) line {
		return line{at, fmt.Sprintf(`{"type":"error","message":"Reconnecting... %s"}`, message)}
	}
	openCodeRetry := func(session, message string) line {
		return line{1, `level=ERROR message="stream error" providerID=p session.id=` + session + ` small=false mode=primary error.error="` + message + `"`}
	}
	const (
		noNetwork     = "waiting for network (Connection failed: error sending request)"
		tooMany       = "1/5 (exceeded retry limit, last status: 429 Too Many Requests)"
		openCodeStart = `{"type":"step_start","sessionID":"ses_1"}`
		openCodeEnd   = `{"type":"text","part":{"text":"Done."}}` + "\n" + `{"type":"step_finish","part":{"reason":"stop"}}`
		codexEnd      = `{"type":"item.completed","item":{"type":"agent_message","text":"Done."}}` + "\n" + `{"type":"turn.completed"}`
		geminiEnd     = `{"type":"message","role":"assistant","content":"Done."}` + "\n" + `{"type":"result","status":"success"}`
	)
	for name, tc := range map[string]struct {
		agent         string
		lines         []line
		kind          agent.FailureKind // empty for a success that says "Done."
		ends, resetAt int
	}{
		"a second result": {agent: "claude", ends: 11, lines: []line{{1, claudeEnd},
			{5, `{"type":"assistant","message":{"content":[{"type":"text","text":"The server stopped."}]}}`}, {6, `{"type":"result","result":"The server stopped."}`}}},
		"alive after a failure":    {agent: "claude", kind: agent.NoCredit, ends: 11, lines: []line{{1, `{"type":"result","is_error":true,"result":"Credit balance is too low"}`}}},
		"codex stays alive":        {agent: "codex", ends: 11, lines: []line{{1, codexEnd}}},
		"gemini stays alive":       {agent: "gemini", ends: 11, lines: []line{{1, geminiEnd}}},
		"opencode stays alive":     {agent: "opencode", ends: 121, lines: []line{{1, openCodeEnd}}},
		"opencode carries on":      {agent: "opencode", ends: 1020, lines: []line{{1, openCodeEnd}, {30, openCodeStart}, {900, openCodeEnd}}},
		"short limits":             {agent: "claude", ends: 19, lines: []line{claudeRetry(1, 429, 2), claudeRetry(3, 429, 2), claudeRetry(5, 429, 2), {9, claudeEnd}}},
		"a long wait":              {agent: "claude", kind: agent.UsageLimit, ends: 1, resetAt: 301, lines: []line{claudeRetry(1, 429, 300)}},
		"overloaded for long":      {agent: "claude", kind: agent.ProviderDown, ends: 40, lines: []line{claudeRetry(1, 529, 9), claudeRetry(10, 529, 30), claudeRetry(40, 529, 30)}},
		"two errors far apart":     {agent: "claude", ends: 310, lines: []line{claudeRetry(1, 500, 1), claudeRetry(200, 500, 1), {300, claudeEnd}}},
		"a dead endpoint":          {agent: "codex", kind: agent.ProviderDown, ends: 76, lines: []line{codexRetry(1, noNetwork), codexRetry(6, noNetwork), codexRetry(36, noNetwork), codexRetry(76, noNetwork)}},
		"thought after a blip":     {agent: "codex", ends: 610, lines: []line{codexRetry(1, noNetwork), {600, codexEnd}}},
		"codex sleeps":             {agent: "codex", kind: agent.UsageLimit, ends: 121, lines: []line{codexRetry(1, tooMany)}},
		"opencode sleeps":          {agent: "opencode", kind: agent.UsageLimit, ends: 61, lines: []line{openCodeRetry("ses_1", "This request would exceed the rate limit")}},
		"opencode gets through":    {agent: "opencode", ends: 720, lines: []line{openCodeRetry("ses_1", "Rate limit reached"), {3, openCodeStart}, {600, openCodeEnd}}},
		"a subagent gets through":  {agent: "opencode", ends: 720, lines: []line{{0, openCodeStart}, openCodeRetry("ses_sub", "Overloaded"), {600, openCodeEnd}}},
		"a wait on a further line": {agent: "gemini", kind: agent.UsageLimit, ends: 1, resetAt: 201, lines: []line{{1, "Attempt 1 failed: Quota exceeded for metric\nPlease retry in 200s. Retrying after 200000ms..."}}},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				start := time.Now()
				got := installed(t, tc.agent).Run(t.Context(), lingers(tc.lines...), agent.Request{Session: newSession(t)})
				if ended := int(time.Since(start).Seconds()); ended != tc.ends {
					t.Errorf("it ended after %d s, want %d", ended, tc.ends)
				}
				if tc.kind == "" {
					if got.Failure != nil || got.Text != "Done." {
						t.Errorf("text %q and failure %v", got.Text, got.Failure)
					}
					return
				}
				wantFailure(t, got, tc.kind)
				if at := got.Failure.ResetAt; at.IsZero() != (tc.resetAt == 0) || tc.resetAt != 0 && int(at.Sub(start).Seconds()) != tc.resetAt {
					t.Errorf("reset at %v, want after %d s", at, tc.resetAt)
				}
			})
		})
	}
}

func TestAWaitThatOnlyTheGatewaySeesEndsTheTurnAtOnce(t *testing.T) {
	for name, retry := range map[string]string{
		agent.OpenCode: `level=ERROR message="stream error" session.id=ses_1 small=false error.error="This request would exceed the rate limit"`,
		agent.Codex:    `{"type":"error","message":"Reconnecting... 1/5 (last status: 429 Too Many Requests)"}`,
	} {
		synctest.Test(t, func(t *testing.T) {
			start, watch := time.Now(), new(agent.Watch)
			got := installed(t, name).Run(t.Context(), func(ctx context.Context, c agent.Command) (int, error) {
				watch.Answered(http.StatusTooManyRequests, nil, time.Hour)
				return lingers(line{0, retry})(ctx, c)
			}, agent.Request{Session: newSession(t), Watch: watch})
			if wantFailure(t, got, agent.UsageLimit); time.Since(start) != 0 || got.Failure.ResetAt.Sub(start) != time.Hour {
				t.Errorf("%s ended after %s, to resume at %s", name, time.Since(start), got.Failure.ResetAt)
			}
		})
	}
}
