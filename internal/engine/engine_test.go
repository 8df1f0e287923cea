package engine

import (
	"testing"

	"github.com/reprise-bot/reprise/resume"
	"github.com/reprise-bot/reprise/store"
)

func TestDryRunSavesNothingAndWaitsForNoLock(t *testing.T) {
	onBothDatabases(t, func(t *testing.T, f *fixture) {
		before := f.task()
		check(f.store.Update(f.ctx, func(tx *store.Tx) error {
			must(tx.LockTask(f.ctx, f.taskID))
			foreseen := must(f.DryRun(f.ctx, f.taskID, request("use", "codex")))
			equal(t, "the foreseen column and agent", []any{foreseen.Task.Column, foreseen.Runs[0].Agent}, []any{resume.InProgress, "codex"})
			_, err := f.DryRun(f.ctx, f.taskID, request("stop", ""))
			equal(t, "a refusal is the error", Refused(err, resume.Conflict), true)
			return nil
		}))
		equal(t, "the task", f.task(), before)
		f.stands(resume.NeedInput, 1)
	})
}
