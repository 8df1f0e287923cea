package resume

import "testing"

func TestAChangedLimitFreesTheTaskThatItHeld(t *testing.T) {
	for name, set := range map[string]func(*world, int64){
		"dollars":          func(w *world, n int64) { w.Board.Settings.BudgetUSD = float64(n) },
		"less than a cent": func(w *world, n int64) { w.Board.Settings.BudgetUSD = float64(n) / 10000 },
		"tokens":           func(w *world, n int64) { w.Board.Settings.BudgetTokens = n },
		"the board's day":  func(w *world, n int64) { w.Board.Settings.DailyUSD = float64(n) },
		"the server's day": func(w *world, n int64) { w.Limits.DailyTokens = n },
	} {
		t.Run(name, func(t *testing.T) {
			w := worldIn(t, NeedInput)
			used := Usage{CostUSD: 6, UnpricedTokens: 6}
			w.Task.Spent, w.BoardToday, w.ServerToday = used, used, used
			set(w, 4)
			w.say(bob, "/agent resume")
			same(t, "with the same limit", w.do(LimitsChanged{By: alice}).Outcome, "nothing to do")

			set(w, 5)
			w.do(LimitsChanged{By: alice})
			w.is(NeedInput)
			same(t, "once the reason names the new limit", w.do(LimitsChanged{By: alice}).Outcome, "nothing to do")

			set(w, 0)
			w.do(LimitsChanged{By: alice})
			w.is(InProgress)
			same(t, "who resumed", w.run().Trigger.By.Login, "bob")
		})
	}
}

func TestARaisedBudgetContinuesTheRunThatItEnded(t *testing.T) {
	for mode, want := range map[Mode]Column{OnCommand: InProgress, Manual: NeedInput} {
		w := worldIn(t, Review)
		w.Board.Settings.BudgetUSD = 5
		w.say(bob, "/agent resume")
		used := Usage{CostUSD: 6}
		w.finish(Ended{Failure: OtherFailure, Usage: used, Reason: "the agent was stopped because " + w.Task.OverBudget(w.Board.Settings, used)})
		w.Board.Settings.BudgetUSD, w.Board.Settings.Mode = 50, mode
		w.do(LimitsChanged{By: alice})
		w.is(want)
		same(t, "a second time", w.do(LimitsChanged{}).Outcome, "nothing to do")
	}
}

func TestAChangedLimitLeavesOtherWaitsAlone(t *testing.T) {
	w := worldIn(t, NeedInput)
	w.Board.Settings.BudgetUSD = 50
	same(t, "outcome", w.do(LimitsChanged{By: alice}).Outcome, "nothing to do")
}
