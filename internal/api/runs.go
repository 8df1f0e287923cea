package api

import (
	"errors"
	"io"
	"net/http"
	"strconv"
	"time"

	"github.com/reprise-bot/reprise/internal/api/wire"
	"github.com/reprise-bot/reprise/resume"
	"github.com/reprise-bot/reprise/store"
)

func runJSON(r resume.Run) wire.Run {
	run := wire.Run{
		ID: r.ID, TaskID: r.TaskID, BoardID: r.BoardID, Status: r.Status, Reason: r.Reason, ResumedFrom: optional(r.ResumedFrom),
		Agent: r.Agent, Stage: r.Stage, Trigger: r.Trigger.Kind, Node: r.Node, QuestionID: optional(r.QuestionID), Summary: r.Summary, Notes: r.Notes,
		Usage: usageJSON(r.Usage), CreatedAt: r.CreatedAt.UTC(), StartedAt: optionalTime(r.StartedAt), EndedAt: optionalTime(r.EndedAt),
	}
	if r.Status == resume.Running {
		run.Doing, run.Usage = r.Progress.Doing, usageJSON(r.Usage.Plus(r.Progress.Usage))
	}
	return run
}

func usageJSON(u resume.Usage) wire.Usage {
	return wire.Usage{InputTokens: u.InputTokens, OutputTokens: u.OutputTokens, CostUSD: u.CostUSD, CachedTokens: u.CachedTokens, UnpricedTokens: u.UnpricedTokens}
}

func (s *server) runRoutes() []route {
	return []route{
		{http.MethodGet, "/api/projects/{board}/agent-runs/{run}", s.onRun(showRun)},
		{http.MethodGet, "/api/projects/{board}/agent-runs/{run}/log", s.onRun(s.showLog)},
	}
}

func showRun(c *call, _ scope, run resume.Run) error { return c.reply(http.StatusOK, runJSON(run)) }

func (s *server) showLog(c *call, in scope, run resume.Run) error {
	p, after, err := c.numberedPage()
	if err != nil {
		return err
	}
	if text := c.query("follow"); text != "" {
		follow, err := strconv.ParseBool(text)
		if err != nil {
			return invalidf("follow must be true or false.")
		}
		if follow {
			return s.followLog(c, in, run, after)
		}
	}
	lines, err := s.Store.Log(c.ctx, run.ID, after, p.fetch())
	if err != nil {
		return err
	}
	lines = cut(c, p, lines, func(l store.LogLine) string { return strconv.FormatInt(l.N, 10) })
	return c.reply(http.StatusOK, convert(lines, func(l store.LogLine) wire.LogLine { return wire.LogLine(l) }))
}

const (
	// followPoll finds what another process has written to the same SQLite file,
	// of which the store's watchers hear nothing.
	followPoll = time.Second

	// followHeartbeat is how often a follower's access is checked again, and a
	// blank line sent to keep proxies from closing a quiet stream.
	followHeartbeat = 15 * time.Second

	// followPatience is how long a follower may take to read what it is sent.
	followPatience = time.Minute
)

// followLog sends a line of JSON for each line of the log until the run has
// ended and its agent has exited.
func (s *server) followLog(c *call, in scope, run resume.Run, after int64) error {
	changed := s.Store.Watch(c.ctx, func(change store.Change) bool { return change.TaskID == run.TaskID })
	poll, heartbeat := time.NewTicker(followPoll), time.NewTicker(followHeartbeat)
	defer poll.Stop()
	defer heartbeat.Stop()

	c.w.Header().Set("X-Accel-Buffering", "no")
	c.begin(http.StatusOK, "application/x-ndjson")
	for {
		// The run is read first, so that nothing logged before its end is missed.
		latest, err := s.Store.Run(c.ctx, run.ID)
		if err != nil {
			return err
		}
		if after, err = s.sendLog(c, run.ID, after); err != nil || !latest.Status.Live() && latest.LeaseUntil.IsZero() {
			return err
		}
		select {
		case <-c.ctx.Done():
			return errCallerGone
		case <-s.Closing:
			_, err := s.sendLog(c, run.ID, after)
			return err
		case <-changed:
		case <-poll.C:
		case <-heartbeat.C:
			if err := s.keepFollowing(c, in.board.ID); err != nil {
				return err
			}
		}
	}
}

// sendLog sends all lines after the given one, and returns the number of the last.
func (s *server) sendLog(c *call, runID string, after int64) (int64, error) {
	lines, err := s.Store.Log(c.ctx, runID, after, store.MaxLogLines)
	if err != nil {
		return after, err
	}
	stream := http.NewResponseController(c.w)
	_ = stream.SetWriteDeadline(time.Now().Add(followPatience)) // a call in process has no deadline to set
	for _, line := range lines {
		if err := c.send(wire.LogLine(line)); err != nil {
			return after, err
		}
		after = line.N
	}
	if err := stream.Flush(); errors.Is(err, http.ErrNotSupported) {
		return after, err
	} else if err != nil {
		return after, errCallerGone
	}
	return after, nil
}

func (s *server) keepFollowing(c *call, boardID string) error {
	if err := s.admit(c); err != nil {
		return err
	}
	if _, err := s.enterBoard(c, boardID); err != nil {
		return err
	}
	if _, err := io.WriteString(c.w, "\n"); err != nil {
		return errCallerGone
	}
	return nil
}
