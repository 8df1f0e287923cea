package catchup

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"path"
	"strconv"
	"time"

	"github.com/reprise-bot/reprise/internal/github"
	"github.com/reprise-bot/reprise/resume"
	"github.com/reprise-bot/reprise/store"
)

// remark is a polled comment or review. A list shows only its present text,
// under its author's name, whoever wrote that.
type remark struct {
	github.Comment
	kind   resume.CommentKind
	number int
	raw    json.RawMessage
}

func (s *sweep) gatherComments(ctx context.Context, kind resume.CommentKind) error {
	listed := github.IssueComment
	if kind == resume.DiffComment {
		listed = github.DiffComment
	}
	comments, err := read(s, "comments:"+string(kind), func(etag string) (github.Listing[github.Comment], error) {
		return s.github.PollComments(ctx, s.repo, listed, s.cursor.Since, etag)
	})
	for _, item := range comments {
		s.listedAny = true
		address := item.Value.IssueURL
		if kind == resume.DiffComment {
			address = item.Value.PullRequestURL
		}
		number, _ := strconv.Atoi(path.Base(address)) // zero if the item is gone
		if err := s.gatherRemark(ctx, remark{item.Value, kind, number, item.Raw}); err != nil {
			return err
		}
	}
	return err
}

func (s *sweep) gatherReviews(ctx context.Context, pull github.Issue) error {
	if pull.PullRequest == nil || !s.covers(pull.Number) {
		return nil
	}
	reviews, err := read(s, "reviews:"+strconv.Itoa(pull.Number), func(etag string) (github.Listing[github.Review], error) {
		return s.github.PollReviews(ctx, s.repo, pull.Number, etag)
	})
	for _, item := range reviews {
		r := item.Value
		if r.SubmittedAt.Before(s.cursor.Since) {
			continue
		}
		summary := github.Comment{ID: r.ID, NodeID: r.NodeID, User: r.User, Body: r.Body, CreatedAt: r.SubmittedAt, UpdatedAt: r.SubmittedAt}
		if err := s.gatherRemark(ctx, remark{summary, resume.ReviewComment, pull.Number, item.Raw}); err != nil {
			return err
		}
	}
	return err
}

// version tells apart the states of a text, even within one second.
func version(at time.Time, text string) string {
	digest := sha256.Sum256([]byte(text))
	return fmt.Sprintf(":%d:%x", at.Unix(), digest[:4])
}

func (s *sweep) gatherRemark(ctx context.Context, r remark) error {
	ours := r.User.Type == "Bot" && resume.Comment{Author: resume.Actor{Kind: resume.Bot}, Body: r.Body}.Ours()
	if ours || r.number <= 0 || !s.covers(r.number) {
		return nil
	}
	e := polledEvent{guid: s.guid(string(r.kind), r.ID) + version(r.UpdatedAt, r.Body), at: r.CreatedAt, rank: commentRank, number: r.number}
	switch r.kind {
	case resume.IssueComment:
		e.event, e.payload = "issue_comment", payload{Action: "created", Sender: r.User, Comment: r.raw}
	case resume.DiffComment:
		e.event, e.payload = "pull_request_review_comment", payload{Action: "created", Sender: r.User, Comment: r.raw}
	default:
		e.event, e.payload = "pull_request_review", payload{Action: "submitted", Sender: r.User, Review: r.raw}
	}
	if seen, err := s.store.HasDelivery(ctx, e.guid); err != nil || seen {
		return err
	}
	if news, err := s.attribute(ctx, r, &e); err != nil || !news {
		return err
	}
	if _, listed := s.items[r.number]; !listed {
		issue, err := s.github.Issue(ctx, s.repo, r.number)
		if github.IsNotFound(err) {
			return nil
		} else if err != nil {
			return err
		}
		s.items[r.number] = issue
	}
	s.found = append(s.found, e)
	return nil
}

// attribute turns the event into an edit, by its true sender, unless the
// text is its author's and new to us. An edit by nobody known triggers nothing.
func (s *sweep) attribute(ctx context.Context, r remark, e *polledEvent) (news bool, err error) {
	known, err := s.knownVersion(ctx, r)
	if err != nil {
		return false, err
	}
	edited := r.UpdatedAt.After(r.CreatedAt)
	switch {
	case known == nil:
	case known.Body == r.Body:
		return !edited && known.Editor == resume.Actor{}, nil // the rules act once on a comment
	case known.UpdatedAt.After(r.UpdatedAt):
		return false, nil // a webhook has overtaken the poll
	default:
		edited = true
	}

	// Times miss an edit within the first second, and any edit of a review.
	var editor github.User
	doubtful := edited || s.engine.Names().Read(r.Body).Addressed() || r.kind == resume.ReviewComment && r.Body != ""
	if doubtful && r.User.Type == "User" {
		edit, err := s.github.LastEdit(ctx, s.repo, r.NodeID)
		switch _, unknowable := github.Permanent(err); {
		case unknowable:
			s.log.Debug("GitHub does not say who edited a comment", "board", s.board.Name, "comment", r.ID, "error", err)
		case err != nil:
			return false, err
		case edit.At.After(r.UpdatedAt) && edit.Body != r.Body && r.kind != resume.ReviewComment:
			return false, nil // it has changed again, which the next poll will show
		default:
			edited, editor = !edit.At.IsZero(), edit.Editor
		}
	}
	if known == nil && s.newlyWritten(r, edited, editor) {
		return true, nil
	}
	e.at, e.payload.Action, e.payload.Sender = r.UpdatedAt, "edited", editor
	if known != nil {
		e.payload.Changes.Body.From = &known.Body
	}
	return true, nil
}

// newlyWritten reports whether a remark that we have never seen is its author's
// own words, and no part of history.
func (s *sweep) newlyWritten(r remark, edited bool, editor github.User) bool {
	if edited {
		return editor.ID != 0 && editor.ID == r.User.ID && r.CreatedAt.After(s.cursor.Floor)
	}
	// A diff comment may be drafted long before its review is submitted.
	return r.kind == resume.DiffComment || !r.CreatedAt.Before(s.cursor.Floor)
}

func (s *sweep) knownVersion(ctx context.Context, r remark) (*resume.Comment, error) {
	task, err := s.task(ctx, r.number)
	if err != nil {
		return nil, err
	}
	known, err := s.store.Comment(ctx, task.ID, resume.Comment{Kind: r.kind, ID: strconv.FormatInt(r.ID, 10)}.Key())
	if errors.Is(err, store.ErrNotFound) {
		return nil, nil
	}
	return &known, err
}
