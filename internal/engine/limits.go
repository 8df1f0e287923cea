package engine

import (
	"context"
	"errors"

	"github.com/reprise-bot/reprise/internal/db"
	"github.com/reprise-bot/reprise/resume"
)

// Allowance is [resume.State.Allowance] as the task stands now. It takes no lock.
func (e *Engine) Allowance(ctx context.Context, taskID string, running resume.Usage) (usd float64, limit, remedy string, err error) {
	state, err := e.snapshot(ctx, taskID, resume.Claim{})
	usd, limit, remedy = state.Allowance(running)
	return usd, limit, remedy, err
}

// ApplyLimits lets a board's tasks go on that wait for a limit which has changed since.
func (e *Engine) ApplyLimits(ctx context.Context, boardID string, by resume.Actor) error {
	taskIDs, err := db.Of(e.store).TasksHeldByLimits(ctx, boardID)
	errs := []error{err}
	for _, taskID := range taskIDs {
		_, err := e.Submit(ctx, taskID, resume.LimitsChanged{By: by})
		errs = append(errs, err)
	}
	return errors.Join(errs...)
}

// ApplyServerLimits is ApplyLimits for every board, after a start with what may be new settings.
func (e *Engine) ApplyServerLimits(ctx context.Context) {
	boards, err := e.store.Boards(ctx)
	for _, board := range boards {
		err = errors.Join(err, e.ApplyLimits(ctx, board.ID, resume.Actor{}))
	}
	if err != nil && ctx.Err() == nil {
		e.log.Error("looking for tasks that a former limit holds", "error", err)
	}
}
