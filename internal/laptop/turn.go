package laptop

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"

	"golang.org/x/term"

	"github.com/reprise-bot/reprise/internal/agent"
	"github.com/reprise-bot/reprise/internal/api/wire"
	"github.com/reprise-bot/reprise/internal/redact"
	"github.com/reprise-bot/reprise/internal/supervisor"
)

// maxNews is how many comments are shown before an agent takes the screen.
const maxNews = 20

// runHeadless gives the agent the run's prompt, as a runner would.
func (f *foreground) runHeadless(ctx context.Context) wire.Ending {
	s := f.session
	f.Tell("Running %s in %s.", s.agent.Name(), s.Dir)
	result := s.agent.Run(ctx, execute, agent.Request{
		Session: s.Session, Prompt: f.lease.Prompt, Env: f.agentEnviron(),
		OnStep: func(step agent.Step) {
			if !step.InResult && step.Kind != agent.StepOutput {
				f.Tell("%s: %s", step.Kind, step.Text)
			}
		},
	})
	if result.Text != "" {
		fmt.Fprintln(f.Stdout, agent.Printable(strings.TrimSpace(result.Text)))
	}
	secrets := redact.New(s.agent.Secrets()...)
	summary := secrets.String(result.Text)
	ending := wire.Ending{
		Summary: strings.ToValidUTF8(summary[:min(len(summary), wire.MaxTextBytes)], ""),
		Read:    result.Failure == nil, LeftOut: f.lease.LeftOut, Paths: result.Paths,
	}
	if result.Failure != nil {
		ending.Failure = secrets.String(result.Failure.Message)
		if ctx.Err() != nil {
			ending.Failure = context.Cause(ctx).Error()
		}
	}
	return ending
}

func (f *foreground) hasTerminal() bool {
	in, inIsFile := f.Stdin.(*os.File)
	out, outIsFile := f.Stdout.(*os.File)
	return inIsFile && outIsFile && term.IsTerminal(int(in.Fd())) && term.IsTerminal(int(out.Fd()))
}

// runAtTerminal leaves the conversation to the person. The agent is not given the
// prompt, so what is new stays unread for the next run. The end of interruptible
// counts only until the agent has the terminal.
func (f *foreground) runAtTerminal(ctx, interruptible context.Context) wire.Ending {
	err := f.showNews(ctx, interruptible)
	if err == nil {
		err = f.attach(ctx)
	}
	exit, exited := errors.AsType[*exec.ExitError](err)
	switch {
	case ctx.Err() != nil:
		return wire.Ending{Failure: context.Cause(ctx).Error()}
	case err == nil:
		return wire.Ending{}
	case exited:
		return wire.Ending{Failure: fmt.Sprintf("%s ended at the person's terminal with %v", f.session.agent.Name(), exit)}
	case errors.Is(err, errInterrupted):
		return wire.Ending{Failure: err.Error()}
	default:
		f.Tell("%v", err)
		return wire.Ending{Failure: f.session.agent.Name() + " could not be started at the person's terminal"}
	}
}

// showNews waits for the person to have read, since the agents clear the screen.
func (f *foreground) showNews(ctx, interruptible context.Context) error {
	news := f.lease.News
	if len(news) == 0 {
		return nil
	}
	prompt := filepath.Join(f.scratch, "prompt.md")
	if err := os.WriteFile(prompt, []byte(f.lease.Prompt), 0o600); err != nil {
		return err
	}
	f.Tell("New on %s, which the agent has not been told:", f.task.Name)
	if older := len(news) - maxNews; older > 0 {
		f.Tell("(%d older comments are left out; `bot show %s` has them all.)", older, f.task.Name)
		news = news[older:]
	}
	for _, c := range news {
		f.Tell("\n%s:\n    %s", oneLine(c.Author), strings.ReplaceAll(strings.TrimSpace(c.Body), "\n", "\n    "))
	}
	f.Tell("\nTo pass it on, have the agent read %s\nPress Enter to open %s.", prompt, f.session.agent.Name())

	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(interruptible, cancel)()
	if _, err := f.readLine(ctx); err != nil {
		return errInterrupted
	}
	return nil
}

// attach runs the agent's own command in the terminal's foreground group, which
// rules out the supervisor.
func (f *foreground) attach(ctx context.Context) error {
	argv, err := f.session.agent.InteractiveResume(f.session.Ref)
	if err != nil {
		return err
	}
	program, err := f.session.agent.Program()
	if err != nil {
		return err
	}
	// An agent that is ended from outside may leave the terminal raw.
	terminal := int(f.Stdin.(*os.File).Fd())
	if state, err := term.GetState(terminal); err == nil {
		defer func() { _ = term.Restore(terminal, state) }()
	}
	cmd := exec.CommandContext(ctx, program, argv[1:]...)
	cmd.Dir, cmd.Env = f.session.Dir, append(f.agentEnviron(), "PWD="+f.session.Dir)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = f.Stdin, f.Stdout, f.Stderr
	cmd.Cancel = func() error { return cmd.Process.Signal(syscall.SIGTERM) }
	cmd.WaitDelay = supervisor.DefaultGrace
	return cmd.Run()
}
