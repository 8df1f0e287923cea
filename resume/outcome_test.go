package resume

import (
	"slices"
	"strings"
	"testing"
	"time"
)

func TestNextRunWaitsForAStoppedAgentToExit(t *testing.T) {
	w := newWorld(t)
	w.request("start", "")
	w.do(Claim{RunID: w.run().ID})
	stopped := w.run().Lease()
	w.request("stop", "")
	w.do(SessionOpened{Lease: stopped, Ref: "late"})
	w.request("resume", "")
	same(t, "claim", refusal(w.do(Claim{RunID: w.run().ID})), Busy)
	w.do(Ended{Lease: stopped, Paths: []string{"a.go", "b.go"}})
	w.claim()
	w.promptHas("last working in a.go", "b.go")
	same(t, "a second report", refusal(w.do(Ended{Lease: stopped})), LeaseLost)
}

func TestSessionsThatWillNotLoad(t *testing.T) {
	w := worldIn(t, InProgress)
	w.finish(Ended{Failure: SessionLost})
	w.posted("starts a fresh one")
	w.promptHas("fresh session", "/agent start")
	w.finish(Ended{Failure: SessionLost})
	w.is(NeedInput)

	w = worldIn(t, InProgress)
	w.finish(Ended{Failure: SessionDamaged})
	w.is(NeedInput)
	w.request("resume", "")
	w.promptHas("You are resuming")
	w.finish(Ended{Failure: SessionDamaged})
	w.promptHas("fresh session")
}

func TestUseHandsTheRecordToAnotherAgent(t *testing.T) {
	w := askingWorld(t, Auto)
	w.finish(Ended{})
	w.say(bob, "/agent use Codex")
	same(t, "agent", w.run().Agent, "codex")
	w.promptHas("fresh session", "/agent start", "Which auth?")
}

func TestASessionThatTheProviderRefusesIsReplacedOnce(t *testing.T) {
	w := worldIn(t, InProgress)
	w.finish(Ended{Failure: SessionRefused, Reason: "Prompt is too long"})
	w.posted("The provider refuses the earlier session")
	w.promptHas("fresh session", "/agent start")
	w.finish(Ended{Failure: SessionRefused})
	w.is(NeedInput)

	w.say(bob, "/agent use claude")
	w.posted("starts again in a fresh session")
	w.promptHas("fresh session", "/agent start")
}

func TestAnOutageParksARunAFewTimes(t *testing.T) {
	w := worldIn(t, InProgress)
	for range maxOutageParkings {
		w.finish(Ended{Failure: ProviderDown})
		same(t, "reason", w.run().Reason, "the provider is overloaded or out of reach")
		w.Now = w.run().NotBefore
	}
	w.finish(Ended{Failure: ProviderDown})
	w.is(NeedInput)
}

func TestTheOperatorHearsOfALongWait(t *testing.T) {
	for wait, want := range map[time.Duration]bool{time.Hour: false, 72 * time.Hour: true} {
		w := worldIn(t, InProgress)
		writes := w.do(Ended{Lease: w.claim().Lease(), Failure: UsageLimit, RetryAt: w.Now.Add(wait)}).Writes
		same(t, "a notice", slices.ContainsFunc(writes, func(w Write) bool { return w.Kind == WriteNotice }), want)
	}
}

func TestCrashesGetThreeTries(t *testing.T) {
	w := worldIn(t, InProgress)
	same(t, "before the lease ends", refusal(w.do(LeaseExpired{w.run().Lease()})), Conflict)
	w.finish(Ended{Failure: Shutdown}) // uses no try
	for range maxCrashes + 1 {
		run := w.claim()
		w.is(InProgress)
		w.promptHas("interrupted")
		w.Now = run.LeaseUntil
		w.do(LeaseExpired{run.Lease()})
		same(t, "the frozen runner's report", refusal(w.do(Ended{Lease: run.Lease()})), LeaseLost)
	}
	w.is(NeedInput)
}

func TestUsageLimitParksWithBackoff(t *testing.T) {
	w := worldIn(t, InProgress)
	for _, wait := range []time.Duration{time.Minute, 2 * time.Minute, 4 * time.Minute} {
		w.finish(Ended{Failure: UsageLimit})
		same(t, "wait", w.run().NotBefore.Sub(w.Now), wait)
		same(t, "an early claim", refusal(w.do(Claim{RunID: w.run().ID})), Busy)
		w.Now = w.run().NotBefore
	}
}

func TestCaps(t *testing.T) {
	for want, set := range map[string]func(*world){
		"budget of $1.00":    func(w *world) { w.Board.Settings.BudgetUSD, w.Task.Spent.CostUSD = 1, 1 },
		"budget of 9 tokens": func(w *world) { w.Board.Settings.BudgetTokens, w.Task.Spent.UnpricedTokens = 9, 9 },
		"board's daily cap":  func(w *world) { w.Board.Settings.DailyUSD, w.BoardToday.CostUSD = 1, 1 },
		"server's daily cap": func(w *world) { w.Limits.DailyTokens, w.ServerToday.UnpricedTokens = 1, 1 },
		"automatic resumes": func(w *world) {
			w.Limits.AutoResumesPerHour = 1
			w.say(bob, "@agent first")
			w.finish(Ended{Failure: OtherFailure})
		},
	} {
		w := worldIn(t, NeedInput)
		set(w)
		w.say(bob, "@agent go")
		w.say(bob, "@agent go!")
		w.is(NeedInput)
		w.posted(want)
	}

	w := worldIn(t, InProgress)
	w.Board.Settings.BudgetUSD, w.Limits.MaxBudgetUSD = 1, 10
	w.finish(Ended{Usage: Usage{CostUSD: 2}})
	w.say(bob, "/agent resume with JWT")
	w.say(bob, "/agent budget 5")
	w.say(alice, "/agent budget 11")
	w.say(alice, "/agent budget NaN")
	w.is(NeedInput)
	w.say(alice, "/agent budget $5")
	w.is(InProgress)
	w.promptHas("with JWT")
}

