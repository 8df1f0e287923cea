package outbox_test

import (
	"context"
	"log/slog"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/reprise-bot/reprise/config"
	"github.com/reprise-bot/reprise/internal/engine"
	"github.com/reprise-bot/reprise/internal/github"
	"github.com/reprise-bot/reprise/internal/githubsim"
	"github.com/reprise-bot/reprise/internal/outbox"
	"github.com/reprise-bot/reprise/internal/redact"
	"github.com/reprise-bot/reprise/resume"
	"github.com/reprise-bot/reprise/store"
	"github.com/reprise-bot/reprise/webhook"
)

const secret = "sk-ant-0123456789"

var operator = resume.Actor{Kind: resume.Human, Login: "operator", Access: resume.AdminAccess}

// world is an outbox with a real store and engine, and a stand-in with one
// issue. Tests play the runner and move the clock.
type world struct {
	outbox.Options
	ctx    context.Context
	log    strings.Builder
	ahead  atomic.Int64 // of the real clock
	sim    *githubsim.Sim
	heard  int // webhooks
	repo   *githubsim.Repo
	issue  *githubsim.Issue
	alice  *githubsim.User
	taskID string
}

func newWorld(t *testing.T, tune ...func(*github.Options)) *world {
	t.Parallel()
	w := &world{ctx: t.Context(), sim: must(githubsim.Start(githubsim.Options{TokenLifetime: 24 * time.Hour}))}
	t.Cleanup(func() { check(w.sim.Close()) })
	now := func() time.Time { return time.Now().Add(time.Duration(w.ahead.Load())) }
	opts := github.Options{
		Credentials: github.Credentials{AppID: w.sim.App.ID, PrivateKey: w.sim.App.PrivateKey},
		APIURL:      w.sim.APIURL, WebURL: w.sim.WebURL, Now: now,
	}
	for _, change := range tune {
		change(&opts)
	}
	cfg := config.Default()
	w.Settings = outbox.Settings{WebURL: cfg.GitHub.WebURL}
	cfg.BoardDefaults.Mode = resume.Auto
	w.GitHub, w.Redactor, w.Polling = must(github.New(opts)), redact.New(secret), func() bool { return false }
	w.Log = slog.New(slog.NewTextHandler(&w.log, nil))
	w.Store = must(store.Open(w.ctx, store.Options{DataDir: t.TempDir(), Defaults: cfg.BoardSettings(), Now: now}))
	t.Cleanup(func() { check(w.Store.Close()) })
	w.Engine = engine.New(engine.Options{Store: w.Store, GitHub: w.GitHub, Config: cfg, DefaultAgent: "claude", Log: w.Log})

	w.repo = must(w.sim.AddRepo("acme/app", githubsim.Files{"README.md": "# App\n"}))
	w.alice = w.repo.AddMember("alice", githubsim.Write)
	w.issue = w.repo.OpenIssue(w.alice, "Add login", "")
	w.intake()
	w.taskID = must(w.Store.TaskByNumber(w.ctx, must(w.Store.BoardByName(w.ctx, "acme/app")).ID, w.issue.Number)).ID
	return w
}

func (w *world) intake() {
	for _, hook := range w.sim.Webhooks()[w.heard:] {
		must(w.Engine.Intake(w.ctx, must(webhook.Parse(hook.GUID, hook.Event, hook.Payload))))
		w.heard++
	}
}

// hear decides what has happened on GitHub.
func (w *world) hear() {
	w.intake()
	check(w.Engine.ApplyEvents(w.ctx, w.taskID))
}

func (w *world) send() { check(outbox.New(w.Options).Send(w.ctx, w.taskID)) }

func (w *world) sendAfter(d time.Duration) {
	w.ahead.Add(int64(d))
	w.send()
}

func (w *world) task() resume.Task { return must(w.Store.Task(w.ctx, w.taskID)) }

func (w *world) submit(event resume.Event) resume.Decision {
	return must(w.Engine.Submit(w.ctx, w.taskID, event))
}

func (w *world) command(verb, args string) {
	w.submit(resume.Request{By: operator, Command: resume.Command{Verb: verb, Args: args}})
}

// start has alice start the task, and a runner take it. Nothing is sent.
func (w *world) start() resume.Lease {
	w.issue.Label(w.alice, "agent")
	w.hear()
	return w.claim()
}

func (w *world) claim() resume.Lease {
	lease := w.submit(resume.Claim{RunID: w.task().LastRunID, Node: "node"}).Runs[0].Lease()
	w.submit(resume.SessionOpened{Lease: lease, Ref: "0123456789"})
	return lease
}

func (w *world) progress(lease resume.Lease, doing string) {
	run := must(w.Store.Run(w.ctx, lease.RunID))
	must(w.Engine.Renew(w.ctx, run, resume.Progress{Doing: doing}, nil, func(tx *store.Tx, _ resume.Task) error {
		return tx.Want(w.ctx, w.taskID, resume.StatusWrite(run))
	}))
}

func (w *world) ask(lease resume.Lease) {
	w.submit(resume.Ask{Lease: lease, Text: "Which?\n\n- [ ] not an option", Options: []resume.Option{{Label: "JWT"}, {Label: "Cookies"}}})
}

// finish ends a run whose work is pushed and needs a pull request.
func (w *world) finish(lease resume.Lease, summary string) {
	branch := w.task().Work.PullBranch
	head := must(w.repo.Push(w.sim.Bot, branch, "Work", githubsim.Files{"a.go": lease.RunID}))
	w.submit(resume.Ended{Lease: lease, Summary: summary, Pushed: &resume.Pushed{Branch: branch, Head: head, NeedsPull: true}})
}

// writes returns the calls that changed something, from the nth call on.
func (w *world) writes(n int) []string {
	var writes []string
	for _, r := range w.sim.Requests()[n:] {
		if r.Method != http.MethodGet && !strings.HasSuffix(r.Path, "/access_tokens") {
			writes = append(writes, r.Method+" "+strings.TrimPrefix(r.Path, "/repos/acme/app"))
		}
	}
	return writes
}

// wantThread checks that the bot has written one comment for each text, in order.
func wantThread(t *testing.T, comments []*githubsim.Comment, texts ...string) {
	t.Helper()
	if len(comments) != len(texts) {
		t.Fatalf("the bot wrote %q, want comments with %q", comments, texts)
	}
	for i, text := range texts {
		contains(t, comments[i].Body(), text)
	}
}

func contains(t *testing.T, text, part string) {
	t.Helper()
	if !strings.Contains(text, part) {
		t.Errorf("%q lacks %q", text, part)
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
