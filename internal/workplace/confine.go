package workplace

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/reprise-bot/reprise/internal/agent"
	"github.com/reprise-bot/reprise/internal/environ"
	"github.com/reprise-bot/reprise/internal/git"
	"github.com/reprise-bot/reprise/internal/sandbox"
	"github.com/reprise-bot/reprise/internal/supervisor"
)

// cell confines the commands of one folder.
type cell struct {
	sandbox *sandbox.Sandbox
	policy  sandbox.Policy
	dir     string
}

type supervise func(context.Context, supervisor.Command) (exitCode int, err error)

// run runs a command in the folder.
func (c cell) run(ctx context.Context, cmd supervisor.Command, start supervise) (exitCode int, err error) {
	confined, err := c.sandbox.Confine(sandbox.Command{Argv: cmd.Argv, Env: cmd.Env, Dir: c.dir}, c.policy)
	if err != nil {
		return -1, err
	}
	defer confined.Close()
	if len(confined.MasksFound) > 0 && !confined.MasksApplied {
		return -1, cannotHide(confined.MasksFound...)
	}
	cmd.Argv, cmd.Env, cmd.Dir = confined.Argv, confined.Env, c.dir
	return start(ctx, cmd)
}

func cannotHide(paths ...string) error {
	return fmt.Errorf("the agent would load settings or code from the repository's %s, which only the bubblewrap sandbox can hide; "+
		"run the server with that sandbox, or use another agent", strings.Join(paths, ", "))
}

// runAgent adds what the agent's own program needs, and hides what it must not load.
func (c cell) runAgent(ctx context.Context, cmd agent.Command, run Run) (exitCode int, err error) {
	p := &c.policy
	p.Programs, p.ReadOnly = run.Occupant.Programs, slices.Concat(p.ReadOnly, run.Occupant.Scripts)
	for _, hidden := range cmd.Hide {
		path, err := filepath.Rel(cmd.Dir, hidden.Path)
		switch {
		case err == nil && filepath.IsLocal(path):
			p.Masks = append(p.Masks, sandbox.Mask{Path: path, Content: hidden.Content})
		case c.sandbox.Status().Kind == sandbox.Bubblewrap: // above a linked session's folder
			p.Hidden = append(slices.Clip(p.Hidden), hidden.Path)
		default:
			return -1, cannotHide(filepath.Base(hidden.Path))
		}
	}
	return c.run(ctx, supervisor.Command{Argv: cmd.Argv, Env: cmd.Env, Stdin: cmd.Stdin, Stdout: cmd.Stdout, Stderr: cmd.Stderr}, run.Lease.Supervise)
}

// runGit runs git, which the agent's settings can make run anything. Bubblewrap ends all that it
// started by itself, so only a wrapper is worth a supervisor for each of these many commands.
func (c cell) runGit(ctx context.Context, cmd git.Cmd) (exitCode int, err error) {
	if environ.Get(cmd.Env, "GIT_ALLOW_PROTOCOL") == "none" {
		c.policy.Exit = nil // which saves a process for each
	}
	start := supervisor.Run
	if c.sandbox.Status().Kind != sandbox.Wrapper {
		start = func(ctx context.Context, confined supervisor.Command) (int, error) {
			cmd.Argv, cmd.Env = confined.Argv, confined.Env
			return git.Unconfined(ctx, cmd)
		}
	}
	return c.run(ctx, supervisor.Command{Argv: cmd.Argv, Env: cmd.Env, Stdin: cmd.Stdin, Stdout: cmd.Stdout, Stderr: cmd.Stderr}, start)
}
