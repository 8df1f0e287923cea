package engine

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/reprise-bot/reprise/resume"
	"github.com/reprise-bot/reprise/store"
)

// Intake stores a delivery, and queues it if it needs a decision. Once it has
// returned nil the delivery takes effect, once, whatever becomes of this process.
func (e *Engine) Intake(ctx context.Context, d resume.Delivery) (duplicate bool, err error) {
	if d.Ignored == "" && !e.Allows(d.Installation.Account) {
		d = resume.Delivery{GUID: d.GUID, Event: d.Event, Action: d.Action,
			Ignored: fmt.Sprintf("the account %q is not in github.allowed_accounts", d.Installation.Account)}
	}
	// Reading Markdown can be slow, so it is done before the shared commit.
	var needs needsDecision
	if a := d.Activity; a != nil {
		names := e.Names()
		needs.always = a.NeedsDecision(names, false)
		needs.ifNewTask = needs.always || a.NeedsDecision(names, true)
	}
	// Storing an ordinary comment again changes nothing, so that need not be ruled out first.
	ordinary := d.Activity != nil && d.Activity.Kind == resume.Commented && !needs.ifNewTask
	var repeat bool
	err = e.store.Batch(ctx, func(ctx context.Context, tx *store.Tx) (err error) {
		if !ordinary {
			if repeat, err = tx.HasDelivery(ctx, d.GUID); err != nil || repeat {
				return err
			}
		}
		err = e.storeDelivery(ctx, tx, d, needs)
		if repeat = ordinary && errors.Is(err, store.ErrExists); repeat {
			return nil
		}
		return err
	})
	switch {
	case errors.Is(err, store.ErrExists): // another node was quicker
		return true, nil
	case err != nil:
		return false, fmt.Errorf("storing delivery %s: %w", d.GUID, err)
	default:
		return repeat, nil
	}
}

// Allows reports whether an account's installation may use this server.
func (e *Engine) Allows(account string) bool {
	return e.github.Serves(account, e.config.GitHub.AllowedAccounts)
}

type needsDecision struct{ always, ifNewTask bool }

func (e *Engine) storeDelivery(ctx context.Context, tx *store.Tx, d resume.Delivery, needs needsDecision) (err error) {
	entry := store.Delivery{GUID: d.GUID, Event: d.Event, Action: d.Action, Outcome: "ignored: " + d.Ignored}
	if d.Ignored == "" {
		entry.Outcome = "the boards are up to date"
		if entry.BoardID, err = seeBoards(ctx, tx, d); err != nil {
			return err
		}
	}
	if d.Activity != nil {
		entry.Sender, entry.CommentLink = d.Activity.Sender.Login, commentLink(*d.Activity)
		if entry.TaskID, entry.Outcome, err = storeActivity(ctx, tx, d, entry.BoardID, needs); err != nil {
			return err
		}
	}
	if err := e.retryAfter(ctx, tx, d, entry.TaskID); err != nil {
		return err
	}
	return tx.AddDelivery(ctx, entry)
}

// commentLink is the path of an activity's comment under its repository on GitHub, or "".
func commentLink(a resume.Activity) string {
	switch c := a.Comment; {
	case c == nil || a.Kind == resume.CommentDeleted:
		return ""
	case c.Kind == resume.DiffComment:
		return fmt.Sprintf("pull/%d#discussion_r%s", a.Item.Number, c.ID)
	case c.Kind == resume.ReviewComment:
		return fmt.Sprintf("pull/%d#pullrequestreview-%s", a.Item.Number, c.ID)
	case a.Item.Pull != nil:
		return fmt.Sprintf("pull/%d#issuecomment-%s", a.Item.Number, c.ID)
	default:
		return fmt.Sprintf("issues/%d#issuecomment-%s", a.Item.Number, c.ID)
	}
}

// seeBoards brings the delivery's boards up to date, and returns the first one's id.
func seeBoards(ctx context.Context, tx *store.Tx, d resume.Delivery) (first string, err error) {
	var lost []string
	for _, repo := range slices.Backward(d.Repos) {
		if first, err = tx.SeeRepo(ctx, repo, d.Installation.ID); err != nil {
			return "", err
		}
		if repo.Status != "" && repo.Status != resume.BoardActive {
			lost = append(lost, first)
		}
	}
	if status := d.Installation.Status; status != "" {
		changed, err := tx.SetInstallationStatus(ctx, d.Installation.ID, status)
		if err != nil {
			return "", err
		}
		if status != resume.BoardActive {
			lost = append(lost, changed...)
		}
	}
	for _, boardID := range lost {
		if err := stopBoard(ctx, tx, boardID, d.GUID); err != nil {
			return "", err
		}
	}
	return first, nil
}

func stopBoard(ctx context.Context, tx *store.Tx, boardID, guid string) error {
	taskIDs, err := tx.TaskIDs(ctx, boardID, resume.InProgress)
	if err != nil {
		return err
	}
	for _, taskID := range taskIDs {
		if _, err := tx.LockTask(ctx, taskID); err != nil {
			return err
		}
		lost := resume.Activity{Kind: resume.BoardLost, Sender: resume.Actor{Kind: resume.System, Login: "github"}}
		if err := tx.Enqueue(ctx, taskID, guid, lost); err != nil {
			return err
		}
	}
	return nil
}

func storeActivity(ctx context.Context, tx *store.Tx, d resume.Delivery, boardID string, needs needsDecision) (taskID, outcome string, err error) {
	a := *d.Activity
	if a.Check != nil {
		if known, err := placeCheck(ctx, tx, d.Repos[0], boardID, &a); err != nil || !known {
			return "", "the check is on no task's pull request", err
		}
	}
	taskID, isNew, err := tx.SeeItem(ctx, d.Repos[0], boardID, a.Item)
	if err != nil {
		return "", "", err
	}
	if a.MovedTo != nil {
		if _, err := tx.SeeRepo(ctx, a.MovedTo.Repo, d.Installation.ID); err != nil {
			return "", "", err
		}
	}
	if a.Comment != nil {
		comment := *a.Comment // a copy, since a shared commit may be repeated
		a.Comment = &comment
		switch {
		case comment.Ours():
		case a.Kind == resume.CommentDeleted:
			err = tx.DeleteComment(ctx, taskID, comment)
		default:
			comment.Seq, err = tx.AddComment(ctx, taskID, comment, a.Kind == resume.CommentEdited)
		}
		if err != nil {
			return "", "", err
		}
	}
	if needs.always || isNew && needs.ifNewTask {
		return taskID, "waiting for its turn", tx.Enqueue(ctx, taskID, d.GUID, a)
	}
	return taskID, whyNoDecision(a), nil
}

func whyNoDecision(a resume.Activity) string {
	switch {
	case a.Kind == resume.CommentDeleted:
		return "the comment was erased"
	case a.Comment != nil && a.Comment.Ours():
		return "it is our own comment"
	case a.Kind != resume.ItemSeen && a.Sender.Kind != resume.Human:
		return "the sender is not a person"
	case a.Kind == resume.CommentEdited:
		return "the edit adds no mention or command by the comment's author"
	case a.Comment != nil:
		return "the comment has no mention or command in its author's own words"
	default:
		return "nothing to decide"
	}
}
