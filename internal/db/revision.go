package db

import (
	"context"
	"database/sql"
	"errors"

	"github.com/reprise-bot/reprise/resume"
)

// Revision names what is saved of a task and one of its sessions. What was never saved is "".
func (q *Queries) Revision(ctx context.Context, task resume.Task, session resume.Session) (r resume.Revision, err error) {
	r.Commit, err = q.CheckpointTip(ctx, CheckpointTipParams{TaskID: task.ID, BoardID: task.BoardID})
	if err != nil && !errors.Is(err, sql.ErrNoRows) {
		return resume.Revision{}, err
	}
	r.Transcript, err = q.TranscriptVersion(ctx, TranscriptVersionParams{TaskID: task.ID, Slot: session.Slot, Ref: session.Ref})
	if err != nil && !errors.Is(err, sql.ErrNoRows) {
		return resume.Revision{}, err
	}
	return r, nil
}
