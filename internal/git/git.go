// Package git runs the git program, on this host or through a caller's sandbox.
package git

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"
)

const (
	maxOutput   = 64 << 20
	maxStderr   = 4 << 10
	maxDuration = 30 * time.Minute
)

// ErrTooLarge reports data past its size limit.
var ErrTooLarge = errors.New("too large")

// Cmd is one command. Env is its whole environment, and Stdin may be nil.
type Cmd struct {
	Argv, Env      []string
	Dir            string
	Stdin          io.Reader
	Stdout, Stderr io.Writer
}

// Exec runs a command and returns its exit code. An error means that it did not run to its end.
type Exec func(ctx context.Context, cmd Cmd) (int, error)

// Unconfined is the Exec that runs a command directly on this host.
func Unconfined(ctx context.Context, c Cmd) (int, error) {
	cmd := exec.CommandContext(ctx, c.Argv[0], c.Argv[1:]...)
	cmd.Env, cmd.Dir = c.Env, c.Dir
	cmd.Stdin, cmd.Stdout, cmd.Stderr = c.Stdin, c.Stdout, c.Stderr
	// On SIGTERM git removes its lock files and stops its helpers.
	cmd.Cancel = func() error { return cmd.Process.Signal(syscall.SIGTERM) }
	cmd.WaitDelay = 10 * time.Second
	err := cmd.Run()
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		return exit.ExitCode(), ctx.Err()
	}
	return 0, err
}

// Error is git's own complaint.
type Error struct {
	Command string
	Code    int
	Stderr  string
}

func (e *Error) Error() string {
	if e.Stderr == "" {
		return fmt.Sprintf("git %s: exit status %d", e.Command, e.Code)
	}
	return fmt.Sprintf("git %s: %s", e.Command, e.Stderr)
}

// IsNo reports whether err is exit status 1, which is how git answers a question with no.
func IsNo(err error) bool {
	e, ok := errors.AsType[*Error](err)
	return ok && e.Code == 1
}

// Repo says where and how git runs. Its methods never change it.
type Repo struct {
	Dir  string
	Env  []string
	Exec Exec
	Sub  string // a folder inside Dir to run in, for a repository within the repository

	memory *memory // see Remembering
}

// CleanEnv is an environment in which git reads no system or global settings and asks nothing.
func CleanEnv() []string {
	return []string{
		"PATH=" + os.Getenv("PATH"), "LC_ALL=C", "GIT_TERMINAL_PROMPT=0", "GIT_NO_REPLACE_OBJECTS=1",
		"GIT_CONFIG_NOSYSTEM=1", "GIT_CONFIG_GLOBAL=" + os.DevNull, "GIT_ATTR_NOSYSTEM=1", "GIT_LITERAL_PATHSPECS=1",
	}
}

// Pipe gives what write writes to read, and returns the cause of whichever failed first.
func Pipe(write func(io.Writer) error, read func(io.Reader) error) error {
	in, out := io.Pipe()
	written := make(chan error, 1)
	go func() {
		err := write(out)
		written <- err
		out.CloseWithError(err)
	}()
	err := read(in)
	in.Close()
	if writeErr := <-written; writeErr != nil && !errors.Is(writeErr, io.ErrClosedPipe) {
		return writeErr
	}
	return err
}

// UserEnv is this process's environment, less what would point git at another repository.
func UserEnv() []string {
	location := []string{"GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_OBJECT_DIRECTORY", "GIT_PREFIX"}
	return slices.DeleteFunc(os.Environ(), func(entry string) bool {
		name, _, _ := strings.Cut(entry, "=")
		return slices.Contains(location, name)
	})
}

// WithEnv sets NAME=value variables.
func (r Repo) WithEnv(entries ...string) Repo {
	r.Env = slices.Clone(r.Env)
	for _, entry := range entries {
		name, _, _ := strings.Cut(entry, "=")
		r.Env = slices.DeleteFunc(r.Env, func(old string) bool { return strings.HasPrefix(old, name+"=") })
		r.Env = append(r.Env, entry)
	}
	return r
}

