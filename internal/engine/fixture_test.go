package engine

import (
	"context"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/reprise-bot/reprise/config"
	"github.com/reprise-bot/reprise/internal/github"
	"github.com/reprise-bot/reprise/internal/githubsim"
	"github.com/reprise-bot/reprise/internal/testenv"
	"github.com/reprise-bot/reprise/resume"
	"github.com/reprise-bot/reprise/store"
	"github.com/reprise-bot/reprise/webhook"
)

var operator = resume.Actor{Login: "operator", Kind: resume.Human, Access: resume.AdminAccess}

// fixture is an engine between a real store and the stand-in GitHub, with one
// issue whose task has a session and waits for input. Nothing works in the
// background: the test delivers and decides.
type fixture struct {
	*Engine
	t      *testing.T
	ctx    context.Context
	sim    *githubsim.Sim
	repo   *githubsim.Repo
	alice  *githubsim.User
	issue  *githubsim.Issue
	taskID string
	clock  atomic.Int64 // the store's
}

func onBothDatabases(t *testing.T, test func(*testing.T, *fixture)) {
	t.Parallel()
	t.Run("sqlite", func(t *testing.T) { test(t, newFixture(t, "")) })
	t.Run("postgres", func(t *testing.T) { test(t, newFixture(t, testenv.Postgres(t))) })
}

func newFixture(t *testing.T, databaseURL string) *fixture {
	t.Parallel()
	f := &fixture{t: t, ctx: t.Context(), sim: must(githubsim.Start(githubsim.Options{}))}
	t.Cleanup(func() { check(f.sim.Close()) })
	f.clock.Store(time.Now().Add(-24 * time.Hour).UnixNano()) // so that all comments are newer than all questions
	db := must(store.Open(f.ctx, store.Options{
		URL: databaseURL, DataDir: t.TempDir(), Defaults: resume.Settings{Mode: resume.Auto, FollowUp: true, BranchPrefix: "agent"},
		Now: func() time.Time { return time.Unix(0, f.clock.Load()) },
	}))
	t.Cleanup(func() { check(db.Close()) })
	client := must(github.New(github.Options{
		Credentials: github.Credentials{AppID: f.sim.App.ID, PrivateKey: f.sim.App.PrivateKey}, APIURL: f.sim.APIURL, WebURL: f.sim.WebURL,
	}))
	f.Engine = New(Options{Store: db, GitHub: client, Config: config.Default(), DefaultAgent: "claude"})

	f.sim.Hold()
	f.repo = must(f.sim.AddRepo("acme/app", githubsim.Files{"README.md": "# App\n"}))
	f.alice = f.repo.AddMember("alice", githubsim.Write)
	f.issue = f.repo.OpenIssue(f.alice, "Add login", "")
	f.intake(f.deliveries()...)
	f.taskID = must(f.find(f.issue.Number)).ID
	f.submit(request("start", ""))
	f.finishRun(resume.OtherFailure)
	return f
}

func (f *fixture) pass(d time.Duration) {
	f.clock.Add(int64(d))
	check(f.TendOnce(f.ctx))
	f.settle()
}

// deliveries returns what GitHub has had to say since the last call.
func (f *fixture) deliveries() (all []resume.Delivery) {
	for _, hook := range f.sim.Unhold() {
		all = append(all, must(webhook.Parse(hook.GUID, hook.Event, hook.Payload)))
	}
	f.sim.Hold()
	return all
}

func (f *fixture) intake(deliveries ...resume.Delivery) {
	for _, d := range deliveries {
		must(f.Intake(f.ctx, d))
	}
}

// settle takes in what is new, and decides the task's events.
func (f *fixture) settle() {
	f.intake(f.deliveries()...)
	check(f.ApplyEvents(f.ctx, f.taskID))
}

func request(verb, args string) resume.Request {
	return resume.Request{By: operator, Command: resume.Command{Verb: verb, Args: args}}
}

func (f *fixture) submit(event resume.Event) resume.Decision {
	return must(f.Submit(f.ctx, f.taskID, event))
}

func (f *fixture) claim() resume.Run {
	run := f.submit(resume.Claim{RunID: f.task().LastRunID}).Runs[0]
	f.submit(resume.SessionOpened{Lease: run.Lease(), Ref: "ref"})
	return run
}

func (f *fixture) finishRun(failure resume.Failure) {
	f.submit(resume.Ended{Lease: f.claim().Lease(), Failure: failure, Read: true})
}

func (f *fixture) find(number int) (resume.Task, error) {
	return f.store.TaskByNumber(f.ctx, strconv.FormatInt(f.repo.ID, 10), number)
}

func (f *fixture) task() resume.Task { return must(f.store.Task(f.ctx, f.taskID)) }

func (f *fixture) stands(column resume.Column, runs int) {
	f.t.Helper()
	equal(f.t, "column and runs", []any{f.task().Column, len(must(f.store.Runs(f.ctx, f.taskID)))}, []any{column, runs})
}

func (f *fixture) prompt() (prompt string, leftOut int) {
	return must(f.Briefing(f.ctx, f.task(), must(f.store.Run(f.ctx, f.task().LastRunID)))).Prompt()
}

func (f *fixture) lookUps() (n int) {
	for _, r := range f.sim.Requests() {
		if strings.HasSuffix(r.Path, "/permission") {
			n++
		}
	}
	return n
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}

func must[T any](value T, err error) T {
	check(err)
	return value
}

func equal[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}
