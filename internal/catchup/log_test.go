package catchup

import (
	"context"
	"encoding/json"
	"fmt"
	"strconv"
	"sync"
	"testing"
	"time"

	"github.com/reprise-bot/reprise/internal/github"
	"github.com/reprise-bot/reprise/internal/githubsim"
	"github.com/reprise-bot/reprise/resume"
)

var resumed = []string{"blocked", "session_linked", "auto_resumed"}

// outage returns a waiting issue, in a world whose webhooks have begun to fail.
func outage(t *testing.T) (*world, *githubsim.Issue) {
	w := newWorld(t, false, githubsim.Options{MaxPageSize: 2})
	w.listen()
	w.readLogOnce()
	issue := w.waiting(w.readLogOnce)
	w.sim.SetWebhookFaults(githubsim.WebhookFaults{Drop: 1})
	return w, issue
}

func TestMissedDeliveriesAreTakenInOldestFirstAndOnce(t *testing.T) {
	w, issue := outage(t)
	said := []string{"one", "two", "three", "four", "@agent use JWT"}
	for _, body := range said {
		issue.Comment(w.alice, body)
	}
	w.restart()
	w.readLogOnce()
	equal(t, "record", w.heard(issue), said)

	hooks := w.sim.Webhooks()
	w.sim.Deliver(hooks[len(hooks)-1])
	w.readLogOnce()
	equal(t, "history", w.actions(issue), resumed)
}

func TestALongLogIsGotThroughOnABadDay(t *testing.T) {
	w, issue := outage(t)
	var said []string
	for i := range 40 {
		said = append(said, strconv.Itoa(i))
		issue.Comment(w.alice, said[i])
	}
	w.sim.Inject(githubsim.Fault{Path: "/hook/deliveries", Chance: 0.15})
	w.readLogOnce()
	equal(t, "record", w.heard(issue), said)
}

func TestFirstStartReplaysNothing(t *testing.T) {
	w := newWorld(t, false, githubsim.Options{MaxPageSize: 2})
	w.listen()
	w.sim.SetWebhookFaults(githubsim.WebhookFaults{Drop: 1})
	for range 3 {
		w.repo.OpenIssue(w.alice, "Old", "", "agent")
	}
	w.readLogOnce()
	w.restart()
	w.readLogOnce()
	equal(t, "boards", len(must(w.store.Boards(w.ctx))), 0)
}

func TestDeliveryIDsNeedNotRise(t *testing.T) {
	w := newWorld(t, false, githubsim.Options{MaxPageSize: 2})
	w.listen()
	w.sim.SetWebhookFaults(githubsim.WebhookFaults{Drop: 1})
	for range 2 { // the first round makes history, and the second takes in news
		for range 5 {
			w.repo.OpenIssue(w.alice, "Add login", "")
		}
		w.readLogOnce()
	}
	equal(t, "tasks", len(must(w.store.TaskIDs(w.ctx, w.board("acme/app").ID, resume.Todo))), 5)
}

func TestCursorOfTheFirstReleaseCarriesOn(t *testing.T) {
	w := newWorld(t, false, githubsim.Options{MaxPageSize: 2})
	w.listen()
	w.sim.SetWebhookFaults(githubsim.WebhookFaults{Drop: 1})
	w.repo.OpenIssue(w.alice, "Old", "")
	check(w.sim.Flush(w.ctx))
	id := w.sim.Deliveries()[0].ID
	now := must(w.github.App(w.ctx)).ServerTime
	check(w.save(w.ctx, logCursorName, json.RawMessage(fmt.Sprintf(`{"history":%d,"newest":%[1]d,"read_at":%q,"began":%[2]q}`, id, now.Format(time.RFC3339)))))
	for range 3 {
		w.repo.OpenIssue(w.alice, "New", "")
	}
	w.readLogOnce()
	equal(t, "tasks", len(must(w.store.TaskIDs(w.ctx, w.board("acme/app").ID, resume.Todo))), 3)
}

