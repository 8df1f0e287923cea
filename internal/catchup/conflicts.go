package catchup

import (
	"context"
	"errors"

	"github.com/reprise-bot/reprise/internal/github"
	"github.com/reprise-bot/reprise/resume"
)

// settledLooks is how often GitHub must call a pull request mergeable, since its first answer after a push may be stale.
const settledLooks = 2

// conflictWatch finds our pull requests that have come to conflict, of which no webhook tells.
// While a base stands still, that costs no quota.
type conflictWatch struct {
	*CatchUp
	last, now watched // by the last round, and this one
}

type watched struct {
	tips  map[boardBranch]github.Tip
	pulls map[string]watchedPull // by task
}

type boardBranch struct{ boardID, name string }

type watchedPull struct {
	base, head string
	tip        github.Tip // its ETag changes with the token, so every pull request gets a look each hour
	looks      int
}

func (w *conflictWatch) round(ctx context.Context) error {
	w.last, w.now = w.now, watched{map[boardBranch]github.Tip{}, map[string]watchedPull{}}
	boards, err := w.store.Boards(ctx)
	errs := []error{err}
	for _, board := range boards {
		if !board.Local() && board.Status == resume.BoardActive && board.Settings.FollowUp && board.Settings.Mode == resume.Auto {
			errs = append(errs, w.watchBoard(ctx, board))
		}
	}
	return errors.Join(errs...)
}

func (w *conflictWatch) watchBoard(ctx context.Context, board resume.Board) error {
	ids, err := w.store.TaskIDs(ctx, board.ID, resume.Review)
	if err != nil {
		return err
	}
	for _, id := range ids {
		task, err := w.store.Task(ctx, id)
		if err == nil && task.Work.PullNumber != 0 && !task.Work.PullClosed {
			err = w.watchPull(ctx, board, task)
		}
		if _, unreadable := github.Permanent(err); err != nil && !unreadable {
			return err
		}
	}
	return nil
}

func (w *conflictWatch) watchPull(ctx context.Context, board resume.Board, task resume.Task) error {
	last := w.last.pulls[task.ID]
	if last.looks >= settledLooks && last.head == task.Work.Head {
		if tip, err := w.tip(ctx, board, last.base); err == nil && tip == last.tip {
			w.now.pulls[task.ID] = last
			return nil
		}
	}
	pull, err := w.github.PullRequest(ctx, github.RepoOf(board), task.Work.PullNumber)
	if err != nil {
		return err
	}
	now := watchedPull{base: pull.Base.Ref, head: task.Work.Head}
	if now.tip, err = w.tip(ctx, board, now.base); err != nil {
		return err
	}
	if now.head == last.head && now.tip == last.tip {
		now.looks = last.looks
	}
	open := pull.State == "open"
	if open && pull.Mergeable != nil && !*pull.Mergeable {
		conflict := resume.PullConflicts{Number: pull.Number, Base: now.base, Head: pull.Head.SHA, BaseTip: now.tip.SHA}
		if _, err := w.engine.Submit(ctx, task.ID, conflict); err != nil {
			return err
		}
	}
	if !open || pull.Mergeable != nil { // else GitHub is still working it out
		now.looks++
	}
	w.now.pulls[task.ID] = now
	return nil
}

// tip asks about each branch once in a round.
func (w *conflictWatch) tip(ctx context.Context, board resume.Board, name string) (github.Tip, error) {
	branch := boardBranch{board.ID, name}
	if tip, asked := w.now.tips[branch]; asked {
		return tip, nil
	}
	tip, err := w.github.PollBranch(ctx, github.RepoOf(board), name, w.last.tips[branch])
	if err == nil {
		w.now.tips[branch] = tip
	}
	return tip, err
}
