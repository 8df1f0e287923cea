package engine

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/reprise-bot/reprise/internal/ghjson"
	"github.com/reprise-bot/reprise/internal/github"
	"github.com/reprise-bot/reprise/resume"
	"github.com/reprise-bot/reprise/store"
)

const (
	maxRetryWait = time.Minute
	parkWait     = 30 * time.Second
	maxParkWait  = 10 * time.Minute

	// maxBlockingAttempts is how often an event may fail for a reason of its own
	// before the task's later events go ahead of it.
	maxBlockingAttempts = 3
)

var errDecided = errors.New("another job has decided the event")

// ApplyEvents decides a task's waiting events, oldest first. An event that
// cannot be decided now is put off, never dropped.
func (e *Engine) ApplyEvents(ctx context.Context, taskID string) error {
	for {
		event, err := e.store.NextEvent(ctx, taskID)
		if errors.Is(err, store.ErrNotFound) {
			return nil
		}
		if err != nil && event.TaskID == "" {
			return fmt.Errorf("reading the next event of task %s: %w", taskID, err)
		}
		if err == nil {
			err = e.applyEvent(ctx, event)
		}
		if err == nil || errors.Is(err, errDecided) {
			continue
		}
		if blocks, err := e.putOff(ctx, event, err); blocks || err != nil {
			return err
		}
	}
}

// putOff schedules another try, and reports whether later events must wait for it.
func (e *Engine) putOff(ctx context.Context, event store.Event, cause error) (blocks bool, err error) {
	now := e.store.Now()
	until, limited := github.WaitUntil(cause)
	if !limited {
		until = now.Add(min(time.Second<<min(event.Attempts, 10), maxRetryWait))
	}
	_, permanent := github.Permanent(cause)
	blocks = limited || github.IsTransient(cause) || !permanent && !errors.Is(cause, errTooManyStrangers) && event.Attempts < maxBlockingAttempts
	if !errors.Is(cause, errTooManyStrangers) {
		e.log.Warn("an event is put off", "delivery", event.GUID, "error", cause)
	}
	why := "will be tried again: " + cause.Error()
	return blocks, e.store.Update(ctx, func(tx *store.Tx) error {
		if blocks {
			return tx.PostponeEvent(ctx, event, until, why)
		}
		return tx.ParkEvent(ctx, event, now.Add(min(parkWait<<min(event.Attempts, 10), maxParkWait)), why)
	})
}

func (e *Engine) applyEvent(ctx context.Context, event store.Event) (err error) {
	defer func() {
		if p := recover(); p != nil { // one bad event must not block the others
			err = fmt.Errorf("deciding: %v", p)
		}
	}()
	activity := event.Activity
	review, err := e.consultGitHub(ctx, event, &activity)
	if err != nil {
		return err
	}
	_, err = e.commit(ctx, event.TaskID, func(tx *store.Tx) (resume.Event, error) {
		if _, err := tx.LockTask(ctx, event.TaskID); err != nil {
			return nil, err
		}
		for _, comment := range review {
			if _, err := tx.AddComment(ctx, event.TaskID, comment, false); err != nil {
				return nil, err
			}
		}
		return activity, nil
	}, func(tx *store.Tx, d resume.Decision) error {
		err := tx.FinishEvent(ctx, event, d.Outcome)
		if errors.Is(err, store.ErrNotFound) {
			return errDecided
		}
		return err
	})
	return err
}

// consultGitHub adds to an activity what its payload cannot be trusted for, or
// does not hold. It returns the rest of the review that the activity is part
// of, so that one review makes one run.
func (e *Engine) consultGitHub(ctx context.Context, event store.Event, a *resume.Activity) (review []resume.Comment, err error) {
	names := e.Names()
	if a.Check == nil && !a.Steers(names) {
		return nil, nil
	}
	task, err := e.store.Task(ctx, event.TaskID)
	if err != nil {
		return nil, err
	}
	board, err := e.store.Board(ctx, task.BoardID)
	if err != nil || board.Status == resume.BoardUninstalled || board.Status == resume.BoardDeleted {
		return nil, err // nobody has access to such a board
	}
	if a.Check != nil {
		return nil, e.explainCheck(ctx, board, task, a, event.Attempts < maxBlockingAttempts)
	}
	if a.Sender.Access, err = e.Access(ctx, board, a.Sender); err != nil || a.Sender.Access == resume.NoAccess {
		return nil, err
	}
	if a.StartFacts, err = e.startFacts(ctx, task.ID, a.Commands(names)...); err != nil {
		return nil, err
	}
	if a.DoubtsLabel(names, task) {
		if a.LabelConfirmed, err = e.personAddedLabel(ctx, board, task); err != nil {
			return nil, err
		}
	}
	if a.Kind == resume.Commented && a.Comment.ReviewID != 0 {
		return e.wholeReview(ctx, board, *a)
	}
	return nil, nil
}

func (e *Engine) personAddedLabel(ctx context.Context, board resume.Board, task resume.Task) (bool, error) {
	if lagging, err := e.store.Unsent(ctx, task.ID, resume.LabelsKey); err != nil || lagging {
		return false, err
	}
	labels, err := e.github.Labels(ctx, github.RepoOf(board), task.Number)
	name := e.Names().NeedInputLabel
	return slices.ContainsFunc(labels, func(l github.Label) bool { return strings.EqualFold(l.Name, name) }), optional(err)
}

// optional forgives an error that waiting will not cure, on a call that only adds detail.
func optional(err error) error {
	if _, permanent := github.Permanent(err); permanent {
		return nil
	}
	return err
}

func (e *Engine) wholeReview(ctx context.Context, board resume.Board, a resume.Activity) (comments []resume.Comment, err error) {
	add := func(fetched ghjson.Comment, kind resume.CommentKind) {
		// The API does not say who edited a text, so it must not displace a version that a webhook brought.
		if c := fetched.As(kind); c.Author.ID == a.Comment.Author.ID {
			c.UpdatedAt = c.CreatedAt
			comments = append(comments, c)
		}
	}
	repo, id := github.RepoOf(board), a.Comment.ReviewID
	if a.Comment.Kind != resume.ReviewComment {
		review, err := e.github.Review(ctx, repo, a.Item.Number, id)
		if err != nil {
			return nil, optional(err)
		}
		add(review, resume.ReviewComment)
	}
	diffs, err := e.github.ReviewComments(ctx, repo, a.Item.Number, id)
	for _, diff := range diffs {
		add(diff, resume.DiffComment)
	}
	return comments, optional(err)
}
