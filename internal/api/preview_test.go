package api_test

import (
	"testing"

	"github.com/reprise-bot/reprise/internal/db"
	"github.com/reprise-bot/reprise/internal/preview"
	"github.com/reprise-bot/reprise/store"
)

func TestAPreviewShowsOnlyTheLatestWork(t *testing.T) {
	onBothDatabases(t, func(t *testing.T, w *world) {
		ctx := t.Context()
		task := must(w.store.Task(ctx, w.task(w.board("notes")).ID))
		at := "/api/tasks/" + task.ID + "/preview"
		update := func(change func(*store.Tx) error) {
			t.Helper()
			if err := w.store.Update(ctx, change); err != nil {
				t.Fatal(err)
			}
		}
		checkpoint := func(commit string) {
			update(func(tx *store.Tx) error { return tx.SaveCheckpoint(ctx, task, store.Checkpoint{Commit: commit}) })
		}
		w.refused(404, "GET "+at, "", "no saved work")

		saved := preview.Preview{Summary: preview.Summary{Commit: "one", ChangedFiles: 1}}
		saved.Files = []preview.File{{Path: "a.go", Status: "added", Patch: "+a\n"}}
		checkpoint("one")
		update(func(tx *store.Tx) error {
			return db.Of(tx).PutSave(ctx, db.PutSaveParams{TaskID: task.ID, BoardID: task.BoardID, Image: []byte("image")})
		})
		update(func(tx *store.Tx) error { return preview.Put(ctx, tx, task, saved) })
		equal(t, "the file", get[preview.Preview](w, at).Files[0], saved.Files[0])

		checkpoint("from a laptop")
		if got := get[preview.Preview](w, at); got.Missing == "" || len(got.Files)+got.ChangedFiles > 0 {
			t.Errorf("newer work is shown as %+v", got)
		}

		update(func(tx *store.Tx) error { return tx.DeleteCheckpoint(ctx, task) })
		update(func(tx *store.Tx) error {
			return db.Of(tx).DeleteSave(ctx, db.DeleteSaveParams{TaskID: task.ID, BoardID: task.BoardID})
		})
		w.refused(404, "GET "+at, "", "no saved work")
	})
}
