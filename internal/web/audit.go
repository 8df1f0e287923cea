package web

import (
	"context"

	"github.com/reprise-bot/reprise/internal/audit"
	"github.com/reprise-bot/reprise/internal/db"
	"github.com/reprise-bot/reprise/store"
)

const auditPageSize = 50

type auditView struct {
	boardChoice
	Entries    []audit.Entry
	Older, CSV string
}

func (s *server) auditPage(v *visit) (err error) {
	var view auditView
	if view.boardChoice, err = s.chooseBoard(v); err != nil {
		return err
	}
	reader, err := s.Auth.AuditReader(v.Context(), v.who, view.BoardID)
	if err != nil {
		return s.scopeError(v, err)
	}
	entries, err := reader.Before(v.Context(), v.Form.Get("before"), auditPageSize+1)
	if err != nil {
		return err
	}
	var more bool
	if view.Entries, more = firstPage(entries, auditPageSize); more {
		view.Older = link("/audit", "board", view.BoardID, "before", view.Entries[auditPageSize-1].ID)
	}
	view.CSV = link("/api/audit", "project", view.BoardID, "format", "csv")
	return s.show(v, page{Template: "audit", Title: "Audit", Section: "usage", View: view})
}

// record is for a change outside the database, which has been made by now.
func (s *server) record(v *visit, action, subject string) {
	ctx := context.WithoutCancel(v.Context())
	err := s.Store.Update(ctx, func(tx *store.Tx) error { return audit.Record(ctx, db.Of(tx), s.Auth.Entry(v.who, action, subject)) })
	if err != nil {
		s.Log.Error("adding to the audit record", "action", action, "error", err)
	}
}
