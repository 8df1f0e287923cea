package catchup

import (
	"context"
	"errors"
	"strings"
	"time"

	"github.com/reprise-bot/reprise/internal/github"
	"github.com/reprise-bot/reprise/resume"
	"github.com/reprise-bot/reprise/store"
)

// seeBoard makes a board, or gives it the name, installation and status that
// its repository has had since a time.
func (c *CatchUp) seeBoard(ctx context.Context, board resume.Board, since time.Time) error {
	_, err := c.engine.Intake(ctx, resume.Delivery{
		GUID: "poll:board:" + store.NewID(), Event: "repository", Action: string(board.Status),
		Installation: resume.Installation{ID: board.InstallationID, Account: ownerOf(board)},
		Repos:        []resume.Repo{{ID: board.RepoID, Name: board.Name, UpdatedAt: since, Renamed: true, Status: board.Status}},
	})
	return err
}

func ownerOf(board resume.Board) string {
	owner, _, _ := strings.Cut(board.Name, "/")
	return owner
}

func (c *CatchUp) suspendBoards(ctx context.Context, r round, installationID int64) error {
	var errs []error
	for _, board := range r.boards {
		if board.InstallationID == installationID && board.Status == resume.BoardActive {
			board.Status = resume.BoardSuspended
			errs = append(errs, c.seeBoard(ctx, board, time.Time{}))
		}
	}
	return errors.Join(errs...)
}

// retireBoards marks the boards whose repository no installation has any more.
// That stops their runs, and a list read in pages can skip an entry, so GitHub
// must also refuse a token for the repository.
func (c *CatchUp) retireBoards(ctx context.Context, r round) error {
	var errs []error
	for _, board := range r.boards {
		retired := board.Status == resume.BoardUninstalled || board.Status == resume.BoardDeleted
		if retired || r.listed[board.RepoID] || r.unexplored[board.InstallationID] || !c.engine.Allows(ownerOf(board)) {
			continue
		}
		_, err := c.github.GitToken(ctx, github.RepoOf(board))
		if cause := github.CauseOf(err); cause == github.Uninstalled || cause == github.Refused {
			board.Status = resume.BoardUninstalled
			err = c.seeBoard(ctx, board, time.Time{})
		}
		errs = append(errs, err)
	}
	return errors.Join(errs...)
}
