package resume

import (
	"strings"
	"testing"
)

func pausedWorld(t tester, mode Mode, options ...Option) *world {
	w := worldIn(t, InProgress)
	w.Board.Settings.Mode = mode
	w.do(Ask{Lease: w.run().Lease(), Text: "Which?", Options: options})
	w.finish(Ended{})
	return w
}

var workers = []Option{{Label: "4 workers"}, {Label: "8 workers"}, {Label: "16 workers", Value: "2"}}

func TestAnAnswerBelongsToWhoWroteIt(t *testing.T) {
	for name, passOn := range map[string]func(*world) Decision{
		"a command":   func(w *world) Decision { return w.say(alice, "/agent resume") },
		"the button":  func(w *world) Decision { return w.request("resume", "") },
		"a box":       func(w *world) Decision { return w.tick(alice, w.posts[0].Key, "x ") },
		"a new start": func(w *world) Decision { return w.do(w.label(Labeled, alice, "agent")) },
	} {
		w := pausedWorld(t, OnCommand)
		w.say(bob, "@agent Yes")
		w.say(alice, "No, keep it")
		d := passOn(w)
		same(t, name+": who answered and who resumed",
			[]string{d.Questions[0].RespondedBy.Login, d.History[0].ActorDetail, d.History[1].ActorDetail, w.run().Trigger.By.Login},
			[]string{"bob", "bob", "alice", "alice"})
		w.promptHas("No, keep it", `from="claude" role="agent">`+"\nQuestion: Which?", `from="bob">`+"\nAnswer: Yes", "`alice` has now passed it on")
	}
}

func TestABoxAnswersOnlyWithWhatItShows(t *testing.T) {
	w := pausedWorld(t, OnCommand, workers...)
	w.say(bob, "@agent 1")
	second := w.comment(alice, "@agent 2")
	w.do(second)
	bobs, alices := w.posts[0], w.posts[1]
	same(t, "the boxes", []string{bobs.Quote, bobs.Box, alices.Quote}, []string{"4 workers", "Resume with this answer by bob", "8 workers"})

	w.posts = nil
	same(t, "what the older box settles", w.tick(bob, bobs.Key, "x ").Questions, nil)
	w.posted("out of date")

	second.Kind, second.Previous, second.Comment.Body = CommentEdited, new("@agent 2"), "@agent none"
	w.do(second)
	same(t, "the box after an edit", []string{w.posts[0].Key, w.posts[0].Quote}, []string{alices.Key, "none"})
	w.say(bob, "@agent")
	same(t, "the box of a bare mention", w.posts[1].Box, "Withdraw the question and resume")
}

func TestANumberThatPicksAnOptionReachesTheAgentToo(t *testing.T) {
	w := pausedWorld(t, Auto, workers...)
	w.request("answer", "1")
	w.promptHas(`Answer: 4 workers. The reply as typed was "1"`)

	w = pausedWorld(t, Auto, workers...)
	w.say(bob, "@agent 2")
	w.promptHas(`Answer: 8 workers. The reply as typed was "2"`)
}

func TestOwnWordsNameNoOption(t *testing.T) {
	w := pausedWorld(t, Auto, workers...)
	d := w.do(Request{By: bob, Command: Command{Verb: "answer"}, OwnWords: "2\n"})
	same(t, "the answer", d.Questions[0].Answer(), "2")
	w.promptHas("Answer: 2\n", "!workers")
}

func TestARemarkGoesAlong(t *testing.T) {
	w := pausedWorld(t, Auto, workers...)
	w.do(Request{By: bob, Command: Command{Verb: "answer", Args: "4 workers"}, OwnWords: "/agent stop is not meant"})
	w.promptHas("Answer: 4 workers", "/agent stop is not meant")
	same(t, "the thread's copy", w.posts[0].Quote, "/agent stop is not meant")

	w = awaitingWorld(t)
	w.request("approve", "Keep the old route")
	w.promptHas(`from="alice">` + "\nKeep the old route")
}

func TestARequestCountsOnlyForWhatWasSeen(t *testing.T) {
	for verb, test := range map[string]struct {
		world  func(tester) *world
		change func(*world)
	}{
		"approve": {awaitingWorld, func(w *world) { w.request("reject", "no"); w.finish(Ended{}) }},
		"stop":    {func(t tester) *world { return worldIn(t, InProgress) }, func(w *world) { w.finish(Ended{}); w.request("resume", "") }},
		"resume":  {func(t tester) *world { return pausedWorld(t, OnCommand) }, func(w *world) { w.say(bob, "@agent Yes") }},
		"start":   {func(t tester) *world { return worldIn(t, NeedInput) }, func(w *world) { w.request("block", "Which?") }},
	} {
		w := test.world(t)
		stale := Request{By: alice, Command: Command{Verb: verb}, Seen: w.Standing()}
		test.change(w)
		same(t, verb+" from a stale page", w.do(stale).Refusal, &Refusal{Kind: Conflict, Message: changedText})

		fresh := stale
		fresh.Seen = w.Standing()
		same(t, verb+" from a fresh page", w.do(fresh).Refusal, nil)
		same(t, verb+" repeated", refusal(w.do(fresh)), Conflict)
	}
}

func TestACommentFromAStalePageSteersNothing(t *testing.T) {
	w := pausedWorld(t, Auto)
	seen := w.Standing()
	w.request("block", "Another?")
	for _, body := range []string{"@agent Yes", "/agent stop", "Just a thought"} {
		a := w.comment(bob, body)
		a.Item, a.Comment.Kind, a.Seen = Item{}, LocalComment, seen
		same(t, body+" is refused", w.do(a).Refusal != nil, strings.Contains(body, "agent"))
	}
}

func TestAnIndentedAnswerKeepsItsIndent(t *testing.T) {
	const code = "    if done:\n        return"
	for _, body := range []string{"@agent\n\n" + code, "@agent: \r\n\r\n" + code, code + "\n\n@agent", "/agent answer\n\n" + code, "/agent resume \n\n" + code + "\n"} {
		w := pausedWorld(t, Auto)
		same(t, "the answer in "+body, w.say(bob, body).Questions[0].Answer(), code)
	}
}
