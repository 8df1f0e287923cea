package e2e

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/google/uuid"
	"golang.org/x/sys/unix"
)

// onTerminal starts the command on a new pseudo-terminal, and returns its keyboard.
func (b *background) onTerminal(t *testing.T) io.Writer {
	master, err := os.OpenFile("/dev/ptmx", os.O_RDWR|syscall.O_NOCTTY, 0)
	if err != nil {
		t.Skipf("there is no pseudo-terminal: %v", err)
	}
	t.Cleanup(func() { _ = master.Close() })
	must(t, unix.IoctlSetPointerInt(int(master.Fd()), unix.TIOCSPTLCK, 0))
	number, err := unix.IoctlGetInt(int(master.Fd()), unix.TIOCGPTN)
	must(t, err)
	terminal, err := os.OpenFile(fmt.Sprintf("/dev/pts/%d", number), os.O_RDWR|syscall.O_NOCTTY, 0)
	must(t, err)
	defer terminal.Close()

	b.Stdin, b.Stdout, b.Stderr = terminal, terminal, terminal
	b.SysProcAttr = &syscall.SysProcAttr{Setsid: true, Setctty: true}
	must(t, b.Start())
	go func() { _, _ = io.Copy(&b.output, master) }()
	return master
}

// chatty stands in for an agent's interactive program, which handles Ctrl-C itself.
const chatty = `#!/bin/sh
trap 'echo caught it' INT
echo "ready with $* in $PWD"
until read -r line; do :; done
echo "heard $line"
`

func TestAtATerminalThePersonTalksToTheAgent(t *testing.T) {
	t.Parallel()
	program := filepath.Join(t.TempDir(), "claude")
	must(t, os.WriteFile(program, []byte(chatty), 0o700))
	w := newWorld(t, settings{"agents.claude": map[string]any{"program": program}})
	issue, ref := w.repo.OpenIssue(w.alice, "Add login", "", "need-input"), uuid.NewString()
	issue.Comment(w.bob, "Use JWT.\x1b[2J")
	l := newLaptop(w)
	l.inClone("session", "link", issue.Ref(), "--tool", "claude", "--ref", ref)

	open := func() (run *background, sees func(string), keyboard io.Writer) {
		run = l.prepareExec(issue.Ref())
		keyboard = run.onTerminal(t)
		sees = func(text string) {
			t.Helper()
			eventually(t, "the terminal shows "+text, func() bool { return strings.Contains(run.output.String(), text) })
		}
		sees("Press Enter")
		contains(t, run.output.String(), "bob:", "Use JWT.")
		lacks(t, run.output.String(), "\x1b", "ready")
		fmt.Fprintln(keyboard)
		sees("ready with --resume " + ref + " in " + l.clone)
		return run, sees, keyboard
	}

	run, sees, keyboard := open()
	fmt.Fprint(keyboard, "\x03")
	sees("caught it")
	fmt.Fprintln(keyboard, "goodbye")
	sees("heard goodbye")
	if code := run.exitCode(); code != 0 || w.show(issue.Ref()).Column != "review" {
		t.Fatalf("exit %d\n%s", code, &run.output)
	}

	// The agent was not given the comment, so it is still new.
	run, sees, _ = open()
	w.bot("stop", issue.Ref())
	sees("the run was stopped")
	if code := run.exitCode(); code != 1 {
		t.Errorf("exit %d\n%s", code, &run.output)
	}
}
