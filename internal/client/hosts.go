package client

import (
	"context"
	"net/http"
	"net/url"

	"github.com/reprise-bot/reprise/internal/api/wire"
)

// Hosts returns those that a board's agents may connect to.
func (c *Client) Hosts(ctx context.Context, boardID string) ([]wire.AllowedHost, error) {
	return call[[]wire.AllowedHost](ctx, c, http.MethodGet, route("projects", boardID, "hosts"), nil)
}

// RemoveHost takes one of them off the list, and returns the rest.
func (c *Client) RemoveHost(ctx context.Context, boardID string, host wire.AllowedHost) ([]wire.AllowedHost, error) {
	return call[[]wire.AllowedHost](ctx, c, http.MethodDelete, route("projects", boardID, "hosts", host.Host)+"?task="+url.QueryEscape(host.TaskID), nil)
}