// WithConfig overrides a setting. The value travels in the environment, never in arguments.
func (r Repo) WithConfig(key, value string) Repo {
	n := 0
	for _, entry := range r.Env {
		if count, ok := strings.CutPrefix(entry, "GIT_CONFIG_COUNT="); ok {
			n, _ = strconv.Atoi(count)
		}
	}
	return r.WithEnv(
		fmt.Sprintf("GIT_CONFIG_KEY_%d=%s", n, key),
		fmt.Sprintf("GIT_CONFIG_VALUE_%d=%s", n, value),
		fmt.Sprintf("GIT_CONFIG_COUNT=%d", n+1))
}

// Inert switches off hooks, file monitors, signing and background maintenance.
func (r Repo) Inert() Repo {
	return r.WithConfig("core.hooksPath", os.DevNull).
		WithConfig("core.fsmonitor", "false").
		WithConfig("commit.gpgSign", "false").
		WithConfig("maintenance.auto", "false")
}

// Stream runs git between in and out. When out fails, git is stopped and that error returned.
func (r Repo) Stream(ctx context.Context, in io.Reader, out io.Writer, args ...string) error {
	argv := []string{"git"}
	if r.Sub != "" {
		argv = append(argv, "-C", r.Sub)
	}
	return r.stream(ctx, in, out, args[0], append(argv, args...))
}

// Shell runs a script where git runs, on pairs of arguments, and returns the NUL-separated
// fields of its output. It spares a sandbox for each of many commands.
func (r Repo) Shell(ctx context.Context, script string, pairs []string) ([]string, error) {
	var out bytes.Buffer
	err := r.stream(ctx, strings.NewReader(Terminated(pairs)), Limit(&out, maxOutput), "script", []string{"xargs", "-0", "-n", "200", "sh", "-ec", script, "sh"})
	return fields(out.String()), err
}

func (r Repo) stream(ctx context.Context, in io.Reader, out io.Writer, name string, argv []string) error {
	ctx, cancel := context.WithTimeout(ctx, maxDuration)
	defer cancel()
	stdout, stderr := &watchedWriter{w: out, stop: cancel}, &tailWriter{}
	code, err := r.Exec(ctx, Cmd{Argv: argv, Env: r.Env, Dir: r.Dir, Stdin: in, Stdout: stdout, Stderr: stderr})
	if stdout.err != nil {
		err = stdout.err
	} else if err == nil && code != 0 {
		err = ctx.Err()
	}
	switch {
	case err != nil:
		return fmt.Errorf("git %s: %w", name, err)
	case code != 0:
		return &Error{Command: name, Code: code, Stderr: strings.TrimSpace(strings.ToValidUTF8(string(stderr.tail), ""))}
	}
	return nil
}

// Feed runs git with input and returns its exact output, also when it fails.
func (r Repo) Feed(ctx context.Context, input string, args ...string) (string, error) {
	var out bytes.Buffer
	err := r.Stream(ctx, strings.NewReader(input), Limit(&out, maxOutput), args...)
	return out.String(), err
}

// Line runs git and returns its output without the last newline.
func (r Repo) Line(ctx context.Context, args ...string) (string, error) {
	out, err := r.Feed(ctx, "", args...)
	return strings.TrimSuffix(out, "\n"), err
}

// List runs git and returns the NUL-separated fields of its output.
func (r Repo) List(ctx context.Context, args ...string) ([]string, error) {
	out, err := r.Feed(ctx, "", args...)
	return fields(out), err
}

func fields(out string) []string { return strings.FieldsFunc(out, func(c rune) bool { return c == 0 }) }

// Run runs git for its effect.
func (r Repo) Run(ctx context.Context, args ...string) error {
	return r.Stream(ctx, nil, io.Discard, args...)
}
