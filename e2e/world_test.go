package e2e

import (
	"context"
	"encoding/json"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"go.yaml.in/yaml/v3"

	"github.com/reprise-bot/reprise/internal/githubsim"
	"github.com/reprise-bot/reprise/internal/modelsim"
)

// world is a server with an App on the stand-in GitHub, one repository and a
// puppet for its default agent. Its boards are in auto mode.
type world struct {
	*node
	github *githubsim.Sim
	repo   *githubsim.Repo
	agent  *puppeteer

	alice   *githubsim.User // an admin
	bob     *githubsim.User // has write access
	mallory *githubsim.User // a stranger
}

// newWorld returns a world whose server is running.
func newWorld(t testing.TB, own settings) *world {
	w := prepareWorld(t, githubsim.Options{}, own)
	w.start()
	return w
}

// prepareWorld returns a world whose server is yet to be started.
func prepareWorld(t testing.TB, options githubsim.Options, own settings) *world {
	sim, err := githubsim.Start(options)
	must(t, err)
	t.Cleanup(func() { _ = sim.Close() })
	repo, err := sim.AddRepo("acme/shop", githubsim.Files{"README.md": "# Shop\n"})
	must(t, err)
	keyFile := filepath.Join(t.TempDir(), "app.pem")
	must(t, os.WriteFile(keyFile, sim.App.PrivateKey, 0o600))

	w := &world{
		github: sim, repo: repo, agent: newPuppeteer(t),
		alice: repo.AddMember("alice", githubsim.Admin), bob: repo.AddMember("bob", githubsim.Write), mallory: sim.AddUser("mallory"),
	}
	w.node = newNode(t, settings{
		"github.app_id": sim.App.ID, "github.private_key_file": keyFile, "github.webhook_secret": sim.App.WebhookSecret,
		"github.client_id": sim.App.ClientID, "github.client_secret": sim.App.ClientSecret,
		"github.api_url": sim.APIURL, "github.web_url": sim.WebURL,
		"github.writes_per_minute": 100000, "github.writes_per_hour": 100000,
		"board_defaults.resume_mode": "auto", "default_agent": "puppet",
	}.with(w.agent.agent("puppet")).with(own))
	sim.SetWebhookURL(w.url + "/webhook")
	return w
}

// useCLI makes a real agent CLI, talking to model, the default agent. Call it before start.
func (w *world) useCLI(name string, model *modelsim.Server) modelsim.Settings {
	cli := model.Settings(w.t, name)
	w.env = append(w.env, cli.Environ()...)
	w.settings = w.settings.with(settings{
		"default_agent":  name,
		"agents." + name: map[string]any{"program": cli.Program, "env": cli.EnvNames(), "model": cli.Model, "args": cli.Args},
	})
	return cli
}

// useUnpricedCLI is useCLI with a model that has no price, so that budgets in tokens apply.
func (w *world) useUnpricedCLI(model *modelsim.Server) {
	w.useCLI("codex", model)
	w.settings["agents.codex"].(map[string]any)["model"] = "in-house"
}

// useACP is useCLI for an ACP agent, with the manual's settings.
func (w *world) useACP(name string, model *modelsim.Server) {
	file, environ := model.FromManual(w.t, "../docs/agents.md", name)
	var manual struct{ Agents map[string]map[string]any }
	must(w.t, yaml.Unmarshal([]byte(file), &manual))
	w.env = append(w.env, environ...)
	w.settings = w.settings.with(settings{"default_agent": name, "agents." + name: manual.Agents[name]})
}

// await waits for something to be true on GitHub.
func (w *world) await(what string, done func() bool) {
	w.t.Helper()
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	defer cancel()
	if w.github.Wait(ctx, done) != nil {
		w.t.Fatalf("gave up waiting until %s", what)
	}
}

// delivered waits until every webhook so far has been answered.
func (w *world) delivered() {
	w.t.Helper()
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	defer cancel()
	must(w.t, w.github.Flush(ctx))
}

func (w *world) awaitLabel(issue *githubsim.Issue, label string) {
	w.t.Helper()
	w.await(issue.Ref()+" has the label "+label, func() bool { return issue.HasLabel(label) })
}

