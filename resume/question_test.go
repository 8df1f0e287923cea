package resume

import (
	"strings"
	"testing"
	"time"
)

func TestFirstAnswerWins(t *testing.T) {
	for body, want := range map[string]string{
		"@agent 1": "jwt", "@agent cookies.": "Cookies", "/agent answer #2": "Cookies", "@agent 3": "3", "/agent resume neither": "neither",
	} {
		w := askingWorld(t, Auto)
		id := w.Question.ID
		w.finish(Ended{})
		same(t, "the run", []string{string(w.run().Status), w.run().Reason, w.run().QuestionID}, []string{"paused", AwaitingUserInput, id})
		q := w.say(bob, body).Questions[0]
		same(t, body, []any{q.Status, q.Response, q.RespondedBy, q.RespondedAt}, []any{Answered, want, bob, w.Now})
		w.promptHas("Which auth?", want, "Carry on")
		same(t, "a second answer", refusal(w.do(Request{By: alice, Command: Command{Verb: "answer", Args: "2"}, QuestionID: id})), Conflict)
	}
}

func TestBadQuestionsAreRefused(t *testing.T) {
	for want, ask := range map[string]Ask{
		"empty":       {Text: " \n"},
		"shorten":     {Text: strings.Repeat("é", maxQuestionLength+1)},
		"at most":     {Text: "?", Options: make([]Option, maxOptions+1)},
		"no label":    {Text: "?", Options: []Option{{Value: "a"}}},
		"share":       {Text: "?", Options: []Option{{Label: "a"}, {Label: "b", Value: " A"}}},
		"description": {Text: "?", Options: []Option{{Label: "a", Description: strings.Repeat("x", maxDescriptionLength+1)}}},
	} {
		w := worldIn(t, InProgress)
		ask.Lease = w.run().Lease()
		if d := w.do(ask); refusal(d) != Invalid || !strings.Contains(d.Refusal.Message, want) {
			t.Errorf("got refusal %v, want one with %q", d.Refusal, want)
		}
	}
}

func TestAnswerIsHeldUntilTheRunHasPaused(t *testing.T) {
	w := askingWorld(t, Auto)
	same(t, "through the API", refusal(w.request("answer", "1")), Conflict)
	same(t, "runs", w.say(bob, "@agent 1").Runs, nil)
	w.finish(Ended{})
	same(t, "trigger", w.run().Trigger.Kind, ByAnswer)

	w = askingWorld(t, Manual)
	w.say(bob, "/agent answer 1")
	w.finish(Ended{})
	w.posted("bot resume")
}

func TestCommentNeverAnswersALaterQuestion(t *testing.T) {
	for _, body := range []string{"@agent 1", "/agent answer 1", "/agent resume 1"} {
		w := worldIn(t, InProgress)
		early := w.comment(bob, body)
		w.do(Ask{Lease: w.run().Lease(), Text: "Which?"})
		w.finish(Ended{})
		w.do(early)
		w.is(NeedInput)
		w.posted("has asked a question since")
	}
}

func TestTicks(t *testing.T) {
	w := askingWorld(t, OnCommand)
	w.finish(Ended{})
	key := questionWrite(*w.Question).Key
	same(t, "a stranger's tick", w.tick(stranger, key, "x ").Writes, nil)
	same(t, "repairs", writes(w.tick(bob, key, "xx"), WriteQuestion), 1)
	w.posted("choose one")
	same(t, "response", w.tick(bob, key, " X").Questions[0].Response, "Cookies")
	w.is(InProgress)
	same(t, "a second tick", w.tick(alice, key, "x ").Questions, nil)

	w = askingWorld(t, OnCommand)
	w.finish(Ended{})
	w.say(bob, "@agent 1")
	same(t, "the offered mention", w.tick(alice, w.posts[0].Key, "x ").Questions[0].Response, "jwt")
	w.is(InProgress)
}

func TestReminderAndExpiry(t *testing.T) {
	w := worldIn(t, Review)
	w.Board.Settings.QuestionExpiry = 48 * time.Hour
	w.request("block", "Which auth?")
	w.do(Due{})
	w.posted()
	w.Now = w.Question.DueAt()
	w.do(Due{})
	w.do(Due{})
	w.posted("@alice")
	w.Now = w.Question.DueAt()
	same(t, "status", w.do(Due{}).Questions[0].Status, Expired)
	w.say(bob, "@agent JWT, sorry")
	w.promptHas("Which auth?", "JWT, sorry")
}

func TestWhatCancelsAQuestion(t *testing.T) {
	for _, event := range []func(*world) Event{
		func(w *world) Event { return w.comment(bob, "/agent stop") },
		func(w *world) Event { return w.activity(ItemClosed, bob) },
		func(w *world) Event { return w.label(Unlabeled, bob, "need-input") },
	} {
		w := askingWorld(t, Auto)
		w.finish(Ended{})
		same(t, "status", w.do(event(w)).Questions[0].Status, QuestionCancelled)
	}
	w := worldIn(t, Review)
	w.request("block", "Which auth?")
	w.say(bob, "@agent")
	w.promptHas("Which auth?")
}

func TestAnswerStoredBeforeItsQuestionIsDecided(t *testing.T) {
	w := worldIn(t, Review)
	for _, waiting := range []Activity{w.comment(bob, "/agent resume"), w.comment(bob, "/agent block Which?"), w.comment(alice, "@agent this")} {
		w.do(waiting)
	}
	same(t, "trigger", w.run().Trigger.Kind, ByAnswer)
}
