package store

import (
	"context"
	"database/sql"
	"errors"
	"math"

	"github.com/reprise-bot/reprise/resume"
	"github.com/reprise-bot/reprise/store/internal/db"
)

// transferTask saves a task that has moved. Events from its new place may have
// come first and made a task there, whose record and waiting events pass to the
// moved one. If work has begun on that task, it keeps the place instead.
func (tx *Tx) transferTask(ctx context.Context, before, task resume.Task) error {
	comments, events, free, err := tx.vacate(ctx, task.BoardID, task.Number)
	if err != nil {
		return err
	}
	if !free {
		task.BoardID, task.Number, task.Work = before.BoardID, before.Number, before.Work
		return tx.saveTask(ctx, task)
	}
	tx.changes[Change{BoardID: task.BoardID, TaskID: task.ID}] = true
	err = errors.Join(
		tx.saveTask(ctx, task),
		tx.q.LeavePlace(ctx, db.LeavePlaceParams{BoardID: before.BoardID, Number: int64(before.Number), TaskID: task.ID}),
		tx.q.MoveRuns(ctx, db.MoveRunsParams{TaskID: task.ID, BoardID: task.BoardID}),
		tx.q.MoveQuestions(ctx, db.MoveQuestionsParams{TaskID: task.ID, BoardID: task.BoardID}),
	)
	if err != nil {
		return err
	}
	seqs := map[string]int64{}
	for _, comment := range comments {
		if seqs[comment.Key()], err = tx.AddComment(ctx, task.ID, comment, false); err != nil {
			return err
		}
	}
	for _, event := range events {
		if comment := event.Activity.Comment; comment != nil {
			seq, kept := seqs[comment.Key()]
			if !kept && !comment.Ours() {
				continue // it has been deleted
			}
			comment.Seq = seq
		}
		if err := tx.Enqueue(ctx, task.ID, event.GUID, event.Activity); err != nil {
			return err
		}
	}
	return nil
}

// vacate deletes the task with this number, unless work has begun on it, and
// returns what it held.
func (tx *Tx) vacate(ctx context.Context, boardID string, number int) (comments []resume.Comment, events []Event, free bool, err error) {
	row, err := tx.q.TaskByNumber(ctx, db.TaskByNumberParams{BoardID: boardID, Number: int64(number)})
	if err != nil {
		if errors.Is(err, sql.ErrNoRows) {
			return nil, nil, true, nil
		}
		return nil, nil, false, err
	}
	occupant, err := tx.LockTask(ctx, row.ID)
	if err != nil || len(occupant.Sessions) > 0 {
		return nil, nil, false, err
	}
	if comments, err = tx.Record(ctx, occupant.ID, 0, occupant.Seq, math.MaxInt32); err != nil {
		return nil, nil, false, err
	}
	rows, err := tx.q.EventsOfTask(ctx, occupant.ID)
	if events, err = many(rows, err, eventFrom); err != nil {
		return nil, nil, false, err
	}
	deleted, err := tx.q.DeleteUnusedTask(ctx, occupant.ID)
	return comments, events, deleted > 0, err
}
