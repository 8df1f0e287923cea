package runner

import (
	"cmp"
	"context"
	"database/sql"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	gocmp "github.com/google/go-cmp/cmp"

	"github.com/reprise-bot/reprise/config"
	"github.com/reprise-bot/reprise/internal/engine"
	"github.com/reprise-bot/reprise/internal/github"
	"github.com/reprise-bot/reprise/internal/githubsim"
	"github.com/reprise-bot/reprise/internal/redact"
	"github.com/reprise-bot/reprise/internal/sandbox"
	"github.com/reprise-bot/reprise/internal/supervisor"
	"github.com/reprise-bot/reprise/resume"
	"github.com/reprise-bot/reprise/store"
	"github.com/reprise-bot/reprise/webhook"
)

func TestMain(m *testing.M) {
	supervisor.Main()
	sandbox.Main()
	os.Exit(m.Run())
}

var operator = resume.Actor{Kind: resume.Human, Login: "operator", Access: resume.AdminAccess}

// world is one task on a stand-in GitHub, with a real store and engine. Its
// agent is a shell script, which has $prompt and can write to $SHARED.
type world struct {
	t       *testing.T
	sim     *githubsim.Sim
	repo    *githubsim.Repo
	alice   *githubsim.User
	config  config.Config
	environ []string
	github  *github.Client
	store   *store.Store
	engine  *engine.Engine
	runner  *Runner
	dbDir   string
	shared  string
	script  string
	taskID  string
}

func newWorld(t *testing.T, files githubsim.Files, configure ...func(*world)) *world {
	t.Helper()
	t.Parallel()
	w := &world{t: t, sim: must(githubsim.Start(githubsim.Options{})), config: config.Default(), shared: t.TempDir()}
	t.Cleanup(func() { check(w.sim.Close()) })
	if files == nil {
		files = githubsim.Files{}
	}
	files["README.md"] = "# App\n"
	w.repo = must(w.sim.AddRepo("acme/app", files))
	w.alice = w.repo.AddMember("alice", githubsim.Write)

	w.script = filepath.Join(t.TempDir(), "agent.sh")
	w.environ = []string{"PATH=" + os.Getenv("PATH"), "HOME=" + t.TempDir(), "SHARED=" + w.shared, "MODEL_KEY=made-up-model-key-1"}
	w.config.DefaultAgent = "script"
	w.config.Agents["script"] = config.Agent{
		Name: "script", Start: []string{"sh", w.script}, Env: []string{"SHARED", "MODEL_KEY"}, Tools: []string{"ask_user"},
	}
	w.config.Runner.Sandbox, w.config.Runner.SandboxWrite, w.config.Runner.Lease = config.SandboxOff, []string{w.shared}, time.Minute
	for _, edit := range configure {
		edit(w)
	}
	w.github = must(github.New(github.Options{
		Credentials: github.Credentials{AppID: w.sim.App.ID, PrivateKey: w.sim.App.PrivateKey}, APIURL: w.sim.APIURL, WebURL: w.sim.WebURL,
	}))
	w.dbDir = t.TempDir()
	w.store = must(store.Open(t.Context(), store.Options{DataDir: w.dbDir, Defaults: w.config.BoardSettings()}))
	t.Cleanup(func() { check(w.store.Close()) })
	w.engine = engine.New(engine.Options{Store: w.store, GitHub: w.github, Config: w.config, DefaultAgent: w.config.DefaultAgent, Log: w.log()})
	w.runner = w.newRunner()
	w.use(w.repo.OpenIssue(w.alice, "Add login", ""))
	return w
}

func (w *world) log() *slog.Logger { return slog.New(slog.NewTextHandler(w.t.Output(), nil)) }

// newRunner returns a node with an empty data folder.
func (w *world) newRunner() *Runner {
	cfg := w.config
	cfg.DataDir = w.t.TempDir()
	r := must(New(w.t.Context(), Options{
		Config: cfg, Store: w.store, Engine: w.engine, GitHub: w.github, Redactor: redact.New(), Environ: w.environ, Log: w.log(),
	}))
	w.t.Cleanup(func() { check(r.Close()) })
	return r
}

// use makes an item the world's task.
func (w *world) use(item *githubsim.Issue) {
	w.deliver()
	board := must(w.store.BoardByName(w.t.Context(), "acme/app"))
	w.taskID = must(w.store.TaskByNumber(w.t.Context(), board.ID, item.Number)).ID
}

