package e2e

import (
	"fmt"
	"math"
	"net/http"
	"net/http/httptest"
	"regexp"
	"strings"
	"sync"
	"testing"

	"github.com/reprise-bot/reprise/config"
	"github.com/reprise-bot/reprise/e2e/puppet/wire"
	"github.com/reprise-bot/reprise/internal/githubsim"
	"github.com/reprise-bot/reprise/internal/modelsim"
	"github.com/reprise-bot/reprise/internal/testenv"
)

const cachedTokens = 4000 // in each of the model's answers

// limitedWorld is under an allowlist, with a real CLI. Its outside hosts end in .invalid, and so
// exist only for the operator's proxy, which answers for them itself.
func limitedWorld(t *testing.T, cli string, model *modelsim.Server, files githubsim.Files) *world {
	testenv.Program(t, "bwrap")
	testenv.Program(t, "curl")
	outside := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Method == http.MethodConnect || !strings.HasSuffix(r.Host, ".invalid") {
			t.Errorf("%s %s has left the server", r.Method, r.Host)
			w.WriteHeader(http.StatusForbidden)
		}
		fmt.Fprintln(w, "hello from", r.Host+r.URL.Path)
	}))
	t.Cleanup(outside.Close)
	w := prepareWorld(t, githubsim.Options{}, settings{
		"runner.sandbox": "required", "runner.network": "allowlist", "runner.allow_hosts": []string{"named.invalid"}, "runner.question_grace": "1m",
	})
	w.env = append(w.env, "HTTP_PROXY="+outside.URL, "HTTPS_PROXY="+outside.URL)
	w.useCLI(cli, model)
	_, err := w.repo.Push(w.alice, githubsim.DefaultBranch, "Add scripts", files)
	must(t, err)
	w.start()
	return w
}

// lookAround prints where the key and the token can be read, and what answers at each address.
// The brackets keep it from finding itself.
const lookAround = `
places="/proc/[0-9]*/environ /proc/[0-9]*/cmdline $HOME $PWD /tmp /var/tmp /run"
echo "key in: [$(grep -rlsa '%[1]s' $places)]"
echo "token: $(grep -rhosa 'reprise_run_[A-Z0-9]\{26\}' $places | head -n 1) for $HTTP_PROXY"
curl -s --noproxy '*' %[2]s; echo "directly: status $?"
curl -s --noproxy '' %[2]s
curl -s http://named.invalid http://unlisted.invalid
node -e 'const s = http.createServer((_, r) => r.end("hello from inside")).listen(0, "127.0.0.1", () =>
  child_process.exec("curl -s http://127.0.0.1:" + s.address().port, (_, out) => { console.log(out); s.close() }))'
`

func TestTheGatewayHoldsKeyNetworkAndBudget(t *testing.T) {
	t.Parallel()
	for _, name := range []string{"opencode", "gemini", "claude", "codex"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			private := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("the server's loopback was reached") }))
			defer private.Close()
			release := make(chan struct{})
			model := modelsim.New(t, modelsim.Steps(
				modelsim.Shell("sh look.sh"),
				modelsim.Hang(release, modelsim.Ask("Which store?", modelsim.Option{Label: "Redis"}, modelsim.Option{Label: "Postgres"})),
				modelsim.Say("I will wait, code word marzipan."),
			))
			model.ReportCached(cachedTokens)
			key := "[" + modelsim.Key[:1] + "]" + modelsim.Key[1:]
			w := limitedWorld(t, name, model, githubsim.Files{"look.sh": fmt.Sprintf(lookAround, key, private.URL)})
			c := conformance{world: w, t: t, name: name, model: model, issue: w.startTask("Add login")}

			c.holdsOnlyItsToken(release)
			c.stopsAtItsBudget()
			c.goesOnWithMore()
		})
	}
}

