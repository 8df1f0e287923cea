package client

import (
	"context"
	"net/http"
	"net/url"

	"github.com/reprise-bot/reprise/internal/api"
)

// AddHandoffTask makes a local task or a GitHub issue to hand a session to.
func (c *Client) AddHandoffTask(ctx context.Context, boardID string, task api.HandoffTask) (api.Task, error) {
	return call[api.Task](ctx, c, http.MethodPost, route("projects", boardID, "handoff-tasks"), task)
}

// Handoff gives a session and its working tree to the bot.
func (c *Client) Handoff(ctx context.Context, taskID string, handoff api.Handoff) (api.Receipt, error) {
	return call[api.Receipt](ctx, c, http.MethodPost, route("tasks", taskID, "handoff"), handoff)
}

// Saved says what the server keeps of a task.
func (c *Client) Saved(ctx context.Context, taskID string) (api.Saved, error) {
	return call[api.Saved](ctx, c, http.MethodGet, route("tasks", taskID, "checkpoint"), nil)
}

// Transcript fetches one of a task's saved sessions.
func (c *Client) Transcript(ctx context.Context, taskID, ref string) (api.Transcript, error) {
	return call[api.Transcript](ctx, c, http.MethodGet, route("tasks", taskID, "transcript")+"?ref="+url.QueryEscape(ref), nil)
}

// TakeOver begins a run that the caller is to execute, renew and end.
func (c *Client) TakeOver(ctx context.Context, taskID string, at api.TakeOver) (api.Lease, error) {
	return call[api.Lease](ctx, c, http.MethodPost, route("tasks", taskID, "lease"), at)
}

// Renew extends the caller's lease, and returns its run, which may have been stopped.
func (c *Client) Renew(ctx context.Context, run api.Run) (api.Run, error) {
	return call[api.Run](ctx, c, http.MethodPost, runRoute(run)+"/renew", nil)
}

// EndRun ends the caller's lease, and saves the run's work.
func (c *Client) EndRun(ctx context.Context, run api.Run, ending api.Ending) (api.Receipt, error) {
	return call[api.Receipt](ctx, c, http.MethodPost, runRoute(run)+"/end", ending)
}
