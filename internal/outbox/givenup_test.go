package outbox_test

import (
	"testing"
	"time"

	"github.com/reprise-bot/reprise/internal/engine"
	"github.com/reprise-bot/reprise/resume"
)

func (w *world) givenUp() (kinds []resume.WriteKind) {
	for _, write := range must(engine.GivenUpWrites(w.ctx, w.Store, w.taskID)) {
		kinds = append(kinds, write.Kind)
	}
	return kinds
}

// roundAfter makes a round of retries later on, and returns the writes that it cost.
func (w *world) roundAfter(d time.Duration) []string {
	from := len(w.sim.Requests())
	w.ahead.Add(int64(d))
	check(w.Engine.RetryDueWrites(w.ctx))
	w.send()
	return w.writes(from)
}

func TestAWriteIsSentOnceItsCauseHasGone(t *testing.T) {
	for name, cause := range map[string]struct{ begin, end func(*world) }{
		"locked":      {func(w *world) { w.issue.Lock(w.alice) }, func(w *world) { w.issue.Unlock(w.alice) }},
		"suspended":   {func(w *world) { w.repo.Suspend() }, func(w *world) { w.repo.Unsuspend() }},
		"removed":     {func(w *world) { w.repo.RemoveFromInstallation() }, func(w *world) { w.repo.Install() }},
		"uninstalled": {func(w *world) { w.repo.Uninstall() }, func(w *world) { w.repo.Install() }},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			w.command("block", "Which?")
			cause.begin(w)
			w.hear()
			w.send()
			if len(w.givenUp()) == 0 {
				t.Fatal("nothing is given up")
			}
			cause.end(w)
			w.hear()
			w.send()
			wantThread(t, w.issue.BotComments(), "Which?")
			equal(t, "labels", w.issue.Labels(), []string{"need-input"})
			equal(t, "given up", w.givenUp(), nil)
		})
	}
}

func TestACauseThatEndsUnheardIsFoundByEverRarerTries(t *testing.T) {
	w := newWorld(t)
	w.issue.Lock(w.alice)
	w.command("block", "Which?")
	w.send()
	var tries []int
	for round := 1; round <= 25; round++ {
		if len(w.roundAfter(5*time.Minute+time.Second)) > 0 {
			tries = append(tries, round)
		}
	}
	if len(tries) != 3 || tries[0] != 1 {
		t.Errorf("it was tried in rounds %v", tries)
	}
	w.issue.Unlock(w.alice)
	w.roundAfter(12 * time.Hour)
	wantThread(t, w.issue.BotComments(), "Which?")
}

func TestARetriedPullRequestPutsTheTaskBackInReview(t *testing.T) {
	w := newWorld(t)
	w.sim.SetPermission("pull_requests", "read")
	w.finish(w.start(), "Done.")
	w.send()
	w.roundAfter(time.Hour)
	equal(t, "given up", w.givenUp(), []resume.WriteKind{resume.WritePull})

	w.sim.SetPermission("pull_requests", "write")
	must(w.Engine.ActOnWrites(w.ctx, w.taskID, "", engine.Retry, operator))
	w.sendAfter(time.Minute)
	wantThread(t, w.issue.BotComments(), "pull request #2", "GitHub refused the pull request")
	equal(t, "labels", w.issue.Labels(), []string{"agent", "agent:review"})
}

func TestWritesThatNoLongerMatterAreDropped(t *testing.T) {
	w := newWorld(t)
	w.issue.Lock(w.alice)
	lease := w.start()
	w.ask(lease)
	w.submit(resume.Ended{Lease: lease})
	w.send()
	equal(t, "while it asks", w.givenUp(), []resume.WriteKind{resume.WriteStatus, resume.WriteQuestion})

	w.command("answer", "1")
	equal(t, "once it is answered", w.givenUp(), nil)
	w.send()
	equal(t, "in the next run", w.givenUp(), []resume.WriteKind{resume.WriteStatus})

	w.issue.Close(w.alice)
	w.hear()
	w.send()
	equal(t, "once it is closed", w.givenUp(), nil)
	equal(t, "troubles", len(must(w.Store.TaskTroubles(w.ctx, w.taskID, 10))), 0)
}

func TestADismissedWriteStaysUnsent(t *testing.T) {
	w := newWorld(t)
	w.sim.SetPermission("issues", "read")
	w.command("block", "Which?")
	w.send()
	equal(t, "dismissed", len(must(w.Engine.ActOnWrites(w.ctx, w.taskID, resume.LabelsKey, engine.Dismiss, operator))), 1)
	equal(t, "given up", w.givenUp(), []resume.WriteKind{resume.WriteQuestion})

	w.sim.SetPermission("issues", "write")
	equal(t, "writes", w.roundAfter(time.Hour)[1:], []string{"POST /issues/1/comments"}) // after one with the old token
	equal(t, "the labels are known to lag", must(w.Store.Unsent(w.ctx, w.taskID, resume.LabelsKey)), true)
}
