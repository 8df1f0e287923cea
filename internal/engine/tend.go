package engine

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/reprise-bot/reprise/resume"
	"github.com/reprise-bot/reprise/store"
)

const tendInterval = time.Second

// Tend does what the passing of time asks for, until ctx ends. Every node runs it.
func (e *Engine) Tend(ctx context.Context) {
	ticker := time.NewTicker(tendInterval)
	defer ticker.Stop()
	var failing bool
	for {
		err := e.TendOnce(ctx)
		if err != nil && !failing && ctx.Err() == nil {
			e.log.Error("looking after waiting work", "error", err)
		}
		failing = err != nil
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
		}
	}
}

// TendOnce retries what is due, takes runs from dead runners, and reminds of
// or expires questions.
func (e *Engine) TendOnce(ctx context.Context) error {
	due, err := e.store.DueTasks(ctx)
	errs := []error{err, e.expireLeases(ctx), e.store.Rearm(ctx)}
	for _, taskID := range due {
		_, err := e.Submit(ctx, taskID, resume.Due{})
		errs = append(errs, err)
	}
	return errors.Join(errs...)
}

// LearnAppName makes the App's own name work as a mention. The name is kept, so
// that it works after a restart while GitHub is down.
func (e *Engine) LearnAppName(ctx context.Context) error {
	const name = "app_slug"
	known, err := e.store.Value(ctx, name)
	if err != nil {
		return err
	}
	e.appSlug.Store(&known)
	app, err := e.github.App(ctx)
	if err != nil {
		return fmt.Errorf("reading the App's name: %w", err)
	}
	e.appSlug.Store(&app.Slug)
	if app.Slug == known {
		return nil
	}
	return e.store.Update(ctx, func(tx *store.Tx) error { return tx.SetValue(ctx, name, app.Slug) })
}
