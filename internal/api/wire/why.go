package wire

import (
	"time"

	"github.com/reprise-bot/reprise/resume"
)

// Why answers "why did nothing happen?" for one task.
type Why struct {
	Task       Task            `json:"task"`
	Mode       resume.Mode     `json:"resume_mode"`
	Next       string          `json:"next"`     // what would move the task now
	Standing   string          `json:"standing"` // to send as seen
	Deliveries []Delivery      `json:"deliveries"`
	Waiting    []WaitingEvent  `json:"waiting_events"`
	Troubles   []TroubledWrite `json:"troubled_writes"`
}

// Delivery is something that came from GitHub or the API, and what was made of it.
type Delivery struct {
	ID         string    `json:"id"`
	Event      string    `json:"event"`
	Action     string    `json:"action"`
	Sender     string    `json:"sender"`
	Outcome    string    `json:"outcome"`
	ReceivedAt time.Time `json:"received_at"`
}

// WaitingEvent is a delivery that is stored and not yet decided.
type WaitingEvent struct {
	DeliveryID string              `json:"delivery_id"`
	Kind       resume.ActivityKind `json:"kind"`
	Sender     string              `json:"sender"`
	Attempts   int                 `json:"attempts"`
}

// TroubledWrite is something that GitHub is owed and has not taken.
type TroubledWrite struct {
	Key      string           `json:"key"`
	Kind     resume.WriteKind `json:"kind"`
	Problem  string           `json:"problem"`
	Failures int              `json:"failures"`
	RetryAt  *time.Time       `json:"retry_at"`
}
