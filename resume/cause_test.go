package resume

import "testing"

// heldWorld returns a world in which bob's resume, written on the pull request, is held at the budget.
func heldWorld(t tester) *world {
	w := worldIn(t, Review)
	w.Board.Settings.BudgetUSD, w.Task.Spent.CostUSD = 5, 6
	w.do(onPull(w.comment(bob, "/agent resume"), false))
	w.posted("budget")
	return w
}

func TestCommandsAfterAReleasedHoldAreStillTheirAuthors(t *testing.T) {
	w := heldWorld(t)
	d := w.say(alice, "/agent budget 20\n/agent stop\n/agent mode command")
	var who []string
	for _, entry := range d.History {
		who = append(who, entry.Action+" "+entry.ActorDetail)
	}
	same(t, "history", who, []string{"budget_changed alice", "resumed bob", "stopped alice", "mode_changed alice"})
	same(t, "reason", w.Task.WaitReason, "stopped by alice")
	same(t, "mode", d.Mode, OnCommand)
}

func TestRepliesStayInTheThreadOfTheirComment(t *testing.T) {
	w := heldWorld(t)
	w.say(alice, "/agent budget 5.5")
	for _, post := range w.posts {
		if post.Key == "reply:"+w.record[len(w.record)-1].Key() {
			same(t, "the thread", post.Thread, Thread{})
			return
		}
	}
	t.Errorf("alice got no reply: %+v", w.posts)
}

func TestOneCommandDoesNotColourTheNext(t *testing.T) {
	w := askingWorld(t, Auto)
	w.finish(Ended{})
	both := w.comment(alice, "/agent answer 1\n/agent stop\n/agent resume")
	w.do(both)
	same(t, "the last run's trigger", []any{w.run().Trigger.Kind, w.run().Trigger.Seq}, []any{ByResume, both.Comment.Seq})
}
