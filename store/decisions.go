package store

import (
	"context"
	"fmt"
	"math"

	"github.com/reprise-bot/reprise/internal/db"
	"github.com/reprise-bot/reprise/resume"
)

// Apply saves a decision that was made on state, with the jobs that it needs.
func (tx *Tx) Apply(ctx context.Context, state resume.State, d resume.Decision) error {
	task := d.Task
	tx.changes[Change{BoardID: state.Board.ID, TaskID: task.ID}] = true
	if len(d.History) > 0 {
		task.UpdatedAt = state.Now
	}
	for _, note := range d.Notes {
		if err := tx.insertComment(ctx, task.ID, note); err != nil {
			return fmt.Errorf("saving a note: %w", err)
		}
	}
	for _, run := range d.Runs {
		if err := tx.saveRun(ctx, run, state.Runs); err != nil {
			return fmt.Errorf("saving run %s: %w", run.ID, err)
		}
	}
	for _, question := range d.Questions {
		if err := tx.saveQuestion(ctx, question); err != nil {
			return fmt.Errorf("saving question %s: %w", question.ID, err)
		}
	}
	for _, entry := range d.History {
		if err := tx.addHistory(ctx, task.ID, entry); err != nil {
			return fmt.Errorf("saving history: %w", err)
		}
	}
	for _, write := range d.Writes {
		if err := tx.Want(ctx, task.ID, write); err != nil {
			return fmt.Errorf("saving write %s: %w", write.Key, err)
		}
	}
	if err := tx.applyToBoard(ctx, state, d); err != nil {
		return err
	}
	if d.Handled != "" {
		if err := tx.q.MarkHandled(ctx, db.MarkHandledParams{TaskID: task.ID, Key: d.Handled}); err != nil {
			return err
		}
	}
	if task.BoardID != state.Task.BoardID || task.Number != state.Task.Number {
		return tx.transferTask(ctx, state.Task, task)
	}
	return tx.saveTask(ctx, task)
}

func (tx *Tx) applyToBoard(ctx context.Context, state resume.State, d resume.Decision) error {
	if d.Mode != "" {
		if err := tx.ChangeBoard(ctx, state.Board.ID, func(own *resume.Overrides) { own.Mode = &d.Mode }); err != nil {
			return err
		}
	}
	if d.Spent == (resume.Usage{}) {
		return nil
	}
	return tx.q.AddSpending(ctx, db.AddSpendingParams{
		Day: day(state.Now), BoardID: state.Board.ID,
		MicroUsd: int64(math.Round(d.Spent.CostUSD * microsPerDollar)), UnpricedTokens: d.Spent.UnpricedTokens,
	})
}

func (tx *Tx) addHistory(ctx context.Context, taskID string, entry resume.HistoryEntry) error {
	doc, err := encode(entry)
	if err != nil {
		return err
	}
	return tx.q.AddHistory(ctx, db.AddHistoryParams{TaskID: taskID, Doc: doc})
}

func (tx *Tx) saveTask(ctx context.Context, task resume.Task) error {
	doc, err := encode(task)
	if err != nil {
		return err
	}
	return tx.q.SaveTask(ctx, db.SaveTaskParams{
		ID: task.ID, BoardID: task.BoardID, Number: int64(task.Number), Col: string(task.Column), Seq: task.Seq,
		PullNumber: int64(task.Work.PullNumber), PullBranch: task.Work.PullBranch, Doc: doc, UpdatedAt: millis(task.UpdatedAt),
	})
}
