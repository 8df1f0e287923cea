package workplace

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/reprise-bot/reprise/internal/agent"
	"github.com/reprise-bot/reprise/internal/clip"
	"github.com/reprise-bot/reprise/internal/retry"
	"github.com/reprise-bot/reprise/internal/supervisor"
	"github.com/reprise-bot/reprise/resume"
)

const maxVerifyReturns = 2

// Limits on what is kept of a script's output.
const (
	promptTailBytes = 16 << 10
	reasonTailBytes = 3 << 10
)

func (m *managed) Check(ctx context.Context) (prompt string, err error) {
	problems, err := retry.Get(ctx, remoteRetries, func() (string, error) { return m.tree.Review(ctx) })
	if err != nil {
		return "", err
	}
	if problems != "" {
		problems = m.run.Secrets.Mask(agent.Printable(problems))
		m.run.Log.Notice("The work goes back to the agent. " + problems)
		return "Your work has not been offered for review yet.\n\n" + problems + "\n\nThen end with a short account of all your changes.\n", nil
	}
	err = m.Verify(ctx)
	failed, ok := errors.AsType[*scriptError](err)
	if !ok || m.verifyReturns == maxVerifyReturns {
		return "", err
	}
	m.verifyReturns++
	m.run.Log.Notice("The verify command failed, so the work goes back to the agent.")
	return resume.VerifyPrompt(m.repo.File.Verify, failed.output), nil
}

func (m *managed) Verify(ctx context.Context) error {
	if strings.TrimSpace(m.repo.File.Verify) == "" {
		return nil
	}
	return m.tree.RunScript(ctx, func() error { return m.runScript(ctx, "verify", m.repo.File.Verify) })
}

// scriptError is a repository's command that ran and failed.
type scriptError struct {
	name     string
	exitCode int
	output   string // its end, masked
}

func (e *scriptError) Error() string {
	text := fmt.Sprintf("the repository's %s command failed with exit status %d", e.name, e.exitCode)
	if e.output == "" {
		return text
	}
	return text + ":\n" + clip.Tail(e.output, reasonTailBytes)
}

// scriptEnv is the agent's environment without its keys.
func (m *managed) scriptEnv() []string {
	return slices.Concat(agent.BasicEnv(m.places.Environ), m.Env(), []string{"HOME=" + m.Session().Home})
}

// runScript runs one of the repository's commands.
func (m *managed) runScript(ctx context.Context, name, script string) error {
	return m.runScriptIn(ctx, m.cell, nil, name, script)
}

func (m *managed) runScriptIn(ctx context.Context, in cell, extraEnv []string, name, script string) error {
	m.run.Log.Doing("Running the " + name + " command")
	output := agent.NewOutput(promptTailBytes, m.run.Log.Output)
	exitCode, err := in.run(ctx, supervisor.Command{
		Argv: []string{"/bin/sh", "-ec", script}, Env: append(m.scriptEnv(), extraEnv...), Stdout: output, Stderr: output,
	}, m.run.Lease.Supervise)
	tail := output.End()
	if err != nil {
		return fmt.Errorf("running the repository's %s command: %w", name, err)
	}
	if exitCode != 0 {
		return &scriptError{name: name, exitCode: exitCode, output: m.run.Secrets.Mask(tail)}
	}
	return nil
}
