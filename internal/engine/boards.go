package engine

import (
	"context"
	"errors"
	"slices"
	"strconv"

	"github.com/reprise-bot/reprise/internal/github"
	"github.com/reprise-bot/reprise/resume"
	"github.com/reprise-bot/reprise/store"
)

// Installation is the App's presence on one account, as this server sees it.
type Installation struct {
	github.Installation
	Allowed      bool
	Repositories int // zero if it is suspended or not allowed
}

// Works reports whether an agent could be put to work there.
func (i Installation) Works() bool { return i.Repositories > 0 }

// Lacks lists the needed permissions that the account has not granted.
func (i Installation) Lacks() string {
	return github.Lacking(i.Permissions, github.NeededPermissions())
}

// FindBoards gives a board to each repository that no event has told of yet. It
// returns where the App is installed, also if some of that could not be read.
func (e *Engine) FindBoards(ctx context.Context) (found []Installation, err error) {
	installations, err := e.github.Installations(ctx)
	errs := []error{err}
	for _, installation := range installations {
		seen := Installation{Installation: installation, Allowed: e.Allows(installation.Account.Login)}
		if seen.Allowed && seen.SuspendedAt.IsZero() {
			listing, err := e.github.PollRepositories(ctx, seen.ID, "")
			seen.Repositories, errs = len(listing.Items), append(errs, err)
			for _, repo := range listing.Items {
				errs = append(errs, e.AddBoard(ctx, repo.Value, seen.ID))
			}
		}
		found = append(found, seen)
	}
	return found, errors.Join(errs...)
}

// AddBoard gives a repository a board if it has none. One that exists is left to events to change.
func (e *Engine) AddBoard(ctx context.Context, repo github.Repository, installationID int64) error {
	if _, err := e.store.Board(ctx, strconv.FormatInt(repo.ID, 10)); !errors.Is(err, store.ErrNotFound) {
		return err
	}
	seen := resume.Repo{ID: repo.ID, Name: repo.FullName, UpdatedAt: repo.UpdatedAt}
	if repo.Archived {
		seen.Status = resume.BoardArchived
	}
	return e.store.Update(ctx, func(tx *store.Tx) error {
		_, err := tx.SeeRepo(ctx, seen, installationID)
		return err
	})
}

// RetireBoards treats every repository as uninstalled, for an App that is being
// replaced. Installing the next one brings their boards back.
func (e *Engine) RetireBoards(ctx context.Context) error {
	boards, err := e.store.Boards(ctx)
	errs, retired := []error{err}, []int64{}
	for _, board := range boards {
		if board.Local() || slices.Contains(retired, board.InstallationID) {
			continue
		}
		retired = append(retired, board.InstallationID)
		_, err := e.Intake(ctx, resume.Delivery{
			GUID: store.NewID(), Event: "setup", Action: "restarted",
			Installation: resume.Installation{ID: board.InstallationID, Account: github.RepoOf(board).Owner, Status: resume.BoardUninstalled},
		})
		errs = append(errs, err)
	}
	return errors.Join(errs...)
}
