package store

import (
	"context"
	"io"

	"github.com/reprise-bot/reprise/internal/db"
	"github.com/reprise-bot/reprise/internal/transcript"
	"github.com/reprise-bot/reprise/resume"
)

// Checkpoint is a task's saved working tree.
type Checkpoint struct {
	Head   string // the last real commit
	Commit string // on top of Head: uncommitted work and .reprise/
	Bundle []byte // what the remote may lack
}

// Transcript is an agent's saved session.
type Transcript struct {
	Slot, Ref string
	Version   string // differs for each save, so that a runner can tell if its own copy is this one
	Data      []byte // compressed
}

// Checkpoint returns the task's last checkpoint on its present board.
func (r reader) Checkpoint(ctx context.Context, task resume.Task) (Checkpoint, error) {
	row, err := r.q.Checkpoint(ctx, db.CheckpointParams{TaskID: task.ID, BoardID: task.BoardID})
	return one(row, err, func(row db.CheckpointRow) (Checkpoint, error) {
		return Checkpoint{Head: row.Head, Commit: row.Tip, Bundle: row.Bundle}, nil
	})
}

// SaveCheckpoint replaces a locked task's checkpoint.
func (tx *Tx) SaveCheckpoint(ctx context.Context, task resume.Task, c Checkpoint) error {
	return tx.q.SaveCheckpoint(ctx, db.SaveCheckpointParams{
		TaskID: task.ID, BoardID: task.BoardID, Head: c.Head, Tip: c.Commit, Bundle: c.Bundle, SavedAt: millis(tx.now()),
	})
}

// DeleteCheckpoint forgets a locked task's checkpoint.
func (tx *Tx) DeleteCheckpoint(ctx context.Context, task resume.Task) error {
	return tx.q.DeleteCheckpoint(ctx, db.DeleteCheckpointParams{TaskID: task.ID, BoardID: task.BoardID})
}

// Transcript returns the last saved copy of one of a task's sessions.
func (r reader) Transcript(ctx context.Context, taskID string, session resume.Session) (Transcript, error) {
	saved, err := transcript.Find(ctx, r.q, db.TranscriptParams{TaskID: taskID, Slot: session.Slot, Ref: session.Ref})
	return one(saved, err, func(saved transcript.Saved) (Transcript, error) {
		data, err := io.ReadAll(saved.Reader(ctx, func(fetch func() error) error { return fetch() }))
		return Transcript{Slot: session.Slot, Ref: session.Ref, Version: saved.Version, Data: data}, err
	})
}

// SaveTranscript replaces the saved session in one of a locked task's slots.
func (tx *Tx) SaveTranscript(ctx context.Context, taskID string, t Transcript) error {
	return transcript.Write(ctx, tx.q, db.SaveTranscriptParams{
		TaskID: taskID, Slot: t.Slot, Ref: t.Ref, Version: t.Version, Data: t.Data, SavedAt: millis(tx.now()),
	})
}
