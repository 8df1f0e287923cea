package store

import (
	"context"
	"strings"

	"github.com/reprise-bot/reprise/internal/db"
	"github.com/reprise-bot/reprise/internal/setting"
	"github.com/reprise-bot/reprise/resume"
)

// BoardDefaults returns the settings that all boards start from: the settings file's, under those chosen in set-up.
func (r reader) BoardDefaults(ctx context.Context) (resume.Settings, error) {
	chosen, err := setting.Chosen(ctx, r)
	return r.defaults.With(chosen), err
}

// SetBoardDefaults lays the operator's choices over the settings file's board defaults.
func (tx *Tx) SetBoardDefaults(ctx context.Context, chosen resume.Overrides) error {
	doc, err := encode(chosen)
	if err != nil {
		return err
	}
	return tx.SetValue(ctx, setting.ChosenKey, doc)
}

func (r reader) boards(ctx context.Context, rows []db.Board, err error) ([]resume.Board, error) {
	if err != nil {
		return nil, err
	}
	defaults, err := r.BoardDefaults(ctx)
	return many(rows, err, func(row db.Board) (resume.Board, error) {
		own, err := decode[resume.Overrides](row.Overrides)
		if err != nil {
			return resume.Board{}, err
		}
		usual := defaults
		if r.byName != nil {
			usual = defaults.With(r.byName(row.Name))
		}
		settings, err := setting.InForce(ctx, r, row.ID, usual, own)
		return resume.Board{
			ID: row.ID, Name: row.Name, RepoID: row.RepoID, InstallationID: row.InstallationID, Status: resume.BoardStatus(row.Status),
			Prefix: row.Prefix, Remote: row.Remote, Own: own, Settings: settings, CreatedAt: instant(row.CreatedAt),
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
