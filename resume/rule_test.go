package resume

import (
	"strings"
	"testing"
)

func TestMentionResumesWhenAllFiveConditionsHold(t *testing.T) {
	w := worldIn(t, NeedInput)
	mention := w.comment(bob, "@agent use JWT")
	d := w.do(mention)
	same(t, "history", d.History, []HistoryEntry{{
		Timestamp: w.Now, Action: "auto_resumed", Actor: "system", ActorDetail: "auto-resume",
		Changes: map[string]Change{"column": {From: "need_input", To: "in_progress"}}, Metadata: Metadata{TriggerComment: mention.Comment.ID},
	}})
	same(t, "reactions and label writes", []int{writes(d, WriteReaction), writes(d, WriteLabels)}, []int{1, 1})
	same(t, "resumed from", w.run().ResumedFrom, w.runs[0].ID)
	w.promptHas("You are resuming", "Add login", "use JWT", "!/agent start")
}

func TestEachConditionAloneStopsAResume(t *testing.T) {
	for name, test := range map[string]struct {
		by      Actor
		body    string
		column  Column
		change  func(*world)
		replies []string
	}{
		"1: a bot":       {robot, "@agent go", NeedInput, nil, nil},
		"1: a stranger":  {stranger, "@agent go", NeedInput, nil, nil},
		"2: no mention":  {bob, "> @agent go", NeedInput, nil, nil},
		"3: in review":   {bob, "@agent go", Review, nil, []string{"not waiting for input"}},
		"3: in todo":     {bob, "@agent go", Todo, nil, []string{"not waiting for input"}},
		"3: in progress": {bob, "@agent go", InProgress, nil, []string{"is waiting"}},
		"3: done":        {bob, "@agent go", Done, nil, []string{"is done"}},
		"4: no session":  {bob, "@agent go", NeedInput, func(w *world) { w.Task.Sessions = nil }, []string{"no agent session"}},
		"5: command":     {bob, "@agent go", NeedInput, func(w *world) { w.Board.Settings.Mode = OnCommand }, []string{"/agent resume"}},
		"5: manual":      {bob, "@agent go", NeedInput, func(w *world) { w.Board.Settings.Mode = Manual }, []string{"bot resume acme/app#12\n"}},
	} {
		t.Run(name, func(t *testing.T) {
			w := worldIn(t, test.column)
			if test.change != nil {
				test.change(w)
			}
			for range 2 { // the hint comes once
				same(t, "runs", w.say(test.by, test.body).Runs, nil)
			}
			w.is(test.column)
			w.posted(test.replies...)
		})
	}
}

func TestExplicitRequestsByMode(t *testing.T) {
	for mode, want := range map[Mode]Column{Manual: NeedInput, OnCommand: InProgress, Auto: InProgress} {
		for _, command := range []Command{{Verb: "resume"}, {Verb: "answer", Args: "1"}} {
			for _, inThread := range []bool{true, false} {
				w := askingWorld(t, mode)
				w.finish(Ended{})
				var event Event = Request{By: bob, Command: command}
				if inThread {
					event = w.comment(bob, "/agent "+command.Verb+" "+command.Args)
				}
				d := w.do(event)
				w.is(want)
				same(t, "recorded", len(d.History) > 0, true)
				same(t, "gives the command", strings.Contains(d.Reply, "bot resume"), mode == Manual)
			}
		}
	}
}

