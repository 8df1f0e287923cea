package store

import (
	"context"
	"database/sql"
	"errors"

	"github.com/reprise-bot/reprise/internal/db"
	"github.com/reprise-bot/reprise/resume"
)

func taskFrom(row db.Task) (resume.Task, error) {
	task, err := decode[resume.Task](row.Doc)
	task.ID, task.BoardID, task.Number, task.IsPull = row.ID, row.BoardID, int(row.Number), row.IsPull
	task.Title, task.Body, task.Column, task.Seq = row.Title, row.Body, resume.Column(row.Col), row.Seq
	task.CreatedAt, task.UpdatedAt = instant(row.CreatedAt), instant(row.UpdatedAt)
	return task, err
}

// Task returns the task with this id.
func (r reader) Task(ctx context.Context, id string) (resume.Task, error) {
	row, err := r.q.Task(ctx, id)
	return one(row, err, taskFrom)
}

// TaskByNumber finds a task by its own number, or by that of the pull request
// that was opened for it.
func (r reader) TaskByNumber(ctx context.Context, boardID string, number int) (resume.Task, error) {
	row, err := r.q.TaskByPull(ctx, db.TaskByPullParams{BoardID: boardID, PullNumber: int64(number)})
	if errors.Is(err, sql.ErrNoRows) {
		row, err = r.q.TaskByNumber(ctx, db.TaskByNumberParams{BoardID: boardID, Number: int64(number)})
	}
	return one(row, err, taskFrom)
}

// TaskIDs returns the ids of a board's tasks in one column.
func (r reader) TaskIDs(ctx context.Context, boardID string, column resume.Column) ([]string, error) {
	return r.q.TaskIDsInColumn(ctx, db.TaskIDsInColumnParams{BoardID: boardID, Col: string(column)})
}

// History returns what changed on a task, oldest first.
func (r reader) History(ctx context.Context, taskID string) ([]resume.HistoryEntry, error) {
	docs, err := r.q.History(ctx, taskID)
	return many(docs, err, decode[resume.HistoryEntry])
}

// LockTask returns a task and keeps others from changing it until the transaction ends.
func (tx *Tx) LockTask(ctx context.Context, id string) (resume.Task, error) {
	row, err := tx.lock(ctx, id)
	return one(row, err, taskFrom)
}

func (tx *Tx) lock(ctx context.Context, taskID string) (db.Task, error) {
	if tx.store.postgres() {
		return tx.q.LockTask(ctx, taskID)
	}
	return tx.q.Task(ctx, taskID) // the transaction holds SQLite's one write lock
}

// CreateLocalTask adds a task to a local board, under its next number.
func (tx *Tx) CreateLocalTask(ctx context.Context, boardID, title, body string) (resume.Task, error) {
	number, err := tx.q.NextTaskNumber(ctx, boardID)
	if errors.Is(err, sql.ErrNoRows) {
		return resume.Task{}, ErrNotFound
	}
	if err != nil {
		return resume.Task{}, err
	}
	row, _, err := tx.insertTask(ctx, boardID, resume.Item{Number: int(number), Title: title, Body: body})
	return one(row, err, taskFrom)
}

func (tx *Tx) insertTask(ctx context.Context, boardID string, item resume.Item) (row db.Task, isNew bool, err error) {
	inserted, err := tx.q.InsertTask(ctx, db.InsertTaskParams{
		ID: NewID(), BoardID: boardID, Number: int64(item.Number), IsPull: item.Pull != nil,
		Title: item.Title, Body: item.Body, TextAt: millis(item.UpdatedAt), CreatedAt: millis(tx.now()),
	})
	if err != nil {
		return row, false, err
	}
	row, err = tx.q.TaskByNumber(ctx, db.TaskByNumberParams{BoardID: boardID, Number: int64(item.Number)})
	tx.changes[Change{BoardID: boardID, TaskID: row.ID}] = true
	return row, inserted > 0, err
}

// SeeItem returns the id of the task that an issue or pull request belongs to,
// and locks it. It makes the task if need be, and keeps its text up to date.
func (tx *Tx) SeeItem(ctx context.Context, repo resume.Repo, boardID string, item resume.Item) (taskID string, isNew bool, err error) {
	row, err := tx.findTask(ctx, repo, boardID, item)
	if errors.Is(err, sql.ErrNoRows) {
		row, isNew, err = tx.insertTask(ctx, boardID, item)
	}
	if err == nil && tx.store.postgres() {
		row, err = tx.lock(ctx, row.ID)
	}
	if err != nil {
		return "", false, err
	}
	tx.changes[Change{BoardID: boardID, TaskID: row.ID}] = true
	title, body, at := storable(item.Title), storable(item.Body), millis(item.UpdatedAt)
	if row.Number == int64(item.Number) && title != "" && (at > row.TextAt || at == row.TextAt && (title != row.Title || body != row.Body)) {
		err = tx.q.SetTaskText(ctx, db.SetTaskTextParams{ID: row.ID, Title: title, Body: body, TextAt: at})
	}
	return row.ID, isNew, err
}

// KnowsItem reports whether an issue or pull request belongs to a task yet.
func (tx *Tx) KnowsItem(ctx context.Context, repo resume.Repo, boardID string, item resume.Item) (bool, error) {
	_, err := tx.findTask(ctx, repo, boardID, item)
	if errors.Is(err, sql.ErrNoRows) {
		return false, nil
	}
	return err == nil, err
}

// findTask knows a pull request of ours by its number, its head or its marker,
// since its events may come before we have stored the number. It knows a
// transferred issue by its old number too.
func (tx *Tx) findTask(ctx context.Context, repo resume.Repo, boardID string, item resume.Item) (db.Task, error) {
	if pull := item.Pull; pull != nil {
		row, err := tx.q.TaskByPull(ctx, db.TaskByPullParams{BoardID: boardID, PullNumber: int64(item.Number)})
		if errors.Is(err, sql.ErrNoRows) && pull.HeadRepoID == repo.ID {
			row, err = tx.q.TaskByBranch(ctx, db.TaskByBranchParams{BoardID: boardID, PullBranch: pull.HeadRef})
		}
		if marked := item.MarkedTask(); errors.Is(err, sql.ErrNoRows) && marked != "" {
			if row, err = tx.q.Task(ctx, marked); err == nil && (row.BoardID != boardID || row.PullBranch == "") {
				err = sql.ErrNoRows
			}
		}
		if !errors.Is(err, sql.ErrNoRows) {
			return row, err
		}
	}
	row, err := tx.q.TaskByNumber(ctx, db.TaskByNumberParams{BoardID: boardID, Number: int64(item.Number)})
	if errors.Is(err, sql.ErrNoRows) {
		return tx.q.TaskByFormerPlace(ctx, db.TaskByFormerPlaceParams{BoardID: boardID, Number: int64(item.Number)})
	}
	return row, err
}
