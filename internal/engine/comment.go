package engine

import (
	"context"
	"errors"
	"fmt"

	"github.com/google/uuid"

	"github.com/reprise-bot/reprise/resume"
	"github.com/reprise-bot/reprise/store"
)

// NewComment is a comment that is made through the API.
type NewComment struct {
	By   resume.Actor
	Body string
	Key  string // if set, the same comment with the same key is stored once
	Seen string // see [resume.Activity.Seen]
}

// requestID is the same for every repeat of a request that has a key.
func requestID(key string, by resume.Actor, content ...string) string {
	if key == "" {
		return store.NewID()
	}
	return uuid.NewSHA1(uuid.Nil, fmt.Appendf(nil, "%q %d %q %q %q", key, by.ID, by.Login, by.Kind, content)).String()
}

var errRepeat = errors.New("the comment was stored before")

// Comment adds a comment to a task, and acts on it as on one from GitHub. A
// repeat returns the stored comment, and a decision that changes nothing.
func (e *Engine) Comment(ctx context.Context, taskID string, made NewComment) (resume.Comment, resume.Decision, error) {
	comment := resume.Comment{Kind: resume.LocalComment, ID: requestID(made.Key, made.By, taskID, made.Body), Author: made.By, Body: made.Body}
	facts, err := e.startFacts(ctx, taskID, e.Names().Read(made.Body).Commands...)
	if err != nil {
		return comment, resume.Decision{}, err
	}
	var task resume.Task
	decision, err := e.commit(ctx, taskID, func(tx *store.Tx) (event resume.Event, err error) {
		if task, err = tx.LockTask(ctx, taskID); err != nil {
			return nil, err
		}
		switch stored, err := tx.Comment(ctx, taskID, comment.Key()); {
		case err == nil:
			comment = stored
			return nil, errRepeat
		case !errors.Is(err, store.ErrNotFound):
			return nil, err
		}
		comment.CreatedAt = e.store.Now().UTC()
		comment.UpdatedAt = comment.CreatedAt
		comment.Seq, err = tx.AddComment(ctx, taskID, comment, false)
		return resume.Activity{Kind: resume.Commented, At: comment.CreatedAt, Sender: made.By, Comment: &comment, Seen: made.Seen, StartFacts: facts}, err
	}, func(tx *store.Tx, d resume.Decision) error {
		return tx.AddDelivery(ctx, store.Delivery{
			GUID: comment.ID, Event: "api", Action: "comment", BoardID: d.Task.BoardID, TaskID: taskID, Sender: made.By.Login, Outcome: d.Outcome,
			CommentLink: fmt.Sprintf("/tasks/%s?through=%d#comment-%[2]d", taskID, comment.Seq),
		})
	})
	if errors.Is(err, errRepeat) {
		return comment, resume.Decision{Task: task, Outcome: err.Error()}, nil
	}
	return comment, decision, err
}
