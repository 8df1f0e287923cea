package store

import (
	"testing"
	"time"

	"github.com/reprise-bot/reprise/resume"
)

func TestDecisionsComeBackAsSaved(t *testing.T) {
	onBothDatabases(t, func(t *testing.T, f *fixture) {
		run := f.startRun(f.taskID)
		f.decide(f.taskID, resume.SessionOpened{Lease: run.Lease(), Ref: "ref"})
		f.decide(f.taskID, resume.Ask{Lease: run.Lease(), Text: "Which?"})
		f.decide(f.taskID, resume.Ask{Lease: run.Lease(), Text: "No, which?", Options: []resume.Option{{Label: "JWT"}}})
		paused := f.decide(f.taskID, resume.Ended{Lease: run.Lease()})
		equal(t, "due at once", len(must(f.DueTasks(f.ctx))), 0)
		f.pass(24 * time.Hour)
		equal(t, "due after a day", must(f.DueTasks(f.ctx)), []string{f.taskID})

		d := f.request(f.taskID, "answer", "1")
		d.Task.UpdatedAt = f.Now()
		equal(t, "task", must(f.Task(f.ctx, f.taskID)), d.Task)
		equal(t, "runs", must(f.Runs(f.ctx, f.taskID)), append(paused.Runs, d.Runs...))
		equal(t, "questions after the cancelled one", must(f.Questions(f.ctx, f.taskID))[1:], d.Questions)
		equal(t, "record", must(f.Record(f.ctx, f.taskID, 0, d.Task.Seq, 9)), d.Notes)
		equal(t, "history after the pause", must(f.History(f.ctx, f.taskID))[2:], d.History)
		equal(t, "due once answered", len(must(f.DueTasks(f.ctx))), 0)
	})
}

func TestSchemaRefusesASecondLiveRun(t *testing.T) {
	onBothDatabases(t, func(t *testing.T, f *fixture) {
		second := f.queueRun(f.taskID)
		second.ID = NewID()
		if f.Update(f.ctx, func(tx *Tx) error { return tx.saveRun(f.ctx, second, nil) }) == nil {
			t.Error("a second live run was saved")
		}
	})
}

func TestLeases(t *testing.T) {
	onBothDatabases(t, func(t *testing.T, f *fixture) {
		run, progress := f.startRun(f.taskID), resume.Progress{Doing: "testing"}
		renew := func(tx *Tx) error { return errOf(tx.Renew(f.ctx, run.Lease(), leaseTerm, progress)) }
		f.pass(time.Second)
		f.update(renew)
		run.LeaseUntil, run.Progress = f.Now().Add(leaseTerm), progress
		equal(t, "leased runs", must(f.LeasedRuns(f.ctx)), []resume.Run{run})

		f.pass(leaseTerm)
		f.decide(f.taskID, resume.LeaseExpired{Lease: run.Lease()})
		failsWith(t, "renewing once it has expired", f.Update(f.ctx, renew), ErrNotFound)
		f.decide(f.taskID, resume.Claim{RunID: run.ID, Node: "two"})
		failsWith(t, "renewing once another has the run", f.Update(f.ctx, renew), ErrNotFound)
	})
}

func TestStateCountsRunsAndSpending(t *testing.T) {
	onBothDatabases(t, func(t *testing.T, f *fixture) {
		state := func() resume.State {
			return inTx(f, func(tx *Tx) (resume.State, error) { return tx.State(f.ctx, f.taskID, resume.Claim{}) })
		}
		f.update(func(tx *Tx) error {
			return tx.ChangeBoard(f.ctx, f.boardID, func(own *resume.Overrides) { own.MaxLiveRuns = new(5) })
		})
		var runs []resume.Run
		for i, repo := range []resume.Repo{appRepo, appRepo, {ID: 2, Name: "acme/lib"}} {
			runs = append(runs, f.startRun(f.seeItem(repo, resume.Item{Number: 2 + i, Title: "Other"}).ID))
		}
		equal(t, "running on the board", state().BoardRunning, 2)
		for _, run := range runs {
			f.decide(run.TaskID, resume.Ended{Lease: run.Lease(), Usage: resume.Usage{CostUSD: 0.25, UnpricedTokens: bigID}})
		}
		equal(t, "board", state().BoardToday, resume.Usage{CostUSD: 0.5, UnpricedTokens: 2 * bigID})
		equal(t, "server", state().ServerToday, resume.Usage{CostUSD: 0.75, UnpricedTokens: 3 * bigID})
		f.pass(12 * time.Hour)
		equal(t, "after midnight", state().ServerToday, resume.Usage{})
	})
}

func TestLogKeepsItsLatestLines(t *testing.T) {
	onBothDatabases(t, func(t *testing.T, f *fixture) {
		run := f.startRun(f.taskID)
		f.update(func(tx *Tx) error { return tx.AppendLog(f.ctx, run, make([]LogLine, 2)) })
		must(f.writeDB.ExecContext(f.ctx, "UPDATE run_logs SET n = $1 WHERE n = 2", MaxLogLines))
		f.update(func(tx *Tx) error { return tx.AppendLog(f.ctx, run, []LogLine{{At: dawn, Kind: "text", Text: "last"}}) })
		equal(t, "log", must(f.Log(f.ctx, run.ID, 0, 9)), []LogLine{{N: MaxLogLines}, {N: MaxLogLines + 1, At: dawn, Kind: "text", Text: "last"}})
		equal(t, "a page", must(f.Log(f.ctx, run.ID, 0, 1)), []LogLine{{N: MaxLogLines}})
		equal(t, "after the end", len(must(f.Log(f.ctx, run.ID, MaxLogLines+1, 9))), 0)
	})
}