// awaitComment waits for the bot to have a comment that contains text.
func (w *world) awaitComment(issue *githubsim.Issue, text string) *githubsim.Comment {
	w.t.Helper()
	w.await("the bot says "+text, func() bool { return issue.BotComment(text) != nil })
	return issue.BotComment(text)
}

// startTask opens an issue and hands it to the agent.
func (w *world) startTask(title string) *githubsim.Issue {
	issue := w.repo.OpenIssue(w.alice, title, "")
	issue.Label(w.alice, "agent")
	return issue
}

// linkedTask opens an issue that waits for input, with a puppet's session linked.
func (w *world) linkedTask(title string) *githubsim.Issue {
	w.t.Helper()
	issue := w.repo.OpenIssue(w.alice, title, "")
	issue.Label(w.alice, "need-input")
	w.delivered()
	w.bot("session", "link", issue.Ref(), "--tool", "puppet", "--ref", "session-1", "--working-dir", w.t.TempDir())
	w.awaitColumn(issue.Ref(), "need_input")
	return issue
}

// shownTask is the part of bot show --json that scripts rely on.
type shownTask struct {
	ID      string `json:"id"`
	BoardID string `json:"board_id"`
	Column  string `json:"column"`
	Branch  string `json:"branch"`
	Session *struct {
		Tool       string `json:"tool"`
		Ref        string `json:"ref"`
		WorkingDir string `json:"working_dir"`
	} `json:"agent_session"`
	Process  *struct{ Template, Stage, Status string } `json:"process"`
	Comments []struct{ ID, Author, Body string }       `json:"comments"`
	Usage    shownUsage                                `json:"usage"`
	Runs     []struct {
		ID, Status, Reason string
		Usage              shownUsage `json:"usage"`
		ResumedFrom        *string    `json:"resumed_from"`
	} `json:"runs"`
	History []struct {
		Action, Actor string
		Metadata      struct {
			TriggerComment string `json:"trigger_comment"`
		}
	} `json:"history"`
}

type shownUsage struct {
	Input    int     `json:"input_tokens"`
	Cached   int     `json:"cached_tokens"`
	Output   int     `json:"output_tokens"`
	Unpriced int     `json:"unpriced_tokens"`
	CostUSD  float64 `json:"cost_usd"`
}

func (n *node) show(task string) (shown shownTask) {
	n.t.Helper()
	must(n.t, json.Unmarshal([]byte(n.bot("show", task, "--json")), &shown))
	return shown
}

// awaitTask waits for a task to exist and to satisfy done.
func (n *node) awaitTask(task, what string, done func(shownTask) bool) (shown shownTask) {
	n.t.Helper()
	eventually(n.t, task+" "+what, func() bool {
		shown = n.peek(task)
		return shown.ID != "" && done(shown)
	})
	return shown
}

// peek is a cheap show, which gives the zero value if the server or the task is not there.
func (n *node) peek(task string) (shown shownTask) {
	if status, reply := n.call(http.MethodGet, "/api/resolve/task?ref="+url.QueryEscape(task), adminToken, nil); status == http.StatusOK {
		must(n.t, json.Unmarshal(reply, &shown))
		_, reply = n.call(http.MethodGet, "/api/tasks/"+shown.ID, adminToken, nil)
		_ = json.Unmarshal(reply, &shown) // the server may have gone meanwhile
	}
	return shown
}

func (n *node) awaitColumn(task, column string) shownTask {
	n.t.Helper()
	return n.awaitTask(task, "is in "+column, func(shown shownTask) bool { return shown.Column == column })
}

func contains(t testing.TB, text string, wants ...string) {
	t.Helper()
	for _, want := range wants {
		if !strings.Contains(text, want) {
			t.Errorf("%q is missing from:\n%s", want, text)
		}
	}
}

func lacks(t testing.TB, text string, unwanted ...string) {
	t.Helper()
	for _, part := range unwanted {
		if strings.Contains(text, part) {
			t.Errorf("%q should not be in:\n%s", part, text)
		}
	}
}
