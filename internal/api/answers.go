package api

import (
	"net/http"
	"strings"

	"github.com/reprise-bot/reprise/internal/answers"
	"github.com/reprise-bot/reprise/internal/clip"
	"github.com/reprise-bot/reprise/resume"
	"github.com/reprise-bot/reprise/store"
)

// maxAuditedBytes is how much of a question says in the audit record which it was.
const maxAuditedBytes = 100

// setStruck returns the handler that strikes an answer, or restores it.
func (s *server) setStruck(struck bool) func(*call, scope) error {
	return func(c *call, in scope) error {
		q, err := s.boardQuestion(c, in)
		if err != nil {
			return err
		}
		if q.Status != resume.Answered {
			return problemf(http.StatusConflict, "This question has no answer.")
		}
		task, err := s.Store.Task(c.ctx, q.TaskID)
		if err != nil {
			return err
		}
		entry := s.Auth.Entry(c.principal, "", clip.Head(strings.Join(strings.Fields(q.Text), " "), maxAuditedBytes))
		entry.BoardID, entry.TaskID, entry.Task = in.board.ID, task.ID, in.board.TaskName(task.Number)
		err = s.Store.Update(c.ctx, func(tx *store.Tx) (err error) {
			q, err = answers.SetStruck(c.ctx, tx, q, struck, entry)
			return err
		})
		if err != nil {
			return err
		}
		return c.reply(http.StatusOK, questionJSON(q, entry.Task))
	}
}
