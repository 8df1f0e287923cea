package resume

import (
	"fmt"
	"slices"
	"strings"
	"testing"
)

func TestDescriptionWaitsForThePush(t *testing.T) {
	w := worldIn(t, InProgress)
	lease := w.run().Lease()
	for _, bad := range []Describe{{Lease: lease, Body: " \r\n"}, {Lease: lease, Title: strings.Repeat("é", 257)}} {
		same(t, "refusal", refusal(w.do(bad)), Invalid)
	}
	same(t, "writes", len(w.do(Describe{Lease: lease, Title: "\ufeff Add\nlogin ", Body: "One\r\nTwo", Commit: "First"}).Writes), 0)
	w.do(Describe{Lease: lease, Commit: "Second"})
	want := description{Title: "Add login", Body: "One\nTwo", Commit: "Second", RunAt: w.run().CreatedAt}
	w.finish(Ended{Failure: OtherFailure})
	same(t, "after a failure", w.Task.Memory.Described, want)

	w.say(bob, "/agent resume")
	same(t, "askers", w.Task.Memory.Askers, []Actor{{ID: 1, Login: "alice"}, {ID: 2, Login: "bob"}})
	same(t, "pull writes for new words alone", writes(w.finish(Ended{NoChange: true, Proposal: &Proposal{Title: "Add login"}}), WritePull), 1)
	same(t, "afterwards", []any{w.Task.Proposal.Title, w.Task.Memory.Described, len(w.Task.Memory.Askers)}, []any{"Add login", description{}, 0})
}

// showThreads starts a run whose prompt shows three threads, 1 to 3, of which the last has a reply, 4.
func showThreads(w *world, bodies ...string) Lease {
	for i, body := range bodies {
		w.Task.Seq++
		w.record = append(w.record, Comment{Kind: DiffComment, ID: fmt.Sprint(i + 1), ThreadID: int64(min(i+1, 3)), ReviewID: int64(i + 1), Author: bob, Path: "a.go", Body: body, Seq: w.Task.Seq})
	}
	w.request("resume", "")
	lease := w.claim().Lease()
	prompt, _ := w.prompt()
	w.do(Briefed{Lease: lease, Prompt: prompt, Record: w.record})
	return lease
}

func answers(d Decision) (posts []string) {
	for _, w := range slices.DeleteFunc(d.Writes, func(w Write) bool { return w.Kind != WriteAnswer }) {
		posts = append(posts, fmt.Sprint(w.Thread, " ", w.Quote, " ", w.Resolve))
	}
	return posts
}

func TestEachThreadIsAnsweredOnceTheWorkIsPushed(t *testing.T) {
	w := worldIn(t, Review)
	lease := showThreads(w, "a", "b", "c", "d")
	same(t, "an unknown thread", w.do(AnswerThread{Lease: lease, CommentID: "9", Body: "x"}).Refusal.Message,
		`You were shown no comment on a diff whose comment_id is "9". These wait for an answer: 1, 2, 4.`)
	same(t, "no text", refusal(w.do(AnswerThread{Lease: lease, CommentID: "1"})), Invalid)
	w.do(AnswerThread{Lease: lease, CommentID: "1", Body: "No."})
	w.do(AnswerThread{Lease: lease, CommentID: "1", Body: "Done.", Resolve: true})
	w.do(AnswerThread{Lease: lease, CommentID: "4", Body: "Why not."})
	same(t, "while the push waits", answers(w.finish(Ended{Summary: "All of it.", Unapproved: "h1", Why: "It rewrites."})), nil)

	w.request("approve", "")
	same(t, "after it", answers(w.finish(Ended{Pushed: &Pushed{Head: "h1"}})), []string{"{13 1} Done. true", "{13 2} All of it. false", "{13 3} Why not. false"})
	w.request("use", "codex")
	showThreads(w)
	same(t, "after a fresh session has seen them again", answers(w.finish(Ended{NoChange: true})), nil)
}

func TestPeoplesThreadsOnTheirPullRequestAreLeftAlone(t *testing.T) {
	w := worldIn(t, Review)
	w.Task.IsPull = true
	showThreads(w, "What do you think, Alice?", "@agent rename this")
	same(t, "owed", w.Task.Unanswered(), "2")
}

func TestConflictsShareTheCapOnChecks(t *testing.T) {
	w := worldIn(t, Review)
	conflict := func(tip string) { w.do(PullConflicts{Number: 13, Base: "main", Head: "h0", BaseTip: tip}) }
	conflict("b0")
	w.is(Review)
	w.Board.Settings.FollowUp = true
	for i := range maxCheckTries {
		conflict(fmt.Sprint(i))
		w.promptHas("Merge origin/main")
		w.finish(Ended{NoChange: true})
		conflict(fmt.Sprint(i))
		w.is(Review)
	}
	conflict("b9")
	w.is(NeedInput)
	same(t, "question", w.Question.Text, "The pull request conflicts with `main`, and has had 3 runs to mend conflicts and checks. How should I go on?")
}

func TestApprovingUnverifiedWorkEndsItsProcess(t *testing.T) {
	w := newWorld(t)
	w.request("start", "brainstorm")
	w.finish(Ended{})
	w.finish(Ended{Failure: OtherFailure, BaseFails: true, Why: "It does."})
	w.tick(bob, w.Task.Gate.Key, "x ")
	same(t, "approved", []any{w.run().Trigger.Kind, w.Task.Memory.Waived, w.Task.Process.Status}, []any{ByPublish, true, ProcessCompleted})
	w.finish(Ended{Failure: OtherFailure})
	w.request("resume", "")
	same(t, "waived for an agent's new work", w.Task.Memory.Waived, false)
}
