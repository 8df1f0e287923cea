package agent_test

import (
	"bufio"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/reprise-bot/reprise/internal/agent"
)

// scripted is an ACP program that plays its script, a move a line, on a clock that tests need not wait for:
//
//	< WORDS    reads a message, which must have each of the words
//	= JSON     answers the last request; ! JSON answers it with an error
//	~ JSON     sends an update; say TEXT sends a piece of a message
//	> TEXT     prints a line
//	provider STATUS WAIT BODY   is its provider's answer, as a gateway sees it
//	wait TIME, exit, stop (a person stops the run)
//
// It then exits when its input ends.
type scripted struct {
	t     *testing.T
	watch agent.Watch
	steps []string
}

func acpAgent(t *testing.T, state ...string) *agent.Agent {
	return build(t, agent.Spec{Name: "mine", Kind: agent.ACP, Start: []string{"true"}, State: state})
}

func (p *scripted) run(req agent.Request, script string) agent.Result {
	ctx, stop := context.WithCancel(p.t.Context())
	defer stop()
	req.Watch, req.OnStep = &p.watch, func(s agent.Step) { p.steps = append(p.steps, string(s.Kind)+": "+s.Text) }
	return acpAgent(p.t, "sessions").Run(ctx, func(ctx context.Context, c agent.Command) (int, error) {
		in := bufio.NewReader(c.Stdin)
		var request struct{ ID json.RawMessage }
		update := func(u string) {
			fmt.Fprintf(c.Stdout, `{"jsonrpc":"2.0","method":"session/update","params":{"sessionId":"s1","update":%s}}`+"\n", u)
		}
		for line := range strings.Lines(script) {
			switch move, rest, _ := strings.Cut(strings.TrimSpace(line), " "); move {
			case "<":
				message, _ := in.ReadString('\n')
				if slices.ContainsFunc(strings.Fields(rest), func(word string) bool { return !strings.Contains(message, word) }) {
					p.t.Errorf("the program read %s, want %s", message, rest)
				}
				if !strings.Contains(message, `"error"`) && !strings.Contains(message, `"result"`) {
					must(p.t, json.Unmarshal([]byte(message), &request))
				}
			case "=":
				fmt.Fprintf(c.Stdout, `{"jsonrpc":"2.0","id":%s,"result":%s}`+"\r\n", request.ID, rest)
			case "!":
				fmt.Fprintf(c.Stdout, `{"jsonrpc":"2.0","id":%s,"error":%s}`+"\n", request.ID, rest)
			case "~":
				update(rest)
			case "say":
				update(fmt.Sprintf(`{"sessionUpdate":"agent_message_chunk","content":{"type":"text","text":%q}}`, rest))
			case ">":
				fmt.Fprintln(c.Stdout, rest)
			case "provider":
				var status, wait int
				_, _ = fmt.Sscan(rest, &status, &wait)
				p.watch.Answered(status, []byte(strings.SplitN(rest+" ", " ", 3)[2]), time.Duration(wait)*time.Second)
			case "wait":
				wait, _ := time.ParseDuration(rest)
				select {
				case <-time.After(wait):
				case <-ctx.Done():
					return -1, ctx.Err()
				}
			case "stop":
				stop()
			case "exit":
				return 3, nil
			}
		}
		_, err := io.Copy(io.Discard, in)
		return 0, err
	}, req)
}

const (
	greets   = "< initialize\n" + `= {"protocolVersion":1,"agentInfo":{"name":"Mine"},"agentCapabilities":{"loadSession":true}}` + "\n"
	begins   = "< session/new\n" + `= {"sessionId":"s1","configOptions":7}` + "\n< session/prompt\n"
	loading  = greets + "< session/load s1\n"
	replays  = `~ {"sessionUpdate":"user_message_chunk"}` + "\nsay Earlier.\n"
	prompted = "wait 5s\n< session/prompt\n"
	endsTurn = `= {"stopReason":"end_turn"}` + "\n"
	finishes = "say Do\nsay ne.\n" + endsTurn
	cancels  = "< session/cancel s1\n" + `= {"stopReason":"cancelled"}` + "\n"
)

