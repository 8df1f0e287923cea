package runner

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"io"
	"runtime/debug"

	"github.com/reprise-bot/reprise/internal/agent"
	"github.com/reprise-bot/reprise/internal/db"
	"github.com/reprise-bot/reprise/internal/retry"
	"github.com/reprise-bot/reprise/internal/transcript"
	"github.com/reprise-bot/reprise/internal/workplace"
	"github.com/reprise-bot/reprise/resume"
	"github.com/reprise-bot/reprise/store"
)

// session carries an agent's conversation between the database and its home.
type session struct {
	x     *execution
	agent *agent.Agent
	home  home
	task  resume.Task // as it knows the session
	run   resume.Run

	copy     localCopy
	keptCopy bool // the one in the home was taken in place of the saved one
	ran      bool // it has turns to save
	packed   *store.Transcript
}

// in says where the session lies in a place.
func (s *session) in(place workplace.Place) agent.Session {
	where := place.Session()
	where.Ref = s.copy.Ref
	return where
}

// restore puts the saved session in the agent's home, unless the one there continues it.
func (s *session) restore(ctx context.Context, place workplace.Place) error {
	known := s.task.SessionOf(s.run)
	s.copy, s.keptCopy = localCopy{Slot: s.run.Slot, Ref: known.Ref}, false
	if known.Ref == "" {
		return nil
	}
	s.x.report.hideSession(known.Ref)
	if err := s.agent.CheckRef(known.Ref); err != nil {
		s.x.log.Warn("the session's ref is not valid", "error", err)
		return &agent.Failure{Kind: agent.DamagedSession, Message: fmt.Sprintf(
			"the session's ref is not one that %s could have made; link the session again, or resume once more to start a fresh one", s.agent.Name())}
	}
	if !s.agent.NeedsSaving(s.in(place)) {
		return nil
	}
	lease := s.x.lease
	saved, err := retry.Get(ctx, lease.retries(ctx), func() (transcript.Saved, error) {
		saved, err := transcript.Find(ctx, db.Of(lease.store), db.TranscriptParams{TaskID: s.task.ID, Slot: known.Slot, Ref: known.Ref})
		if errors.Is(err, sql.ErrNoRows) {
			err = store.ErrNotFound
		}
		return saved, err
	})
	if err != nil && !errors.Is(err, store.ErrNotFound) {
		return err
	}
	s.copy.Base = saved.Version
	switch {
	case s.home.unsaved() == s.copy:
		s.keptCopy = err == nil
		return nil
	case err != nil:
		return s.agent.RestoreNothing(s.in(place))
	}
	if err := s.home.forgetUnsaved(); err != nil {
		return err
	}
	var unread error // which says nothing against the session
	err = s.agent.RestoreFrom(ctx, place.Exec, s.in(place), func() io.Reader {
		return saved.Reader(ctx, func(fetch func() error) error {
			unread = retry.Do(ctx, lease.retries(ctx), fetch)
			return unread
		})
	})
	return cmp.Or(unread, err)
}

// opened records the ref under which the agent works, as soon as it is known.
func (s *session) opened(ctx context.Context, place workplace.Place, ref string) error {
	s.copy.Ref, s.ran = ref, true
	s.x.report.hideSession(ref)
	where := s.in(place)
	if s.agent.NeedsSaving(where) {
		if err := s.home.markUnsaved(s.copy); err != nil {
			return fmt.Errorf("recording the session: %w", err)
		}
	}
	if last, _ := s.task.Session(); last.Slot == s.run.Slot && last.Ref == ref && last.WorkingDir == where.HostDir {
		return nil
	}
	decision, err := s.x.lease.Submit(ctx, resume.SessionOpened{Lease: s.run.Lease(), Ref: ref, WorkingDir: where.HostDir})
	if err == nil {
		s.task = decision.Task
	}
	return err
}

func (s *session) pack(ctx context.Context, place workplace.Place) {
	if !s.ran || !s.agent.NeedsSaving(s.in(place)) {
		return
	}
	data, err := s.agent.Save(ctx, place.Exec, s.in(place))
	if err != nil {
		s.x.report.warn("The agent's session could not be saved, so another runner would go on without this run's turns", err)
		s.x.report.Read = false
		return
	}
	s.packed = &store.Transcript{Slot: s.run.Slot, Ref: s.copy.Ref, Version: store.NewID(), Data: data}
}

func (s *session) store(ctx context.Context, tx *store.Tx, task resume.Task) error {
	if s.packed == nil {
		return nil
	}
	// A stopped run's session may have been replaced while its agent was exiting.
	run, err := tx.Run(ctx, s.run.ID)
	if err != nil || task.SessionOf(run).Ref != s.packed.Ref {
		return err
	}
	return tx.SaveTranscript(ctx, task.ID, *s.packed)
}

func (s *session) stored() {
	if s.packed != nil {
		_ = s.home.forgetUnsaved() // its base is out of date now, so it counts for nothing
		s.letGo()
	}
}

func (s *session) discard() {
	if s.packed != nil {
		s.x.report.Read = false
		s.letGo()
	}
}

// letGo collects a large session at once, or the heap would grow to twice its size first.
func (s *session) letGo() {
	large := len(s.packed.Data) > agent.LargeArchiveBytes
	if s.packed = nil; large {
		debug.FreeOSMemory()
	}
}
