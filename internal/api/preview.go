package api

import (
	"net/http"

	"github.com/reprise-bot/reprise/internal/preview"
)

func (s *server) showPreview(c *call, in taskScope) error {
	p, err := preview.Load(c.ctx, s.Store, in.task)
	if err != nil {
		return err
	}
	if p.Summary == (preview.Summary{}) {
		return problemf(http.StatusNotFound, "%s has no saved work.", in.name())
	}
	// An empty list is [] in JSON.
	p.Plans, p.Files = append([]preview.Plan{}, p.Plans...), append([]preview.File{}, p.Files...)
	return c.reply(http.StatusOK, p)
}
