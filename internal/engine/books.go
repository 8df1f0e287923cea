package engine

import (
	"context"
	"fmt"
	"slices"

	"github.com/reprise-bot/reprise/internal/audit"
	"github.com/reprise-bot/reprise/internal/bill"
	"github.com/reprise-bot/reprise/internal/db"
	"github.com/reprise-bot/reprise/internal/hosts"
	"github.com/reprise-bot/reprise/resume"
)

// keepBooks adds a decision to the bill and to the record of who did what.
func (e *Engine) keepBooks(ctx context.Context, q *db.Queries, before resume.State, d resume.Decision) error {
	var batch bill.Batch
	for _, question := range d.Questions {
		if question.Status == resume.Answered && before.Question != nil && before.Question.ID == question.ID {
			batch.Answered(question)
			if err := hosts.Answered(ctx, q, before.Board, before.Task, question); err != nil {
				return fmt.Errorf("allowing a host: %w", err)
			}
		}
	}
	run, released := releasedRun(before, d)
	was, is := before.Task.Work, d.Task.Work
	opened, merged := is.PullNumber > was.PullNumber, is.MergedHead != was.MergedHead && is.MergedHead != ""
	if released || opened || merged {
		account, err := batch.Open(ctx, q, d.Task.ID)
		if err != nil {
			return fmt.Errorf("reading the task's usage: %w", err)
		}
		if released {
			agent, _ := e.config.Agent(run.Agent)
			account.UseAll(run, agent.Model, d.Spent, lastProgress(before, run.ID).ByModel, before.Now)
		}
		if opened {
			account.PullOpened(before.Now)
		}
		if merged {
			account.PullMerged(before.Now)
		}
	}
	if err := batch.Save(ctx, q); err != nil {
		return fmt.Errorf("saving usage: %w", err)
	}
	return audit.Record(ctx, q, audit.OfHistory(before.Board, before.Task, d.History, d.Runs)...)
}

// releasedRun returns the run of an agent whose claim the decision ends.
func releasedRun(before resume.State, d resume.Decision) (resume.Run, bool) {
	for _, run := range d.Runs {
		wasHeld := slices.ContainsFunc(before.Runs, func(r resume.Run) bool { return r.ID == run.ID && !r.LeaseUntil.IsZero() })
		if wasHeld && run.LeaseUntil.IsZero() && (run.Trigger.Kind != resume.ByPublish || d.Spent != resume.Usage{}) {
			return run, true
		}
	}
	return resume.Run{}, false
}

// lastProgress is what a run's holder last reported, which is all that is left after a crash.
func lastProgress(state resume.State, runID string) resume.Progress {
	return state.Runs[slices.IndexFunc(state.Runs, func(r resume.Run) bool { return r.ID == runID })].Progress
}
