package engine

import (
	"context"
	"errors"

	"github.com/reprise-bot/reprise/internal/db"
	"github.com/reprise-bot/reprise/resume"
	"github.com/reprise-bot/reprise/store"
)

// NewTask is a task for a local board.
type NewTask struct {
	By          resume.Actor
	Title, Body string
	Key         string // if set, the same task with the same key is made once
}

// AddTask makes a task on a local board. A repeat returns the one that was made before.
func (e *Engine) AddTask(ctx context.Context, boardID string, made NewTask) (task resume.Task, err error) {
	guid := requestID(made.Key, made.By, boardID, made.Title, made.Body)
	err = e.store.Update(ctx, func(tx *store.Tx) (err error) {
		if task, err = tx.CreateLocalTask(ctx, boardID, made.Title, made.Body); err != nil || made.Key == "" {
			return err
		}
		return tx.AddDelivery(ctx, store.Delivery{
			GUID: guid, Event: "api", Action: "task", BoardID: boardID, TaskID: task.ID, Sender: made.By.Login, Outcome: "the task was made",
		})
	})
	if !errors.Is(err, store.ErrExists) {
		return task, err
	}
	id, err := db.Of(e.store).DeliveryTask(ctx, guid)
	if err != nil {
		return resume.Task{}, err
	}
	return e.store.Task(ctx, id)
}
