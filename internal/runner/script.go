package runner

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/reprise-bot/reprise/internal/agent"
	"github.com/reprise-bot/reprise/internal/supervisor"
)

// Limits on what is kept of a script's output.
const (
	maxRawLineBytes = 4 * maxLineBytes // longer than what is shown, so that a secret at the cut is still masked
	promptTailBytes = 16 << 10
	reasonTailBytes = 3 << 10
)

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
	return text + ":\n" + clipStart(e.output, reasonTailBytes)
}

// runScript runs one of the repository's commands, if it has it, confined like
// the agent but without its keys.
func (x *execution) runScript(ctx context.Context, name, script string) error {
	if strings.TrimSpace(script) == "" {
		return nil
	}
	x.doing("Running the " + name + " command")
	env := slices.Concat(agent.BasicEnv(x.environ), x.boardEnv(), []string{"HOME=" + x.session.Home})
	output := agent.NewOutput(promptTailBytes, func(line []byte) { x.journal.add(outputLine, string(line[:min(len(line), maxRawLineBytes)])) })
	exitCode, err := x.runLeased(ctx, supervisor.Command{
		Argv: []string{"/bin/sh", "-ec", script}, Env: env, Dir: x.tree.Dir, Stdout: output, Stderr: output,
	}, x.policy(x.session.Home))
	tail := output.End()
	if err != nil {
		return fmt.Errorf("running the repository's %s command: %w", name, err)
	}
	if exitCode != 0 {
		return &scriptError{name: name, exitCode: exitCode, output: x.secrets.mask(tail)}
	}
	return nil
}
