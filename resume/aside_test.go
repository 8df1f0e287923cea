package resume

import (
	"strings"
	"testing"
)

// standing is all that an aside must leave alone.
func (w *world) standing() []any {
	t := w.Task
	return []any{t.Column, t.WaitReason, t.Sessions, t.Work, t.Brief, t.Gate, t.Process, t.LastRunID, t.Memory.Given, w.Question}
}

func (w *world) endAside(e Ended) Decision {
	w.t.Helper()
	run, _ := State{Runs: w.runs}.liveAside()
	if run.Status == Queued {
		run = w.do(Claim{RunID: run.ID, Node: "one"}).Runs[0]
	}
	e.Lease, e.Read = run.Lease(), true
	w.do(SessionOpened{Lease: e.Lease, Ref: "its-own"})
	return w.do(e)
}

func waitingWorld(t tester) *world {
	w := askingWorld(t, Auto)
	w.finish(Ended{})
	return w
}

func TestAnAsideLeavesItsTaskAsItWas(t *testing.T) {
	for name, w := range map[string]*world{"new": newWorld(t), "asking": waitingWorld(t), "review": worldIn(t, Review), "done": worldIn(t, Done)} {
		before := w.standing()
		for i, e := range []Ended{
			{Summary: "Because of the cache."}, {}, {Failure: OtherFailure, Reason: "no"}, {Failure: MergeConflict}, {Failure: SessionLost},
		} {
			w.say(bob, "/agent ask 1\nand why?")
			w.promptHas("throw-away", "Add login", "Answer this question", `from="bob"`, "1\nand why?", "!committed and pushed")
			e.Usage.CostUSD = 1
			w.endAside(e)
			same(t, name, []any{w.run().Status == Completed, w.Task.Spent.CostUSD}, []any{i == 0, float64(i + 1)})
		}
		w.say(bob, "/agent ask why?")
		w.promptHas("Because of the cache.")
		w.say(bob, "/agent stop")
		same(t, name, w.run().Status, Cancelled)
		same(t, name, w.standing(), before)
	}
}

func TestAnAnswerDuringAnAsideGoesToTheSessionThatAsked(t *testing.T) {
	w := waitingWorld(t)
	w.say(bob, "/agent review")
	aside := w.claim()
	w.say(alice, "@agent 2")
	w.say(alice, "@agent and be quick")
	w.is(InProgress)
	same(t, "the work's claim", refusal(w.do(Claim{RunID: w.run().ID})), Busy)
	d := w.endAside(Ended{Failure: UsageLimit, Reason: "later", Findings: &Findings{Commit: "h0", Comments: []LineComment{{Path: "a.go", Line: 3, Body: "Not locked."}}}})
	same(t, "the review", []any{aside.Aside.Review, writes(d, WriteReview), d.Runs[0].Status}, []any{13, 1, Completed})
	w.claim()
	w.promptHas("resuming", "Cookies", "be quick", "a.go:3: Not locked.")
}

func TestAsidesWaitTheirTurn(t *testing.T) {
	w := worldIn(t, InProgress)
	w.say(bob, "/agent ask first\n/agent review\n/agent ask third")
	same(t, "the last run", w.run().Aside, nil)
	w.finish(Ended{})
	same(t, "the first", *w.run().Aside, Aside{Text: "first"})
	w.endAside(Ended{Failure: Shutdown})
	w.endAside(Ended{Summary: "So.", Usage: Usage{CostUSD: 3}})
	same(t, "the second", *w.run().Aside, Aside{Review: 13})

	w.Board.Settings.BudgetUSD = 2
	w.do(Claim{RunID: w.run().ID})
	w.do(Claim{RunID: w.run().ID})
	same(t, "the third", []any{w.run().Aside.Text, w.run().Status, strings.Contains(w.run().Reason, "budget")}, []any{"third", Cancelled, true})
	w.is(Review)
}
