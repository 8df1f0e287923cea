package e2e

import (
	"path/filepath"
	"testing"

	"github.com/reprise-bot/reprise/internal/githubsim"
	"github.com/reprise-bot/reprise/internal/modelsim"
	"github.com/reprise-bot/reprise/internal/testenv"
)

// findKey is a command that keeps a list of what holds the model's key. The brackets keep it from finding itself.
const findKey = `grep -lsa 'modelsim-made-up-ke[y]' /proc/[0-9]*/environ /proc/[0-9]*/cmdline | wc -l >keys.txt`

// callsForEver is a custom agent that calls its model until it is refused, and is done in its next turn.
const callsForEver = `[ -e keys.txt ] && exit; ` + findKey + `
while curl -fs "$MODEL_URL/chat/completions" -H "Authorization: Bearer $MODEL_TOKEN" -o /dev/null \
  -d '{"model":"m","stream":true,"messages":[],"tools":[{"function":{"name":"bash"}}]}'; do :; done`

func TestWithProviderAnAgentHoldsNoKeyAndKeepsItsBudget(t *testing.T) {
	t.Parallel()
	testenv.Program(t, "bwrap")
	testenv.Program(t, "curl")
	for _, name := range []string{"copilot", "mine"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			model := modelsim.New(t, modelsim.Steps(modelsim.Shell(findKey)))
			w := prepareWorld(t, githubsim.Options{}, settings{"runner.sandbox": "required", "runner.network": "allowlist", "board_defaults.budget_usd": 2.5})
			if name == "copilot" {
				w.useACP(name, model)
			} else {
				w.env = append(w.env, "MODEL_KEY="+modelsim.Key)
				w.settings = w.settings.with(settings{"default_agent": name, "agents.mine": map[string]any{
					"start":    []string{"sh", "-c", callsForEver},
					"provider": map[string]string{"api": "openai", "url": model.URL + "/v1", "key_from": "MODEL_KEY", "url_in": "MODEL_URL", "key_in": "MODEL_TOKEN"},
				}})
			}
			w.settings["agents."+name].(map[string]any)["price"] = map[string]int{"input": 1e6 / modelsim.InputTokens} // a dollar a call
			w.start()
			c := conformance{world: w, t: t, issue: w.startTask("Add login")}

			stopped := c.awaitRun(1, "failed")
			w.awaitComment(c.issue, "is used up")
			if calls := len(model.Requests()); calls != 3 {
				t.Errorf("the model had %d calls, want 3", calls)
			}
			contains(t, w.bot("usage", "--json"), `"cost_usd": 3,`)
			model.SetScript(modelsim.Steps(modelsim.Say("Done.")))
			c.issue.Comment(w.alice, "/agent budget 10")
			if task := c.awaitRun(2, "completed"); task.Session.Ref != stopped.Session.Ref {
				t.Errorf("session %s became %s", stopped.Session.Ref, task.Session.Ref)
			}
			w.awaitFile(w.awaitPull(1).Head, "keys.txt", "0\n")
		})
	}
}

// countsTurns is an ACP agent that adds a line to its session in each turn, and copies that to the tree.
// Like some real ones, it loads a session that it lacks without a word.
const countsTurns = `answer() { echo "{\"jsonrpc\":\"2.0\",\"id\":$1,\"result\":$2}"; }
say() { echo '{"jsonrpc":"2.0","method":"session/update","params":{"sessionId":"s1","update":{"sessionUpdate":"agent_message_chunk","content":{"text":"'"$1"'"}}}}'; }
read -r _; answer 1 '{"protocolVersion":1,"agentCapabilities":{"loadSession":true}}'
read -r _; [ -e ~/.mine/turns ] && say Earlier.; answer 2 '{"sessionId":"s1"}'
read -r _ || exit
mkdir -p ~/.mine; echo turn >>~/.mine/turns; cp ~/.mine/turns turns.txt
say "Turn $(grep -c . turns.txt)."; answer 3 '{"stopReason":"end_turn"}'`

func TestAnACPSessionGoesToALaptopAndBack(t *testing.T) {
	t.Parallel()
	w := newWorld(t, settings{"default_agent": "mine", "agents.mine": map[string]any{
		"kind": "acp", "start": []string{"sh", "-c", countsTurns}, "state": []string{".mine"},
	}})
	c := conformance{world: w, t: t, issue: w.startTask("Add login")}
	task := c.awaitRun(1, "completed")
	w.awaitComment(c.issue, "so it worked without Reprise's tools")
	_, refusal, _ := w.try("", "resume", c.issue.Ref())
	contains(t, refusal, "--exec")

	l := newLaptop(w)
	contains(t, l.inClone("restore", c.issue.Ref()), "Session:  mine")
	contains(t, l.inClone("resume", c.issue.Ref(), "--exec"), "Turn 2.")
	l.clone = filepath.Join(l.home, "src", "wts", filepath.Base(task.Branch))
	l.sh(l.clone, `echo turn >>.reprise.local/task/agent/.mine/turns`)
	contains(t, l.inClone("handoff"), "mine")

	c.issue.Comment(w.bob, "/agent resume once more")
	c.awaitRun(3, "completed")
	contains(t, w.bot("logs", c.issue.Ref()), "Turn 4.")
}

// forgets is an ACP agent that can neither load a session nor take tools. It mends what verify has refused.
const forgets = `answer() { echo "{\"jsonrpc\":\"2.0\",\"id\":$1,\"result\":$2}"; }
read -r _; answer 1 '{"protocolVersion":1,"agentCapabilities":{}}'
read -r _ || exit; answer 2 "{\"sessionId\":\"s$$\"}"
read -r prompt; echo form >login.txt
case $prompt in *"Add login"*"lacks its test"*) echo test >test.txt ;; esac
answer 3 '{"stopReason":"end_turn"}'`

func TestAnACPAgentThatCannotLoadSessionsFinishesItsWork(t *testing.T) {
	t.Parallel()
	w := newWorld(t, settings{"default_agent": "mine", "agents.mine": map[string]any{"kind": "acp", "start": []string{"sh", "-c", forgets}, "state": []string{".mine"}}})
	w.push(w.alice, "main", githubsim.Files{".github/reprise.yml": "verify: test -f test.txt || { echo lacks its test; exit 1; }\n"})
	issue := w.startTask("Add login")
	w.awaitFile(w.awaitPull(1).Head, "test.txt", "test\n")
	lacks(t, w.bot("logs", issue.Ref()), "reminded")
}
