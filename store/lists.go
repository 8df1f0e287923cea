package store

import (
	"context"
	"slices"
	"strings"

	"github.com/reprise-bot/reprise/internal/db"
	"github.com/reprise-bot/reprise/resume"
)

// TasksAfter returns up to most of a board's tasks with a number above after,
// lowest first. An empty column stands for all.
func (r reader) TasksAfter(ctx context.Context, boardID string, column resume.Column, after int64, most int) ([]resume.Task, error) {
	if column == "" {
		rows, err := r.q.TasksAfter(ctx, db.TasksAfterParams{BoardID: boardID, Number: after, Limit: rowLimit(most)})
		return many(rows, err, taskFrom)
	}
	rows, err := r.q.TasksInColumnAfter(ctx, db.TasksInColumnAfterParams{BoardID: boardID, Col: string(column), Number: after, Limit: rowLimit(most)})
	return many(rows, err, taskFrom)
}

// QuestionFilter chooses questions.
type QuestionFilter struct {
	AllBoards bool
	BoardIDs  []string // unless AllBoards is set
	Statuses  []resume.QuestionStatus
}

// QuestionsAfter returns up to most of the chosen questions with an id above
// after, oldest first.
func (r reader) QuestionsAfter(ctx context.Context, filter QuestionFilter, after string, most int) ([]resume.Question, error) {
	// Each board and status is one range of an index. Merging their heads here
	// keeps a page's cost from growing with the table.
	var page []db.Question
	merge := func(rows []db.Question, err error) error {
		page = append(page, rows...)
		slices.SortFunc(page, func(a, b db.Question) int { return strings.Compare(a.ID, b.ID) })
		page = page[:min(len(page), most)]
		return err
	}
	limit := rowLimit(most)
	for _, status := range filter.Statuses {
		if filter.AllBoards {
			if err := merge(r.q.QuestionsAfter(ctx, db.QuestionsAfterParams{Status: string(status), ID: after, Limit: limit})); err != nil {
				return nil, err
			}
			continue
		}
		for _, boardID := range filter.BoardIDs {
			params := db.BoardQuestionsAfterParams{BoardID: boardID, Status: string(status), ID: after, Limit: limit}
			if err := merge(r.q.BoardQuestionsAfter(ctx, params)); err != nil {
				return nil, err
			}
		}
	}
	return many(page, nil, questionFrom)
}

// RunQuestionsAfter returns up to most of a run's questions with an id above
// after, oldest first.
func (r reader) RunQuestionsAfter(ctx context.Context, runID, after string, most int) ([]resume.Question, error) {
	rows, err := r.q.RunQuestionsAfter(ctx, db.RunQuestionsAfterParams{RunID: runID, ID: after, Limit: rowLimit(most)})
	return many(rows, err, questionFrom)
}

// TaskEvents returns up to most of the events that wait for a decision on a task, oldest first.
func (r reader) TaskEvents(ctx context.Context, taskID string, most int) ([]Event, error) {
	rows, err := r.q.FirstEventsOfTask(ctx, db.FirstEventsOfTaskParams{TaskID: taskID, Limit: rowLimit(most)})
	return many(rows, err, eventFrom)
}

// TaskTroubles returns up to most of a task's writes that have a Problem, oldest
// first. They are not claimed, so they cannot be settled.
func (r reader) TaskTroubles(ctx context.Context, taskID string, most int) ([]Outgoing, error) {
	rows, err := r.q.TroubledWritesOfTask(ctx, db.TroubledWritesOfTaskParams{TaskID: taskID, Limit: rowLimit(most)})
	return many(rows, err, func(row db.TroubledWritesOfTaskRow) (Outgoing, error) {
		write, err := decode[resume.Write](row.Doc)
		out := Outgoing{Write: write, TaskID: taskID, Failures: int(row.Failures), Problem: row.Problem}
		if row.Pending {
			out.RetryAt = instant(max(row.NotBefore, row.UpdatedAt))
		}
		return out, err
	})
}
