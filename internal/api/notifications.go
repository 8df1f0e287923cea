package api

import (
	"net/http"

	"github.com/reprise-bot/reprise/internal/api/wire"
)

func notificationJSON(q wire.Question) wire.Notification {
	n := wire.Notification{
		ID: q.NotificationID, Type: "agent_question", Importance: "important", Title: q.Task + " has a question", Message: q.Question,
		BoardID: q.BoardID, TaskID: q.TaskID, SourceType: "task", SourceID: q.TaskID, QuestionID: q.ID,
		Actions: q.Options, Status: q.Status, CreatedAt: q.CreatedAt, UpdatedAt: q.UpdatedAt,
	}
	if q.RunID != nil {
		n.SourceType, n.SourceID = "agent_run", *q.RunID
	}
	if len(q.Options) == 0 {
		n.ActionURL = new("/agents/questions/" + q.ID)
	}
	return n
}

func (s *server) listNotifications(c *call) error {
	questions, err := s.visibleQuestions(c)
	if err != nil {
		return err
	}
	return c.reply(http.StatusOK, convert(questions, notificationJSON))
}
