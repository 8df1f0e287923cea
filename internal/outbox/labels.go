package outbox

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/reprise-bot/reprise/internal/github"
	"github.com/reprise-bot/reprise/internal/thread"
	"github.com/reprise-bot/reprise/resume"
	"github.com/reprise-bot/reprise/store"
)

// mirrorLabels makes the item's labels show the task's column. It reads the
// column again before each call, so it never acts on one that the task has left.
// A move also asks for this write anew, so one pass is enough.
func (o *Outbox) mirrorLabels(ctx context.Context, view thread.View) error {
	repo, names := github.RepoOf(view.Board), view.Names
	labels, err := o.github.Labels(ctx, repo, view.Task.Number)
	if err != nil {
		return err
	}
	shown := func(name string) int {
		return slices.IndexFunc(labels, func(l github.Label) bool { return strings.EqualFold(l.Name, name) })
	}
	wanted := func() (string, error) {
		task, err := o.store.Task(ctx, view.Task.ID)
		if err == nil && task.BoardID != view.Task.BoardID {
			err = errors.New("the issue has been transferred")
		}
		return names.Label(task.Column), err
	}
	// While need-input shows, people are invited to answer, so it goes first.
	for _, name := range []string{names.NeedInputLabel, names.WorkingLabel, names.ReviewLabel} {
		i := shown(name)
		if i < 0 {
			continue
		}
		keep, err := wanted()
		if err == nil && name != keep {
			err = o.github.RemoveLabel(ctx, repo, view.Task.Number, labels[i].Name)
		}
		if err != nil {
			return err
		}
	}
	if err := o.createLabels(ctx, view.Board, names); err != nil {
		return err
	}
	name, err := wanted()
	if err != nil || name == "" || shown(name) >= 0 {
		return err
	}
	return o.github.AddLabels(ctx, repo, view.Task.Number, name)
}

// createLabels gives a repository our labels once, so that people may restyle
// or delete them.
func (o *Outbox) createLabels(ctx context.Context, board resume.Board, names resume.Names) error {
	labels := []github.Label{
		{Name: names.NeedInputLabel, Color: "fbca04", Description: "The agent is waiting for a person"},
		{Name: names.WorkingLabel, Color: "1d76db", Description: "An agent is working on this"},
		{Name: names.ReviewLabel, Color: "0e8a16", Description: "The agent's work is ready for review"},
		{Name: names.StartLabel, Color: "5319e7", Description: "Add this label to hand the item to an agent"},
	}
	memo, set := "labels:"+board.ID, fmt.Sprintf("%q", []string{names.NeedInputLabel, names.WorkingLabel, names.ReviewLabel, names.StartLabel})
	_, err, _ := o.labelling.Do(board.ID, func() (any, error) {
		if created, err := o.store.Value(ctx, memo); err != nil || created == set {
			return nil, err
		}
		if err := o.github.EnsureLabels(ctx, github.RepoOf(board), labels...); err != nil {
			return nil, err
		}
		return nil, o.store.Update(ctx, func(tx *store.Tx) error { return tx.SetValue(ctx, memo, set) })
	})
	if _, refused := github.Permanent(err); refused {
		o.log.Warn("the labels cannot be created", "board", board.Name, "error", err)
		return nil // those that exist can still be used
	}
	return err
}
