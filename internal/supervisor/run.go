// Package supervisor runs a program so that nothing it starts outlives its run.
//
// Run starts this same binary again as a small supervisor process, which starts
// the program and ends its whole process tree when the program exits, when the
// run is cancelled, and when the process that called Run dies or freezes. Every
// binary that calls Run, test binaries included, must call Main first.
package supervisor

import (
	"cmp"
	"context"
	"encoding/gob"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"time"
)

const (
	// DefaultGrace is the time between SIGTERM and SIGKILL.
	DefaultGrace = 3 * time.Second
	// supervisorKillDelay is how long past the grace a cancelled supervisor may take before it is killed.
	supervisorKillDelay = 10 * time.Second
)

// Run wraps one of these when the program did not run to its own end.
var (
	ErrNoProgram    = errors.New("cannot run program")
	ErrNoDir        = errors.New("cannot enter working folder")
	ErrLeaseExpired = errors.New("the lease was not renewed in time")
	ErrInterrupted  = errors.New("the supervisor process was ended from outside")
)

// A Command is a program to run.
type Command struct {
	// Argv[0] is looked up on Env's PATH, or on ours when Env has none.
	Argv []string
	// Env is the program's whole environment. Nothing is inherited.
	Env []string
	Dir string

	// Stdin is copied to the program, whose input is then closed.
	Stdin          io.Reader
	Stdout, Stderr io.Writer

	// Lease, unless zero, ends the tree when that long passes with nothing
	// received from Renewed. Time that the machine spends asleep is not counted.
	Lease   time.Duration
	Renewed <-chan struct{}

	// Grace replaces DefaultGrace.
	Grace time.Duration
}

// Run runs the command and returns once its whole process tree is gone.
//
// The exit code is 128 plus the signal's number when a signal ended the program,
// and -1 when it is unknown. The error is nil whenever the program ended by
// itself, whatever its code, and context.Cause(ctx) when ctx ended it.
func Run(ctx context.Context, c Command) (exitCode int, err error) {
	if len(c.Argv) == 0 {
		return -1, fmt.Errorf("%w: the command is empty", ErrNoProgram)
	}
	o := order{
		Argv: c.Argv, Env: c.Env, Dir: c.Dir, Path: searchPath(c.Env),
		Lease: c.Lease, Grace: cmp.Or(c.Grace, DefaultGrace), Mark: rand.Uint64N(1<<62) | 1<<61,
	}
	cmd, orders, reports, err := startSupervisor(ctx, c, o.Grace+supervisorKillDelay)
	if err != nil {
		return -1, cmp.Or(context.Cause(ctx), fmt.Errorf("starting the supervisor: %w", err))
	}
	defer orders.Close()
	defer reports.Close()

	done := make(chan struct{})
	defer close(done)
	go sendOrders(orders, o, c.Renewed, done)

	var r report
	if err := gob.NewDecoder(reports).Decode(&r); err != nil {
		// The supervisor died without finishing its work, so that falls to us.
		tree{supervisor: cmd.Process.Pid, mark: o.Mark}.kill()
		_ = cmd.Wait()
		return -1, cmp.Or(context.Cause(ctx), fmt.Errorf("%w (%s)", ErrInterrupted, cmd.ProcessState))
	}
	waitErr := cmd.Wait()
	if r.Ending != exited {
		return r.ExitCode, r.err(ctx)
	}
	// ErrWaitDelay means that a process outside the tree was handed the output pipe.
	if waitErr != nil && !errors.Is(waitErr, ctx.Err()) && !errors.Is(waitErr, exec.ErrWaitDelay) {
		return r.ExitCode, fmt.Errorf("copying the input and output of %s: %w", c.Argv[0], waitErr)
	}
	return r.ExitCode, nil
}

// startSupervisor returns the process with our ends of its two pipes. Closing
// orders, as cancellation and our own death both do, tells it to end the tree.
func startSupervisor(ctx context.Context, c Command, waitDelay time.Duration) (cmd *exec.Cmd, orders, reports *os.File, err error) {
	self, err := executable()
	if err != nil {
		return nil, nil, nil, err
	}
	theirOrders, orders, err := os.Pipe()
	if err != nil {
		return nil, nil, nil, err
	}
	defer theirOrders.Close()
	reports, theirReports, err := os.Pipe()
	if err != nil {
		return nil, nil, nil, errors.Join(err, orders.Close())
	}
	defer theirReports.Close()

	cmd = exec.CommandContext(ctx, self, superviseFlag)
	cmd.Args[0] = "reprise-supervisor"
	cmd.Env = []string{}
	cmd.Stdin, cmd.Stdout, cmd.Stderr = c.Stdin, c.Stdout, c.Stderr
	cmd.ExtraFiles = []*os.File{theirOrders, theirReports}
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true} // out of reach of the terminal's Ctrl-C
	cmd.Cancel = orders.Close
	cmd.WaitDelay = waitDelay
	if err := cmd.Start(); err != nil {
		return nil, nil, nil, errors.Join(err, orders.Close(), reports.Close())
	}
	return cmd, orders, reports, nil
}

// sendOrders writes the order, then a byte for each renewal. A failed write
// means that the run is over, which Run learns from the other pipe.
func sendOrders(w io.Writer, o order, renewed <-chan struct{}, done <-chan struct{}) {
	err := gob.NewEncoder(w).Encode(o)
	for err == nil {
		select {
		case _, open := <-renewed:
			if !open {
				return
			}
			_, err = w.Write([]byte{0})
		case <-done:
			return
		}
	}
}

func searchPath(env []string) string {
	path := os.Getenv("PATH")
	for _, entry := range env {
		if value, ok := strings.CutPrefix(entry, "PATH="); ok {
			path = value
		}
	}
	return path
}
