package store

import (
	"context"
	"database/sql"
	"errors"
	"math"
	"strconv"

	"github.com/reprise-bot/reprise/internal/db"
	"github.com/reprise-bot/reprise/resume"
)

// transferTask saves a task that has moved. Events from its new place may have
// come first and made a task there, whose record and waiting events pass to the
// moved one.
func (tx *Tx) transferTask(ctx context.Context, before, task resume.Task) error {
	comments, events, err := tx.vacate(ctx, task.BoardID, task.Number)
	if err != nil {
		return err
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

// placeTaken reports whether work has begun on a task at this place. A saved
// tree or transcript implies a session.
func (r reader) placeTaken(ctx context.Context, place resume.Place) (bool, error) {
	row, err := r.q.TaskByNumber(ctx, db.TaskByNumberParams{BoardID: strconv.FormatInt(place.Repo.ID, 10), Number: int64(place.Number)})
	occupant, err := one(row, err, taskFrom)
	if errors.Is(err, ErrNotFound) {
		return false, nil
	}
	if err != nil {
		return false, err
	}
	questions, err := r.Questions(ctx, occupant.ID)
	return len(occupant.Sessions) > 0 || occupant.LastRunID != "" || len(questions) > 0, err
}

// errPlaceTaken undoes a decision that another node has overtaken, so that it is made again.
var errPlaceTaken = errors.New("work has just begun at the issue's new place")

// vacate deletes the unused task with this number, if there is one, and returns what it held.
func (tx *Tx) vacate(ctx context.Context, boardID string, number int) (comments []resume.Comment, events []Event, err error) {
	row, err := tx.q.TaskByNumber(ctx, db.TaskByNumberParams{BoardID: boardID, Number: int64(number)})
	if errors.Is(err, sql.ErrNoRows) {
		return nil, nil, nil
	}
	if err != nil {
		return nil, nil, err
	}
	occupant, err := tx.LockTask(ctx, row.ID)
	if err != nil {
		return nil, nil, err
	}
	if comments, err = tx.Record(ctx, occupant.ID, 0, occupant.Seq, math.MaxInt32); err != nil {
		return nil, nil, err
	}
	rows, err := tx.q.EventsOfTask(ctx, occupant.ID)
	if events, err = many(rows, err, eventFrom); err != nil {
		return nil, nil, err
	}
	deleted, err := tx.q.DeleteUnusedTask(ctx, occupant.ID)
	if err == nil && (deleted == 0 || len(occupant.Sessions) > 0) {
		err = errPlaceTaken
	}
	return comments, events, err
}