func TestCursorWaitsForADeliveryThatCannotBeFetched(t *testing.T) {
	w, issue := outage(t)
	issue.Comment(w.alice, "first")
	issue.Comment(w.alice, "second")
	check(w.sim.Flush(w.ctx))
	log := w.sim.Deliveries()
	w.sim.Inject(githubsim.Fault{Path: strconv.FormatInt(log[len(log)-2].ID, 10), Times: githubsim.Always})

	for _, want := range [][]string{nil, {"second"}} {
		if err := w.readLog(w.ctx); !github.IsTransient(err) {
			t.Fatalf("got error %v, want a transient one", err)
		}
		equal(t, "record", w.heard(issue), want)
	}
	w.sim.ClearFaults()
	w.readLogOnce()
	equal(t, "record", w.heard(issue), []string{"second", "first"})
}

func TestGapLongerThanTheLogIsReconciled(t *testing.T) {
	w, answered := outage(t)
	w.sim.ClearFaults()
	closed := w.waiting(w.readLogOnce)
	idle := w.repo.OpenIssue(w.alice, "Idle", "")
	w.readLogOnce()

	w.sim.SetWebhookFaults(githubsim.WebhookFaults{Drop: 1})
	answered.Comment(w.alice, "@agent use JWT")
	closed.Close(w.bob)
	idle.Label(w.alice, "agent")
	check(w.sim.Flush(w.ctx))
	w.sim.ExpireDeliveries()
	w.sim.Tick()
	answered.Comment(w.bob, "still in the log")
	check(w.sim.Flush(w.ctx))

	w.restart()
	w.sim.Inject(githubsim.Fault{Path: "/issues/events"})
	if err := w.readLog(w.ctx); err == nil {
		t.Fatal("the failure to reconcile was not reported")
	}
	w.readLogOnce()
	equal(t, "answered", w.actions(answered), resumed)
	equal(t, "record", len(w.heard(answered)), 2)
	equal(t, "closed", w.task(closed).Column, resume.Done)
	equal(t, "idle", w.task(idle).Column, resume.Todo)

	reads := w.sim.Reads()
	w.readLogOnce()
	equal(t, "calls once the gap is closed", w.sim.Reads()-reads, 2)
}

func TestOneNodeTakesEachTurn(t *testing.T) {
	w := newWorld(t, false, githubsim.Options{})
	other := New(w.opts)
	equal(t, "turns", []bool{
		must(w.takeTurn(w.ctx, "log", time.Hour, false)),
		must(other.takeTurn(w.ctx, "log", time.Hour, false)),
		must(other.takeTurn(w.ctx, "log", time.Hour, true)),
		must(w.takeTurn(w.ctx, "log", time.Nanosecond, false)),
	}, []bool{true, false, true, true})
}

func TestNodesIdleWithoutAnAppAndThenActOnce(t *testing.T) {
	w := newWorld(t, true, githubsim.Options{})
	w.listen()
	w.sim.SetWebhookFaults(githubsim.WebhookFaults{Drop: 1})
	opts := w.opts
	opts.GitHub = must(github.New(github.Options{APIURL: w.sim.APIURL, WebURL: w.sim.WebURL}))
	opts.LogInterval, opts.PollInterval = 20*time.Millisecond, 20*time.Millisecond
	ctx, stop := context.WithCancel(w.ctx)
	var nodes sync.WaitGroup
	defer nodes.Wait()
	defer stop()
	for range 3 {
		nodes.Go(func() { New(opts).Run(ctx) })
	}
	check(opts.GitHub.SetCredentials(w.credentials()))
	w.eventually("there is a board", func() bool { return len(must(w.store.Boards(w.ctx))) == 1 })

	w.sim.Tick()
	issue := w.repo.OpenIssue(w.alice, "Add login", "")
	issue.Comment(w.alice, "/agent start")
	w.eventually("the task has started", func() bool {
		w.decide()
		return len(must(w.store.TaskIDs(w.ctx, w.board("acme/app").ID, resume.InProgress))) == 1
	})
	stop()
	nodes.Wait()
	w.pollOnce()
	w.readLogOnce()
	equal(t, "history", w.actions(issue), []string{"started"})
}

func TestZeroIntervalsMeanNever(t *testing.T) {
	w := newWorld(t, true, githubsim.Options{})
	w.opts.LogInterval, w.opts.PollInterval = 0, 0
	New(w.opts).Run(w.ctx)
	equal(t, "calls", len(w.sim.Requests()), 0)
}
