package engine

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/reprise-bot/reprise/internal/db"
	"github.com/reprise-bot/reprise/resume"
	"github.com/reprise-bot/reprise/store"
)

// newsLife is how long a write that only tells of something is still worth sending.
const newsLife = 30 * 24 * time.Hour

// A GivenUpWrite was refused for a cause that only a person can remove.
type GivenUpWrite struct {
	resume.Write
	TaskID         string
	Problem        string
	Since, TriedAt time.Time
	Retrying       bool // another try is under way

	posted bool // an earlier state of its comment is on GitHub
}

// ReadWrite reads the row of a write that has a problem.
func ReadWrite(row db.Write) (GivenUpWrite, error) {
	w := GivenUpWrite{
		TaskID: row.TaskID, Problem: row.Problem, Since: time.UnixMilli(row.GivenUpAt), TriedAt: time.UnixMilli(row.UpdatedAt),
		Retrying: row.Pending, posted: row.RemoteID != 0,
	}
	if err := json.Unmarshal([]byte(row.Doc), &w.Write); err != nil {
		return w, fmt.Errorf("reading write %s: %w", row.Key, err)
	}
	return w, nil
}

// GivenUpWrites returns those of a task, oldest first.
func GivenUpWrites(ctx context.Context, source db.Source, taskID string) (writes []GivenUpWrite, err error) {
	rows, err := db.Of(source).GivenUpWritesOfTask(ctx, taskID)
	for _, row := range rows {
		w, err := ReadWrite(row)
		if err != nil {
			return nil, err
		}
		writes = append(writes, w)
	}
	return writes, err
}

// matters reports whether anyone would still miss the write, given the id of the question that waits.
func (w GivenUpWrite) matters(task resume.Task, questionID string, now time.Time) bool {
	about := strings.TrimPrefix(w.Key, "notice:")
	switch {
	case task.Memory.Deleted:
		return false
	case w.Kind == resume.WriteLabels:
		return true
	case strings.HasPrefix(w.Key, "aside:"): // an answer or a review, which is asked for in any column
		return now.Sub(w.Since) < newsLife
	case task.Column == resume.Done:
		return false
	case w.Kind == resume.WritePull:
		return task.Column != resume.Todo && (task.Work.PullNumber == 0 || task.Work.PullClosed)
	case w.Kind == resume.WriteQuestion, w.Kind == resume.WriteNotice && w.Subject != "":
		return w.Subject == questionID || w.posted
	case strings.HasPrefix(about, "reminder:"):
		return about == "reminder:"+questionID
	case strings.HasPrefix(about, "gate:"):
		return task.Gate != nil && task.Gate.Key == about || w.posted
	case w.Kind == resume.WriteReaction:
		return task.Column == resume.InProgress
	case w.Kind == resume.WriteStatus && w.Subject != task.LastRunID && !w.posted:
		return false
	default:
		return now.Sub(w.Since) < newsLife
	}
}

// dropOutdated drops those of a locked task's given-up writes that no longer matter, and returns the rest.
func (e *Engine) dropOutdated(ctx context.Context, tx *store.Tx, task resume.Task) (kept []GivenUpWrite, err error) {
	writes, err := GivenUpWrites(ctx, tx, task.ID)
	if err != nil || len(writes) == 0 {
		return nil, err
	}
	board, boardErr := tx.Board(ctx, task.BoardID)
	questions, questionsErr := tx.Questions(ctx, task.ID)
	if err := errors.Join(boardErr, questionsErr); err != nil {
		return nil, err
	}
	var questionID string
	if i := slices.IndexFunc(questions, func(q resume.Question) bool { return q.Status == resume.Pending }); i >= 0 {
		questionID = questions[i].ID
	}
	for _, w := range writes {
		if board.Status != resume.BoardDeleted && w.matters(task, questionID, e.store.Now()) {
			kept = append(kept, w)
		} else if err := dropWrite(ctx, tx, w); err != nil {
			return nil, err
		}
	}
	return kept, nil
}

// DropOutdatedWrites drops those of a task's given-up writes that no longer matter.
func (e *Engine) DropOutdatedWrites(ctx context.Context, taskID string) error {
	return e.withGivenUp(ctx, taskID, func(*store.Tx, resume.Task, []GivenUpWrite) error { return nil })
}

// withGivenUp locks a task, and gives act its given-up writes that still matter.
func (e *Engine) withGivenUp(ctx context.Context, taskID string, act func(*store.Tx, resume.Task, []GivenUpWrite) error) error {
	return e.store.Update(ctx, func(tx *store.Tx) error {
		task, err := tx.LockTask(ctx, taskID)
		if err != nil {
			return err
		}
		writes, err := e.dropOutdated(ctx, tx, task)
		if err != nil {
			return err
		}
		return act(tx, task, writes)
	})
}

func dropWrite(ctx context.Context, tx *store.Tx, w GivenUpWrite) error {
	return db.Of(tx).DropGivenUpWrite(ctx, db.DropGivenUpWriteParams{TaskID: w.TaskID, Key: w.Key})
}

// A WriteAction is what a person does about a write that was given up.
type WriteAction string

// The actions on a write.
const (
	Retry   WriteAction = "retry"
	Dismiss WriteAction = "dismiss"
)

// ActOnWrites retries or dismisses a task's given-up write with this key, or all
// of them if key is empty. It returns those that there were.
func (e *Engine) ActOnWrites(ctx context.Context, taskID, key string, action WriteAction, by resume.Actor) (chosen []GivenUpWrite, err error) {
	act, done := e.retryWrite, "sent again"
	if action == Dismiss {
		act, done = dropWrite, "dismissed"
	}
	err = e.withGivenUp(ctx, taskID, func(tx *store.Tx, task resume.Task, writes []GivenUpWrite) error {
		if chosen = slices.DeleteFunc(writes, func(w GivenUpWrite) bool { return key != "" && w.Key != key }); len(chosen) == 0 {
			return nil
		}
		var kinds []string
		for _, w := range chosen {
			if err := act(ctx, tx, w); err != nil {
				return err
			}
			kinds = append(kinds, string(w.Kind))
		}
		return tx.AddDelivery(ctx, store.Delivery{
			GUID: store.NewID(), Event: "api", Action: string(action), BoardID: task.BoardID, TaskID: taskID, Sender: by.Login,
			Outcome: "what was given up is " + done + ": " + strings.Join(kinds, ", "),
		})
	})
	return chosen, err
}
