package wire

import (
	"time"

	"github.com/reprise-bot/reprise/resume"
)

// Question is what an agent, or a person on its behalf, asked.
type Question struct {
	ID             string                `json:"id"`
	RunID          *string               `json:"run_id"` // null if it was made with "block"
	AgentID        string                `json:"agent_id"`
	BoardID        string                `json:"project_id"`
	TaskID         string                `json:"task_id"`
	Task           string                `json:"task"` // its name
	Question       string                `json:"question"`
	Options        []Option              `json:"options"`
	Response       *string               `json:"response"`
	RespondedBy    *string               `json:"responded_by"`
	RespondedAt    *time.Time            `json:"responded_at"`
	StruckBy       string                `json:"struck_by,omitempty"`
	Status         resume.QuestionStatus `json:"status"`
	NotificationID string                `json:"notification_id"`
	CreatedAt      time.Time             `json:"created_at"`
	UpdatedAt      time.Time             `json:"updated_at"`
}

// Option is one of a question's ready answers.
type Option struct {
	Label       string `json:"label"`
	Value       string `json:"value"`
	Description string `json:"description"`
}

// Response answers a question.
type Response struct {
	Response string `json:"response"`       // an option's value, label or number, or free text
	Text     string `json:"text,omitempty"` // never read as an option: the answer if Response is empty, else a remark on it
}

// QuestionStatuses lists the states of a question.
func QuestionStatuses() []resume.QuestionStatus {
	return []resume.QuestionStatus{resume.Pending, resume.Answered, resume.Expired, resume.QuestionCancelled}
}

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
