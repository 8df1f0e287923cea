package store

import (
	"context"
	"database/sql"
	"errors"
	"strconv"
	"strings"

	"github.com/reprise-bot/reprise/resume"
	"github.com/reprise-bot/reprise/store/internal/db"
)

// chosenDefaults names the board defaults that the operator chose in the
// dashboard. They lie between the settings file's and a board's own.
const chosenDefaults = "board_defaults"

// BoardDefaults returns the settings that a board has until it is given its own.
func (r reader) BoardDefaults(ctx context.Context) (resume.Settings, error) {
	doc, err := r.Value(ctx, chosenDefaults)
	if err != nil || doc == "" {
		return r.defaults, err
	}
	chosen, err := decode[resume.Overrides](doc)
	return r.defaults.With(chosen), err
}

// SetBoardDefaults lays the operator's choices over the settings file's board defaults.
func (tx *Tx) SetBoardDefaults(ctx context.Context, chosen resume.Overrides) error {
	doc, err := encode(chosen)
	if err != nil {
		return err
	}
	return tx.SetValue(ctx, chosenDefaults, doc)
}

func (r reader) boards(ctx context.Context, rows []db.Board, err error) ([]resume.Board, error) {
	if err != nil {
		return nil, err
	}
	defaults, err := r.BoardDefaults(ctx)
	return many(rows, err, func(row db.Board) (resume.Board, error) {
		own, err := decode[resume.Overrides](row.Overrides)
		return resume.Board{
			ID: row.ID, Name: row.Name, RepoID: row.RepoID, InstallationID: row.InstallationID, Status: resume.BoardStatus(row.Status),
			Prefix: row.Prefix, Remote: row.Remote, Own: own, Settings: defaults.With(own), CreatedAt: instant(row.CreatedAt),
		}, err
	})
}

func (r reader) board(ctx context.Context, row db.Board, err error) (resume.Board, error) {
	boards, err := r.boards(ctx, []db.Board{row}, err)
	return one(boards, err, func(boards []resume.Board) (resume.Board, error) { return boards[0], nil })
}

// Board returns the board with this id.
func (r reader) Board(ctx context.Context, id string) (resume.Board, error) {
	row, err := r.q.Board(ctx, id)
	return r.board(ctx, row, err)
}

// BoardByName finds a board by owner/repo or its local name, in any letter case.
func (r reader) BoardByName(ctx context.Context, name string) (resume.Board, error) {
	row, err := r.q.BoardByName(ctx, strings.ToLower(name))
	return r.board(ctx, row, err)
}

// BoardByPrefix finds a local board by the prefix of its tasks, in any letter case.
func (r reader) BoardByPrefix(ctx context.Context, prefix string) (resume.Board, error) {
	row, err := r.q.BoardByPrefix(ctx, strings.ToUpper(prefix))
	return r.board(ctx, row, err)
}

// Boards returns all boards, oldest first.
func (r reader) Boards(ctx context.Context) ([]resume.Board, error) {
	rows, err := r.q.Boards(ctx)
	return r.boards(ctx, rows, err)
}

// CreateLocalBoard fails with ErrExists if another local board has the name or the prefix.
func (tx *Tx) CreateLocalBoard(ctx context.Context, name, prefix, remote string) (resume.Board, error) {
	id := NewID()
	inserted, err := tx.q.InsertBoard(ctx, db.InsertBoardParams{
		ID: id, Name: name, NameKey: strings.ToLower(name), Status: string(resume.BoardActive),
		Prefix: strings.ToUpper(prefix), Remote: remote, CreatedAt: millis(tx.now()),
	})
	if err != nil {
		return resume.Board{}, err
	}
	if inserted == 0 {
		return resume.Board{}, ErrExists
	}
	tx.changes[Change{BoardID: id}] = true
	return tx.Board(ctx, id)
}

// ChangeBoard edits the settings that a board has been given.
func (tx *Tx) ChangeBoard(ctx context.Context, id string, edit func(*resume.Overrides)) error {
	doc, err := tx.q.LockBoard(ctx, id)
	own, err := one(doc, err, decode[resume.Overrides])
	if err != nil {
		return err
	}
	edit(&own)
	if doc, err = encode(own); err != nil {
		return err
	}
	tx.changes[Change{BoardID: id}] = true
	return tx.q.SetBoardOverrides(ctx, db.SetBoardOverridesParams{ID: id, Overrides: doc})
}

// SeeRepo makes a repository's board, or brings it up to date, and returns its
// id. A late payload undoes neither a rename nor an uninstall.
func (tx *Tx) SeeRepo(ctx context.Context, repo resume.Repo, installationID int64) (string, error) {
	id := strconv.FormatInt(repo.ID, 10)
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
	tx.changes[Change{BoardID: row.ID}] = true
	return tx.q.UpdateRepoBoard(ctx, db.UpdateRepoBoardParams{
		ID: row.ID, Name: row.Name, NameKey: strings.ToLower(row.Name), NamedAt: row.NamedAt, InstallationID: row.InstallationID, Status: row.Status,
	})
}
