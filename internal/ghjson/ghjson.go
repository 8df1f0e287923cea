// Package ghjson reads GitHub's accounts, comments and reviews, which look the
// same in a webhook and in a reply of the API. It is the one place that puts
// them in Reprise's terms.
package ghjson

import (
	"cmp"
	"strconv"
	"strings"
	"time"

	"github.com/reprise-bot/reprise/resume"
)

// Storable strips NUL, which neither PostgreSQL nor a command line can hold.
func Storable(s string) string { return strings.ReplaceAll(s, "\x00", "") }

// User is an account.
type User struct {
	ID    int64  `json:"id"`
	Login string `json:"login"`
	Slug  string `json:"slug"` // an enterprise has this in place of a login
	Type  string `json:"type"`
}

// Is reports whether two accounts are the same.
func (u User) Is(other User) bool {
	return u.ID == other.ID && (u.ID != 0 || u.Login == other.Login)
}

// Actor returns the account without any access.
func (u User) Actor() resume.Actor {
	actor := resume.Actor{ID: u.ID, Login: Storable(u.Login), Kind: resume.Bot}
	switch {
	case actor.Login == "" || actor.Login == "ghost":
		actor.Login, actor.Kind = "ghost", resume.Ghost
	case u.Type == "User":
		actor.Kind = resume.Human
	}
	return actor
}

// Authorship is what items, comments and reviews say of who made them.
type Authorship struct {
	User        User      `json:"user"`
	Association string    `json:"author_association"`
	ViaApp      *struct{} `json:"performed_via_github_app"`
}

// Author counts a person who acted through an App as a bot.
func (a Authorship) Author() resume.Actor {
	actor := a.User.Actor()
	if a.ViaApp != nil && actor.Kind == resume.Human {
		actor.Kind = resume.Bot
	}
	actor.Insider = a.Association == "OWNER" || a.Association == "MEMBER" || a.Association == "COLLABORATOR"
	return actor
}

// Comment is a comment of either kind, or a review.
type Comment struct {
	Authorship
	ID        int64     `json:"id"`
	Body      string    `json:"body"`
	CreatedAt time.Time `json:"created_at"`
	UpdatedAt time.Time `json:"updated_at"`

	State       string    `json:"state"` // upper case in the API, lower case in webhooks
	SubmittedAt time.Time `json:"submitted_at"`

	ReviewID     int64  `json:"pull_request_review_id"`
	InReplyTo    int64  `json:"in_reply_to_id"`
	Path         string `json:"path"`
	Line         int    `json:"line"` // 0 once the line has left the diff
	OriginalLine int    `json:"original_line"`
	Hunk         string `json:"diff_hunk"`
}

// As returns the comment as an entry of a task's record. Its JSON does not tell its kind.
func (c Comment) As(kind resume.CommentKind) resume.Comment {
	out := resume.Comment{
		Kind:      kind,
		ID:        strconv.FormatInt(c.ID, 10),
		Author:    c.Author(),
		Body:      Storable(c.Body),
		CreatedAt: cmp.Or(c.SubmittedAt, c.CreatedAt),
		UpdatedAt: cmp.Or(c.UpdatedAt, c.SubmittedAt, c.CreatedAt),
	}
	switch kind {
	case resume.ReviewComment:
		out.ReviewID, out.ChangesRequested = c.ID, strings.EqualFold(c.State, "changes_requested")
	case resume.DiffComment:
		out.ReviewID, out.ThreadID = c.ReviewID, cmp.Or(c.InReplyTo, c.ID)
		out.Path, out.Line, out.Hunk = Storable(c.Path), cmp.Or(c.Line, c.OriginalLine), Storable(c.Hunk)
	}
	return out
}
