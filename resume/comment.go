package resume

import (
	"regexp"
	"time"
)

// CommentKind says where a comment came from.
type CommentKind string

// The kinds of comment. GitHub's ids are unique only within a kind.
const (
	IssueComment  CommentKind = "issue"  // on an issue, or a pull request's conversation tab
	DiffComment   CommentKind = "diff"   // on a line of a pull request
	ReviewComment CommentKind = "review" // a review's summary
	LocalComment  CommentKind = "local"  // made through the API
	Note          CommentKind = "note"   // Reprise's record of an answer, a request, a check or a run's result
)

// Comment is one version of one entry in a task's record. Prompts are built
// from that record, so an edit adds a version and replaces nothing.
type Comment struct {
	Kind   CommentKind `json:"kind"`
	ID     string      `json:"id"` // GitHub's in decimal, where it has one
	Author Actor       `json:"author"`
	Editor Actor       `json:"editor,omitzero"` // set when someone else made this version
	Body   string      `json:"body"`

	CreatedAt time.Time `json:"created_at"`
	UpdatedAt time.Time `json:"updated_at"` // of this version

	ReviewID         int64  `json:"review_id,omitempty"`         // the review that it is, or is part of
	ChangesRequested bool   `json:"changes_requested,omitempty"` // a review's verdict
	Path             string `json:"path,omitempty"`              // a diff comment's file, line and hunk
	Line             int    `json:"line,omitempty"`
	Hunk             string `json:"hunk,omitempty"`
	ThreadID         int64  `json:"thread_id,omitempty"` // the top comment of a diff comment's thread, maybe itself

	SessionRef string `json:"session_ref,omitempty"` // a note: the session that said it, and so knows it
	Seq        int64  `json:"seq,omitempty"`         // its place in the task's record, given by the store

	Untrusted bool `json:"untrusted,omitempty"` // a note that was written from what a stranger may have, with no person between
	Fetched   bool `json:"fetched,omitempty"`   // it was read from GitHub afterwards, so Seq is not its place in time
	PassedOn  bool `json:"-"`                   // a writer points at it, so a prompt carries it whoever wrote it
}

// Key identifies a comment across its versions.
func (c Comment) Key() string { return string(c.Kind) + ":" + c.ID }

// FromGitHub reports whether the comment was written on GitHub.
func (c Comment) FromGitHub() bool { return c.Kind != LocalComment && c.Kind != Note }

// Ours reports whether the comment is one that Reprise posted.
func (c Comment) Ours() bool { return c.Author.Kind == Bot && markedKey(c.Body) != "" }

// Marker is the hidden line by which Reprise knows its own comment or pull
// request again. The key is that of the [Write].
func Marker(key string) string { return "<!-- reprise:" + key + " -->" }

var markerPattern = regexp.MustCompile(`<!-- reprise:(\S+) -->`)

func markedKey(body string) string {
	if match := markerPattern.FindStringSubmatch(body); match != nil {
		return match[1]
	}
	return ""
}
