package e2e

import (
	"net/http"
	"syscall"
	"testing"

	"github.com/reprise-bot/reprise/internal/githubsim"
	"github.com/reprise-bot/reprise/internal/testenv"
)

func TestSIGTERMSavesAndRequeuesARun(t *testing.T) {
	t.Parallel()
	w := newWorld(t, settings{"runner.lease": "1h"})
	issue := w.startTask("Add login")
	agent := w.agent.next()
	agent.shell("echo half > login.txt")
	w.stop()
	agent.waitGone()
	if code := w.process.ProcessState.ExitCode(); code != 0 {
		t.Errorf("the server exited with %d", code)
	}
	if runs := w.show(issue.Ref()).Runs; len(runs) != 1 || runs[0].Status != "queued" {
		t.Fatalf("want the run queued again, got %+v", runs)
	}

	w.start()
	agent = w.agent.next()
	contains(t, agent.Prompt, "interrupted")
	contains(t, agent.shell("cat login.txt"), "half")
}

func TestSIGTERMLetsARunFinishWithinTheGrace(t *testing.T) {
	t.Parallel()
	w := newWorld(t, settings{"runner.shutdown_grace": "1h"})
	issue := w.linkedTask("Add login")
	issue.Comment(w.bob, "@agent go")
	agent := w.agent.next()
	must(t, w.process.Process.Signal(syscall.SIGTERM))
	eventually(t, "the server is draining", func() bool {
		status, _ := w.call(http.MethodGet, "/readyz", "", nil)
		return status == http.StatusServiceUnavailable
	})
	agent.finish("Just in time.")
	<-w.exited
	w.start()
	w.awaitComment(issue, "Just in time.")
}

func TestARunThatKeepsCrashingWaitsForAPerson(t *testing.T) {
	t.Parallel()
	w := newWorld(t, settings{"runner.lease": "3s"})
	issue := w.linkedTask("Add login")
	issue.Comment(w.bob, "@agent use JWT")
	for range 1 + 3 {
		agent := w.agent.next()
		contains(t, agent.Prompt, "use JWT")
		w.kill()
		agent.waitGone()
		w.start()
	}
	contains(t, w.awaitColumn(issue.Ref(), "need_input").Runs[0].Reason, "interrupted")
}

func TestAnAnswerGivenWhileTheServerIsDownArrives(t *testing.T) {
	t.Parallel()
	w := newWorld(t, nil)
	issue, _ := w.pausedTask("Which store?")
	w.stop()
	issue.Comment(w.bob, "@agent Redis")
	w.delivered()
	w.start()
	contains(t, w.agent.next().Prompt, "Answer: Redis")
}

func TestWithNoPublicURLTheServerPolls(t *testing.T) {
	t.Parallel()
	w := prepareWorld(t, githubsim.Options{}, settings{"public_url": nil, "github.poll_interval": "200ms"})
	w.github.SetWebhookURL("")
	w.start()
	eventually(t, "the repository has been found", func() bool { _, _, code := w.try("", "board", "show", "acme/shop"); return code == 0 })
	w.github.Tick()

	issue, question := w.pausedTask("Which store?", "Redis", "Postgres")
	lacks(t, question.Body(), "[ ]")
	issue.Comment(w.bob, "@agent 2")
	agent := w.agent.next()
	contains(t, agent.Prompt, "Answer: Postgres")
	w.github.Tick()
	issue.Close(w.alice)
	agent.waitGone()
	w.awaitColumn(issue.Ref(), "done")
}

func TestAFrozenRunnerLosesItsTaskAndChangesNothing(t *testing.T) {
	t.Parallel()
	w := newWorld(t, settings{"database_url": testenv.Postgres(t), "role": "web", "runner.lease": "3s"})
	frozen, other := w.anotherNode("runner"), w.anotherNode("runner")
	frozen.start()
	issue := w.startTask("Add login")
	stale := w.agent.next()
	stale.shell("echo stale > login.txt")
	other.start()
	must(t, frozen.process.Process.Signal(syscall.SIGSTOP))

	agent := w.agent.next()
	stale.waitGone()
	must(t, frozen.process.Process.Signal(syscall.SIGCONT))
	frozen.stop()
	agent.shell("echo fresh > login.txt")
	agent.finish("Written on the second runner.")
	w.awaitFile(w.awaitPull(1).Head, "login.txt", "fresh\n")
	if runs := w.awaitColumn(issue.Ref(), "review").Runs; len(runs) != 1 || runs[0].Status != "completed" {
		t.Errorf("the runs are %+v", runs)
	}
	contains(t, w.bot("logs", issue.Ref()), "Written on the second runner.")
}

func TestABoardsLimitHoldsAcrossNodes(t *testing.T) {
	t.Parallel()
	w := newWorld(t, settings{"database_url": testenv.Postgres(t), "board_defaults.max_live_runs": 1})
	w.anotherNode("runner").start()
	w.startTask("First")
	first := w.agent.next()
	second := w.startTask("Second")
	w.awaitLabel(second, "agent:working")

	quiet, err := w.github.AddRepo("acme/docs", githubsim.Files{"README.md": "# Docs\n"})
	must(t, err)
	quiet.OpenIssue(quiet.AddMember("alice", githubsim.Admin), "Elsewhere", "").Label(w.alice, "agent")
	contains(t, w.agent.next().Prompt, "Elsewhere")
	if run := w.show(second.Ref()).Runs[0]; run.Status != "queued" {
		t.Errorf("the board's second run is %s", run.Status)
	}
	first.finish("Done.")
	contains(t, w.agent.next().Prompt, "Second")
}

func TestATaskStaysWithTheRunnerThatHasItsTree(t *testing.T) {
	t.Parallel()
	w := newWorld(t, settings{"database_url": testenv.Postgres(t), "role": "web"})
	holder := w.anotherNode("runner")
	holder.start()
	issue := w.startTask("Add login")
	agent := w.agent.next()
	agent.shell("echo only-here > .gitignore; echo kept > only-here")
	w.anotherNode("runner").start()
	w.anotherNode("runner").start()
	for range 3 {
		agent.finish("Done.")
		w.awaitColumn(issue.Ref(), "review")
		issue.Comment(w.alice, "/agent resume")
		agent = w.agent.next()
		agent.shell("test -f only-here")
	}
	agent.finish("Done.")
	w.awaitColumn(issue.Ref(), "review")
	holder.kill()
	issue.Comment(w.alice, "/agent resume")
	w.agent.next().shell("test ! -f only-here")
}

func TestAnUnreachableDatabaseGives503AndRecovers(t *testing.T) {
	t.Parallel()
	database := testenv.PostgresCluster(t)
	w := newWorld(t, settings{"database_url": database.Database(t), "github.catch_up_interval": "500ms"})
	issue := w.linkedTask("Add login")
	readiness := func(want int) func() bool {
		return func() bool { status, _ := w.call(http.MethodGet, "/readyz", "", nil); return status == want }
	}

	database.Stop(t)
	eventually(t, "the server is not ready", readiness(http.StatusServiceUnavailable))
	issue.Comment(w.bob, "@agent use JWT")
	w.delivered()
	if log := w.github.Deliveries(); log[len(log)-1].Status != http.StatusServiceUnavailable {
		t.Errorf("the delivery got %d", log[len(log)-1].Status)
	}

	database.Start(t)
	eventually(t, "the server is ready again", readiness(http.StatusOK))
	contains(t, w.agent.next().Prompt, "use JWT")
}
