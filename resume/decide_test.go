package resume

import (
	"flag"
	"testing"

	"pgregory.net/rapid"
)

// The world checks each decision: one live run and one pending question at most,
// a column that history explains, and Decide's input untouched.
func TestAnyOrderOfEvents(t *testing.T) {
	checkProperty(t, func(t *rapid.T) {
		w := anyWorld(t)
		var events []Event
		for range 100 {
			events = append(events, anyEvent(t, w))
			if oneOf(t, true, true, false) { // else it is late, or lost
				w.do(events[len(events)-1])
			}
			if oneOf(t, false, false, true) {
				w.do(oneOf(t, events...))
			}
			if len(w.runs) > 0 && w.run().Status == Queued && w.do(Claim{RunID: w.run().ID}).Refusal == nil {
				w.do(Plan{Lease: w.run().Lease(), Templates: BuiltInTemplates()})
				w.prompt()
			}
		}
	})
}

// checkProperty is rapid.Check with a fixed seed, unless one is given.
func checkProperty(t *testing.T, property func(*rapid.T)) {
	if flag.Lookup("rapid.seed").Value.String() == "0" {
		same(t, "seeding", flag.Set("rapid.seed", "1"), nil)
	}
	rapid.Check(t, property)
}

func anyWorld(t *rapid.T) *world {
	w := rapid.SampledFrom([]func(tester) *world{
		newWorld, awaitingWorld, func(t tester) *world { return askingWorld(t, Auto) }, func(t tester) *world { return worldIn(t, Review) },
	}).Draw(t, "world")(t)
	w.Board.Settings.Mode = oneOf(t, Auto, Auto, OnCommand, Manual)
	w.Board.Settings.FollowUp = oneOf(t, true, false)
	return w
}

func oneOf[T any](t *rapid.T, choices ...T) T {
	return choices[rapid.IntRange(0, len(choices)-1).Draw(t, "choice")]
}

func anyEvent(t *rapid.T, w *world) Event {
	var lease Lease
	for _, run := range w.runs {
		if run.leased() {
			lease = run.Lease()
		}
	}
	w.labels = oneOf(t, nil, nil, []string{"need-input"})
	switch oneOf(t, "comment", "runner", "comment", "runner", "label", "state", "other") {
	case "comment":
		return w.comment(oneOf(t, alice, alice, alice, stranger), oneOf(t, "@agent 1", "/agent resume", "/agent approve", "/agent start",
			"/agent start plan-build-review", "/agent answer 2", "/agent block Why?", "/agent stop", "/agent use codex", "/agent reject no",
			"/agent process pause", "/agent process continue", "/agent budget 3", "/agent stop\n/agent resume",
			"/agent process pause\n/agent resume\n/agent process continue\n/agent approve"))
	case "runner":
		failure := oneOf(t, "", "", "", OtherFailure, SessionLost, SessionDamaged, SessionRefused, UsageLimit, ProviderDown, Shutdown)
		return oneOf[Event](t, Ended{Lease: lease, Failure: failure, Usage: Usage{CostUSD: 1}, Unapproved: oneOf(t, "", "abc")},
			SessionOpened{Lease: lease, Ref: "ref"}, Ask{Lease: lease, Text: "Which?"}, LeaseExpired{lease})
	case "label":
		return w.label(oneOf(t, Labeled, Unlabeled), alice, oneOf(t, "need-input", "agent"))
	case "state":
		a := w.activity(oneOf(t, ItemReopened, ItemReopened, ItemClosed), alice)
		return oneOf(t, a, onPull(a, false), onPull(a, true))
	default:
		check := onPull(w.activity(CheckFailed, robot), false)
		check.Check = &Check{HeadSHA: w.NewID()}
		return oneOf[Event](t, check, Due{}, TakeOver{By: alice}, Link{By: alice, Tool: "claude", Ref: "mine", Host: "laptop"})
	}
}
