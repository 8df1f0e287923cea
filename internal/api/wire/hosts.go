package wire

import "time"

// AllowedHost is a host that a board's agents may connect to under an allowlist.
type AllowedHost struct {
	Host    string    `json:"host"`
	Source  string    `json:"source"`            // operator, setup or request
	TaskID  string    `json:"task_id,omitempty"` // set if it is for that task alone
	Task    string    `json:"task,omitempty"`    // in which it was used or asked for
	AddedBy string    `json:"added_by,omitempty"`
	AddedAt time.Time `json:"added_at,omitzero"`
}