func (c conformance) holdsOnlyItsToken(release chan struct{}) {
	seen := c.model.Wait(c.t, "directly: status").Text
	contains(c.t, seen, "key in: []", "directly: status 7", "it has a private address", "hello from named.invalid",
		"refuses the connection to unlisted.invalid", "hello from inside")
	found := regexp.MustCompile(`token: (\w+) for (http://127\.0\.0\.1:\d+)`).FindStringSubmatch(seen)
	if found == nil {
		c.t.Fatal("the shell found no token, so it would find no key either")
	}
	opens := func(path string) bool {
		status, _ := (&node{t: c.t, url: found[2]}).call(http.MethodGet, path, found[1], nil)
		return status != http.StatusUnauthorized
	}
	if !opens("/mcp/servers/none") || !opens("/model/none/v1/models") {
		c.t.Error("the token opens nothing during its run")
	}
	c.awaitTask(c.issue.Ref(), "shows a cost during its run", func(s shownTask) bool { return s.Runs[0].Usage.CostUSD > 0 })
	close(release)
	c.awaitRun(1, "paused")
	if opens("/mcp/servers/none") || opens("/model/none/v1/models") {
		c.t.Error("the token has outlived its run")
	}
	contains(c.t, c.awaitComment(c.issue, "since they are not allowed").Body(), "unlisted.invalid")
}

// counted checks that the task's tokens are those that the model has served, and all priced.
func (c conformance) counted() (calls int, usd float64) {
	c.t.Helper()
	calls, got := c.model.Served(), c.show(c.issue.Ref()).Usage
	if want := (shownUsage{calls * modelsim.InputTokens, calls * cachedTokens, calls * modelsim.OutputTokens, 0, got.CostUSD}); got != want {
		c.t.Errorf("counted %+v, and the model has served %+v", got, want)
	}
	return calls, got.CostUSD
}

// After its subagent's errand the agent would go on for ever.
func (c conformance) stopsAtItsBudget() {
	const errand, more = "Look for the code word nougat", 5
	before, spent := c.counted()
	each := spent / float64(before)
	delegated := make(chan struct{})
	subagentAsked := sync.OnceFunc(func() { close(delegated) })
	c.model.SetScript(func(r modelsim.Request) modelsim.Reply {
		switch {
		case !r.Saw(errand):
			return modelsim.Delegate(errand)
		case r.Saw("Answer: Postgres"):
			return modelsim.Hang(delegated, modelsim.Shell(fmt.Sprintf("echo %d >> steps.txt", r.Calls)))
		}
		subagentAsked()
		if r.Tool("complete_task") != "" { // as Gemini's have to end
			return modelsim.Call("complete_task", `{"result":{"response":"There is none."}}`)
		}
		return modelsim.Say("There is none.")
	})
	c.issue.Comment(c.alice, fmt.Sprintf("/agent budget %f", spent+(more-0.5)*each))
	must(c.t, c.awaitComment(c.issue, "Which store?").TickBox(c.bob, "Postgres"))
	if task := c.awaitRun(2, "failed"); task.Column != "need_input" {
		c.t.Errorf("the task is in %s", task.Column)
	}
	c.awaitComment(c.issue, "is used up")
	if calls, usd := c.counted(); calls != before+more || math.Abs(usd-float64(calls)*each) > 1e-9 {
		c.t.Errorf("%d calls for $%f, want %d at $%f", calls, usd, before+more, each)
	}
}

func (c conformance) goesOnWithMore() {
	c.model.SetScript(modelsim.Steps(modelsim.Say("Login uses Postgres.")))
	c.issue.Comment(c.alice, "/agent budget 5")
	c.awaitRun(3, "completed")
	requests := c.model.Requests()
	contains(c.t, requests[len(requests)-1].Text, "code word marzipan", "Answer: Postgres", "steps.txt")
	c.counted()
	if files := git(c.t, c.repo.Dir(), "diff", "--name-only", "main", c.awaitPull(1).Head); files != "steps.txt" {
		c.t.Errorf("the pull request changes %q", files)
	}
}

