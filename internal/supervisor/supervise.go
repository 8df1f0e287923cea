package supervisor

import (
	"bufio"
	"encoding/gob"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"os/signal"
	"runtime"
	"syscall"
	"time"
)

// leaseTicks is how many ticks make up a lease. Counting ticks, not reading a
// clock, makes a sleep or a paused virtual machine cost one tick however long it lasts.
const leaseTicks = 20

// Main turns this process into a supervisor and never returns, if Run started
// it. Otherwise it returns at once. Call it first in main and in TestMain.
func Main() {
	if len(os.Args) != 2 || os.Args[1] != superviseFlag {
		return
	}
	// The parent-death signal follows the thread that started the child.
	runtime.LockOSThread()
	syscall.CloseOnExec(ordersFD)
	syscall.CloseOnExec(reportsFD)

	orders := bufio.NewReader(os.NewFile(ordersFD, "orders"))
	var o order
	if err := gob.NewDecoder(orders).Decode(&o); err != nil {
		syscall.Exit(1) // cancelled before there was anything to run
	}
	// If this fails, the runner is dead and nobody is left to tell.
	_ = gob.NewEncoder(os.NewFile(reportsFD, "reports")).Encode(supervise(o, orders))
	// os.Exit would let a coverage build write to the program's output, and a race build sleep.
	syscall.Exit(0)
}

func supervise(o order, renewals io.ByteReader) report {
	signals := make(chan os.Signal, 1)
	signal.Notify(signals, syscall.SIGTERM, syscall.SIGINT, syscall.SIGHUP)

	pid, failure := start(o)
	if failure != nil {
		return *failure
	}
	children := reap(pid)
	ending := watch(o.Lease, renewals, children.programExited, signals)
	tree{supervisor: os.Getpid(), mark: o.Mark}.end(o.Grace, children.allExited)
	return report{Ending: ending, ExitCode: children.exitCode}
}

func start(o order) (pid int, failure *report) {
	fail := func(e ending, subject string, err error) (int, *report) {
		for errors.Unwrap(err) != nil { // the wrappers only repeat the subject
			err = errors.Unwrap(err)
		}
		return 0, &report{Ending: e, ExitCode: -1, Detail: fmt.Sprintf("%q: %v", subject, err)}
	}
	if err := errors.Join(ProtectMemory(), adopt(o.Mark), os.Setenv("PATH", o.Path)); err != nil {
		return fail(notStarted, o.Argv[0], err)
	}
	if o.Dir != "" {
		if err := os.Chdir(o.Dir); err != nil {
			return fail(noDir, o.Dir, err)
		}
	}
	program, err := exec.LookPath(o.Argv[0])
	if err != nil {
		return fail(noProgram, o.Argv[0], err)
	}
	cmd := exec.Cmd{
		Path: program, Args: o.Argv, Env: append([]string{}, o.Env...),
		Stdin: os.Stdin, Stdout: os.Stdout, Stderr: os.Stderr, SysProcAttr: programAttributes(),
	}
	switch err := cmd.Start(); {
	case errors.Is(err, fs.ErrNotExist):
		return fail(noProgram, o.Argv[0], errors.New("its interpreter is missing"))
	case errors.Is(err, fs.ErrPermission), errors.Is(err, syscall.ENOEXEC):
		return fail(noProgram, o.Argv[0], err)
	case err != nil:
		return fail(notStarted, o.Argv[0], err)
	}
	return cmd.Process.Pid, nil
}

// watch waits for the first reason to end the tree.
func watch(lease time.Duration, renewals io.ByteReader, programExited <-chan struct{}, signals <-chan os.Signal) ending {
	renewed := make(chan struct{})
	go func() {
		defer close(renewed)
		for {
			if _, err := renewals.ReadByte(); err != nil {
				return
			}
			renewed <- struct{}{}
		}
	}()
	ticks := time.Tick(lease / leaseTicks) // nil, and so silent, with no lease
	for missed := 0; missed < leaseTicks; {
		select {
		case <-programExited:
			return exited
		case <-signals:
			return signalled
		case _, open := <-renewed:
			if !open {
				return cancelled
			}
			missed = 0
		case <-ticks:
			missed++
		}
	}
	return leaseExpired
}

// A reaper collects the program and every orphan that we adopt.
type reaper struct {
	programExited, allExited chan struct{}
	exitCode                 int // set before programExited is closed
}

func reap(program int) *reaper {
	r := &reaper{programExited: make(chan struct{}), allExited: make(chan struct{})}
	go func() {
		defer close(r.allExited)
		for {
			var status syscall.WaitStatus
			pid, err := syscall.Wait4(-1, &status, 0, nil)
			if errors.Is(err, syscall.ECHILD) {
				return
			}
			if pid == program {
				program = 0 // its id may be used again
				r.exitCode = status.ExitStatus()
				if status.Signaled() {
					r.exitCode = 128 + int(status.Signal())
				}
				close(r.programExited)
			}
		}
	}()
	return r
}
