package api

import (
	"net/http"
	"time"

	"github.com/reprise-bot/reprise/resume"
)

// Notification announces a question. It is a view of that question, so the two
// cannot disagree: it is settled once its status is no longer pending.
type Notification struct {
	ID         string                `json:"id"`
	Type       string                `json:"type"`
	Importance string                `json:"importance"`
	Title      string                `json:"title"`
	Message    string                `json:"message"`
	BoardID    string                `json:"project_id"`
	TaskID     string                `json:"task_id"`
	SourceType string                `json:"source_type"`
	SourceID   string                `json:"source_id"` // the run, or the task if no run asked
	QuestionID string                `json:"question_id"`
	Actions    []Option              `json:"actions"`
	ActionURL  *string               `json:"action_url"` // for a question without options
	Status     resume.QuestionStatus `json:"status"`
	CreatedAt  time.Time             `json:"created_at"`
	UpdatedAt  time.Time             `json:"updated_at"`
}

func notificationJSON(q Question) Notification {
	n := Notification{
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