func TestTableOfMoves(t *testing.T) {
	says := func(body string) func(*world) Event { return func(w *world) Event { return w.comment(bob, body) } }
	const todo, work, wait, review, done = Todo, InProgress, NeedInput, Review, Done
	for name, test := range map[string]struct {
		event func(*world) Event
		to    [5]Column // from each of Columns
	}{
		"start":              {says("/agent start"), [5]Column{work, work, work, work, done}},
		"start label":        {func(w *world) Event { return w.label(Labeled, bob, "Agent") }, [5]Column{work, work, work, work, done}},
		"a triager's label":  {func(w *world) Event { return w.label(Labeled, stranger, "agent") }, [5]Column(Columns())},
		"resume":             {says("/agent resume"), [5]Column{work, work, work, work, done}},
		"stop":               {says("/agent stop"), [5]Column{todo, wait, wait, review, done}},
		"block":              {says("/agent block Why?"), [5]Column{wait, wait, wait, wait, done}},
		"need-input added":   {func(w *world) Event { return w.label(Labeled, bob, "need-input") }, [5]Column{wait, wait, wait, wait, done}},
		"need-input removed": {func(w *world) Event { return w.label(Unlabeled, bob, "need-input") }, [5]Column{todo, work, todo, review, done}},
		"our own label":      {func(w *world) Event { return w.label(Labeled, robot, "need-input") }, [5]Column(Columns())},
		"run completes":      {func(w *world) Event { return Ended{Lease: w.run().Lease()} }, [5]Column{todo, review, wait, review, done}},
		"run fails":          {func(w *world) Event { return Ended{Lease: w.run().Lease(), Failure: OtherFailure} }, [5]Column{todo, wait, wait, review, done}},
		"closed":             {func(w *world) Event { return w.activity(ItemClosed, bob) }, [5]Column{done, done, done, done, done}},
		"merged":             {func(w *world) Event { return onPull(w.activity(ItemClosed, bob), true) }, [5]Column{done, done, done, done, done}},
		"closed unmerged":    {func(w *world) Event { return onPull(w.activity(ItemClosed, bob), false) }, [5]Column{todo, todo, todo, todo, done}},
		"reopened":           {func(w *world) Event { return w.activity(ItemReopened, bob) }, [5]Column{todo, work, wait, review, todo}},
		"a late uninstall":   {func(*world) Event { return Activity{Kind: BoardLost} }, [5]Column(Columns())},
	} {
		for i, from := range Columns() {
			t.Run(name+" in "+string(from), func(t *testing.T) {
				w := worldIn(t, from)
				sessions := w.Task.Sessions
				w.do(test.event(w))
				w.is(test.to[i])
				same(t, "sessions", w.Task.Sessions, sessions)
			})
		}
	}
}

func TestLateDeliveries(t *testing.T) {
	t.Run("a comment overtakes its label", func(t *testing.T) {
		for _, dropped := range []bool{false, true} {
			w := worldIn(t, Review)
			w.Task.Memory.LabelDropped, w.labels = dropped, []string{"Need-Input"}
			labeled := w.label(Labeled, bob, "need-input")
			w.say(bob, "@agent go")
			w.do(labeled)
			w.is(InProgress)
			w.do(labeled)
			same(t, "runs", len(w.runs), 2)
			w.is(InProgress)
		}
	})
	t.Run("a payload shows the label that we removed", func(t *testing.T) {
		w := worldIn(t, NeedInput)
		w.labels = []string{"need-input"}
		w.say(bob, "@agent go")
		w.finish(Ended{})
		w.say(bob, "@agent more")
		w.is(Review)
	})
	t.Run("a removal from before a question", func(t *testing.T) {
		w := worldIn(t, NeedInput)
		removed := w.label(Unlabeled, bob, "need-input")
		w.say(bob, "/agent block Why?")
		w.do(removed)
		w.is(NeedInput)
	})
	t.Run("a close and reopening from before a resume", func(t *testing.T) {
		w := worldIn(t, NeedInput)
		closed, reopened := w.activity(ItemClosed, bob), w.activity(ItemReopened, bob)
		w.say(bob, "@agent go")
		w.do(closed)
		w.do(reopened)
		w.is(InProgress)
	})
	t.Run("our pull request's reopening overtakes its close", func(t *testing.T) {
		w := worldIn(t, Review)
		closed := onPull(w.activity(ItemClosed, bob), false)
		w.do(onPull(w.activity(ItemReopened, bob), false))
		w.do(closed)
		w.is(Review)
	})
	t.Run("a comment on a deleted issue", func(t *testing.T) {
		w := worldIn(t, NeedInput)
		late := w.comment(bob, "/agent resume")
		same(t, "writes", w.do(w.activity(ItemDeleted, bob)).Writes, nil)
		w.do(late)
		w.is(Done)
	})
	t.Run("a comment from before a transfer", func(t *testing.T) {
		w := worldIn(t, NeedInput)
		late, moved := w.comment(bob, "@agent go"), w.activity(ItemTransferred, bob)
		moved.MovedTo = &Place{Repo: Repo{ID: 2, Name: "acme/lib"}, Number: 7}
		w.do(moved)
		same(t, "a repeat's history", w.do(moved).History, nil)
		w.do(late)
		same(t, "pull request and thread", []int{w.Task.Work.PullNumber, w.run().Trigger.Thread.Pull}, []int{0, 0})
	})
}

