package wire

import (
	"time"

	"github.com/reprise-bot/reprise/resume"
)

// Board is a repository or a local board, with the settings in force on it.
type Board struct {
	ID        string             `json:"id"`
	Name      string             `json:"name"`
	Local     bool               `json:"local"`
	Status    resume.BoardStatus `json:"status"`
	Prefix    string             `json:"prefix"` // of a local board's task names
	Repo      string             `json:"repo"`   // a local board's git repository
	CreatedAt time.Time          `json:"created_at"`
	Own       []string           `json:"own_settings"`       // those that do not follow their defaults
	Warnings  []string           `json:"warnings,omitempty"` // in the reply to a change: what was saved, but will not work yet
	Sources   *Sources           `json:"sources,omitempty"`  // if asked for
	Settings  resume.Settings    `json:"-"`                  // in JSON, each is a member beside the fields
}

// Sources says where each of a board's values comes from.
type Sources struct {
	Values []SourcedValue `json:"values"`
	Notes  []string       `json:"notes,omitempty"` // on what could not be read
}

// SourcedValue is a setting in force, in words.
type SourcedValue struct {
	Key    string `json:"key"`
	Text   string `json:"value"`
	Source string `json:"source"`
}

// NewBoard asks for a local board.
type NewBoard struct {
	Name   string `json:"name"`
	Prefix string `json:"prefix,omitempty"`
	Repo   string `json:"repo,omitempty"`
}
