package store

import (
	"context"
	"database/sql"
	"errors"
	"strconv"
	"strings"

	"github.com/reprise-bot/reprise/internal/db"
	"github.com/reprise-bot/reprise/resume"
)

// SeeRepo makes a repository's board, or brings it up to date, and returns its
// id. A late payload undoes neither a rename nor an uninstall.
func (tx *Tx) SeeRepo(ctx context.Context, repo resume.Repo, installationID int64) (string, error) {
	id := strconv.FormatInt(repo.ID, 10)
	if row := tx.lastSeen; row.ID == id && seen(row, repo, installationID) == row {
		return id, nil
	}
	row, err := tx.q.Board(ctx, id)
	if errors.Is(err, sql.ErrNoRows) {
		_, err = tx.q.InsertBoard(ctx, db.InsertBoardParams{
			ID: id, Name: repo.Name, NameKey: strings.ToLower(repo.Name), NamedAt: millis(repo.UpdatedAt), RepoID: repo.ID,
			InstallationID: installationID, Status: string(resume.BoardActive), CreatedAt: millis(tx.now()),
		})
		if err == nil {
			tx.changes[Change{BoardID: id}] = true
			row, err = tx.q.Board(ctx, id)
		}
	}
	if err != nil {
		return "", err
	}
	if seen(row, repo, installationID) == row {
		tx.lastSeen = row
		return id, nil
	}
	if row, err = tx.lockBoard(ctx, id); err != nil {
		return "", err
	}
	return id, tx.saveRepoBoard(ctx, seen(row, repo, installationID))
}

// seen returns a repository's board as it is after a payload, which may be late.
func seen(row db.Board, repo resume.Repo, installationID int64) db.Board {
	next, at := row, millis(repo.UpdatedAt)
	owner, _, _ := strings.Cut(repo.Name, "/")
	sameOwner := strings.HasPrefix(row.NameKey, strings.ToLower(owner)+"/")
	ownerRenamed := !sameOwner && installationID == row.InstallationID // which leaves the repository's time alone
	if at > row.NamedAt || at == row.NamedAt && (repo.Renamed || ownerRenamed) {
		next.Name, next.NamedAt = repo.Name, at
	}
	// Within an account, installation ids only rise. Between accounts they say nothing.
	reinstalled := sameOwner && installationID > row.InstallationID
	moved := !sameOwner && (next.Name == repo.Name || repo.Status == resume.BoardActive)
	if (reinstalled || moved) && installationID != 0 && installationID != row.InstallationID {
		next.InstallationID = installationID
		if was := resume.BoardStatus(row.Status); was == resume.BoardUninstalled || was == resume.BoardSuspended {
			next.Status = string(resume.BoardActive)
		}
	}
	if repo.Status != "" && (installationID == next.InstallationID || installationID == 0) {
		next.Status = string(repo.Status)
	}
	return next
}

func (tx *Tx) lockBoard(ctx context.Context, id string) (db.Board, error) {
	if _, err := tx.q.LockBoard(ctx, id); err != nil {
		return db.Board{}, err
	}
	return tx.q.Board(ctx, id)
}

// SetInstallationStatus changes all of an installation's boards, and returns their ids.
func (tx *Tx) SetInstallationStatus(ctx context.Context, installationID int64, status resume.BoardStatus) ([]string, error) {
	rows, err := tx.q.BoardsOfInstallation(ctx, installationID)
	if err != nil {
		return nil, err
	}
	var ids []string
	for _, row := range rows {
		if row, err = tx.lockBoard(ctx, row.ID); err != nil {
			return nil, err
		}
		// Suspension comes and goes over active boards alone.
		switch was := resume.BoardStatus(row.Status); {
		case row.RepoID == 0, row.InstallationID != installationID, was == resume.BoardDeleted:
			continue
		case status == resume.BoardActive && was != resume.BoardSuspended, status == resume.BoardSuspended && was != resume.BoardActive:
			continue
		}
		row.Status = string(status)
		if err := tx.saveRepoBoard(ctx, row); err != nil {
			return nil, err
		}
		ids = append(ids, row.ID)
	}
	return ids, nil
}

func (tx *Tx) saveRepoBoard(ctx context.Context, row db.Board) error {
	tx.lastSeen = db.Board{}
	tx.changes[Change{BoardID: row.ID}] = true
	return tx.q.UpdateRepoBoard(ctx, db.UpdateRepoBoardParams{
		ID: row.ID, Name: row.Name, NameKey: strings.ToLower(row.Name), NamedAt: row.NamedAt, InstallationID: row.InstallationID, Status: row.Status,
	})
}
