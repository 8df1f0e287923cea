// Package laptop does Reprise's work on a person's own machine: it hands a session
// to the server, restores a task into a worktree, and runs a task's session there.
//
// Git and the agents run unconfined, with the person's own settings and logins.
package laptop

import (
	"context"
	"io"

	"github.com/reprise-bot/reprise/config"
	"github.com/reprise-bot/reprise/internal/client"
)

// Machine is what one command has to work with.
type Machine struct {
	Server  *client.Client
	Config  config.Config // for the agents' programs
	Dir     string        // where the command was run
	Environ []string

	Stdin          io.Reader
	Stdout, Stderr io.Writer

	// Tell shows the person a line, which may hold anyone's text.
	Tell func(format string, args ...any)
}

func (m *Machine) warn(format string, args ...any) { m.Tell("Warning: "+format, args...) }

// readLine takes one line of input and no more, since an agent may be the next to read.
func (m *Machine) readLine(ctx context.Context) (string, error) {
	type result struct {
		line []byte
		err  error
	}
	done := make(chan result, 1)
	go func() {
		var r result
		for b := make([]byte, 1); len(r.line) < maxLineBytes; r.line = append(r.line, b[0]) {
			if _, r.err = io.ReadFull(m.Stdin, b); r.err != nil || b[0] == '\n' {
				break
			}
		}
		done <- r
	}()
	select {
	case r := <-done:
		if len(r.line) > 0 {
			return string(r.line), nil
		}
		return "", r.err
	case <-ctx.Done():
		return "", context.Cause(ctx)
	}
}

const maxLineBytes = 1024
