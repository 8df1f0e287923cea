package runner

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/reprise-bot/reprise/internal/agent"
	"github.com/reprise-bot/reprise/resume"
	"github.com/reprise-bot/reprise/store"
)

// localCopy describes a session in a task's home on this node. It is written
// down only while that has turns which the database lacks. At any other time the
// saved transcript is restored, so nothing that befalls a home can hurt a task.
type localCopy struct {
	Slot string `json:"slot"`
	Ref  string `json:"ref"`
	Base string `json:"base"` // the version of the transcript that it continues; empty if there is none

	kept bool // this run took it in place of the saved one
}

func (r *Runner) unsavedFile(taskID string) string {
	return filepath.Join(r.taskDir(taskID), "unsaved.json")
}

// unsaved returns the task's session that has unsaved turns here, or the zero value.
func (r *Runner) unsaved(taskID string) (c localCopy) {
	if data, err := os.ReadFile(r.unsavedFile(taskID)); err != nil || json.Unmarshal(data, &c) != nil {
		return localCopy{}
	}
	return c
}

func (x *execution) markUnsaved() error {
	data, err := json.Marshal(x.copy)
	if err != nil {
		return err
	}
	return os.WriteFile(x.unsavedFile(x.task.ID), data, 0o600)
}

func (x *execution) forgetUnsaved() error { return os.RemoveAll(x.unsavedFile(x.task.ID)) }

func (x *execution) makeHome() error {
	if _, err := os.Stat(x.session.Home); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return errors.Join(x.forgetUnsaved(), os.MkdirAll(x.session.Home, 0o700))
}

func (x *execution) chooseAgent() error {
	if x.run.Agent == "" {
		return fmt.Errorf("no agent is installed on the server: install one of %s, or set default_agent", strings.Join(agent.BuiltIn(), ", "))
	}
	settings, ok := x.config.Agent(x.run.Agent)
	if !ok {
		return fmt.Errorf("unknown agent %q: the server has %s. Choose one with %s, or add it under agents in the server's settings",
			x.run.Agent, strings.Join(x.config.AgentNames(), ", "), x.slash("use AGENT"))
	}
	x.agent = x.agents[settings.Name]
	x.secrets.add(x.agent.Secrets()...) // a login file may have changed since the start
	return nil
}

// keepsTranscript is false for a session that lives in its person's own home.
func (x *execution) keepsTranscript() bool {
	return !x.session.Linked || x.agent.Kind() == agent.Custom
}

// restoreSession puts the saved session in the agent's home, unless the one there continues it.
func (x *execution) restoreSession(ctx context.Context) error {
	x.copy = localCopy{Slot: x.run.Slot, Ref: x.session.Ref}
	if x.session.Ref == "" {
		return nil
	}
	if err := x.agent.CheckRef(x.session.Ref); err != nil {
		x.log.Warn("the session's ref is not valid", "error", err)
		return &agent.Failure{Kind: agent.DamagedSession, Message: fmt.Sprintf(
			"the session's ref is not one that %s could have made; link the session again, or resume once more to start a fresh one", x.agent.Name())}
	}
	if !x.keepsTranscript() {
		return nil
	}
	saved, err := insist(ctx, func() (store.Transcript, error) { return x.store.Transcript(ctx, x.task.ID, x.task.SessionOf(x.run)) })
	if err != nil && !errors.Is(err, store.ErrNotFound) {
		return err
	}
	x.copy.Base = saved.Version
	switch {
	case x.unsaved(x.task.ID) == x.copy:
		x.copy.kept = err == nil
		return nil
	case err == nil:
		if err := x.forgetUnsaved(); err != nil {
			return err
		}
		return x.agent.Restore(ctx, x.execAgent, x.session, saved.Data)
	case x.agent.Kind() != agent.Custom:
		return nil // it can tell for itself whether it has the session
	case x.session.Linked:
		return os.RemoveAll(x.session.Home) // any state there is an earlier link's
	default:
		return &agent.Failure{Kind: agent.LostSession, Message: "the session was never saved, and this runner has no copy of it"}
	}
}

// sessionOpened records the ref under which the agent works, as soon as it is known.
func (x *execution) sessionOpened(ctx context.Context, ref string) error {
	x.session.Ref, x.copy.Ref, x.ran = ref, ref, true
	if x.keepsTranscript() {
		if err := x.markUnsaved(); err != nil {
			return fmt.Errorf("recording the session: %w", err)
		}
	}
	if last, _ := x.task.Session(); last.Slot == x.run.Slot && last.Ref == ref && last.WorkingDir == x.session.Dir {
		return nil
	}
	opened, err := x.submit(ctx, resume.SessionOpened{Lease: x.run.Lease(), Ref: ref, WorkingDir: x.session.Dir})
	if err == nil {
		x.task = opened.Task
	}
	return err
}

// packSession returns the session as it is to be saved, or nil if there is nothing to save.
func (x *execution) packSession(ctx context.Context) *store.Transcript {
	if !x.ran || !x.keepsTranscript() {
		return nil
	}
	data, err := x.agent.Save(ctx, x.execAgent, x.session)
	if err != nil {
		x.warn("The session stays on this runner alone", err)
		x.report.Read = false
		return nil
	}
	return &store.Transcript{Slot: x.run.Slot, Ref: x.session.Ref, Version: store.NewID(), Data: data}
}
