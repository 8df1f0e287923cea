package agent_test

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"math"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/reprise-bot/reprise/internal/agent"
)

// prints is an Exec whose program prints and exits.
func prints(stdout, stderr string, code int) agent.Exec {
	return func(_ context.Context, c agent.Command) (int, error) {
		_, _ = io.WriteString(c.Stdout, stdout)
		_, _ = io.WriteString(c.Stderr, stderr)
		return code, nil
	}
}

func installed(t testing.TB, name string) *agent.Agent {
	return build(t, agent.Spec{Name: name, Program: "true"})
}

const (
	claudeStart = `{"type":"system","subtype":"init","session_id":"` + someRef + `"}` + "\n"
	claudeEnd   = `{"type":"result","result":"Done.","total_cost_usd":5.25,"usage":{"input_tokens":10,"output_tokens":1}}` + "\n"
	codexStart  = `{"type":"thread.started","thread_id":"` + someRef + `"}` + "\n"
	geminiStart = `{"type":"init","session_id":"` + someRef + `"}` + "\n"
)

// The messages here are ones that the scripted model cannot draw from the real CLIs.
func TestFailureKinds(t *testing.T) {
	codexFails := func(message string) string {
		return codexStart + fmt.Sprintf(`{"type":"turn.failed","error":{"message":%q}}`, message)
	}
	for _, tc := range []struct {
		name, agent, stdout, stderr string
		kind                        agent.FailureKind
		reset                       time.Time
	}{
		{name: "a subscription's limit", agent: "claude", kind: agent.UsageLimit, reset: time.Unix(1900000000, 0),
			stdout: claudeStart + `{"type":"rate_limit_event","rate_limit_info":{"status":"rejected","resetsAt":1900000000}}` + "\n" +
				`{"type":"result","subtype":"success","is_error":true,"result":"You've hit your limit"}`},
		{name: "no login", agent: "claude", kind: agent.RefusedKey,
			stdout: claudeStart + `{"type":"result","is_error":true,"result":"Not logged in · Please run /login"}`},
		{name: "a limit with a date", agent: "codex", kind: agent.UsageLimit, reset: time.Date(2030, 3, 2, 15, 4, 0, 0, time.Local),
			stdout: codexFails("You've hit your usage limit. Try again at Mar 2nd, 2030 3:04 PM.")},
		{name: "a spending limit with a date", agent: "claude", kind: agent.UsageLimit, reset: time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC),
			stdout: claudeStart + `{"type":"result","is_error":true,"api_error_status":400,` +
				`"result":"You have reached your specified API usage limits. You will regain access on 2030-01-01 at 00:00 UTC."}`},
		{name: "an empty workspace", agent: "codex", kind: agent.NoCredit, stdout: codexFails("Your workspace is out of credits.")},
		{name: "repeated overload", agent: "claude", kind: agent.ProviderDown,
			stdout: claudeStart + `{"type":"result","is_error":true,"result":"API Error: Repeated 529 Overloaded errors"}`},
		{name: "unpaired tool calls", agent: "codex", kind: agent.RefusedSession, stdout: codexFails("No tool output found for function call call_1.")},
		{name: "another account's thinking", agent: "claude", kind: agent.RefusedSession,
			stdout: claudeStart + "{\"type\":\"result\",\"is_error\":true,\"result\":\"API Error: 400 Invalid `signature` in `thinking` block\"}"},
		{name: "an unknown model keeps its session", agent: "claude", kind: agent.OtherFailure,
			stdout: claudeStart + `{"type":"result","is_error":true,"api_error_status":400,"result":"The provided model identifier is invalid."}`},
		{name: "a crash after trouble that passed", agent: "gemini", kind: agent.OtherFailure, stdout: geminiStart, stderr: "fetch failed\nout of memory"},
		{name: "a loaded session is not lost", agent: "codex", kind: agent.OtherFailure, stdout: codexFails("MCP: session not found")},
		{name: "another session opened", agent: "codex", kind: agent.LostSession,
			stdout: strings.ReplaceAll(codexStart, "1111", "2222") + `{"type":"turn.completed"}`},
		{name: "no closing event", agent: "gemini", kind: agent.OtherFailure, stdout: geminiStart},
		{name: "a bad key is a 400", agent: "gemini", kind: agent.RefusedKey,
			stdout: geminiStart + `{"type":"result","status":"error","error":{"message":"API key not valid."}}`},
		{name: "ends after a tool", agent: "opencode", kind: agent.OtherFailure,
			stdout: `{"type":"step_finish","sessionID":"` + someRef + `","part":{"reason":"tool-calls"}}`},
	} {
		t.Run(tc.name, func(t *testing.T) {
			s := newSession(t)
			s.Ref = someRef
			got := installed(t, tc.agent).Run(t.Context(), prints(tc.stdout, tc.stderr, 0), agent.Request{Session: s})
			wantFailure(t, got, tc.kind)
			if !got.Failure.ResetAt.Equal(tc.reset) || got.Ref != someRef {
				t.Errorf("reset = %v and ref = %s, want %v and the same ref", got.Failure.ResetAt, got.Ref, tc.reset)
			}
		})
	}
}

