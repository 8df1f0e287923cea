package store

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/reprise-bot/reprise/internal/audit"
	"github.com/reprise-bot/reprise/internal/bill"
	"github.com/reprise-bot/reprise/internal/db"
	"github.com/reprise-bot/reprise/resume"
)

const (
	// carryOverAfter names the id of the last task that is carried over, and is empty once all are.
	carryOverAfter = "carry_over_after"
	carryOverBatch = 2000
)

// carryOver enters in the bill and the audit record what was stored before those
// existed. It goes on where it was cut off.
func (s *Store) carryOver(ctx context.Context) error {
	for {
		after, err := s.with(s.queriesOn(s.writeDB)).Value(ctx, carryOverAfter)
		if err != nil || after == "" {
			return err
		}
		if err := s.carryOverSome(ctx, after); err != nil {
			return fmt.Errorf("carrying over usage and history: %w", err)
		}
	}
}

func (s *Store) carryOverSome(ctx context.Context, after string) error {
	tx, err := s.writeDB.BeginTx(ctx, nil)
	if err != nil {
		return err
	}
	defer func() { _ = tx.Rollback() }() // does nothing after a commit
	r := s.with(s.queriesOn(tx))
	rows, err := r.q.TasksByID(ctx, db.TasksByIDParams{ID: after, Limit: carryOverBatch})
	tasks, err := many(rows, err, taskFrom)
	if err != nil {
		return err
	}
	var batch bill.Batch
	var last string
	for _, task := range tasks {
		if err := r.carryOverTask(ctx, &batch, task); err != nil {
			return fmt.Errorf("task %s: %w", task.ID, err)
		}
		last = task.ID
	}
	if err := batch.Save(ctx, r.q); err != nil {
		return err
	}
	if err := r.q.SetServerValue(ctx, db.SetServerValueParams{Name: carryOverAfter, Value: last}); err != nil {
		return err
	}
	return tx.Commit()
}

func (r reader) carryOverTask(ctx context.Context, batch *bill.Batch, task resume.Task) error {
	board, boardErr := r.Board(ctx, task.BoardID)
	runs, runsErr := r.Runs(ctx, task.ID)
	questions, questionsErr := r.Questions(ctx, task.ID)
	history, historyErr := r.History(ctx, task.ID)
	account, accountErr := batch.Open(ctx, r.q, task.ID)
	if err := errors.Join(boardErr, runsErr, questionsErr, historyErr, accountErr); err != nil {
		return err
	}
	pullToBook := task.Work.PullNumber != 0
	for _, run := range runs {
		// What a claim under way uses is booked when it ends.
		ran := run.Epoch > 0 && run.LeaseUntil.IsZero() && run.Trigger.Kind != resume.ByPublish
		at := cmp.Or(run.EndedAt, run.StartedAt, run.CreatedAt)
		if ran || run.Usage != (resume.Usage{}) {
			account.Use(run, bill.Unknown, run.Usage, at)
		}
		if pullToBook && run.Pushed != "" {
			account.PullOpened(at)
			pullToBook = false
		}
	}
	if task.Work.MergedHead != "" {
		account.PullMerged(cmp.Or(task.Memory.PullStateAt, task.UpdatedAt))
	}
	for _, question := range questions {
		if question.Status == resume.Answered {
			batch.Answered(question)
		}
	}
	return audit.Record(ctx, r.q, audit.OfHistory(board, task, history, runs)...)
}
