package workplace

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/reprise-bot/reprise/internal/agent"
	"github.com/reprise-bot/reprise/internal/environ"
	"github.com/reprise-bot/reprise/resume"
)

// linked is a person's own folder. Its work is theirs to check, commit and keep.
type linked struct {
	run  Run
	cell cell
}

// MissingFolderError names a linked session's folder on purpose.
type MissingFolderError struct{ folder, task string }

func (e *MissingFolderError) Error() string {
	return fmt.Sprintf("the session's working folder %q is missing; bring it back, or link the session again with `bot session link %s --working-dir DIR`", e.folder, e.task)
}

// Elsewhere says what to do about a session that is linked on another machine.
func Elsewhere(taskName string) string {
	return fmt.Sprintf("the session is in a folder on a machine that has no runner. There, run `bot resume %s --exec` to continue it yourself, "+
		"or `bot handoff %[1]s` to give it to the server", taskName)
}

// OpenLinked opens the folder of a linked session.
func (p *Places) OpenLinked(run Run, session resume.Session) (Place, error) {
	name := run.Board.TaskName(run.Task.Number)
	if session.Host != p.Host {
		return nil, errors.New(Elsewhere(name))
	}
	if info, err := os.Stat(session.WorkingDir); err != nil || !info.IsDir() {
		if run.Board.Local() {
			return nil, &MissingFolderError{session.WorkingDir, name}
		}
		return nil, &MissingFolderError{filepath.Base(session.WorkingDir), name} // it is posted in the thread
	}
	policy := p.Policy
	policy.Home, policy.Offline, policy.Exit = run.Home, run.Network.Offline, run.Network.Exit
	if home := environ.Get(p.Environ, "HOME"); home != "" {
		own := run.Occupant.Own
		policy.Home, policy.Writable = home, slices.Concat(policy.Writable, own, []string{run.Home})
		// An agent's login file is often the person's own, which this session needs.
		policy.Hidden = slices.DeleteFunc(slices.Clone(policy.Hidden), func(path string) bool { return slices.Contains(own, filepath.Dir(path)) })
	}
	return linked{run, cell{p.Sandbox, policy, session.WorkingDir}}, nil
}

func (l linked) Session() agent.Session {
	return agent.Session{Dir: l.cell.dir, HostDir: l.cell.dir, Home: l.run.Home, HostHome: l.run.Home, Linked: true}
}

func (l linked) Exec(ctx context.Context, cmd agent.Command) (int, error) {
	return l.cell.runAgent(ctx, cmd, l.run)
}

func (linked) Verify(context.Context) error {
	return errors.New("a linked session's work is in its own folder, and is never pushed")
}

func (linked) Env() []string                                       { return nil }
func (linked) Brief(context.Context, *resume.Briefing)             {}
func (linked) Remind(context.Context) string                       { return "" }
func (linked) Check(context.Context) (string, error)               { return "", nil }
func (linked) Deliver(_, _ context.Context, _ *resume.Ended) error { return nil }
func (linked) Save(context.Context) error                          { return nil }
func (linked) Notes() []string                                     { return nil }
func (linked) Close() error                                        { return nil }