func TestAPassingRateLimitDoesNotEndTheRun(t *testing.T) {
	const retry = `{"type":"system","subtype":"api_retry","attempt":1,"error_status":429}` + "\n"
	const work = `{"type":"assistant","message":{"content":[{"type":"text","text":"Working."}]}}` + "\n"
	got := installed(t, "claude").Run(t.Context(), prints(claudeStart+retry+work+retry+work+claudeEnd, "", 0), agent.Request{Session: newSession(t)})
	if got.Failure != nil {
		t.Error(got.Failure)
	}
}

func TestPricesFillInTheCost(t *testing.T) {
	a := build(t, agent.Spec{Name: "codex", Program: "true", InputPrice: 2, OutputPrice: 10})
	s := newSession(t)
	s.Ref = someRef
	got := a.Run(t.Context(),
		prints(codexStart+`{"type":"turn.completed","usage":{"input_tokens":3000000,"cached_input_tokens":1000000,"output_tokens":300000}}`, "", 0),
		agent.Request{Session: s, Totals: agent.Usage{InputTokens: 1e6, OutputTokens: 1e5}})
	if math.Abs(got.Usage.CostUSD-(2+0.2+2)) > 1e-9 || got.Totals.OutputTokens != 3e5 {
		t.Errorf("result = %+v, want this run's $4.20 and the new totals", got)
	}
}

func TestPathsAreAShortStack(t *testing.T) {
	s := newSession(t)
	out := claudeStart
	for _, n := range []int{1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 5} {
		out += fmt.Sprintf(`{"type":"assistant","message":{"content":[{"type":"tool_use","name":"Edit","input":{"file_path":"%s/%d"}}]}}`+"\n", s.Dir, n)
	}
	got := installed(t, "claude").Run(t.Context(), prints(out, "", 0), agent.Request{Session: s})
	if want := strings.Fields("5 12 11 10 9 8 7 6 4 3"); !slices.Equal(got.Paths, want) {
		t.Errorf("paths = %q, want %q", got.Paths, want)
	}
}

func TestOpenCodeSessionIsFoundAfterAnEarlyStop(t *testing.T) {
	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	s := newSession(t)
	got := installed(t, "opencode").Run(ctx, func(ctx context.Context, c agent.Command) (int, error) {
		if c.Argv[1] == "run" {
			write(t, s.Home, ".local/share/opencode/opencode.db", "")
			stop()
		} else {
			fmt.Fprintf(c.Stdout, `[{"id":"ses_new","directory":%q,"updated":%d}]`, s.Dir, time.Now().Add(time.Second).UnixMilli())
		}
		return 0, ctx.Err()
	}, agent.Request{Session: s})
	if got.Ref != "ses_new" {
		t.Errorf("result = %+v, want the listed session", got)
	}
}

func TestCutsLeaveNoPartOfASecret(t *testing.T) {
	const secret = "QQQQQQQQ-QQQQQQQQ-QQQQQQQQ"
	for pad := range len(secret) + 1 {
		out := strings.Repeat(" ", pad) + strings.Repeat(secret+" ", 10_000) + strings.Repeat(".", pad)
		var step string
		got := shellAgent(t, "true").Run(t.Context(), prints("."+out, out, 1),
			agent.Request{Session: newSession(t), OnStep: func(s agent.Step) { step += s.Text }})
		if strings.Contains(strings.ReplaceAll(got.Text+step+got.Failure.Message, secret, "***"), "Q") {
			t.Fatalf("part of a secret survives masking at offset %d", pad)
		}
	}
}

func TestAnEndlessLineIsNotKept(t *testing.T) {
	chunk := bytes.Repeat([]byte("x"), 1<<20)
	var before, after runtime.MemStats
	got := installed(t, "claude").Run(t.Context(), func(ctx context.Context, c agent.Command) (int, error) {
		runtime.ReadMemStats(&before)
		for range 1 << 10 {
			_, _ = c.Stdout.Write(chunk)
		}
		runtime.GC()
		runtime.ReadMemStats(&after)
		return prints("\n"+claudeStart+claudeEnd, "", 0)(ctx, c)
	}, agent.Request{Session: newSession(t)})
	if got.Failure != nil || got.Text != "Done." {
		t.Errorf("result = %+v, want the events after the line", got)
	}
	if after.HeapAlloc > before.HeapAlloc+128<<20 {
		t.Errorf("a gigabyte of output grew the heap from %d to %d bytes", before.HeapAlloc, after.HeapAlloc)
	}
}

