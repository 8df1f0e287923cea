package store

import (
	"context"
	"math"
	"time"

	"github.com/reprise-bot/reprise/internal/db"
	"github.com/reprise-bot/reprise/resume"
)

// Position is a place in a list that runs from new to old. The zero value is its top.
type Position struct {
	At time.Time
	ID string
}

func (p Position) millis() int64 {
	if p.At.IsZero() {
		return math.MaxInt64
	}
	return millis(p.At)
}

// InboxSize counts the pending questions of one board, or of all if boardID is empty, and stops at most.
func (r reader) InboxSize(ctx context.Context, boardID string, most int) (int64, error) {
	if boardID == "" {
		return r.q.InboxSize(ctx, rowLimit(most))
	}
	return r.q.InboxSizeOfBoard(ctx, db.InboxSizeOfBoardParams{BoardID: boardID, Most: rowLimit(most)})
}

// ColumnQuery asks for one page of a board's column.
type ColumnQuery struct {
	BoardID string
	Column  resume.Column
	Before  Position // by the tasks' UpdatedAt
	Most    int

	// Search, if set, keeps the tasks whose title has all its words in any letter case, and the one with this Number.
	Search string
	Number int
}

// ColumnTasks returns a page of a column, the latest changed first.
func (r reader) ColumnTasks(ctx context.Context, q ColumnQuery) ([]resume.Task, error) {
	if q.Search != "" {
		return r.searchColumn(ctx, q)
	}
	rows, err := r.q.ColumnPage(ctx, db.ColumnPageParams{
		BoardID: q.BoardID, Col: string(q.Column), BeforeAt: q.Before.millis(), BeforeID: q.Before.ID, Most: rowLimit(q.Most),
	})
	return many(rows, err, taskFrom)
}

// ColumnSize counts the tasks in a column, and stops at most.
func (r reader) ColumnSize(ctx context.Context, boardID string, column resume.Column, most int) (int64, error) {
	return r.q.ColumnSize(ctx, db.ColumnSizeParams{BoardID: boardID, Col: string(column), Most: rowLimit(most)})
}

// NextRuns returns up to most queued runs.
func (r reader) NextRuns(ctx context.Context, most int) ([]resume.Run, error) {
	rows, err := r.q.QueuedRunsPage(ctx, rowLimit(most))
	return many(rows, err, runFrom)
}

// DeliveryLog returns up to most deliveries, newest first: those of one task, or
// all if taskID is empty.
func (r reader) DeliveryLog(ctx context.Context, taskID string, before Position, most int) (_ []Delivery, err error) {
	var rows []db.Delivery
	if taskID == "" {
		rows, err = r.q.DeliveryPage(ctx, db.DeliveryPageParams{BeforeAt: before.millis(), BeforeID: before.ID, Most: rowLimit(most)})
	} else {
		rows, err = r.q.DeliveryPageOfTask(ctx, db.DeliveryPageOfTaskParams{
			TaskID: taskID, BeforeAt: before.millis(), BeforeID: before.ID, Most: rowLimit(most),
		})
	}
	return many(rows, err, func(row db.Delivery) (Delivery, error) {
		return Delivery{
			GUID: row.Guid, Event: row.Event, Action: row.Action, BoardID: row.BoardID, TaskID: row.TaskID,
			Sender: row.Sender, Outcome: row.Outcome, ReceivedAt: instant(row.ReceivedAt), CommentLink: row.CommentLink,
		}, nil
	})
}

// StuckWrite is a write whose last try failed.
type StuckWrite struct {
	TaskID  string
	Kind    resume.WriteKind
	Problem string
	GivenUp bool
	At      time.Time
}

// StuckWrites returns up to most writes that are given up or being retried, the latest first.
func (r reader) StuckWrites(ctx context.Context, most int) ([]StuckWrite, error) {
	rows, err := r.q.StuckWritesPage(ctx, rowLimit(most))
	return many(rows, err, func(row db.Write) (StuckWrite, error) {
		write, err := decode[resume.Write](row.Doc)
		return StuckWrite{TaskID: row.TaskID, Kind: write.Kind, Problem: row.Problem, GivenUp: !row.Pending, At: instant(row.UpdatedAt)}, err
	})
}
