package agent

import (
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"testing"
)

// talker is a driver for a program that greets, is sent its prompt, and asks leave before it answers.
type talker struct{ custom }

func (talker) conduct(ctx context.Context, t *turn) (exit, error) {
	theirs, ours, err := os.Pipe()
	if err != nil {
		return exit{}, err
	}
	defer theirs.Close()
	defer ours.Close()
	stdout := newEventOutput(maxDetailBytes, t.locked(func(line []byte) {
		switch string(line) {
		case "hello":
			t.session("talk-1")
			fmt.Fprintln(ours, t.req.Prompt)
		case "may I?":
			fmt.Fprintln(ours, "yes")
		default:
			t.message(string(line))
			t.completed = true
			ours.Close()
		}
	}))
	const program = `echo hello; read -r prompt; echo "may I?"; read -r leave; echo "$prompt: $leave"; cat`
	return t.execute(ctx, launch{args: []string{"-c", program}}, theirs, stdout, io.Discard), nil
}

func TestADriverCanTalkBackAndForth(t *testing.T) {
	a := &Agent{spec: Spec{Name: "talker", Program: "/bin/sh"}, environ: parseEnvironment(os.Environ()), driver: talker{}, profile: profile{refs: plainRef}}
	got := a.Run(t.Context(), func(ctx context.Context, c Command) (int, error) {
		cmd := exec.CommandContext(ctx, c.Argv[0], c.Argv[1:]...)
		cmd.Env, cmd.Stdin, cmd.Stdout = c.Env, c.Stdin, c.Stdout
		return 0, cmd.Run()
	}, Request{Session: Session{Dir: t.TempDir(), Home: t.TempDir()}, Prompt: "Build it"})
	if got.Failure != nil || got.Ref != "talk-1" || got.Text != "Build it: yes" {
		t.Errorf("result = %+v", got)
	}
}
