package wire

import "time"

// Session is an agent's conversation.
type Session struct {
	Tool       string    `json:"tool"`
	Ref        string    `json:"ref"`
	RefType    string    `json:"ref_type"`
	WorkingDir string    `json:"working_dir"`
	LinkedAt   time.Time `json:"linked_at"`
	Managed    bool      `json:"managed"`
	Host       string    `json:"host"` // where a linked session's folder is; login@host if a member linked it
}

// Link ties a person's own session to a task.
type Link struct {
	Tool       string `json:"tool"`
	Ref        string `json:"ref"`
	WorkingDir string `json:"working_dir"`
	Host       string `json:"host,omitempty"` // default: the server's own
}

// ResumeCommand is the agent's own command for continuing a session at a terminal.
type ResumeCommand struct {
	Argv []string `json:"argv"`
	Session
}
