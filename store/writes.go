package store

import (
	"context"
	"database/sql"
	"errors"
	"strconv"
	"time"

	"github.com/reprise-bot/reprise/internal/db"
	"github.com/reprise-bot/reprise/resume"
)

// Outgoing is a write that its sender has claimed. The sender changes the
// fields from RemoteID on, then calls [Store.Settle].
type Outgoing struct {
	resume.Write
	TaskID string
	Tried  bool // it was claimed before, so it may have been carried out although RemoteID is zero

	RemoteID int64     // the comment that it made
	Digest   string    // of what was last sent
	Failures int       // in a row
	Problem  string    // why it is not done; shown to the operator
	RetryAt  time.Time // zero: it is done, or given up if there is a Problem

	version, claims int64
	troubled        bool // it had a Problem when it was claimed
}

// Want records that a locked task owes a write, and has it sent.
func (tx *Tx) Want(ctx context.Context, taskID string, w resume.Write) error {
	doc, err := encode(w)
	if err != nil {
		return err
	}
	tx.jobs[writesJob{taskID}] = true
	return tx.q.WantWrite(ctx, db.WantWriteParams{TaskID: taskID, Key: w.Key, Doc: doc, DueAt: tx.patience(), UpdatedAt: millis(tx.now())})
}

// Unsent reports whether a task's write with this key is still to be done, or was given up.
func (r reader) Unsent(ctx context.Context, taskID, key string) (bool, error) {
	return r.q.WriteUnsent(ctx, db.WriteUnsentParams{TaskID: taskID, Key: key})
}

// posted returns, by key, the ids of the comments that a task's finished writes made.
func (r reader) posted(ctx context.Context, taskID string) (map[string]string, error) {
	rows, err := r.q.PostedComments(ctx, taskID)
	ids := map[string]string{}
	for _, row := range rows {
		ids[row.Key] = strconv.FormatInt(row.RemoteID, 10)
	}
	return ids, err
}

// ClaimWrite takes a task's next write for the given term. It fails with
// ErrNotFound if none is ready, or if another sender is at work on the task.
func (s *Store) ClaimWrite(ctx context.Context, taskID string, term time.Duration) (out Outgoing, err error) {
	next := func(q *db.Queries) (string, error) {
		row, err := q.NextWrite(ctx, db.NextWriteParams{TaskID: taskID, NotBefore: millis(s.now())})
		if errors.Is(err, sql.ErrNoRows) || err == nil && row.LeaseUntil > millis(s.now()) {
			return "", ErrNotFound
		}
		return row.Key, err
	}
	if _, err := next(s.q); err != nil {
		return out, err // the usual end of a job, which so costs no transaction
	}
	err = s.Update(ctx, func(tx *Tx) error {
		if _, err := tx.LockTask(ctx, taskID); err != nil {
			return err
		}
		key, err := next(tx.q)
		if err != nil {
			return err
		}
		row, err := tx.q.ClaimWrite(ctx, db.ClaimWriteParams{TaskID: taskID, Key: key, Now: millis(s.now()), Until: millis(s.now().Add(term))})
		out, err = one(row, err, outgoingFrom)
		return err
	})
	return out, err
}

func outgoingFrom(row db.Write) (Outgoing, error) {
	write, err := decode[resume.Write](row.Doc)
	return Outgoing{
		Write: write, TaskID: row.TaskID, Tried: row.Claims > 1, RemoteID: row.RemoteID, Digest: row.Digest,
		Failures: int(row.Failures), version: row.Version, claims: row.Claims, troubled: row.Problem != "",
	}, err
}

// Settle records what became of a claimed write, and ends the claim.
func (s *Store) Settle(ctx context.Context, out Outgoing) error {
	return s.Update(ctx, func(tx *Tx) error {
		if out.troubled || out.Problem != "" { // pages show it
			task, err := tx.q.Task(ctx, out.TaskID)
			if err != nil && !errors.Is(err, sql.ErrNoRows) {
				return err
			}
			tx.changes[Change{BoardID: task.BoardID, TaskID: out.TaskID}] = true
		}
		return tx.q.SettleWrite(ctx, db.SettleWriteParams{
			TaskID: out.TaskID, Key: out.Key, Version: out.version, Claims: out.claims,
			RetryAt: millis(out.RetryAt), DueAt: tx.patience(), Now: millis(s.now()),
			Failures: int64(out.Failures), RemoteID: out.RemoteID, Digest: out.Digest, Problem: out.Problem,
		})
	})
}
