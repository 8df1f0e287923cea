package runner

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/reprise-bot/reprise/internal/agent"
	"github.com/reprise-bot/reprise/internal/sandbox"
	"github.com/reprise-bot/reprise/internal/supervisor"
	"github.com/reprise-bot/reprise/internal/worktree"
)

// policy is what everything that runs in a tree may reach, beside the tree.
func (r *Runner) policy(home string) sandbox.Policy {
	cfg := r.config
	hidden := []string{cfg.DataDir, cfg.File, cfg.GitHub.PrivateKeyFile, r.getenv("HOME")}
	for _, a := range cfg.Agents {
		hidden = append(hidden, a.LoginFile)
	}
	for _, board := range cfg.Boards {
		hidden = slices.AppendSeq(hidden, maps.Values(board.Files))
	}
	return sandbox.Policy{
		Home: home, Hidden: slices.DeleteFunc(hidden, func(path string) bool { return path == "" }),
		ReadOnly: slices.Clone(cfg.Runner.SandboxRead), Writable: slices.Clone(cfg.Runner.SandboxWrite),
	}
}

// agentPolicy adds what the agent's own program needs.
func (x *execution) agentPolicy() sandbox.Policy {
	p := x.policy(x.session.Home)
	if program, err := x.agent.Program(); err == nil && filepath.IsAbs(program) {
		p.Programs = []string{program}
	}
	// A command such as [python3, /home/me/agent.py] needs its script.
	settings := x.config.Agents[x.agent.Name()]
	for _, arg := range slices.Concat(settings.Start, settings.Resume) {
		if info, err := os.Stat(arg); err == nil && filepath.IsAbs(arg) && info.Mode().IsRegular() && !slices.Contains(p.Hidden, arg) {
			p.ReadOnly = append(p.ReadOnly, arg)
		}
	}
	if home := x.getenv("HOME"); x.session.Linked && home != "" {
		own := x.agent.LinkedPaths()
		p.Home, p.Writable = home, slices.Concat(p.Writable, own, []string{x.session.Home})
		// An agent's login file is often the person's own, which this session needs.
		p.Hidden = slices.DeleteFunc(p.Hidden, func(path string) bool { return slices.Contains(own, filepath.Dir(path)) })
	}
	return p
}

// runConfined runs a command in the sandbox, under a supervisor.
func (r *Runner) runConfined(ctx context.Context, c supervisor.Command, p sandbox.Policy) (exitCode int, err error) {
	confined, err := r.sandbox.Confine(sandbox.Command{Argv: c.Argv, Env: c.Env, Dir: c.Dir}, p)
	if err != nil {
		return -1, err
	}
	defer confined.Close()
	if len(confined.MasksFound) > 0 && !confined.MasksApplied {
		return -1, cannotHide(confined.MasksFound...)
	}
	c.Argv = confined.Argv
	return supervisor.Run(ctx, c)
}

func cannotHide(paths ...string) error {
	return fmt.Errorf("the agent would load settings or code from the repository's %s, which only the bubblewrap sandbox can hide; "+
		"run the server with that sandbox, or use another agent", strings.Join(paths, ", "))
}

// runLeased is runConfined for a command that must not outlast the run's lease.
func (x *execution) runLeased(ctx context.Context, c supervisor.Command, p sandbox.Policy) (exitCode int, err error) {
	if err := x.lease.bind(ctx, &c); err != nil {
		return -1, err
	}
	exitCode, err = x.runConfined(ctx, c, p)
	if errors.Is(err, supervisor.ErrLeaseExpired) || errors.Is(err, supervisor.ErrInterrupted) {
		x.stop(err)
	}
	return exitCode, err
}

func (x *execution) execAgent(ctx context.Context, c agent.Command) (exitCode int, err error) {
	p := x.agentPolicy()
	for _, hidden := range c.Hide {
		path, err := filepath.Rel(c.Dir, hidden.Path)
		switch {
		case err == nil && filepath.IsLocal(path):
			p.Masks = append(p.Masks, sandbox.Mask{Path: path, Content: hidden.Content})
		case x.sandbox.Status().Kind == sandbox.Bubblewrap: // above a linked session's folder
			p.Hidden = append(p.Hidden, hidden.Path)
		default:
			return -1, cannotHide(filepath.Base(hidden.Path))
		}
	}
	return x.runLeased(ctx, supervisor.Command{Argv: c.Argv, Env: c.Env, Dir: c.Dir, Stdin: c.Stdin, Stdout: c.Stdout, Stderr: c.Stderr}, p)
}

// execGit runs git in a tree, where the agent's settings can make it run anything.
func (r *Runner) execGit(ctx context.Context, c worktree.Cmd) (exitCode int, err error) {
	return r.runConfined(ctx, supervisor.Command{Argv: c.Argv, Env: c.Env, Dir: c.Dir, Stdin: c.Stdin, Stdout: c.Stdout, Stderr: c.Stderr}, r.policy(""))
}
