package api

import (
	"cmp"
	"context"
	"net/http"
	"slices"
	"strings"
	"unicode"

	"github.com/reprise-bot/reprise/internal/api/wire"
	"github.com/reprise-bot/reprise/resume"
	"github.com/reprise-bot/reprise/store"
)

const maxEndingPaths = 32

func (s *server) takeOver(c *call, in taskScope) error {
	var asked wire.TakeOver
	if err := c.read(&asked); err != nil {
		return err
	}
	if !hostName.MatchString(asked.Host) {
		return invalidf("The host must be a machine's name.")
	}
	decision, err := s.Engine.Submit(c.ctx, in.task.ID, resume.TakeOver{By: in.actor, Host: asked.Host})
	if err != nil {
		return err
	}
	run := decision.Runs[len(decision.Runs)-1]
	lease, err := s.leaseJSON(c.ctx, decision.Task, run)
	if err != nil {
		// Should this fail too, the lease runs out.
		_, _ = s.Engine.Submit(context.WithoutCancel(c.ctx), run.TaskID, resume.Ended{
			Lease: run.Lease(), Failure: resume.OtherFailure, Reason: "the task's discussion could not be read; try again",
		})
		return err
	}
	return c.reply(http.StatusCreated, lease)
}

func (s *server) leaseJSON(ctx context.Context, task resume.Task, run resume.Run) (wire.Lease, error) {
	board, err := s.Store.Board(ctx, task.BoardID)
	if err != nil {
		return wire.Lease{}, err
	}
	if run, _, err = s.Engine.FetchEarlier(ctx, board, task, run); err != nil {
		s.Log.Warn("a session goes on without the comments from before its task was known", "task", board.TaskName(task.Number), "error", err)
	}
	briefing, err := s.Engine.Briefing(ctx, task, run)
	if err != nil {
		return wire.Lease{}, err
	}
	session := task.SessionOf(run)
	lease := wire.Lease{Run: runJSON(run), Seconds: s.Config.Runner.Lease.Seconds()}
	lease.Prompt, lease.LeftOut = briefing.Prompt()
	lease.News = convert(slices.DeleteFunc(briefing.Record, func(c resume.Comment) bool {
		return c.SessionRef == session.Ref || c.Author.Kind == resume.Bot || strings.TrimSpace(c.Body) == ""
	}), commentJSON)
	lease.Saved, err = s.savedJSON(ctx, task, session)
	return lease, err
}

// onOwnRun is onRun for a run whose lease the caller took.
func (s *server) onOwnRun(handle func(*call, scope, resume.Run) error) handler {
	return s.onRun(func(c *call, in scope, run resume.Run) error {
		if !run.Foreground || run.Trigger.By.ID != in.actor.ID {
			return forbidden("Only the person who took a run's lease can renew or end it.")
		}
		return handle(c, in, run)
	})
}

func (s *server) renewLease(c *call, in scope, run resume.Run) error {
	renewed, err := s.Engine.Renew(c.ctx, run, resume.Progress{Doing: "at the terminal of " + in.actor.Login}, nil, nil)
	if err != nil {
		return err
	}
	return c.reply(http.StatusOK, runJSON(renewed))
}

func checkEnding(e wire.Ending) error {
	unfit := func(path string) bool {
		return len(path) > maxPathBytes || strings.ContainsFunc(path, unicode.IsControl)
	}
	if len(e.Paths) > maxEndingPaths || slices.ContainsFunc(e.Paths, unfit) {
		return invalidf("Send at most %d paths of up to %d bytes, without control characters.", maxEndingPaths, maxPathBytes)
	}
	return cmp.Or(checkSize("failure", e.Failure), checkSize("summary", e.Summary), checkWork(e.Work))
}

func (s *server) endRun(c *call, in scope, run resume.Run) error {
	var asked wire.Ending
	if err := c.readUpTo(maxUploadBytes, &asked); err != nil {
		return err
	}
	if err := checkEnding(asked); err != nil {
		return err
	}
	ended := resume.Ended{
		Lease: run.Lease(), Reason: asked.Failure, Summary: asked.Summary, Read: asked.Read, LeftOut: max(asked.LeftOut, 0), Paths: asked.Paths,
	}
	if asked.Failure != "" {
		ended.Failure = resume.OtherFailure
	}
	var saved wire.Revision
	decision, err := s.Engine.SubmitWith(c.ctx, run.TaskID, ended, func(tx *store.Tx, d resume.Decision) (err error) {
		work, session := asked.Work, d.Task.SessionOf(d.Runs[0])
		if session.Ref == "" { // it has been replaced, and the transcript is not the new one's
			work.Transcript = nil
		}
		saved, err = saveWork(c.ctx, tx, work, d.Task, session)
		return err
	})
	if err != nil {
		return err
	}
	receipt := s.receiptJSON(in.board, decision.Task, saved)
	receipt.Reply = decision.Reply
	return c.reply(http.StatusOK, receipt)
}