func TestHowAnACPTurnEnds(t *testing.T) {
	copilot := strings.Replace(greets, "Mine", "Copilot", 1) + begins
	const here, elsewhere, nowhere = "here", "elsewhere", "nowhere" // where a resumed session's files were made
	for name, tc := range map[string]struct {
		script, resumes string
		kind            agent.FailureKind // empty for a success that says "Done."
		says            string
		seconds         int
	}{
		"exits at once after its turn": {script: greets + begins + finishes + "exit"},
		"stays alive, and talks on":    {script: greets + begins + finishes + "say More.\nwait 1h", seconds: 10},
		"thinks for long":              {script: greets + begins + "wait 1h\n" + finishes, seconds: 3600},
		"stalls in its greeting":       {script: "> Welcome!\nwait 1h", kind: agent.OtherFailure, says: "did not answer initialize within 2m0s; check that agents.mine.start", seconds: 120},
		"stalls at a new session":      {script: greets + "wait 1h", kind: agent.OtherFailure, says: "did not answer session/new", seconds: 120},
		"speaks another version":       {script: "< initialize\n" + `= {"protocolVersion":2}`, kind: agent.OtherFailure, says: "version 2"},
		"needs a login":                {script: greets + "< session/new\n" + `! {"code":-32000,"message":"Authentication required"}`, kind: agent.RefusedKey, says: "agents.mine"},
		"gives a path for a ref":       {script: greets + "< session/new\n" + `= {"sessionId":"../x"}`, kind: agent.OtherFailure, says: "not a session id"},
		"dies in its turn":             {script: greets + begins + "say Done.\nexit", kind: agent.OtherFailure, says: "status 3 before it answered session/prompt"},
		"runs out of tokens":           {script: greets + begins + `= {"stopReason":"max_tokens"}`, kind: agent.OtherFailure, says: "max_tokens"},
		"tells of a limit":             {script: greets + begins + `! {"code":-32603,"message":"Internal error","data":{"details":"Rate limit reached"}}`, kind: agent.UsageLimit},

		"is cancelled":           {script: greets + begins + "stop\n" + cancels, kind: agent.OtherFailure, says: "was stopped"},
		"calls a cancel its end": {script: greets + begins + "stop\n< session/cancel\n" + endsTurn, kind: agent.OtherFailure, says: "was stopped"},
		"ignores a cancel":       {script: greets + begins + "stop\nwait 1h", kind: agent.OtherFailure, says: "was stopped", seconds: 5},
		"is stopped at once":     {script: "stop\nwait 1h", kind: agent.OtherFailure, says: "was stopped"},

		"loads":                {resumes: here, script: loading + strings.Repeat(replays, 2000) + "= {}\n" + prompted + finishes, seconds: 5},
		"replays after a load": {resumes: here, script: loading + "= null\nwait 1s\n" + replays + prompted + finishes, seconds: 6},
		"loads empty":          {resumes: here, script: loading + "= {}\nwait 4s", kind: agent.LostSession, seconds: 4},
		"cannot load":          {resumes: here, script: "< initialize\n" + `= {"protocolVersion":1}`, kind: agent.LostSession},
		"fails to load":        {resumes: here, script: loading + `! {"code":-32603,"message":"Bad line 4"}`, kind: agent.DamagedSession, says: "Bad line 4"},
		"stalls in a load":     {resumes: here, script: loading + "wait 1h", kind: agent.DamagedSession, seconds: 120},
		"dies in a load":       {resumes: here, script: loading + "exit", kind: agent.DamagedSession},
		"has nothing to load":  {resumes: nowhere, script: loading + `! {"code":-32603,"message":"Internal error"}`, kind: agent.LostSession},
		"fails once moved":     {resumes: elsewhere, script: loading + replays + "= {}\n" + prompted + `! {"code":-32603,"message":"No folder"}`, kind: agent.LostSession, seconds: 5},
		"works once moved":     {resumes: elsewhere, script: loading + replays + "= {}\n" + prompted + finishes, seconds: 5},
		"fails where it began": {resumes: here, script: loading + replays + "= {}\n" + prompted + `! {"code":-32603,"message":"Oops"}`, kind: agent.OtherFailure, says: "Oops", seconds: 5},

		"gets over a refusal":     {script: greets + begins + "provider 429 2\nwait 2s\nprovider 200 0\n" + finishes, seconds: 2},
		"would wait an hour":      {script: greets + begins + "provider 429 3600\n" + cancels, kind: agent.UsageLimit},
		"retries for too long":    {script: greets + begins + strings.Repeat("wait 31s\nprovider 503 0\n", 3) + cancels, kind: agent.ProviderDown, seconds: 93},
		"calls a refusal done":    {script: greets + begins + `provider 400 0 {"error":{"message":"No such model"}}` + "\n" + finishes, kind: agent.OtherFailure, says: "400 Bad Request: No such model"},
		"Copilot's notice":        {script: copilot + "say Info: Request failed due to a transient API error. Retrying...\n" + finishes},
		"Copilot's refused key":   {script: copilot + "say Error: Authentication failed with provider at http://x/v1 (HTTP 401).\n" + endsTurn, kind: agent.RefusedKey},
		"Copilot's broken stream": {script: copilot + "say I will\nsay Error: 503 overloaded\n" + endsTurn, kind: agent.ProviderDown},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				s := newSession(t)
				if tc.resumes != "" {
					s.Ref = (&scripted{t: t}).run(agent.Request{Session: s}, greets+begins+finishes).Ref
				}
				if tc.resumes == here || tc.resumes == elsewhere {
					write(t, s.Home, "sessions/s1", "turns")
				}
				if tc.resumes == elsewhere {
					s.Dir = t.TempDir()
				}
				start := time.Now()
				got := (&scripted{t: t}).run(agent.Request{Session: s, Prompt: "Go."}, tc.script)
				if ended := int(time.Since(start).Seconds()); ended != tc.seconds {
					t.Errorf("it ended after %d s, want %d", ended, tc.seconds)
				}
				if tc.kind == "" {
					if got.Failure != nil || got.Text != "Done." || got.Ref != "s1" {
						t.Errorf("result %+v and failure %v", got, got.Failure)
					}
				} else if wantFailure(t, got, tc.kind); !strings.Contains(got.Failure.Message, tc.says) {
					t.Errorf("failure %q, want %q in it", got.Failure.Message, tc.says)
				}
			})
		})
	}
}

