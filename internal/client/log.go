package client

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"

	"github.com/reprise-bot/reprise/internal/api/wire"
	"github.com/reprise-bot/reprise/internal/retry"
)

// Log returns a run's log as it stands.
func (c *Client) Log(ctx context.Context, run wire.Run) ([]wire.LogLine, error) {
	return list[wire.LogLine](ctx, c, runRoute(run)+"/log", url.Values{})
}

// FollowLog gives each line of a run's log to show, once, and returns the run
// when it has ended. A stream that is cut is taken up where it stopped.
func (c *Client) FollowLog(ctx context.Context, run wire.Run, show func(wire.LogLine) error) (wire.Run, error) {
	var after int64
	for {
		// A stream that ends may have been cut. Only one opened after the run's
		// end is sure to reach the last line.
		ended := !run.Status.Live()
		err := c.streamLog(ctx, run, after, func(line wire.LogLine) error {
			after = line.N
			return show(line)
		})
		if err != nil || ended {
			return run, err
		}
		if run, err = call[wire.Run](ctx, c, http.MethodGet, runRoute(run), nil); err != nil {
			return run, err
		}
		if run.Status.Live() && !retry.Sleep(ctx, retryWait) {
			return run, ctx.Err()
		}
	}
}

func (c *Client) streamLog(ctx context.Context, run wire.Run, after int64, show func(wire.LogLine) error) error {
	response, err := c.send(ctx, http.MethodGet, fmt.Sprintf("%s/log?follow=true&after=%d", runRoute(run), after), nil)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	lines := json.NewDecoder(response.Body)
	for line := (wire.LogLine{}); lines.Decode(&line) == nil; {
		if err := show(line); err != nil {
			return err
		}
	}
	return ctx.Err()
}

func runRoute(run wire.Run) string { return route("projects", run.BoardID, "agent-runs", run.ID) }
