package resume

import "testing"

func (w *world) runsStage(stage, agent string, templates ...Template) {
	w.t.Helper()
	run := w.claim(templates...)
	same(w.t, "stage and agent", []string{run.Stage, run.Agent}, []string{stage, agent})
}

func awaitingWorld(t tester) *world {
	w := newWorld(t)
	w.say(alice, "/agent start plan-build-review")
	w.finish(Ended{})
	return w
}

func TestApprovalsAndBoundedReturns(t *testing.T) {
	w := awaitingWorld(t)
	w.say(bob, "@agent looks good")
	w.say(bob, "/agent resume")
	w.is(NeedInput)
	early := w.comment(bob, "/agent approve")
	w.say(bob, "/agent reject too vague")
	w.runsStage("plan", "claude")
	w.promptHas("too vague")
	w.finish(Ended{})
	w.do(early)
	w.is(NeedInput)
	w.tick(bob, w.Task.Gate.Key, "x ")
	for range 3 {
		w.runsStage("build", "claude")
		w.finish(Ended{})
		w.runsStage("review", "claude")
		w.finish(Ended{Summary: "**Verdict:** changes"})
	}
	w.is(Review)
	w.request("resume", "")
	w.runsStage("", "claude")
}

func TestResumeByProcessState(t *testing.T) {
	pair := Template{Name: "pair", Stages: []Stage{{Name: "write", Agents: []string{"claude", "codex"}}, {Name: "check"}}}
	interrupted := func() *world {
		w := newWorld(t)
		w.request("start", "pair")
		w.finish(Ended{}, pair)
		w.finish(Ended{Failure: OtherFailure}, pair)
		return w
	}
	w := interrupted()
	w.say(bob, "@agent go")
	w.runsStage("write", "codex", pair)
	w.promptHas("resuming this stage", ".reprise/plan/")

	for _, left := range []Template{{Name: "other"}, {Name: "pair", Stages: pair.Stages[1:]}} {
		w = interrupted()
		w.say(bob, "@agent go")
		w.runsStage("", "claude", left)
		w.posted("no longer exists")
	}

	w = interrupted()
	w.request("process", "pause")
	w.say(bob, "@agent go")
	w.runsStage("", "claude", pair)
	w.finish(Ended{})
	w.request("process", "continue")
	w.runsStage("write", "codex", pair)
}

func TestNoApprovalWhileAnAgentWorks(t *testing.T) {
	w := awaitingWorld(t)
	w.request("process", "pause")
	w.request("resume", "")
	w.request("process", "continue")
	same(t, "refusals", []RefusalKind{refusal(w.request("approve", "")), refusal(w.request("reject", "no"))}, []RefusalKind{Conflict, Conflict})
}

func TestLinkEndsAProcessAndTakesItsQuestion(t *testing.T) {
	w := awaitingWorld(t)
	w.request("block", "Which?")
	w.do(Link{By: alice, Tool: "codex", Ref: "mine", Host: "laptop"})
	same(t, "a stage's run finishes", w.Task.Finishes(w.run(), ""), false)
	w.request("answer", "this")
	same(t, "session", w.Task.SessionOf(w.run()).Ref, "mine")
}

func TestForkWaitsForApprovalOfItsCommit(t *testing.T) {
	w := worldIn(t, InProgress)
	early := w.comment(bob, "/agent approve")
	w.finish(Ended{Unapproved: "abc"})
	w.do(early)
	w.is(NeedInput)
	w.say(bob, "/agent approve")
	same(t, "approval", []any{w.Task.Work.Approved, w.run().Trigger.Kind}, []any{"abc", ByPublish})
}

func TestUnknownProcessFailsWithTheKnownOnes(t *testing.T) {
	w := newWorld(t)
	w.request("start", "plan")
	w.claim()
	w.is(NeedInput)
	same(t, "reason", w.Task.WaitReason, `there is no process named "plan"; start again with one of brainstorm, plan-build-review`)
}
