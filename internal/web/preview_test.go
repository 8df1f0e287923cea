package web_test

import (
	"errors"
	"net/http"
	"testing"

	"github.com/reprise-bot/reprise/internal/db"
	"github.com/reprise-bot/reprise/internal/preview"
	"github.com/reprise-bot/reprise/resume"
	"github.com/reprise-bot/reprise/store"
)

func TestWorkIsShownAsTextWhileAQuestionWaits(t *testing.T) {
	s, ctx := newSite(t, true), t.Context()
	task := must(s.store.Task(ctx, s.addTask(s.shop, 1, "Add login")))
	question := "/agents/questions/" + s.ask(task.ID, "Which?").ID
	bob := s.member("bob")
	bob.get(question).is(t, http.StatusOK).lacks(t, "work so far")

	check(s.store.Update(ctx, func(tx *store.Tx) error { return tx.SaveCheckpoint(ctx, task, store.Checkpoint{Commit: "one"}) }))
	bob.get(question).is(t, http.StatusOK, "No diff is stored", "bot restore acme/shop#1")

	work := preview.Preview{Summary: preview.Summary{Commit: "one", HasPlan: true, ChangedFiles: 3, Added: 1}}
	work.Plans = []preview.Plan{{Path: "plan.md", Text: "**Use** <script>"}, {Path: "notes.txt", Text: "**as is**"}}
	work.Files = []preview.File{{Path: "<b>.go", Status: "added", Added: 1, Patch: "@@ -0,0 +1 @@\n+<script>\n", Cut: true}}
	check(s.store.Update(ctx, func(tx *store.Tx) error {
		saveErr := db.Of(tx).PutSave(ctx, db.PutSaveParams{TaskID: task.ID, BoardID: task.BoardID, Image: []byte("image")})
		return errors.Join(saveErr, preview.Put(ctx, tx, task, work))
	}))
	for _, page := range []string{question, "/tasks/" + task.ID} {
		bob.get(page).is(t, http.StatusOK, "<strong>Use</strong> &lt;script&gt;", "**as is**", "&lt;b&gt;.go", `"added">&#43;&lt;script&gt;`,
			"too long to show whole", "2 more files have changed")
	}
	bob.get("/").is(t, http.StatusOK, "See the plan and the work so far", "3 files changed").lacks(t, "script&gt;")
	s.member("carol").get(question).is(t, http.StatusNotFound)

	must(s.engine.Submit(ctx, task.ID, resume.Request{By: alice, Command: resume.Command{Verb: "stop"}}))
	bob.get(question).is(t, http.StatusOK).lacks(t, "work so far")
}