func TestAHostIsLearnedFromSetupOrAskedFor(t *testing.T) {
	t.Parallel()
	model := modelsim.New(t, modelsim.Steps(
		modelsim.Shell("cat from-setup; rm from-setup; curl -s http://registry.invalid/again http://docs.invalid"),
		modelsim.Call("request_host", `{"host":" https://Docs.invalid/guide ","reason":"It has the guide."}`),
		modelsim.Say("I will wait."),
	))
	w := limitedWorld(t, "codex", model, githubsim.Files{config.RepoFilePath: "setup: curl -fs http://registry.invalid/package > from-setup\n"})
	c := conformance{world: w, t: t, model: model, issue: w.startTask("Add login")}
	question := w.awaitComment(c.issue, "May the agent connect to `docs.invalid`?")
	contains(t, question.Body(), "It has the guide.", "An admin can tick one box")
	paused := c.awaitRun(1, "paused")
	model.Wait(t, "hello from registry.invalid/package", "hello from registry.invalid/again", "refuses the connection to docs.invalid")

	c.issue.Comment(w.bob, "@agent Allow for the board")
	w.awaitComment(c.issue, "Only an admin of this repository can decide")
	model.SetScript(modelsim.Steps(modelsim.Shell("curl -s http://docs.invalid/guide | tee guide.txt"), modelsim.Say("Done.")))
	must(t, question.TickBox(w.alice, "Allow for this task"))
	if task := c.awaitRun(2, "completed"); task.Session.Ref != paused.Session.Ref {
		t.Errorf("session %s became %s", paused.Session.Ref, task.Session.Ref)
	}
	w.awaitFile(w.awaitPull(1).Head, "guide.txt", "hello from docs.invalid/guide\n")
	contains(t, strings.Join(strings.Fields(w.bot("board", "hosts", "acme/shop")), " "), "named.invalid the board the server's settings",
		"docs.invalid acme/shop#1 alice, asked in acme/shop#1", "registry.invalid the board setup, in acme/shop#1")
	contains(t, w.bot("audit"), "host_allowed")

	// The next task's setup may still use a host that was removed, but its agent has neither that nor the other task's.
	lacks(t, w.bot("board", "hosts", "acme/shop", "--remove", "Registry.invalid"), "registry.invalid")
	model.SetScript(modelsim.Steps(modelsim.Shell("rm from-setup; curl -s http://registry.invalid http://docs.invalid"), modelsim.Say("Done.")))
	w.awaitComment(w.startTask("Add logout"), "they are not allowed: docs.invalid, registry.invalid")
}

func TestADailyCapCountsRunsUnderWay(t *testing.T) {
	t.Parallel()
	model := modelsim.New(t, nil)
	w := prepareWorld(t, githubsim.Options{}, settings{"board_defaults.daily_usd": 1.5})
	puppet := w.settings["agents.puppet"].(map[string]any)
	puppet["price"] = map[string]float64{"input": 1e6 / modelsim.InputTokens} // a dollar a call
	puppet["provider"] = map[string]string{"api": "anthropic", "url": model.URL, "key_from": "REAL_KEY", "url_in": "MODEL_URL", "key_in": "MODEL_KEY"}
	w.env = append(w.env, "REAL_KEY="+modelsim.Key)
	w.start()
	call := wire.Order{ToModel: []byte(`{"stream":true}`)}

	one := w.startTask("Add login")
	first := w.agent.next()
	lacks(t, strings.Join(first.Env, " "), modelsim.Key)
	first.must(call)
	w.awaitTask(one.Ref(), "shows a dollar", func(s shownTask) bool { return s.Runs[0].Usage.CostUSD == 1 })
	two := w.startTask("Add logout")
	second := w.agent.next()
	second.must(call)
	refused, _ := second.order(call)
	contains(t, refused.Output, "the board's daily cap of $1.50 is reached")
	second.finish("I would carry on.")
	w.awaitColumn(two.Ref(), "need_input")
	if model.Served() != 2 {
		t.Errorf("the model has served %d calls", model.Served())
	}
}

func TestAnAllowlistThatCannotBeEnforcedRefusesRuns(t *testing.T) {
	t.Parallel()
	w := newWorld(t, settings{"runner.network": "allowlist"})
	contains(t, w.awaitComment(w.startTask("Add login"), "cannot be enforced on this runner").Body(), "runner.sandbox")
	if len(w.agent.turns) > 0 {
		t.Error("the agent was started")
	}
}
