package workplace

import (
	"context"
	"database/sql"
	"encoding/json"
	"errors"

	"github.com/reprise-bot/reprise/internal/checkpoint"
	"github.com/reprise-bot/reprise/internal/db"
	"github.com/reprise-bot/reprise/internal/preview"
	"github.com/reprise-bot/reprise/internal/retry"
	"github.com/reprise-bot/reprise/internal/worktree"
	"github.com/reprise-bot/reprise/resume"
	"github.com/reprise-bot/reprise/store"
)

// Saves reads tasks' work from the database.
type Saves struct {
	Store *store.Store
	// Retries says how to bear with the database until ctx ends.
	Retries func(ctx context.Context) retry.Policy
}

// shelf is one task's part of the database.
type shelf struct {
	saves Saves
	task  resume.Task
	write func(context.Context, func(*store.Tx) error) error
}

// read returns zero for a row that does not exist.
func read[T any](ctx context.Context, s Saves, query func(*db.Queries) (T, error)) (T, error) {
	return retry.Get(ctx, s.Retries(ctx), func() (T, error) {
		value, err := query(db.Of(s.Store))
		if errors.Is(err, sql.ErrNoRows) {
			return value, nil
		}
		return value, err
	})
}

func (s shelf) Look(ctx context.Context) (ledger worktree.Ledger, tip string, err error) {
	doc, err := read(ctx, s.saves, func(q *db.Queries) (string, error) {
		return q.SaveLedger(ctx, db.SaveLedgerParams{TaskID: s.task.ID, BoardID: s.task.BoardID})
	})
	if err == nil && doc != "" {
		err = json.Unmarshal([]byte(doc), &ledger)
	}
	if err != nil {
		return ledger, "", err
	}
	tip, err = read(ctx, s.saves, func(q *db.Queries) (string, error) {
		return q.CheckpointTip(ctx, db.CheckpointTipParams{TaskID: s.task.ID, BoardID: s.task.BoardID})
	})
	return ledger, tip, err
}

func (s shelf) Image(ctx context.Context) ([]byte, error) {
	return read(ctx, s.saves, func(q *db.Queries) ([]byte, error) {
		return q.SaveImage(ctx, db.SaveImageParams{TaskID: s.task.ID, BoardID: s.task.BoardID})
	})
}

func (s shelf) Checkpoint(ctx context.Context) (checkpoint.Checkpoint, error) {
	row, err := read(ctx, s.saves, func(q *db.Queries) (db.CheckpointRow, error) {
		return q.Checkpoint(ctx, db.CheckpointParams{TaskID: s.task.ID, BoardID: s.task.BoardID})
	})
	return checkpoint.Checkpoint{Head: row.Head, Commit: row.Tip, Bundle: row.Bundle}, err
}

func (s shelf) Put(ctx context.Context, saved worktree.Saved) error {
	ledger, err := json.Marshal(saved.Ledger)
	if err != nil {
		return err
	}
	taskID, boardID := s.task.ID, s.task.BoardID
	return s.write(ctx, func(tx *store.Tx) error {
		q := db.Of(tx)
		if saved.Image == nil {
			return q.PutSaveLedger(ctx, db.PutSaveLedgerParams{TaskID: taskID, BoardID: boardID, Ledger: string(ledger)})
		}
		if saved.SetAside {
			if err := q.SetSaveAside(ctx, db.SetSaveAsideParams{TaskID: taskID, BoardID: boardID}); err != nil {
				return err
			}
		}
		err := q.PutSave(ctx, db.PutSaveParams{
			TaskID: taskID, BoardID: boardID, Ledger: string(ledger), Image: saved.Image, SavedAt: s.saves.Store.Now().UnixMilli(),
		})
		if err == nil {
			err = preview.Put(ctx, tx, s.task, saved.Preview)
		}
		if err != nil || saved.Checkpoint.Commit == "" {
			return err
		}
		return tx.SaveCheckpoint(ctx, s.task, store.Checkpoint(saved.Checkpoint))
	})
}

// Has reports whether a task has a save or a checkpoint.
func (s Saves) Has(ctx context.Context, task resume.Task) (bool, error) {
	ledger, tip, err := shelf{saves: s, task: task}.Look(ctx)
	return ledger.Save != "" || tip != "", err
}

// Delete forgets a locked task's save and checkpoint.
func (Saves) Delete(ctx context.Context, tx *store.Tx, task resume.Task) error {
	return errors.Join(db.Of(tx).DeleteSave(ctx, db.DeleteSaveParams{TaskID: task.ID, BoardID: task.BoardID}), tx.DeleteCheckpoint(ctx, task))
}
