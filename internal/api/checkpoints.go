package api

import (
	"bytes"
	"context"
	"net/http"
	"time"

	"github.com/reprise-bot/reprise/internal/agent"
	"github.com/reprise-bot/reprise/internal/api/wire"
	"github.com/reprise-bot/reprise/internal/checkpoint"
	"github.com/reprise-bot/reprise/internal/db"
	"github.com/reprise-bot/reprise/internal/git"
	"github.com/reprise-bot/reprise/internal/setting"
	"github.com/reprise-bot/reprise/resume"
	"github.com/reprise-bot/reprise/store"
)

const (
	// maxUploadBytes has room for the largest transcript and bundle in base64.
	maxUploadBytes = (agent.MaxArchiveBytes+checkpoint.MaxBundleSize)/3*4 + maxBodyBytes
	uploadPatience = 15 * time.Minute

	// An upload is held in memory, so only a few large ones are read at a time.
	largeUploadsAtOnce = 2
)

func (s *server) laptopRoutes() []route {
	uploads := make(uploadSlots, largeUploadsAtOnce)
	return []route{
		{http.MethodPost, "/api/projects/{board}/handoff-tasks", s.onBoard(s.addHandoffTask)},
		{http.MethodPost, "/api/tasks/{task}/handoff", uploads.admit(s.onTask(s.handoff))},
		{http.MethodGet, "/api/tasks/{task}/checkpoint", s.onTask(s.showSaved)},
		{http.MethodGet, "/api/tasks/{task}/checkpoint/bundle", s.onTask(s.showCheckpoint)},
		{http.MethodGet, "/api/tasks/{task}/transcript", s.onTask(s.showTranscript)},
		{http.MethodPost, "/api/tasks/{task}/lease", s.onTask(s.takeOver)},
		{http.MethodPost, "/api/projects/{board}/agent-runs/{run}/renew", s.onOwnRun(s.renewLease)},
		{http.MethodPost, "/api/projects/{board}/agent-runs/{run}/end", uploads.admit(s.onOwnRun(s.endRun))},
	}
}

type uploadSlots chan struct{}

// admit lets a route take a large body, slowly.
func (slots uploadSlots) admit(handle handler) handler {
	return func(c *call) error {
		if c.r.ContentLength > maxUploadBytes {
			return problemf(http.StatusRequestEntityTooLarge, "The body is larger than %d bytes.", maxUploadBytes)
		}
		// A call in process has no deadline to move.
		_ = http.NewResponseController(c.w).SetReadDeadline(time.Now().Add(uploadPatience))
		if c.r.ContentLength < 0 || c.r.ContentLength > maxBodyBytes {
			select {
			case slots <- struct{}{}:
				defer func() { <-slots }()
			case <-c.ctx.Done():
				return errCallerGone
			}
		}
		return handle(c)
	}
}

func checkWork(w wire.Work) error {
	if len(w.Transcript) > agent.MaxArchiveBytes {
		return problemf(http.StatusRequestEntityTooLarge, "The transcript is larger than %d MiB.", agent.MaxArchiveBytes>>20)
	}
	switch c := w.Checkpoint; {
	case c == nil:
		return nil
	case len(c.Bundle) > checkpoint.MaxBundleSize:
		return problemf(http.StatusRequestEntityTooLarge, "The bundle is larger than %d MiB.", checkpoint.MaxBundleSize>>20)
	case !git.IsID(c.Head) || !git.IsID(c.Commit):
		return invalidf("The checkpoint's head and commit must be full commit ids.")
	case len(c.Bundle) > 0:
		if _, err := git.ReadBundle(bytes.NewReader(c.Bundle)); err != nil {
			return invalidf("The checkpoint's bundle is not a git bundle.")
		}
	}
	return nil
}

// saveWork stores the work as that of one of the task's sessions.
func saveWork(ctx context.Context, tx *store.Tx, w wire.Work, task resume.Task, session resume.Session) (saved wire.Revision, err error) {
	if w.Checkpoint != nil {
		saved.Commit = w.Checkpoint.Commit
		if err := tx.SaveCheckpoint(ctx, task, store.Checkpoint(*w.Checkpoint)); err != nil {
			return saved, err
		}
	}
	if len(w.Transcript) > 0 {
		saved.Transcript = store.NewID()
		err = tx.SaveTranscript(ctx, task.ID, store.Transcript{Slot: session.Slot, Ref: session.Ref, Version: saved.Transcript, Data: w.Transcript})
	}
	return saved, err
}

func (s *server) receiptJSON(board resume.Board, task resume.Task, saved wire.Revision) wire.Receipt {
	noPush := !setting.PushCheckpoints.Of(board.Settings) || task.Work.UnapprovedFork() != ""
	return wire.Receipt{Task: s.taskJSON(board, task), Revision: saved, NoPush: noPush}
}

func (s *server) savedJSON(ctx context.Context, task resume.Task, session resume.Session) (saved wire.Saved, err error) {
	if session.Ref != "" {
		saved.Session = new(sessionJSON(session))
	}
	if known, ok := s.Config.Agent(session.Tool); ok {
		saved.Agent = &wire.Agent{Kind: known.Kind, Resume: known.Resume, State: known.State, Hide: known.Hide}
		if len(known.Resume) == 0 {
			saved.Agent.Resume = known.Start
		}
	}
	saved.Base, saved.Unapproved = task.Work.Base, task.Work.UnapprovedFork()
	revision, err := db.Of(s.Store).Revision(ctx, task, session)
	saved.Revision = wire.Revision(revision)
	return saved, err
}

func (s *server) showSaved(c *call, in taskScope) error {
	session, _ := in.task.Session()
	saved, err := s.savedJSON(c.ctx, in.task, session)
	if err != nil {
		return err
	}
	return c.reply(http.StatusOK, saved)
}

func (s *server) showCheckpoint(c *call, in taskScope) error {
	stored, err := s.Store.Checkpoint(c.ctx, in.task)
	if err != nil {
		return orMissing(err, "%s has no checkpoint.", in.name())
	}
	return c.reply(http.StatusOK, wire.Checkpoint(stored))
}

// showTranscript sends the session that ran last, or the one that the query names.
func (s *server) showTranscript(c *call, in taskScope) error {
	session, _ := in.task.Session()
	if ref := c.query("ref"); ref != "" {
		session = resume.Session{}
		for _, other := range in.task.Sessions {
			if other.Ref == ref {
				session = other
			}
		}
	}
	transcript, err := s.Store.Transcript(c.ctx, in.task.ID, session)
	if err != nil {
		return orMissing(err, "%s has no such saved session.", in.name())
	}
	return c.reply(http.StatusOK, wire.Transcript{Ref: transcript.Ref, Version: transcript.Version, Data: transcript.Data})
}
