// Package wire holds the JSON forms and the limits of the HTTP API, which its
// server and its callers share. It imports nothing of the server.
package wire

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
)

// Problem is an RFC 9457 problem document.
type Problem struct {
	Type   string `json:"type"`
	Title  string `json:"title"`
	Status int    `json:"status"`
	Detail string `json:"detail"`
	Field  string `json:"field,omitempty"` // the setting at fault
}

// NewProblem returns the problem with this HTTP status.
func NewProblem(status int, detail string) *Problem {
	return &Problem{Type: "about:blank", Title: http.StatusText(status), Status: status, Detail: detail}
}

func (p *Problem) Error() string { return p.Detail }

// MaxTextBytes bounds a comment, an answer, a command's arguments and a task's body.
const MaxTextBytes = 262_144

// MaxPageSize is the most items that one page of a list can have.
const MaxPageSize = 1000

// Choice reads one of a few words as people type them. It returns "" for "".
func Choice[T ~string](what, typed string, valid []T) (T, error) {
	word := T(strings.NewReplacer("-", "_", " ", "_").Replace(strings.ToLower(strings.TrimSpace(typed))))
	if word == "" || slices.Contains(valid, word) {
		return word, nil
	}
	names := make([]string, len(valid))
	for i, name := range valid {
		names[i] = string(name)
	}
	return "", NewProblem(http.StatusBadRequest, fmt.Sprintf("There is no %s %.80q. Use one of %s.", what, typed, strings.Join(names, ", ")))
}
