package wire

import "github.com/reprise-bot/reprise/resume"

// WriteOrder says what to do about writes that were given up.
type WriteOrder struct {
	Action string `json:"action"`        // retry or dismiss
	Key    string `json:"key,omitempty"` // of one write; empty for all
}

// GivenUpWrite is a write that a [WriteOrder] has acted on.
type GivenUpWrite struct {
	Task    string           `json:"task"` // its name
	Key     string           `json:"key"`
	Kind    resume.WriteKind `json:"kind"`
	Problem string           `json:"problem"`
}