func TestAnACPAgentsStepsAndPermissions(t *testing.T) {
	p := &scripted{t: t}
	got := p.run(agent.Request{
		Session: newSession(t), Prompt: "Go.", Pictures: []agent.Picture{picture(t, "a.png", 9)}, Totals: agent.Usage{CostUSD: 9},
		Tools: []string{agent.AskUser}, MCPURL: "http://tools.invalid", Servers: []agent.Server{{Name: "own", Command: []string{"sh"}}},
	}, greets+`< session/new "mcpServers":[{ /sh" "args":[]
		= {"sessionId":"s1"}
		< session/prompt Go. pictures/a.png
		say I will test.
		~ {"sessionUpdate":"agent_thought_chunk","content":{"type":"text","text":"Hm."}}
		~ {"sessionUpdate":"tool_call","toolCallId":"1","title":"bash","kind":"execute","status":"pending"}
		> {"jsonrpc":"2.0","id":0,"method":"session/request_permission","params":{"options":[{"optionId":"no","kind":"reject_once"},{"optionId":"yes","kind":"allow_once"}]}}
		< selected "yes"
		~ {"sessionUpdate":"tool_call_update","toolCallId":"1","status":"in_progress","rawInput":{"command":"make test"}}
		~ {"sessionUpdate":"tool_call_update","toolCallId":"1","status":"completed","content":[{"type":"content","content":{"type":"text","text":"ok"}}]}
		> {"jsonrpc":"2.0","id":"x","method":"fs/read_text_file","params":{"path":"a.go"}}
		< -32601
		~ {"sessionUpdate":"tool_call","toolCallId":"2","title":"Open","kind":"read","locations":[{"path":"a.go"}],"rawInput":"a.go"}
		~ {"sessionUpdate":"tool_call","toolCallId":"3","title":"Patch","kind":"edit","locations":[{"path":"b.go"}]}
		~ {"sessionUpdate":"tool_call","toolCallId":"4","title":"Search","status":"failed"}
		~ {"sessionUpdate":"usage_update","used":5000,"cost":{"amount":0.25,"currency":"USD"}}
		say Error: it was a typing slip.
		= {"stopReason":"end_turn","usage":{"totalTokens":1120,"inputTokens":1000,"cachedReadTokens":300,"outputTokens":100,"thoughtTokens":20}}`)
	want := agent.Result{Ref: "s1", Text: "Error: it was a typing slip.", Paths: []string{"b.go", "a.go"}, Lacked: []string{"Reprise's tools"}}
	want.Usage = agent.Usage{InputTokens: 700, CachedTokens: 300, OutputTokens: 120, CostUSD: 0.25}
	want.Totals = want.Usage
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("result (-want +got):\n%s", diff)
	}
	if diff := cmp.Diff([]string{
		"message: I will test.", "command: Running make test", "output: ok", "read: Reading a.go", "edit: Editing b.go", "tool: Using Search", "message: " + want.Text,
	}, p.steps); diff != "" {
		t.Errorf("steps (-want +got):\n%s", diff)
	}
}

