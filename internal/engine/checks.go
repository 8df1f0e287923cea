package engine

import (
	"context"
	"database/sql"
	"errors"
	"strings"

	"github.com/reprise-bot/reprise/internal/checks"
	"github.com/reprise-bot/reprise/internal/db"
	"github.com/reprise-bot/reprise/internal/github"
	"github.com/reprise-bot/reprise/resume"
	"github.com/reprise-bot/reprise/store"
)

// maxCheckOutput bounds, in bytes, what a failed check adds to a prompt.
const maxCheckOutput = 32 << 10

// explainCheck adds the evidence to a failed check that the rules may follow up. With patience,
// an error that may pass is returned; without, the check goes on with what there is.
func (e *Engine) explainCheck(ctx context.Context, board resume.Board, task resume.Task, a *resume.Activity, patience bool) error {
	if !board.Settings.FollowUp || task.Number == a.Item.Number {
		return nil
	}
	check, err := checks.Reader{GitHub: e.github, Repo: github.RepoOf(board), Mask: e.redactor.String}.Explain(ctx, *a.Check, maxCheckOutput)
	if _, limited := github.WaitUntil(err); limited || err != nil && patience {
		return err
	}
	a.Check = &check
	return nil
}

// placeCheck finds the pull request that a failed check is on, and reports whether that is a task's.
// Its payload says too little to make a task, and a commit status names only branches.
func placeCheck(ctx context.Context, tx *store.Tx, repo resume.Repo, boardID string, a *resume.Activity) (known bool, err error) {
	if a.Item.Number != 0 {
		return tx.KnowsItem(ctx, repo, boardID, a.Item)
	}
	for branch := range strings.FieldsSeq(a.Check.Branches) {
		task, err := db.Of(tx).TaskByBranch(ctx, db.TaskByBranchParams{BoardID: boardID, PullBranch: branch})
		if !errors.Is(err, sql.ErrNoRows) {
			a.Item = resume.Item{Number: int(task.PullNumber), Pull: &resume.PullInfo{HeadRepoID: repo.ID, HeadRef: branch, HeadSHA: a.Check.HeadSHA}}
			return task.PullNumber != 0, err
		}
	}
	return false, nil
}
