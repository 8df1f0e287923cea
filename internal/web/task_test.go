package web_test

import (
	"net/http"
	"net/url"
	"testing"

	"github.com/reprise-bot/reprise/resume"
	"github.com/reprise-bot/reprise/store"
)

var alice = resume.Actor{ID: 1, Login: "alice", Kind: resume.Human, Access: resume.AdminAccess}

// waitingTask returns a task of the shop that has a session and a question, in auto mode.
func (s *site) waitingTask() (taskID string) {
	taskID = s.addTask(s.shop, 1, "Add login")
	must(s.engine.Submit(s.t.Context(), taskID, resume.Link{By: alice, Tool: "claude", Ref: "ref", WorkingDir: "/src", Host: "laptop"}))
	must(s.engine.Submit(s.t.Context(), taskID, resume.Request{By: alice, Command: resume.Command{Verb: "mode", Args: "auto"}}))
	s.ask(taskID, "Which?")
	return taskID
}

func TestThePulseShowsOnlyIfAMentionWouldRun(t *testing.T) {
	s := newSite(t, true)
	task, ctx, operator := s.waitingTask(), t.Context(), s.operator()
	operator.get("/tasks/"+task).is(t, http.StatusOK, "will resume this task")

	check(s.store.Update(ctx, func(tx *store.Tx) error {
		_, err := tx.SeeRepo(ctx, resume.Repo{ID: s.shop.ID, Name: s.shop.FullName(), Status: resume.BoardArchived}, s.shop.InstallationID())
		return err
	}))
	operator.get("/tasks/"+task).is(t, http.StatusOK, "the repository is archived").lacks(t, "will resume this task")
}

func TestADraftIsReadInItsAuthorsName(t *testing.T) {
	s := newSite(t, true)
	draft := url.Values{"task": {s.waitingTask()}, "body": {"/agent mode manual"}}
	s.member("alice").post("/mentions", draft).is(t, http.StatusOK, "will set the resume mode")
	s.member("bob").post("/mentions", draft).is(t, http.StatusOK, "needs admin access")
	s.member("carol").post("/mentions", draft).is(t, http.StatusNotFound)
}

func TestAFirstReleasesAnswerIsShownApartFromItsQuestion(t *testing.T) {
	s := newSite(t, true)
	task, ctx := s.waitingTask(), t.Context()
	check(s.store.Update(ctx, func(tx *store.Tx) error {
		_, err := tx.AddComment(ctx, task, resume.Comment{Kind: resume.Note, ID: "old", Author: alice, Body: "Question: Which?\n\nAnswer: ```\nthis\n```"}, false)
		return err
	}))
	s.operator().get("/tasks/"+task).is(t, http.StatusOK, "<p>Question:</p>\n<p>Which?</p>\n</div>", "<p>Answer:</p>\n<pre><code>this")
}
