package wire

import (
	"time"

	"github.com/reprise-bot/reprise/resume"
)

// Task is a task as lists show it.
type Task struct {
	ID         string        `json:"id"`
	Name       string        `json:"name"` // owner/repo#12 or WRK-1
	BoardID    string        `json:"board_id"`
	Board      string        `json:"board"`
	Number     int           `json:"number"`
	Title      string        `json:"title"`
	URL        string        `json:"url"` // on GitHub; empty on a local board
	Column     resume.Column `json:"column"`
	Phase      string        `json:"phase"`
	WaitReason string        `json:"wait_reason"`
	Slug       string        `json:"slug"`
	Branch     string        `json:"branch"`
	PullBranch string        `json:"pull_branch"`
	PullNumber int           `json:"pull_number"`
	Session    *Session      `json:"agent_session"`
	Process    *Process      `json:"process"`
	Usage      Usage         `json:"usage"`
	CreatedAt  time.Time     `json:"created_at"`
	UpdatedAt  time.Time     `json:"updated_at"`
}

// TaskDetail is a task with all that has happened on it.
type TaskDetail struct {
	Task
	Body      string                `json:"body"`
	Comments  []Comment             `json:"comments"`
	Questions []Question            `json:"questions"`
	Runs      []Run                 `json:"runs"`
	History   []resume.HistoryEntry `json:"history"`
}

// Process is a task's way through a template of stages.
type Process struct {
	Template string               `json:"template"`
	Stage    string               `json:"stage"`
	Status   resume.ProcessStatus `json:"status"`
	Stages   []string             `json:"stages"`
	Awaiting bool                 `json:"awaiting_approval"`
}

// Comment is the latest version of a comment.
type Comment struct {
	ID         string    `json:"id"`
	Author     string    `json:"author"`
	AuthorType string    `json:"author_type"` // human, agent or bot
	Body       string    `json:"body"`
	CreatedAt  time.Time `json:"created_at"`
}

// NewTask asks for a task on a local board.
type NewTask struct {
	Title string `json:"title"`
	Body  string `json:"body,omitempty"`
	Key   string `json:"key,omitempty"` // makes it safe to send again
}

// Reference names a task as people write it.
type Reference struct {
	Ref string `json:"ref"`
}

// ParseColumn reads a column as people type it. It returns "" for "".
func ParseColumn(typed string) (resume.Column, error) {
	return Choice("column", typed, resume.Columns())
}
