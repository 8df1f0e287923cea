package github

import (
	"context"
	"fmt"
	"net/http"
	"strings"
	"time"
	"unicode/utf8"

	gh "github.com/google/go-github/v60/github"
)

// MaxBodyLength is GitHub's limit, in characters, for a comment or a pull request's description.
const MaxBodyLength = 65536

// CommentKind tells apart the two kinds of comment, whose ids may collide.
type CommentKind int

const (
	IssueComment CommentKind = iota // on an issue, or in a pull request's conversation
	DiffComment                     // on lines of a pull request's diff
)

func (k CommentKind) collection() string {
	if k == DiffComment {
		return "pulls"
	}
	return "issues"
}

// Thread is a place to write: an item's conversation, or one thread of a pull request's diff.
type Thread struct {
	Number  int
	ReplyTo int64 // the diff thread's top comment; 0 for the conversation
}

// Kind returns the kind of the thread's comments.
func (t Thread) Kind() CommentKind {
	if t.ReplyTo != 0 {
		return DiffComment
	}
	return IssueComment
}

// Comment is a comment of either kind.
type Comment struct {
	ID        int64     `json:"id"`
	NodeID    string    `json:"node_id"`
	Body      string    `json:"body"`
	User      User      `json:"user"`
	HTMLURL   string    `json:"html_url"`
	CreatedAt time.Time `json:"created_at"`
	UpdatedAt time.Time `json:"updated_at"`

	// Issue comments only.
	IssueURL string `json:"issue_url"`
	ViaApp   *struct {
		ID int64 `json:"id"`
	} `json:"performed_via_github_app"` // nil unless written through an App

	// Diff comments only.
	PullRequestURL string `json:"pull_request_url"`
	ReviewID       int64  `json:"pull_request_review_id"`
	InReplyTo      int64  `json:"in_reply_to_id"`
	Path           string `json:"path"`
	Line           int    `json:"line"` // 0 once the line has left the diff
	OriginalLine   int    `json:"original_line"`
	DiffHunk       string `json:"diff_hunk"`
}

// Comments lists an item's comments of one kind, oldest first.
func (c *Client) Comments(ctx context.Context, repo Repo, number int, kind CommentKind) ([]Comment, error) {
	return list[Comment](ctx, c.as(repo.Installation), "listing the comments on "+repo.item(number),
		request{path: repo.path("/%s/%d/comments", kind.collection(), number)})
}

// CreateComment posts to a thread. After a transient error the comment may
// exist, so look for it with [Client.FindOwnComment] before posting again.
func (c *Client) CreateComment(ctx context.Context, repo Repo, thread Thread, body string, priority Priority) (Comment, error) {
	path := repo.path("/issues/%d/comments", thread.Number)
	if thread.Kind() == DiffComment {
		path = repo.path("/pulls/%d/comments/%d/replies", thread.Number, thread.ReplyTo)
	}
	return c.writeComment(ctx, repo, "commenting on "+repo.item(thread.Number), body, request{method: http.MethodPost, path: path, priority: priority})
}

// EditComment replaces a comment's text.
func (c *Client) EditComment(ctx context.Context, repo Repo, kind CommentKind, id int64, body string, priority Priority) (Comment, error) {
	return c.writeComment(ctx, repo, fmt.Sprintf("editing comment %d in %s", id, repo), body,
		request{method: http.MethodPatch, path: repo.path("/%s/comments/%d", kind.collection(), id), priority: priority})
}

func (c *Client) writeComment(ctx context.Context, repo Repo, activity, body string, r request) (Comment, error) {
	if err := checkLength(body); err != nil {
		return Comment{}, during(activity, err)
	}
	r.body = gh.IssueComment{Body: &body}
	return fetch[Comment](ctx, c.as(repo.Installation), activity, r)
}

func checkLength(body string) error {
	if length := utf8.RuneCountInString(body); length > MaxBodyLength {
		return &PermanentError{Cause: TooLarge, Reason: fmt.Sprintf("the text has %d characters, and GitHub takes %d", length, MaxBodyLength)}
	}
	return nil
}

// FindOwnComment returns the thread's oldest comment that our App wrote and
// that contains marker. Someone else's copy of the marker does not count.
func (c *Client) FindOwnComment(ctx context.Context, repo Repo, thread Thread, marker string) (comment Comment, found bool, err error) {
	bot, err := c.BotUser(ctx, repo.Installation)
	if err != nil {
		return Comment{}, false, err
	}
	comments, err := c.Comments(ctx, repo, thread.Number, thread.Kind())
	for _, comment := range comments {
		if comment.User.is(bot) && comment.InReplyTo == thread.ReplyTo && strings.Contains(comment.Body, marker) {
			return comment, true, nil
		}
	}
	return Comment{}, false, err
}

// React adds a reaction, such as "eyes", to a comment. Adding it again changes nothing.
func (c *Client) React(ctx context.Context, repo Repo, kind CommentKind, id int64, content string) error {
	_, err := c.as(repo.Installation)(ctx, request{
		method: http.MethodPost,
		path:   repo.path("/%s/comments/%d/reactions", kind.collection(), id),
		body:   gh.Reaction{Content: &content},
	})
	return during(fmt.Sprintf("reacting to comment %d in %s", id, repo), err)
}
