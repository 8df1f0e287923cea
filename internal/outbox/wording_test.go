package outbox_test

import (
	"fmt"
	"net/http"
	"testing"
	"time"

	"github.com/reprise-bot/reprise/internal/db"
	"github.com/reprise-bot/reprise/internal/githubsim"
	"github.com/reprise-bot/reprise/internal/preview"
	"github.com/reprise-bot/reprise/resume"
	"github.com/reprise-bot/reprise/store"
)

// propose is finish for work that has its words, and sends what that comes to.
func (w *world) propose(lease resume.Lease, proposal resume.Proposal) {
	branch := w.task().Work.PullBranch
	head := must(w.repo.Push(w.sim.Bot, branch, "Work", githubsim.Files{"a.go": lease.RunID}))
	w.submit(resume.Ended{Lease: lease, Pushed: &resume.Pushed{Branch: branch, Head: head, NeedsPull: true}, Proposal: &proposal})
	w.send()
}

func TestRewordingNeverReplacesAnEdit(t *testing.T) {
	w := newWorld(t)
	followUp := func(title, body string) {
		w.command("resume", "")
		w.propose(w.claim(), resume.Proposal{Title: title, Body: body, Labels: []string{"bot"}})
	}
	w.propose(w.start(), resume.Proposal{Title: "One", Body: "First.", Draft: true, Labels: []string{"bot"}})
	pull := w.repo.PullRequests()[0]
	equal(t, "opened", []any{pull.Draft, pull.Labels()}, []any{true, []string{"bot"}})
	pull.Unlabel(w.alice, "bot")

	w.sim.Inject(githubsim.Fault{Method: http.MethodPatch, Path: "/pulls/2", Status: http.StatusBadGateway, AfterApply: true})
	followUp("Two", "Second.")
	w.sendAfter(time.Minute)
	contains(t, pull.Body(), "Second.")

	pull.Edit(w.alice, pull.Title(), "Mine.")
	followUp("Three", "Second.")
	wantThread(t, pull.BotComments())
	followUp("Four", "Fourth.")
	followUp("Four", "Fifth.")
	equal(t, "at the end", []any{pull.Title(), pull.Body(), len(pull.Labels())}, []any{"Four", "Mine.", 0})
	wantThread(t, pull.BotComments(), "description alone, so that nobody's edit is lost. For the latest work it would have written:\n\n> Fifth.")
}

func TestWhatGitHubRefusesOfAPullRequestIsSaidThere(t *testing.T) {
	w := newWorld(t)
	w.repo.SwitchOffDrafts()
	w.propose(w.start(), resume.Proposal{Title: "One", Unverified: true, Reviewers: []string{"nobody", "alice"}})
	pull := w.repo.PullRequests()[0]
	equal(t, "opened", []any{pull.Draft, pull.RequestedReviewers(), w.task().Column}, []any{false, []string{"alice"}, resume.Review})
	contains(t, pull.Body(), "`verify` command fails")
	wantThread(t, pull.BotComments(), "to be a draft")
	wantThread(t, pull.BotComments(), "review from nobody")
}

func TestAnAnswerIsPostedOnceAndThenResolves(t *testing.T) {
	w := newWorld(t)
	w.propose(w.start(), resume.Proposal{Title: "One"})
	top := w.repo.PullRequests()[0].Review(w.alice, githubsim.Commented, "", githubsim.DiffComment{Path: "a.go", Line: 1, Body: "Why?"}).Comments[0]
	w.sim.Inject(githubsim.Fault{Method: http.MethodPost, Path: "graphql", Status: http.StatusBadGateway})
	check(w.Store.Update(w.ctx, func(tx *store.Tx) error {
		return tx.Want(w.ctx, w.taskID, resume.Write{Key: "answer:1", Kind: resume.WriteAnswer, Thread: resume.Thread{Pull: 2, ReplyTo: top.ID}, Quote: "Because.", Resolve: true})
	}))
	w.send()
	equal(t, "resolved while GitHub is down", top.Resolved(), false)
	w.sendAfter(time.Minute)
	equal(t, "resolved", top.Resolved(), true)
	wantThread(t, top.Replies(), "Because.")
}

func TestAnApprovalShowsItsPlan(t *testing.T) {
	w := newWorld(t)
	w.command("start", "plan-build-review")
	lease := w.claim()
	w.submit(resume.Plan{Lease: lease, Templates: resume.BuiltInTemplates()})
	commit := fmt.Sprintf("%040d", 1)
	check(w.Store.Update(w.ctx, func(tx *store.Tx) error {
		check(tx.SaveCheckpoint(w.ctx, w.task(), store.Checkpoint{Head: commit, Commit: commit}))
		check(db.Of(tx).PutSave(w.ctx, db.PutSaveParams{TaskID: w.taskID, BoardID: w.task().BoardID, Image: []byte{0}}))
		return preview.Put(w.ctx, tx, w.task(), preview.Preview{
			Summary: preview.Summary{Commit: commit}, Contents: preview.Contents{Plans: []preview.Plan{{Path: ".reprise/plan/plan.md", Text: "- [ ] Add a form\n"}}},
		})
	}))
	w.submit(resume.Ended{Lease: lease, Summary: "Planned."})
	w.send()
	request := w.issue.BotComment("needs approval. Write")
	contains(t, request.Body(), "Add a form")
	check(request.TickBox(w.alice, "Approve"))
	w.hear()
	equal(t, "stage", w.task().Process.Stage, "build")
}
