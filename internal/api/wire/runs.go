package wire

import (
	"time"

	"github.com/reprise-bot/reprise/resume"
)

// Run is one execution of an agent.
type Run struct {
	ID          string             `json:"id"`
	TaskID      string             `json:"task_id"`
	BoardID     string             `json:"project_id"`
	Status      resume.RunStatus   `json:"status"`
	Reason      string             `json:"reason"`
	ResumedFrom *string            `json:"resumed_from"`
	Agent       string             `json:"agent"`
	Stage       string             `json:"stage"`
	Trigger     resume.TriggerKind `json:"trigger"`
	Node        string             `json:"node"`
	Doing       string             `json:"doing"`
	QuestionID  *string            `json:"question_id"`
	Summary     string             `json:"summary"`
	Notes       string             `json:"notes,omitempty"`
	Usage       Usage              `json:"usage"`
	CreatedAt   time.Time          `json:"created_at"`
	StartedAt   *time.Time         `json:"started_at"`
	EndedAt     *time.Time         `json:"ended_at"`
}

// Usage is what agents have consumed.
type Usage struct {
	InputTokens  int64   `json:"input_tokens"`
	OutputTokens int64   `json:"output_tokens"`
	CostUSD      float64 `json:"cost_usd"`

	CachedTokens   int64 `json:"cached_tokens,omitempty"`   // beside InputTokens
	UnpricedTokens int64 `json:"unpriced_tokens,omitempty"` // those that CostUSD does not cover
}

// LogLine is one readable step of a run.
type LogLine struct {
	N    int64     `json:"n"`
	At   time.Time `json:"at"`
	Kind string    `json:"kind"`
	Text string    `json:"text"`
}
