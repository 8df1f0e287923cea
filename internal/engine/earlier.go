package engine

import (
	"context"
	"errors"
	"slices"

	"github.com/reprise-bot/reprise/internal/ghjson"
	"github.com/reprise-bot/reprise/internal/github"
	"github.com/reprise-bot/reprise/resume"
	"github.com/reprise-bot/reprise/store"
)

const (
	// earlierPages is how many pages of each list are fetched, a hundred comments each.
	earlierPages = 10
	// maxEditorLookups bounds how often one fetch asks who edited a comment.
	maxEditorLookups = 50
)

// unknownEditor stands for whoever edited a comment, where GitHub has not said. Nobody trusts them.
var unknownEditor = resume.Actor{Login: "ghost", Kind: resume.Ghost}

// FetchEarlier adds to a task's record, once, what was written on its item before Reprise heard
// of it. It returns the run as it then stands, and how many comments of a very long discussion were skipped.
func (e *Engine) FetchEarlier(ctx context.Context, board resume.Board, task resume.Task, run resume.Run) (_ resume.Run, skipped int, err error) {
	if board.Local() || task.Memory.Fetched {
		return run, 0, nil
	}
	discussion, err := e.github.Discussion(ctx, github.RepoOf(board), task.Number, task.IsPull, earlierPages)
	if err != nil {
		return run, 0, err
	}
	var unknown []github.Remark
	for _, remark := range discussion.Remarks {
		if remark.Ours() {
			continue
		}
		if _, err := e.store.Comment(ctx, task.ID, remark.Key()); errors.Is(err, store.ErrNotFound) {
			unknown = append(unknown, remark)
		} else if err != nil {
			return run, 0, err
		}
	}
	comments, err := e.Attribute(ctx, board, github.RepoOf(board), unknown, maxEditorLookups)
	if err != nil {
		return run, 0, err
	}
	decision, err := e.commit(ctx, task.ID, func(tx *store.Tx) (resume.Event, error) {
		if _, err := tx.LockTask(ctx, task.ID); err != nil {
			return nil, err
		}
		for _, comment := range comments {
			comment.Fetched = true
			if _, err := tx.AddComment(ctx, task.ID, comment, false); err != nil {
				return nil, err
			}
		}
		return resume.DiscussionFetched{Lease: run.Lease(), Added: len(comments) > 0}, nil
	}, nil)
	if i := slices.IndexFunc(decision.Runs, func(r resume.Run) bool { return r.ID == run.ID }); i >= 0 {
		run = decision.Runs[i]
	}
	return run, discussion.Skipped, err
}

// Attribute turns listed remarks into comments that say who last edited them.
// It asks GitHub about the newest edits, at most so often, and takes the editors of older ones for strangers.
func (e *Engine) Attribute(ctx context.Context, board resume.Board, repo github.Repo, remarks []github.Remark, lookups int) (comments []resume.Comment, err error) {
	for _, remark := range slices.Backward(remarks) {
		c := remark.Comment
		edited := c.UpdatedAt.After(c.CreatedAt)
		if edited {
			c.Editor = unknownEditor
		}
		// A review's times do not show an edit.
		doubtful := (edited || c.Kind == resume.ReviewComment) && (c.Author.Kind == resume.Human || board.Settings.Trusts(remark.Comment))
		if doubtful && lookups > 0 {
			lookups--
			if err := e.findEditor(ctx, repo, remark.NodeID, &c); err != nil {
				return nil, err
			}
		}
		comments = append(comments, c)
	}
	slices.Reverse(comments)
	return comments, nil
}

func (e *Engine) findEditor(ctx context.Context, repo github.Repo, nodeID string, c *resume.Comment) error {
	edit, err := e.github.LastEdit(ctx, repo, nodeID)
	switch {
	case err != nil:
		return optional(err)
	case edit.Body != c.Body: // it has changed again
		c.Editor = unknownEditor
	case edit.At.IsZero(), edit.Editor.ID == c.Author.ID:
		c.Editor = resume.Actor{}
	default:
		c.Editor = ghjson.User{ID: edit.Editor.ID, Login: edit.Editor.Login, Type: edit.Editor.Type}.Actor()
	}
	if edit.At.After(c.UpdatedAt) {
		c.UpdatedAt = edit.At
	}
	return nil
}

// inWrittenOrder moves the comments that were fetched to where they belong in a record.
func inWrittenOrder(record []resume.Comment) (ordered []resume.Comment) {
	fetched := slices.DeleteFunc(slices.Clone(record), func(c resume.Comment) bool { return !c.Fetched })
	for _, c := range record {
		if c.Fetched {
			continue
		}
		for len(fetched) > 0 && !fetched[0].CreatedAt.After(c.CreatedAt) {
			ordered, fetched = append(ordered, fetched[0]), fetched[1:]
		}
		ordered = append(ordered, c)
	}
	return append(ordered, fetched...)
}