func TestAProgramThatDoesNotSpeakACP(t *testing.T) {
	for want, start := range map[string][]string{
		"status 2 before it answered initialize; check that agents.mine.start runs it with the Agent Client Protocol. It printed: no flag --acp": {
			"sh", "-c", "echo no flag --acp >&2; exit 2",
		},
		"status 0 before it answered initialize": {"echo", `{"type":"result"}`},
		"refused the greeting":                   {"cat"},
		`"no-such-agent" was not found`:          {"no-such-agent"},
	} {
		got := build(t, agent.Spec{Name: "mine", Kind: agent.ACP, Start: start}).Run(t.Context(), process(t), agent.Request{Session: newSession(t)})
		if got.Failure == nil || !strings.Contains(got.Failure.Message, want) || got.Ref != "" {
			t.Errorf("%q: ref %q and failure %v, want %q", start, got.Ref, got.Failure, want)
		}
	}
}

func TestAnACPAgentsStateMovesAndNothingElse(t *testing.T) {
	a, from, to := acpAgent(t, "sessions", "data/own.db*"), newSession(t), newSession(t)
	write(t, from.Home, "sessions/older", "another session's")
	from.Ref = (&scripted{t: t}).run(agent.Request{Session: from}, greets+begins+finishes).Ref
	if _, err := a.Save(t.Context(), nil, from); err == nil || !strings.Contains(err.Error(), "no file under agents.mine.state") {
		t.Errorf("saving a session that is elsewhere in the home: %v", err)
	}
	for _, name := range []string{"sessions/s1/turns", "data/own.db", "data/own.db-wal", "data/login.json", ".cache/program"} {
		write(t, from.Home, name, "content")
	}
	saved, err := a.Save(t.Context(), nil, from)
	must(t, err)
	to.Ref = from.Ref
	write(t, to.Home, "data/own.db-shm", "stale")
	must(t, a.Restore(t.Context(), nil, to, saved))
	want := []string{".reprise/session-folder", "data/own.db", "data/own.db-wal", "sessions/s1/turns"}
	if diff := cmp.Diff(want, slices.Sorted(maps.Keys(tree(t, to.Home)))); diff != "" {
		t.Errorf("the new home (-want +got):\n%s", diff)
	}
	if err := acpAgent(t, "data").Restore(t.Context(), nil, to, saved); failureKind(err) != agent.DamagedSession {
		t.Errorf("restoring files that the settings do not name: %v", err)
	}
}
