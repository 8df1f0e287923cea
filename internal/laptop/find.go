package laptop

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/reprise-bot/reprise/internal/agent"
	"github.com/reprise-bot/reprise/internal/api/wire"
	"github.com/reprise-bot/reprise/internal/git"
)

// maxStateBytes bounds the copy of a custom agent's state folder.
const maxStateBytes = 512 << 20

// packSession finds and saves the session to hand over. The task may be nil.
func (m *Machine) packSession(ctx context.Context, c *checkout, task *wire.Task, opts HandoffOptions) (wire.Handoff, error) {
	home, err := os.MkdirTemp("", "reprise-handoff-")
	if err != nil {
		return wire.Handoff{}, err
	}
	defer os.RemoveAll(home)

	// A custom or ACP agent's session cannot be found, except in the worktree that it was restored to.
	if task != nil && task.Session != nil && opts.Tool == "" && exists(c.agentHome()) {
		saved, err := m.Server.Saved(ctx, task.ID)
		if err != nil {
			return wire.Handoff{}, err
		}
		if saved.Session != nil && saved.Agent != nil {
			if s, err := m.sessionIn(c, saved); err == nil && !s.agent.TakesPeoplesSessions() {
				return s.handoff(ctx)
			}
		}
		if state := filepath.Join(c.agentHome(), "state"); exists(state) {
			opts.Tool, opts.Ref, opts.StateDir = task.Session.Tool, task.Session.Ref, state
		}
	}
	s := session{Session: agent.Session{Ref: opts.Ref, Dir: m.Dir, Home: home, Linked: true}}
	if opts.Ref == "" {
		s, err = m.latestSession(ctx, opts.Tool, home, git.Distinct(m.Dir, c.Dir))
	} else if s.agent, err = m.newAgent(opts.Tool, nil); err != nil {
		// Saving a custom agent's state runs no program, so only the server needs to know this one.
		s.agent, err = m.newAgent(opts.Tool, &wire.Agent{Resume: []string{opts.Tool}})
	}
	if err != nil {
		return wire.Handoff{}, err
	}
	switch {
	case !s.agent.TakesPeoplesSessions():
		return wire.Handoff{}, fmt.Errorf("%w: hand one back without --tool, in the worktree that `bot restore` made", agent.ErrOwnSessionsOnly)
	case !s.agent.KeepsOwnSessions() && opts.StateDir == "":
		return wire.Handoff{}, fmt.Errorf("%s is not a built-in agent: name the folder that holds its session with --state-dir", s.agent.Name())
	case !s.agent.KeepsOwnSessions():
		if err := copyState(opts.StateDir, s.agent.StateDir(home)); err != nil {
			return wire.Handoff{}, fmt.Errorf("reading the state folder %s: %w", opts.StateDir, err)
		}
	case opts.StateDir != "":
		return wire.Handoff{}, fmt.Errorf("%s keeps its own sessions: leave out --state-dir", s.agent.Name())
	}
	return s.handoff(ctx)
}

func (s session) handoff(ctx context.Context) (wire.Handoff, error) {
	transcript, err := s.save(ctx)
	return wire.Handoff{Tool: s.agent.Name(), Ref: s.Ref, Work: wire.Work{Transcript: transcript}}, err
}

// latestSession looks in each folder in turn, among the built-in agents or for one tool.
func (m *Machine) latestSession(ctx context.Context, tool, home string, dirs []string) (session, error) {
	names := agent.BuiltIn()
	if tool != "" {
		names = []string{tool}
	}
	for _, dir := range dirs {
		var latest session
		var at time.Time
		for _, name := range names {
			a, err := m.newAgent(name, nil)
			if tool != "" && (err != nil || !a.KeepsOwnSessions()) {
				return session{}, fmt.Errorf("%.80q is not a built-in agent, so its sessions cannot be found: give --ref and --state-dir", tool)
			} else if err != nil {
				return session{}, err
			}
			s := session{a, agent.Session{Dir: dir, Home: home, Linked: true}}
			found, err := a.Latest(ctx, execute, s.Session)
			if s.Ref = found.Ref; err == nil && found.At.After(at) {
				latest, at = s, found.At
			} else if err != nil && !errors.Is(err, agent.ErrNoSession) && !notInstalled(err) {
				return session{}, fmt.Errorf("%w; --tool looks for one agent's alone", err)
			}
		}
		if latest.agent != nil {
			m.Tell("Found a %s session, last used %s.", latest.agent.Name(), at.Local().Format("2006-01-02 15:04"))
			return latest, nil
		}
	}
	return session{}, fmt.Errorf("no session of %s was started in %s: run this in the folder where you ran the agent, or give --tool and --ref",
		cmp.Or(tool, strings.Join(names, ", ")), m.Dir)
}

func notInstalled(err error) bool {
	failure, ok := errors.AsType[*agent.Failure](err)
	return ok && failure.Kind == agent.MissingProgram
}

func copyState(from, to string) error {
	var size int64
	err := fs.WalkDir(os.DirFS(from), ".", func(_ string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		info, err := entry.Info()
		if err != nil {
			return err
		}
		if size += info.Size(); size > maxStateBytes {
			return agent.ErrTooLarge
		}
		return nil
	})
	if err != nil {
		return err
	}
	return copyMissing(from, to, func(string) bool { return false })
}
