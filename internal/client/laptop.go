package client

import (
	"context"
	"net/http"
	"net/url"

	"github.com/reprise-bot/reprise/internal/api/wire"
)

// AddHandoffTask makes a local task or a GitHub issue to hand a session to.
func (c *Client) AddHandoffTask(ctx context.Context, boardID string, task wire.HandoffTask) (wire.Task, error) {
	return call[wire.Task](ctx, c, http.MethodPost, route("projects", boardID, "handoff-tasks"), task)
}

// Handoff gives a session and its working tree to the bot.
func (c *Client) Handoff(ctx context.Context, taskID string, handoff wire.Handoff) (wire.Receipt, error) {
	return call[wire.Receipt](ctx, c, http.MethodPost, route("tasks", taskID, "handoff"), handoff)
}

// Saved says what the server keeps of a task.
func (c *Client) Saved(ctx context.Context, taskID string) (wire.Saved, error) {
	return call[wire.Saved](ctx, c, http.MethodGet, route("tasks", taskID, "checkpoint"), nil)
}

// Checkpoint fetches a task's stored checkpoint.
func (c *Client) Checkpoint(ctx context.Context, taskID string) (wire.Checkpoint, error) {
	return call[wire.Checkpoint](ctx, c, http.MethodGet, route("tasks", taskID, "checkpoint", "bundle"), nil)
}

// Transcript fetches one of a task's saved sessions.
func (c *Client) Transcript(ctx context.Context, taskID, ref string) (wire.Transcript, error) {
	return call[wire.Transcript](ctx, c, http.MethodGet, route("tasks", taskID, "transcript")+"?ref="+url.QueryEscape(ref), nil)
}

// TakeOver begins a run that the caller is to execute, renew and end.
func (c *Client) TakeOver(ctx context.Context, taskID string, at wire.TakeOver) (wire.Lease, error) {
	return call[wire.Lease](ctx, c, http.MethodPost, route("tasks", taskID, "lease"), at)
}

// Renew extends the caller's lease, and returns its run, which may have been stopped.
func (c *Client) Renew(ctx context.Context, run wire.Run) (wire.Run, error) {
	return call[wire.Run](ctx, c, http.MethodPost, runRoute(run)+"/renew", nil)
}

// EndRun ends the caller's lease, and saves the run's work.
func (c *Client) EndRun(ctx context.Context, run wire.Run, ending wire.Ending) (wire.Receipt, error) {
	return call[wire.Receipt](ctx, c, http.MethodPost, runRoute(run)+"/end", ending)
}
