package runner

import (
	"bytes"
	"context"
	"fmt"
	"strings"

	"github.com/reprise-bot/reprise/internal/agent"
	"github.com/reprise-bot/reprise/internal/supervisor"
)

// Limits on what is kept of a script's output.
const (
	maxRawLineBytes = 4 * maxLineBytes // longer than what is shown, so that a secret at the cut is still masked
	tailLines       = 200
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
	env := []string{"HOME=" + x.session.Home}
	for _, name := range []string{"PATH", "LANG", "LANGUAGE", "LC_ALL", "LC_CTYPE", "TZ", "USER", "LOGNAME"} {
		if _, given := x.config.Board(x.board.Name).Env[name]; !given && x.getenv(name) != "" {
			env = append(env, name+"="+x.getenv(name))
		}
	}
	output := &scriptOutput{journal: x.journal}
	exitCode, err := x.runLeased(ctx, supervisor.Command{
		Argv: []string{"/bin/sh", "-ec", script}, Env: append(x.boardEnv(), env...), Dir: x.tree.Dir, Stdout: output, Stderr: output,
	}, x.policy(x.session.Home))
	output.endLine()
	if err != nil {
		return fmt.Errorf("running the repository's %s command: %w", name, err)
	}
	if exitCode != 0 {
		return &scriptError{name: name, exitCode: exitCode, output: output.tail()}
	}
	return nil
}

// scriptOutput logs what it is written, a line at a time, and remembers the last lines.
type scriptOutput struct {
	journal *journal
	line    []byte
	last    []string
}

func (o *scriptOutput) Write(p []byte) (int, error) {
	for part := range bytes.Lines(p) {
		o.line = append(o.line, part[:min(len(part), maxRawLineBytes-len(o.line))]...)
		if part[len(part)-1] == '\n' {
			o.endLine()
		}
	}
	return len(p), nil
}

func (o *scriptOutput) endLine() {
	if line := string(bytes.TrimRight(o.line, " \t\r\n")); line != "" {
		o.journal.add(outputLine, line)
		o.last = append(o.last[max(0, len(o.last)-tailLines+1):], line)
	}
	o.line = o.line[:0]
}

func (o *scriptOutput) tail() string {
	lines := make([]string, len(o.last))
	for i, line := range o.last {
		lines[i] = clip(o.journal.mask(agent.Printable(line)), maxLineBytes)
	}
	return clipStart(strings.Join(lines, "\n"), promptTailBytes)
}
