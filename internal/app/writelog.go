package app

import (
	"context"
	"database/sql"
	"errors"
	"math"
	"time"

	"github.com/reprise-bot/reprise/internal/db"
	"github.com/reprise-bot/reprise/store"
)

// sharedWriteLog is the github.WriteLog of nodes that share a database.
type sharedWriteLog struct{ store *store.Store }

func (l sharedWriteLog) NthLatest(ctx context.Context, installationID int64, n int) (time.Time, error) {
	at, err := db.Of(l.store).EarlierGitHubWrite(ctx, db.EarlierGitHubWriteParams{InstallationID: installationID, Offset: int32(min(n-1, math.MaxInt32))})
	if errors.Is(err, sql.ErrNoRows) {
		return time.Time{}, nil
	}
	return time.UnixMilli(at), err
}

func (l sharedWriteLog) Add(ctx context.Context, installationID int64, at time.Time) error {
	return l.store.Update(ctx, func(tx *store.Tx) error {
		return db.Of(tx).AddGitHubWrite(ctx, db.AddGitHubWriteParams{InstallationID: installationID, At: at.UnixMilli()})
	})
}