func TestAFloodOfShortLinesIsThinnedOut(t *testing.T) {
	const writes = 1 << 15 // a gigabyte
	chunk := bytes.Repeat([]byte("a b\n"), 8<<10)
	var steps int
	var last string
	got := shellAgent(t, "true").Run(t.Context(), func(ctx context.Context, c agent.Command) (int, error) {
		for range writes {
			_, _ = c.Stdout.Write(chunk)
		}
		return prints("one\ntwo\nDone.\n", "", 0)(ctx, c)
	}, agent.Request{Session: newSession(t), OnStep: func(s agent.Step) { steps, last = steps+1, s.Text }})
	if !strings.HasSuffix(got.Text, "a b\none\ntwo\nDone.") || last != "Done." || steps > writes*(8<<10)/50 {
		t.Errorf("%d steps up to %q, and a text of %d bytes", steps, last, len(got.Text))
	}
}

func TestAnEndlessLastLineIsExplained(t *testing.T) {
	got := shellAgent(t, "true").Run(t.Context(), prints(strings.Repeat("x", 1<<20), "", 0), agent.Request{Session: newSession(t)})
	if !strings.Contains(got.Text, "left out") {
		t.Errorf("text = %.80q", got.Text)
	}
}

func FuzzOutput(f *testing.F) {
	f.Add(claudeStart+`{"type":"assistant","message":{"id":"1","usage":{"input_tokens":-5},"content":[{"type":"tool_use","name":"Read","input":{"file_path":"/a\u0000"}}]}}`+"\n"+claudeEnd, "")
	f.Add(codexStart+`{"type":"item.completed","item":{"type":"file_change","changes":[{"path":"a"}]}}`+"\n"+`{"type":"turn.completed","usage":{"input_tokens":1,"cached_input_tokens":9}}`, "try again at 3:04 PM")
	f.Add(geminiStart+`{"type":"message","role":"assistant","content":"é"}`+"\n"+`{"type":"result","status":"success","stats":{"total_tokens":9223372036854775807}}`, "Attempt 1 failed with status 429. retry in 2.5s")
	f.Add(`{"type":"text","sessionID":"--help","part":{"text":"\u001b[31mred"}}`+"\n"+`{"type":"step_finish","part":{"reason":"stop","cost":1e308}}`+"\n"+`{"type":"step_finish","part":{"reason":"stop","cost":1e308}}`, "\xff\x00")
	agents := []*agent.Agent{build(f, agent.Spec{Name: "mine", Start: []string{"true"}})}
	for _, name := range agent.BuiltIn() {
		agents = append(agents, installed(f, name))
	}
	s := newSession(f)
	f.Fuzz(func(t *testing.T, stdout, stderr string) {
		printable := func(text string) {
			if !utf8.ValidString(text) || strings.ContainsAny(text, "\x00\x1b\r") || len(text) > agent.MaxTextBytes {
				t.Errorf("unprintable text %q", text)
			}
		}
		for _, a := range agents {
			got := a.Run(t.Context(), prints(stdout, stderr, 0), agent.Request{Session: s, OnStep: func(step agent.Step) {
				printable(step.Text)
				if strings.Contains(step.Text, "\n") {
					t.Errorf("a step of several lines: %q", step.Text)
				}
			}})
			printable(got.Text)
			if got.Failure != nil {
				printable(got.Failure.Message)
			}
			for _, u := range []agent.Usage{got.Usage, got.Totals} {
				if u.Tokens() < 0 || u.CachedTokens < 0 || u.CostUSD < 0 || math.IsInf(u.CostUSD, 0) {
					t.Errorf("%s: usage %+v", a.Name(), u)
				}
			}
			if got.Ref != "" {
				must(t, a.CheckRef(got.Ref))
			}
		}
	})
}

func TestFailuresNameNoFolderOrRef(t *testing.T) {
	s := newSession(t)
	s.Ref = someRef
	for _, cause := range []string{"Error resuming session", "Session not found", "crashed"} {
		stderr := fmt.Sprintf("%s %s in %s/chats for %s", cause, s.Ref, s.Home, s.Dir)
		message := installed(t, "gemini").Run(t.Context(), prints("", stderr, 1), agent.Request{Session: s}).Failure.Message
		if strings.Contains(message, s.Ref) || strings.Contains(message, s.Home) || strings.Contains(message, s.Dir) {
			t.Errorf("message = %q", message)
		}
	}
}