func TestCapReachedWhileQueuedHoldsTheRun(t *testing.T) {
	w := newWorld(t)
	w.Board.Settings.DailyUSD = 5
	w.say(bob, "/agent start")
	w.BoardToday.CostUSD = 5
	w.do(Claim{RunID: w.run().ID})
	w.is(NeedInput)
	same(t, "the run", w.run().Status, Cancelled)
	w.posted("write `/agent start` after midnight")

	w.BoardToday = Usage{}
	w.say(bob, "/agent start")
	same(t, "the next day's run", w.claim().Status, Running)

	w = worldIn(t, NeedInput)
	w.Limits.AutoResumesPerHour = 1
	w.say(bob, "@agent go")
	same(t, "the last run under the hourly cap", w.claim().Status, Running)
}

func TestMentionThatWaitedOutAFailedRun(t *testing.T) {
	for followUp, want := range map[bool]Column{true: InProgress, false: NeedInput} {
		w := worldIn(t, InProgress)
		w.Board.Settings.FollowUp = followUp
		w.say(bob, "@agent use JWT")
		w.finish(Ended{Failure: OtherFailure})
		w.is(want)
		w.request("resume", "")
		w.promptHas("use JWT")
		w.finish(Ended{Failure: OtherFailure})
		w.is(NeedInput)
	}
}

func TestHoldAndGateOutliveTheLabel(t *testing.T) {
	w := askingWorld(t, Auto)
	w.Board.Settings.BudgetUSD = 1
	w.finish(Ended{Usage: Usage{CostUSD: 2}})
	w.say(bob, "/agent answer 1")
	w.do(w.label(Unlabeled, bob, "need-input"))
	w.say(bob, "/agent resume")
	w.is(NeedInput)
	w.say(alice, "/agent budget 5")
	w.promptHas("Answer: JWT")

	w = newWorld(t)
	w.say(bob, "/agent start plan-build-review")
	w.finish(Ended{})
	w.do(w.label(Unlabeled, bob, "need-input"))
	w.say(bob, "/agent resume")
	w.is(NeedInput)
	w.say(bob, "/agent approve")
	same(t, "stage", w.run().Stage, "build")
}

func TestTransferSaysWhatStaysBehind(t *testing.T) {
	w := worldIn(t, Review)
	moved := w.activity(ItemTransferred, alice)
	moved.MovedTo = &Place{Repo: Repo{ID: 2, Name: "acme/lib"}, Number: 7}
	w.do(moved)
	w.posted("stays on branch `agent/12-add-login`")
}

func TestFailedCheckDoesNotDisplaceAWaitingMention(t *testing.T) {
	w := worldIn(t, InProgress)
	w.Board.Settings.FollowUp = true
	w.say(bob, "@agent use JWT")
	failed := onPull(w.activity(CheckFailed, robot), false)
	failed.Check = &Check{Name: "lint", HeadSHA: "h0"}
	w.do(failed)
	w.finish(Ended{Failure: OtherFailure})
	w.is(InProgress)
	w.promptHas("use JWT", "lint")
}

func TestOvertakenTransferLeavesTheTaskAndItsWork(t *testing.T) {
	w := askingWorld(t, Auto)
	work, moved := w.Task.Work, w.activity(ItemTransferred, alice)
	moved.MovedTo, w.PlaceTaken = &Place{Repo: Repo{ID: 2, Name: "acme/lib"}, Number: 7}, true
	d := w.do(moved)
	w.is(NeedInput)
	w.posted("bot show acme/app#12")
	same(t, "place and work", []any{w.Task.BoardID, w.Task.Number, w.Task.Work}, []any{"1", 12, work})
	same(t, "notes for the agent, and label writes", []int{len(d.Notes), writes(d, WriteLabels)}, []int{0, 0})
}

func TestTakeOverNeedsASessionThatHasBegun(t *testing.T) {
	w := worldIn(t, Review)
	w.Board.Settings.Mode = Manual
	w.request("use", "codex")
	same(t, "refusal", refusal(w.do(TakeOver{By: alice, Host: "laptop"})), Conflict)
}

func TestHandoffWaitsForAStoppedAgentToExit(t *testing.T) {
	w := worldIn(t, InProgress)
	w.request("stop", "")
	handoff := Handoff{By: alice, Tool: "claude", Ref: "mine"}
	same(t, "while it exits", refusal(w.do(handoff)), Conflict)
	w.do(Ended{Lease: w.run().Lease()})
	same(t, "afterwards", w.do(handoff).Refusal, nil)
}

func TestWorkThatMayBeUnsavedIsNamed(t *testing.T) {
	ask := func(w *world) { w.do(Ask{Lease: w.run().Lease(), Text: "Which auth?"}) }
	stop := func(w *world) { w.request("stop", "") }
	crash := func(w *world) {
		w.Now = w.Now.Add(time.Hour)
		notes := w.do(LeaseExpired{w.run().Lease()}).Runs[0].Notes
		same(t, "the thread is told", strings.Contains(notes, "may not have saved"), true)
	}
	failToSave := func(w *world) { w.finish(Ended{Failure: OtherFailure}) }
	for _, steps := range [][2]func(*world){{ask, crash}, {stop, crash}, {crash, stop}, {ask, failToSave}} {
		w := worldIn(t, InProgress)
		steps[0](w)
		steps[1](w)
		w.request("resume", "JWT")
		w.promptHas("do that work again")
		w.finish(Ended{})
		w.request("resume", "")
		w.promptHas("!do that work again")
	}
}
