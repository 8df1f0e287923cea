package store

import (
	"context"
	"errors"

	"github.com/reprise-bot/reprise/internal/db"
	"github.com/reprise-bot/reprise/resume"
)

func questionFrom(row db.Question) (resume.Question, error) {
	q, err := decode[resume.Question](row.Doc)
	q.ID, q.TaskID, q.BoardID, q.RunID, q.Agent = row.ID, row.TaskID, row.BoardID, row.RunID, row.Agent
	q.Status, q.CreatedAt = resume.QuestionStatus(row.Status), instant(row.CreatedAt)
	return q, err
}

// Question returns the question with this id.
func (r reader) Question(ctx context.Context, id string) (resume.Question, error) {
	row, err := r.q.Question(ctx, id)
	return one(row, err, questionFrom)
}

// Questions returns a task's questions, oldest first.
func (r reader) Questions(ctx context.Context, taskID string) ([]resume.Question, error) {
	rows, err := r.q.QuestionsOfTask(ctx, taskID)
	return many(rows, err, questionFrom)
}

// DueTasks returns the ids of some tasks whose question needs a [resume.Due] event.
func (r reader) DueTasks(ctx context.Context) ([]string, error) {
	return r.q.TasksWithDueQuestions(ctx, millis(r.now()))
}

func (r reader) pendingQuestion(ctx context.Context, taskID string) (*resume.Question, error) {
	row, err := r.q.PendingQuestion(ctx, taskID)
	q, err := one(row, err, questionFrom)
	if errors.Is(err, ErrNotFound) {
		return nil, nil
	}
	return &q, err
}

func (tx *Tx) saveQuestion(ctx context.Context, q resume.Question) error {
	doc, err := encode(q)
	if err != nil {
		return err
	}
	return tx.q.SaveQuestion(ctx, db.SaveQuestionParams{
		ID: q.ID, TaskID: q.TaskID, BoardID: q.BoardID, RunID: q.RunID, Agent: q.Agent,
		Status: string(q.Status), DueAt: millis(q.DueAt()), Doc: doc, CreatedAt: millis(q.CreatedAt),
	})
}
