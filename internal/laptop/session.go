package laptop

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/reprise-bot/reprise/internal/agent"
	"github.com/reprise-bot/reprise/internal/api/wire"
	"github.com/reprise-bot/reprise/internal/supervisor"
)

// session is a conversation on this machine. A built-in agent keeps it in the
// person's own home, and any other under Home.
type session struct {
	agent *agent.Agent
	agent.Session
}

func (s session) save(ctx context.Context) ([]byte, error) {
	return s.agent.Save(ctx, execute, s.Session)
}

// newAgent builds an agent from this machine's settings or, where those lack it, from the server's.
func (m *Machine) newAgent(name string, onServer *wire.Agent) (*agent.Agent, error) {
	spec := agent.Spec{Name: name, Tools: []string{}} // the question tool is served to the server's runs alone
	switch own, ok := m.Config.Agent(name); {
	case ok && (onServer == nil || onServer.Kind == own.Kind):
		spec.Name, spec.Kind, spec.Program, spec.Start, spec.Resume = own.Name, own.Kind, own.Program, own.Start, own.Resume
		spec.Env, spec.Model, spec.Args, spec.Provider = own.Env, own.Model, own.Args, agent.ProviderSpec(own.Provider)
	case onServer != nil:
		spec.Kind, spec.Start = onServer.Kind, onServer.Resume
	default:
		return nil, fmt.Errorf("there is no agent %.80q: add it under agents in your settings", name)
	}
	if onServer != nil { // the server has to take back what is saved here
		spec.State, spec.Hide = onServer.State, onServer.Hide
	}
	return agent.New(spec, m.Environ)
}

// agentEnviron is the person's environment without what would let an agent act as them on the server.
func (m *Machine) agentEnviron() []string {
	return slices.DeleteFunc(slices.Clone(m.Environ), func(entry string) bool { return strings.HasPrefix(entry, "REPRISE_") })
}

// execute is the [agent.Exec] for commands that need no terminal.
func execute(ctx context.Context, c agent.Command) (int, error) {
	if len(c.Hide) > 0 {
		return -1, fmt.Errorf("it would load the repository's %s with nobody watching; use a terminal", filepath.Base(c.Hide[0].Path))
	}
	return supervisor.Run(ctx, supervisor.Command{Argv: c.Argv, Env: c.Env, Dir: c.Dir, Stdin: c.Stdin, Stdout: c.Stdout, Stderr: c.Stderr})
}

// sessionIn places a managed session in a worktree.
func (m *Machine) sessionIn(tree *checkout, saved wire.Saved) (session, error) {
	a, err := m.newAgent(saved.Session.Tool, saved.Agent)
	return session{a, agent.Session{Ref: saved.Session.Ref, Dir: tree.Dir, Home: tree.agentHome(), Linked: true}}, err
}

func (c *checkout) agentHome() string { return filepath.Join(c.Dir, localDir, taskDir, "agent") }

// freshen restores the saved session, unless the one here continues that version of it.
func (m *Machine) freshen(ctx context.Context, tree *checkout, taskID string, s session, version string) error {
	if version == "" {
		return errors.New("the server has not saved the session yet")
	}
	// Asked before Save, which makes the folder.
	hasHome := exists(s.Home)
	local, err := s.save(ctx)
	present := err == nil && (hasHome || s.agent.KeepsOwnSessions())
	if present && tree.sessionVersion(ctx, taskID) == version {
		return nil
	}
	saved, err := m.Server.Transcript(ctx, taskID, s.Ref)
	if err != nil {
		return err
	}
	if present && !bytes.Equal(local, saved.Data) {
		// It may have turns that the person took after handing it over.
		if err := os.WriteFile(filepath.Join(filepath.Dir(s.Home), "replaced-session.tar.gz"), local, 0o600); err != nil {
			return fmt.Errorf("keeping your copy of the session: %w", err)
		}
	}
	if err := s.agent.Restore(ctx, execute, s.Session, saved.Data); err != nil {
		return err
	}
	return tree.setSessionVersion(ctx, taskID, saved.Version)
}

func isMissing(err error) bool {
	problem, ok := errors.AsType[*wire.Problem](err)
	return ok && problem.Status == http.StatusNotFound
}
