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

// maxReturns is how often a run's work goes back to the agent, for verify and hooks together.
const maxReturns = 2

// The names of a repository's commands.
const (
	setupCommand  = "setup command"
	verifyCommand = "verify command"
	commitHook    = "commit hook"
)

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
	err = m.examine(ctx)
	failed, ok := errors.AsType[*scriptError](err)
	if !ok {
		return "", err
	}
	if m.returns == maxReturns {
		return "", m.blame(ctx, failed)
	}
	// An earlier run has spent its turns on a failure that the base has too.
	if m.run.Task.Memory.BaseFails && m.returns == 0 {
		if still, ok := errors.AsType[*BaseFailsError](m.blame(ctx, failed)); ok {
			return "", still
		}
	}
	m.returns++
	m.run.Log.Notice("The " + failed.name + " failed, so the work goes back to the agent.")
	if failed.name == verifyCommand {
		return resume.VerifyPrompt(m.repo.File.Verify, failed.output), nil
	}
	return m.hookPrompt(failed), nil
}

func (m *managed) hookPrompt(failed *scriptError) string {
	remedy := "commit the work yourself, under a message that the hooks accept"
	if tool := m.describeTool(); tool != "" {
		remedy = "call " + tool + " with another commit_message"
	}
	return fmt.Sprintf("A commit hook of the repository refused your uncommitted work, so it cannot be offered for review yet. Mend the cause: "+
		"if that is the message, %s. Do not switch the hook off. Then end with a short account of all your changes.\n\nThe message:\n%s\n\nThe hook's output:\n%s\n",
		remedy, indented(m.message), failed.output)
}

func (m *managed) Verify(ctx context.Context) error {
	err := m.examine(ctx)
	if failed, ok := errors.AsType[*scriptError](err); ok {
		return m.blame(ctx, failed)
	}
	return err
}

// examine words the commit of what is uncommitted and puts it to the hooks, which may format files. Then it runs verify.
func (m *managed) examine(ctx context.Context) (err error) {
	if m.work, err = m.tree.Survey(ctx); err != nil {
		return err
	}
	task, _ := m.run.Lease.Latest()
	m.message = m.commitMessage(task, m.work)
	first, second := m.runHooks, m.runVerify
	if len(m.work.Uncommitted) == 0 { // only what verify writes can still make a commit
		first, second = second, first
	}
	if err := first(ctx); err != nil {
		return err
	}
	return second(ctx)
}

func (m *managed) runHooks(ctx context.Context) error {
	if m.message == "" {
		return nil
	}
	message, err := m.tree.Rehearse(ctx, m.message, func(ctx context.Context, script string) error {
		return m.runQuietly(ctx, m.cell, nil, commitHook, script)
	})
	if err == nil {
		m.message = message
	}
	return err
}

func (m *managed) runVerify(ctx context.Context) error {
	if task, _ := m.run.Lease.Latest(); strings.TrimSpace(m.repo.File.Verify) == "" || task.Memory.Waived {
		return nil
	}
	return m.tree.RunScript(ctx, func() error { return m.runScript(ctx, verifyCommand, m.repo.File.Verify) })
}

// scriptError is a repository's command that ran and failed.
type scriptError struct {
	name     string
	exitCode int
	output   string // its end, masked
}

func (e *scriptError) Error() string {
	text := fmt.Sprintf("the repository's %s failed with exit status %d", e.name, e.exitCode)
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
	m.run.Log.Doing("Running the " + name)
	return m.runQuietly(ctx, in, extraEnv, name, script)
}

// runQuietly is for what most often has nothing to do.
func (m *managed) runQuietly(ctx context.Context, in cell, extraEnv []string, name, script string) error {
	output := agent.NewOutput(promptTailBytes, m.run.Log.Output)
	exitCode, err := in.run(ctx, supervisor.Command{
		Argv: []string{"/bin/sh", "-ec", script}, Env: append(m.scriptEnv(), extraEnv...), Stdout: output, Stderr: output,
	}, m.run.Lease.Supervise)
	tail := output.End()
	if err != nil {
		return fmt.Errorf("running the repository's %s: %w", name, err)
	}
	if exitCode != 0 {
		return &scriptError{name: name, exitCode: exitCode, output: m.run.Secrets.Mask(tail)}
	}
	return nil
}