func TestOncePerComment(t *testing.T) {
	edit := func(w *world, a Activity, by Actor, body string) {
		edited := w.comment(by, body)
		edited.Kind, edited.Previous, edited.Comment.ID, edited.Comment.Author = CommentEdited, &a.Comment.Body, a.Comment.ID, a.Sender
		w.do(edited)
	}
	w := worldIn(t, NeedInput)
	plain := w.comment(bob, "use JWT")
	edit(w, plain, alice, "@agent use JWT")
	w.is(NeedInput)
	edit(w, plain, bob, "@agent use JWT")
	w.is(InProgress)
	w.finish(Ended{Failure: OtherFailure})
	edit(w, plain, bob, "@agent use JWT, really")
	w.is(NeedInput)

	command := w.comment(bob, "/agent resume")
	w.do(command)
	w.finish(Ended{Failure: OtherFailure})
	w.do(command)
	w.is(NeedInput)
}

func TestMentionsInQuickSuccession(t *testing.T) {
	w := worldIn(t, NeedInput)
	first, second := w.comment(bob, "@agent one"), w.comment(bob, "@agent two")
	w.do(first)
	w.say(bob, "@agent three")
	w.claim()
	w.do(second)
	w.posted()
	w.say(bob, "@agent four")
	w.posted("is waiting")
	same(t, "runs", len(w.runs), 2)
	w.promptHas("@agent one", "@agent two", "@agent three", "!four")
	w.finish(Ended{})
	w.is(Review)
	w.say(bob, "/agent resume")
	w.promptHas("four", "!three")
}

func TestFollowUp(t *testing.T) {
	w := newWorld(t)
	w.Board.Settings.FollowUp = true
	w.say(bob, "@agent take this")
	w.claim()
	w.say(bob, "@agent and this")
	w.finish(Ended{})
	w.promptHas("and this", "!take this")
	w.finish(Ended{})
	w.is(Review)
	w.say(bob, "@agent one more thing")
	w.is(InProgress)

	for followUp, want := range map[bool]Column{false: Review, true: InProgress} {
		w = worldIn(t, Review)
		w.Board.Settings.FollowUp = followUp
		review := onPull(w.comment(bob, "Not like this"), false)
		review.Comment.ChangesRequested = true
		w.do(review)
		w.is(want)
	}
}

func TestFailedChecksGetThreeTries(t *testing.T) {
	w := worldIn(t, Review)
	w.Board.Settings.FollowUp = true
	fail := func(head, name string) {
		a := onPull(w.activity(CheckFailed, robot), false)
		a.Check = &Check{Name: name, HeadSHA: head, Output: name + " is red"}
		w.do(a)
	}
	for _, head := range []string{"h1", "h2", "h3"} {
		fail(head, "test")
		fail(head, "lint")
		w.promptHas("test is red", "lint is red")
		w.finish(Ended{})
	}
	fail("h4", "test")
	w.is(NeedInput)
	same(t, "runs, and where the question goes", []int{len(w.runs), w.Question.Thread.Pull}, []int{4, 13})
}

func TestLocalBoardNeedsNoGitHub(t *testing.T) {
	w := newWorld(t)
	w.Board = Board{ID: "local", Prefix: "WRK", Status: BoardActive, Settings: Settings{Mode: Auto}}
	say := func(by Actor) Decision {
		a := w.comment(by, "@agent use JWT")
		a.Item, a.Comment.Kind = Item{}, LocalComment
		return w.do(a)
	}
	same(t, "a start without a repository", refusal(w.request("start", "")), Conflict)
	same(t, "the hint names the task", strings.Contains(say(alice).Reply, "bot session link WRK-12"), true)
	w.do(Link{By: alice, Tool: "claude-code", Ref: "mine", Host: "laptop"})
	w.request("block", "What should I do?")
	say(Actor{Kind: Agent, Login: "claude"})
	w.is(NeedInput)
	same(t, "writes", say(alice).Writes, nil)
	same(t, "action, agent and branch", []string{w.history[len(w.history)-1].Action, w.run().Agent, w.Task.Work.Branch}, []string{"auto_resumed", "claude", ""})
}
