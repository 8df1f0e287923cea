package catchup

import (
	"context"
	"errors"
	"slices"

	"github.com/reprise-bot/reprise/internal/github"
	"github.com/reprise-bot/reprise/resume"
)

// reconcile takes in what happened on active tasks during a gap that the
// delivery log no longer covers.
func (c *CatchUp) reconcile(ctx context.Context, gap span) error {
	boards, err := c.store.Boards(ctx)
	errs := []error{err}
	for _, board := range boards {
		if board.Local() || board.Status != resume.BoardActive {
			continue
		}
		err := c.reconcileBoard(ctx, board, gap)
		if _, permanent := github.Permanent(err); permanent {
			c.log.Error("a board cannot be reconciled with GitHub", "board", board.Name, "error", err)
		} else {
			errs = append(errs, err)
		}
	}
	return errors.Join(errs...)
}

func (c *CatchUp) reconcileBoard(ctx context.Context, board resume.Board, gap span) error {
	tasks, err := c.activeTasks(ctx, board)
	if err != nil || len(tasks) == 0 {
		return err
	}
	s := c.newSweep(board, repoCursor{Floor: gap.From, Since: gap.From})
	s.covers = func(number int) bool {
		return slices.ContainsFunc(tasks, func(t resume.Task) bool { return t.Number == number || t.Work.PullNumber == number })
	}
	if err := s.gather(ctx); err != nil {
		return err
	}
	// The log has the rest, and knows more about it.
	return s.takeIn(ctx, slices.DeleteFunc(s.timeline(), func(e polledEvent) bool { return e.at.After(gap.To) }))
}

func (c *CatchUp) activeTasks(ctx context.Context, board resume.Board) ([]resume.Task, error) {
	var tasks []resume.Task
	for _, column := range []resume.Column{resume.InProgress, resume.NeedInput, resume.Review} {
		ids, err := c.store.TaskIDs(ctx, board.ID, column)
		if err != nil {
			return nil, err
		}
		for _, id := range ids {
			task, err := c.store.Task(ctx, id)
			if err != nil {
				return nil, err
			}
			tasks = append(tasks, task)
		}
	}
	return tasks, nil
}
