package store

import (
	"context"
	"errors"
	"fmt"
	"math"
	"strings"
	"testing"

	"github.com/reprise-bot/reprise/internal/testenv"
	"github.com/reprise-bot/reprise/resume"
)

func TestParametersKeepTheirNumbers(t *testing.T) {
	onBothDatabases(t, func(t *testing.T, f *fixture) {
		// SetBoardOverrides names $2 before $1.
		f.update(func(tx *Tx) error {
			return tx.ChangeBoard(f.ctx, f.boardID, func(own *resume.Overrides) { own.FollowUp = new(true) })
		})
		equal(t, "follow-up", must(f.Board(f.ctx, f.boardID)).Settings.FollowUp, true)
	})
}

func TestAnyStringCanBeStoredAndLookedUp(t *testing.T) {
	const odd, stored = "a\x00b\xff $1 '", "ab\uFFFD $1 '"
	onBothDatabases(t, func(t *testing.T, f *fixture) {
		board := inTx(f, func(tx *Tx) (resume.Board, error) { return tx.CreateLocalBoard(f.ctx, odd, "odd", odd) })
		task := inTx(f, func(tx *Tx) (resume.Task, error) { return tx.CreateLocalTask(f.ctx, board.ID, odd, odd) })
		run := f.startRun(task.ID)
		f.update(func(tx *Tx) error {
			return errors.Join(
				tx.SetValue(f.ctx, odd, odd),
				tx.SeeNode(f.ctx, Node{Name: odd, Host: odd, Size: 2, Sandbox: odd}),
				tx.AddDelivery(f.ctx, Delivery{GUID: odd, Event: odd, Outcome: odd}),
				tx.AppendLog(f.ctx, run, []LogLine{{Kind: odd, Text: odd}}),
				tx.SaveTranscript(f.ctx, task.ID, Transcript{Slot: odd, Ref: odd, Version: "1", Data: []byte(odd)}),
			)
		})
		equal(t, "texts", []string{board.Name, task.Title, must(f.Value(f.ctx, odd)), must(f.Log(f.ctx, run.ID, 0, math.MaxInt))[0].Text},
			[]string{stored, stored, stored, stored})
		equal(t, "nodes", must(f.Nodes(f.ctx)), []Node{{Name: stored, Host: stored, Size: 2, Sandbox: stored, SeenAt: dawn}})
		equal(t, "bytes", string(must(f.Transcript(f.ctx, task.ID, resume.Session{Slot: odd, Ref: odd})).Data), odd)
		equal(t, "delivery", must(f.HasDelivery(f.ctx, odd)), true)
		for i, err := range []error{
			errOf(f.Board(f.ctx, odd)), errOf(f.BoardByPrefix(f.ctx, odd)), errOf(f.Task(f.ctx, odd)), errOf(f.Run(f.ctx, odd)),
			errOf(f.TaskByNumber(f.ctx, odd, math.MaxInt)), errOf(f.Question(f.ctx, odd)), errOf(f.NextEvent(f.ctx, odd)),
			f.Update(f.ctx, func(tx *Tx) error { return errOf(tx.LockTask(f.ctx, odd)) }),
			f.Update(f.ctx, func(tx *Tx) error { return errOf(tx.CreateLocalTask(f.ctx, odd, "x", "")) }),
		} {
			failsWith(t, fmt.Sprint("look-up ", i), err, ErrNotFound)
		}
	})
}

func TestNewerSchemaIsRefusedUntouched(t *testing.T) {
	onBothDatabases(t, func(t *testing.T, f *fixture) {
		equal(t, "title after a second opening", must(f.open().Task(f.ctx, f.taskID)).Title, "Add login")
		must(f.writeDB.ExecContext(f.ctx, "INSERT INTO goose_db_version (version_id, is_applied) VALUES (99999, TRUE)"))
		must(f.writeDB.ExecContext(f.ctx, "DROP TABLE river_migration"))
		if _, err := Open(f.ctx, f.opts); err == nil || !strings.Contains(err.Error(), "newer release") {
			t.Errorf("got error %v, want one that names a newer release", err)
		}
		if _, err := f.writeDB.ExecContext(f.ctx, "DELETE FROM river_migration"); err == nil {
			t.Error("the refused database was migrated")
		}
	})
}

func TestBatchKeepsTheOthersWhenAMemberFails(t *testing.T) {
	onBothDatabases(t, func(t *testing.T, f *fixture) {
		var calls []batchCall
		for _, name := range []string{"first", "fails", "panics", "last"} {
			calls = append(calls, batchCall{done: make(chan error, 1), fn: func(ctx context.Context, tx *Tx) error {
				check(tx.SetValue(ctx, name, "set"))
				switch name {
				case "fails":
					return errOf(tx.tx.ExecContext(ctx, "SELECT * FROM no_such_table"))
				case "panics":
					panic("on purpose")
				}
				return nil
			}})
		}
		f.batches.waiting = calls // they share the commit of the next call
		check(f.Batch(f.ctx, func(context.Context, *Tx) error { return nil }))
		for i, name := range []string{"first", "fails", "panics", "last"} {
			good := name == "first" || name == "last"
			equal(t, name+" succeeded", receive(t, calls[i].done) == nil, good)
			equal(t, name+" is stored", must(f.Value(f.ctx, name)) != "", good)
		}
	})
}

func TestWatchSignalsOnlyWhatIsCommittedAndWanted(t *testing.T) {
	t.Parallel()
	f := newFixture(t, "")
	signals := f.Watch(f.ctx, func(c Change) bool { return c.TaskID == f.taskID })
	f.seeItem(appRepo, resume.Item{Number: 2, Title: "Other"})
	failsWith(t, "rollback", f.Update(f.ctx, func(tx *Tx) error {
		check(tx.AddDelivery(f.ctx, Delivery{GUID: "a", TaskID: f.taskID}))
		return tx.AddDelivery(f.ctx, Delivery{GUID: "a"})
	}), ErrExists)
	equal(t, "signals", len(signals), 0)
	f.queueRun(f.taskID)
	equal(t, "signals", len(signals), 1)
}

func TestWatchHearsOtherNodes(t *testing.T) {
	t.Parallel()
	f := newFixture(t, testenv.Postgres(t))
	run := f.startRun(f.taskID)
	heard := make(chan Change, 1)
	signals := f.open().Watch(f.ctx, func(c Change) bool { heard <- c; return true })
	receive(t, signals) // it is listening
	f.update(func(tx *Tx) error { return tx.AppendLog(f.ctx, run, []LogLine{{Text: "hello"}}) })
	equal(t, "change", receive(t, heard), Change{BoardID: f.boardID, TaskID: f.taskID, Log: true})
	receive(t, signals)
}

func TestFirstOpensAtOnceAllSucceed(t *testing.T) {
	t.Parallel()
	opts := Options{DataDir: t.TempDir()}
	results := make(chan error)
	for range 4 {
		go func() {
			s, err := Open(t.Context(), opts)
			if err == nil {
				err = s.Close()
			}
			results <- err
		}()
	}
	for range 4 {
		if err := <-results; err != nil {
			t.Error(err)
		}
	}
}
