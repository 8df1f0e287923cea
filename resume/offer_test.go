package resume

import "testing"

func TestBoxOfferedWhileTheRunEndsStillWorks(t *testing.T) {
	w := askingWorld(t, OnCommand)
	w.say(bob, "@agent 1")
	w.finish(Ended{})
	w.tick(bob, w.posts[0].Key, "x ")
	w.is(InProgress)
	w.promptHas("Answer: JWT")
}

func TestResumeNeverAnswersWithWordsTakenBack(t *testing.T) {
	for _, c := range []struct {
		kind       ActivityKind
		body, want string
	}{{CommentEdited, "@agent 2", "Cookies"}, {CommentEdited, "Never mind", ""}, {CommentDeleted, "@agent 1", ""}} {
		w := askingWorld(t, OnCommand)
		w.finish(Ended{})
		a := w.comment(bob, "@agent 1")
		w.do(a)
		a.Kind, a.Previous, a.Comment.Body = c.kind, new("@agent 1"), c.body
		same(t, "it needs a decision", a.NeedsDecision(w.Names, false), true)
		w.do(a)
		same(t, "the response after "+string(c.kind), w.say(bob, "/agent resume").Questions[0].Response, c.want)
	}
}