// deliver takes in all that has happened on GitHub.
func (w *world) deliver() {
	for _, hook := range w.sim.Webhooks() {
		must(w.engine.Intake(w.t.Context(), must(webhook.Parse(hook.GUID, hook.Event, hook.Payload))))
	}
	if w.taskID != "" {
		check(w.engine.ApplyEvents(w.t.Context(), w.taskID))
	}
}

func (w *world) setBoard(edit func(*resume.Overrides)) {
	check(w.store.Update(w.t.Context(), func(tx *store.Tx) error { return tx.ChangeBoard(w.t.Context(), w.task().BoardID, edit) }))
}

// breakTable makes every insert into a table fail, while the database takes other writes.
func (w *world) breakTable(table string) {
	db := must(sql.Open("sqlite3", store.SQLitePath(w.dbDir)+"?_busy_timeout=10000"))
	defer db.Close()
	must(db.Exec("CREATE TRIGGER broken BEFORE INSERT ON " + table + " BEGIN SELECT RAISE(ABORT, 'no room'); END"))
}

func (w *world) agentDoes(script string) {
	check(os.WriteFile(w.script, []byte("set -e\nprompt=$(cat)\n"+script+"\n"), 0o600))
}

func (w *world) submit(event resume.Event) { must(w.engine.Submit(w.t.Context(), w.taskID, event)) }

func (w *world) request(command string) {
	verb, args, _ := strings.Cut(command, " ")
	w.submit(resume.Request{By: operator, Command: resume.Command{Verb: verb, Args: args}})
}

func (w *world) link(tool, dir, host string) {
	w.submit(resume.Link{By: operator, Tool: tool, Ref: "my-own-session", WorkingDir: dir, Host: cmp.Or(host, w.runner.node.Host)})
}

func (w *world) task() resume.Task { return must(w.store.Task(w.t.Context(), w.taskID)) }

// begin executes the queued run in the background. wait returns it as it ended.
func (w *world) begin(ctx context.Context) (wait func() resume.Run) {
	id, r, done := w.task().LastRunID, w.runner, make(chan struct{})
	go func() {
		defer close(done)
		if wait, err := r.Run(ctx, id); wait != 0 || err != nil {
			w.t.Errorf("Run = %v, %v", wait, err)
		}
	}()
	w.t.Cleanup(func() { <-done })
	return func() resume.Run { <-done; return must(w.store.Run(w.t.Context(), id)) }
}

// do makes a request and executes the run that it queues, with this script as the agent.
func (w *world) do(command, script string) resume.Run {
	w.agentDoes(script)
	w.request(command)
	return w.begin(w.t.Context())()
}

func (w *world) until(what string, done func() bool) {
	w.t.Helper()
	for deadline := time.Now().Add(2 * time.Minute); !done(); time.Sleep(20 * time.Millisecond) {
		if time.Now().After(deadline) {
			w.t.Fatalf("still waiting for %s", what)
		}
	}
}

func (w *world) logText() string {
	var text strings.Builder
	for _, line := range must(w.store.Log(w.t.Context(), w.task().LastRunID, 0, store.MaxLogLines)) {
		text.WriteString(line.Text + "\n")
	}
	return text.String()
}

func (w *world) untilLogged(text string) {
	w.t.Helper()
	w.until(text, func() bool { return strings.Contains(w.logText(), text) })
}

func (w *world) file(branch, path string) string {
	content, _ := w.repo.File(branch, path)
	return content
}

func (w *world) ended(run resume.Run, status resume.RunStatus, inReason ...string) {
	w.t.Helper()
	if run.Status != status {
		w.t.Fatalf("the run is %s (%s), want %s; its log:\n%s", run.Status, run.Reason, status, w.logText())
	}
	contains(w.t, "the reason", run.Reason, inReason...)
}

const (
	taskBranch = "agent/1-add-login"
	pullBranch = taskBranch + "-pr"
)

func check(err error) {
	if err != nil {
		panic(err)
	}
}

func must[T any](v T, err error) T {
	check(err)
	return v
}

func equal[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if diff := gocmp.Diff(want, got); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

func contains(t *testing.T, what, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%s lacks %q:\n%s", what, part, text)
		}
	}
}

func lacks(t *testing.T, what, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if strings.Contains(text, part) {
			t.Errorf("%s holds %q:\n%s", what, part, text)
		}
	}
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}
