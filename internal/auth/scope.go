package auth

import (
	"context"

	"github.com/reprise-bot/reprise/internal/audit"
	"github.com/reprise-bot/reprise/internal/db"
	"github.com/reprise-bot/reprise/resume"
	"github.com/reprise-bot/reprise/store"
)

// Scope returns the boards whose bill and record the principal may read, or only
// the one with this id. That fails with store.ErrNotFound if it is closed to them.
func (a *Auth) Scope(ctx context.Context, who Principal, boardID string) (scope db.Scope, err error) {
	var boards []resume.Board
	switch {
	case boardID != "":
		board, err := a.store.Board(ctx, boardID)
		if err != nil {
			return scope, err
		}
		boards = append(boards, board)
	case who.Operator:
		return db.Scope{All: true}, nil
	default:
		if boards, err = a.Candidates(ctx, who); err != nil {
			return scope, err
		}
	}
	if boards, err = a.Allowed(ctx, who, boards); err == nil && boardID != "" && len(boards) == 0 {
		err = store.ErrNotFound
	}
	for _, board := range boards {
		scope.BoardIDs = append(scope.BoardIDs, board.ID)
	}
	return scope, err
}

// AuditReader reads the record of a [Auth.Scope] and, unless that is one board, of the principal's own account.
func (a *Auth) AuditReader(ctx context.Context, who Principal, boardID string) (reader audit.Reader, err error) {
	if reader.Queries = db.Of(a.store); boardID == "" {
		reader.MemberID = who.ID
	}
	reader.Scope, err = a.Scope(ctx, who, boardID)
	return reader, err
}

// Entry starts an entry of the audit record for what the principal does now.
func (a *Auth) Entry(who Principal, action, subject string) audit.Entry {
	return audit.Entry{Time: a.store.Now(), ActorID: who.ID, Actor: who.Login, Action: action, Subject: subject}
}

func (a *Auth) record(ctx context.Context, tx *store.Tx, who Principal, action, subject string) error {
	return audit.Record(ctx, db.Of(tx), a.Entry(who, action, subject))
}
