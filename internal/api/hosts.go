package api

import (
	"errors"
	"net/http"
	"slices"

	"github.com/reprise-bot/reprise/internal/api/wire"
	"github.com/reprise-bot/reprise/internal/db"
	"github.com/reprise-bot/reprise/internal/hosts"
	"github.com/reprise-bot/reprise/internal/network"
	"github.com/reprise-bot/reprise/resume"
	"github.com/reprise-bot/reprise/store"
)

func (s *server) hostRoutes() []route {
	return []route{
		{http.MethodGet, "/api/projects/{board}/hosts", s.onBoard(s.listHosts)},
		{http.MethodDelete, "/api/projects/{board}/hosts/{host}", s.onBoard(s.removeHost)},
	}
}

func (s *server) listHosts(c *call, in scope) error {
	entries, err := hosts.List(c.ctx, db.Of(s.Store), s.Config, in.board)
	if err != nil {
		return err
	}
	return c.reply(http.StatusOK, convert(entries, func(e hosts.Entry) wire.AllowedHost {
		return wire.AllowedHost{Host: e.Host, Source: string(e.Source), TaskID: e.TaskID, Task: e.Task, AddedBy: e.By, AddedAt: e.At}
	}))
}

func (s *server) removeHost(c *call, in scope) error {
	if in.actor.Access < resume.AdminAccess {
		return forbidden("Removing an allowed host needs admin access to the board's repository.")
	}
	host, err := network.ParseHost(c.param("host"))
	if err != nil {
		return invalidf("That is not a host: %v.", err)
	}
	err = s.Store.Update(c.ctx, func(tx *store.Tx) error {
		return hosts.Remove(c.ctx, db.Of(tx), in.board, c.query("task"), host.String(), s.Auth.Entry(c.principal, "", ""))
	})
	if errors.Is(err, store.ErrNotFound) && slices.Contains(hosts.Named(s.Config, in.board), host) {
		return problemf(http.StatusConflict, "The server's settings allow this host, so it can only be removed there.")
	}
	if err != nil {
		return orMissing(err, "The board has no such allowed host.")
	}
	return s.listHosts(c, in)
}
