package catchup

import (
	"context"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/reprise-bot/reprise/config"
	"github.com/reprise-bot/reprise/internal/engine"
	"github.com/reprise-bot/reprise/internal/github"
	"github.com/reprise-bot/reprise/internal/githubsim"
	"github.com/reprise-bot/reprise/resume"
	"github.com/reprise-bot/reprise/store"
	"github.com/reprise-bot/reprise/webhook"
)

var operator = resume.Actor{Kind: resume.Human, Login: "operator", Access: resume.AdminAccess}

// world is a real store and engine, and a stand-in with one repository. Its
// board resumes on a mention and follows up. Tests make each round themselves.
type world struct {
	*CatchUp
	t     *testing.T
	ctx   context.Context
	opts  Options
	sim   *githubsim.Sim
	repo  *githubsim.Repo
	alice *githubsim.User
	bob   *githubsim.User
}

func newWorld(t *testing.T, polling bool, simOpts githubsim.Options) *world {
	t.Parallel()
	w := &world{t: t, ctx: t.Context(), sim: must(githubsim.Start(simOpts))}
	t.Cleanup(func() { check(w.sim.Close()) })
	w.repo = must(w.sim.AddRepo("acme/app", githubsim.Files{"README.md": "# App\n"}))
	w.alice, w.bob = w.repo.AddMember("alice", githubsim.Write), w.repo.AddMember("bob", githubsim.Write)

	cfg := config.Default()
	cfg.BoardDefaults.Mode, cfg.BoardDefaults.FollowUp = resume.Auto, true
	cfg.GitHub.AllowedAccounts = []string{"acme"}
	log := slog.New(slog.NewTextHandler(t.Output(), nil))
	db := must(store.Open(w.ctx, store.Options{DataDir: t.TempDir(), Defaults: cfg.BoardSettings()}))
	t.Cleanup(func() { check(db.Close()) })
	client := must(github.New(github.Options{Credentials: w.credentials(), APIURL: w.sim.APIURL, WebURL: w.sim.WebURL}))
	w.opts = Options{
		LogInterval: cfg.GitHub.CatchUpInterval, PollInterval: cfg.GitHub.PollInterval,
		Store: db, GitHub: client, Log: log, Polling: func() bool { return polling },
		Engine: engine.New(engine.Options{Store: db, GitHub: client, Config: cfg, DefaultAgent: "claude", Log: log}),
	}
	w.restart()
	return w
}

func (w *world) credentials() github.Credentials {
	return github.Credentials{AppID: w.sim.App.ID, PrivateKey: w.sim.App.PrivateKey}
}

func (w *world) restart() { w.CatchUp = New(w.opts) }

// listen has webhooks delivered to the engine.
func (w *world) listen() {
	server := httptest.NewServer(http.HandlerFunc(func(rw http.ResponseWriter, r *http.Request) {
		delivery, err := webhook.Read(r, w.sim.App.WebhookSecret)
		if err == nil {
			_, err = w.opts.Engine.Intake(r.Context(), delivery)
		}
		if err != nil {
			http.Error(rw, err.Error(), http.StatusServiceUnavailable)
		}
	}))
	w.t.Cleanup(server.Close)
	w.sim.SetWebhookURL(server.URL)
}

// decide waits for webhooks, and applies every waiting event.
func (w *world) decide() {
	check(w.sim.Flush(w.ctx))
	for _, board := range must(w.store.Boards(w.ctx)) {
		for _, column := range resume.Columns() {
			for _, id := range must(w.store.TaskIDs(w.ctx, board.ID, column)) {
				check(w.engine.ApplyEvents(w.ctx, id))
			}
		}
	}
}

// pollOnce polls as if any rest for the quota's sake were over.
func (w *world) pollOnce() {
	for _, inst := range w.installations {
		inst.restUntil = time.Time{}
	}
	check(w.poll(w.ctx))
	w.decide()
}

// open makes the first poll, and lets its second pass.
func (w *world) open() {
	w.pollOnce()
	w.sim.Tick()
}

func (w *world) readLogOnce() {
	check(w.sim.Flush(w.ctx))
	check(w.readLog(w.ctx))
	w.decide()
}

func (w *world) board(name string) resume.Board { return must(w.store.BoardByName(w.ctx, name)) }

func (w *world) task(issue *githubsim.Issue) resume.Task {
	return must(w.store.TaskByNumber(w.ctx, w.board(issue.Repo.FullName()).ID, issue.Number))
}

func (w *world) actions(issue *githubsim.Issue) []string {
	var actions []string
	for _, entry := range must(w.store.History(w.ctx, w.task(issue).ID)) {
		actions = append(actions, entry.Action)
	}
	return actions
}

func (w *world) submit(issue *githubsim.Issue, event resume.Event) resume.Decision {
	return must(w.engine.Submit(w.ctx, w.task(issue).ID, event))
}

// waiting returns an issue with a session that waits for input. learn is how the store hears of it.
func (w *world) waiting(learn func()) *githubsim.Issue {
	issue := w.repo.OpenIssue(w.alice, "Add login", "")
	issue.Label(w.alice, "need-input")
	learn()
	w.submit(issue, resume.Link{By: operator, Tool: "claude", Ref: "0123456789", WorkingDir: "/home/alice/app", Host: "laptop"})
	w.sim.Tick()
	return issue
}

// inReview returns an issue that an agent has finished, and our pull request for it.
func (w *world) inReview() (*githubsim.Issue, *githubsim.PullRequest) {
	issue := w.repo.OpenIssue(w.alice, "Add login", "", "agent")
	w.pollOnce()
	task := w.task(issue)
	lease := w.submit(issue, resume.Claim{RunID: task.LastRunID, Node: "node"}).Runs[0].Lease()
	w.submit(issue, resume.SessionOpened{Lease: lease, Ref: "0123456789"})
	branch := task.Work.PullBranch
	head := must(w.repo.Push(w.sim.Bot, branch, "Work", githubsim.Files{"a.go": "package a\n"}))
	w.submit(issue, resume.Ended{Lease: lease, Read: true, Pushed: &resume.Pushed{Branch: branch, Head: head, NeedsPull: true}})
	pull := must(w.repo.OpenPullRequest(w.sim.Bot, githubsim.NewPullRequest{Title: "Add login", Head: branch}))
	w.submit(issue, resume.PullOpened{Number: pull.Number})
	w.pollOnce()
	return issue, pull
}

// heard returns the comments and notes in a task's record.
func (w *world) heard(issue *githubsim.Issue) []string {
	var bodies []string
	task := w.task(issue)
	for _, comment := range must(w.store.Record(w.ctx, task.ID, 0, task.Seq, 100)) {
		bodies = append(bodies, comment.Body)
	}
	return bodies
}

func (w *world) eventually(what string, done func() bool) {
	w.t.Helper()
	for deadline := time.Now().Add(time.Minute); !done(); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			w.t.Fatalf("gave up waiting until %s", what)
		}
	}
}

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
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}
