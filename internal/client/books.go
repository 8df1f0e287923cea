package client

import (
	"context"
	"net/http"
	"net/url"

	"github.com/reprise-bot/reprise/internal/api/wire"
)

// Usage adds up what a board has used between two dates. Empty stands for any.
func (c *Client) Usage(ctx context.Context, by, boardID, since, until string) ([]wire.UsageRow, error) {
	query := url.Values{"by": {by}, "project": {boardID}, "since": {since}, "until": {until}}
	return call[[]wire.UsageRow](ctx, c, http.MethodGet, route("usage")+"?"+query.Encode(), nil)
}

// Audit returns who did what on a board since a date. Empty stands for any.
func (c *Client) Audit(ctx context.Context, boardID, since string) ([]wire.AuditEntry, error) {
	return list[wire.AuditEntry](ctx, c, route("audit"), url.Values{"project": {boardID}, "since": {since}})
}
