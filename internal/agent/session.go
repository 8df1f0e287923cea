package agent

import (
	"context"
	"errors"
	"fmt"
	"io"
	"time"
)

// ErrNoSession means that Latest found no session for the folder.
var ErrNoSession = errors.New("no session in this folder")

// Found is a session that Latest found.
type Found struct {
	Ref string
	// At is when it was last used.
	At time.Time
}

// Save packs a session's conversation, without any login, into one compressed
// archive. The error wraps a LostSession *Failure when there is no such
// session, and ErrTooLarge past the limits.
func (a *Agent) Save(ctx context.Context, exec Exec, s Session) ([]byte, error) {
	data, err := a.save(ctx, exec, s)
	if err != nil {
		return nil, fmt.Errorf("saving the %s session: %w", a.spec.Name, err)
	}
	return data, nil
}

func (a *Agent) save(ctx context.Context, exec Exec, s Session) ([]byte, error) {
	w, err := a.workspaceWithRef(exec, s)
	if err != nil {
		return nil, err
	}
	p := newPacker(w.label())
	if err := a.driver.save(ctx, w, p); err != nil {
		return nil, err
	}
	return p.finish()
}

// Restore puts what Save made into a home, for a working folder that may differ
// from the first, in place of any copy there. Damaged data changes nothing, and
// the error then wraps a DamagedSession *Failure.
func (a *Agent) Restore(ctx context.Context, exec Exec, s Session, data []byte) error {
	if len(data) > MaxArchiveBytes {
		return damagedArchive(ErrTooLarge)
	}
	return a.RestoreFrom(ctx, exec, s, inMemory(data))
}

// RestoreFrom is Restore for data that need not be in memory. It calls open more than once.
func (a *Agent) RestoreFrom(ctx context.Context, exec Exec, s Session, open func() io.Reader) error {
	if err := a.restore(ctx, exec, s, open); err != nil {
		return fmt.Errorf("restoring the %s session: %w", a.spec.Name, err)
	}
	return nil
}

func (a *Agent) restore(ctx context.Context, exec Exec, s Session, open func() io.Reader) error {
	w, err := a.workspaceWithRef(exec, s)
	if err != nil {
		return err
	}
	saved, err := openArchive(open, w.label())
	if err != nil {
		return damagedArchive(err)
	}
	return a.driver.restore(ctx, w, saved)
}

// RestoreNothing takes the place of Restore for a session that has a ref, but
// was never saved. The error is a LostSession *Failure if it cannot go on.
func (a *Agent) RestoreNothing(s Session) error {
	w, err := a.workspaceWithRef(nil, s)
	if err != nil {
		return err
	}
	return a.driver.restoreNothing(w)
}

// CheckProgram returns a MissingProgram *Failure if the program that would resume s is not on this machine.
func (a *Agent) CheckProgram(s Session) error {
	if program := a.resumeArgv[0]; !(workspace{Agent: a, Session: s.withHostPaths()}).isInstalled(program) {
		return a.missingProgram(program)
	}
	return nil
}

// Latest finds the most recent session of s.Dir, ignoring s.Ref. The error
// wraps ErrNoSession when there is none.
func (a *Agent) Latest(ctx context.Context, exec Exec, s Session) (found Found, err error) {
	s.Ref = ""
	w, err := a.workspace(exec, s, nil)
	if err == nil {
		found, err = a.driver.latest(ctx, w)
	}
	if err != nil {
		return Found{}, fmt.Errorf("looking for %s sessions: %w", a.spec.Name, err)
	}
	return found, nil
}

func (a *Agent) workspaceWithRef(exec Exec, s Session) (workspace, error) {
	if err := a.CheckRef(s.Ref); err != nil {
		return workspace{}, err
	}
	return a.workspace(exec, s, nil)
}

func (w workspace) label() string { return "reprise session 1 " + w.spec.Kind + " " + w.Ref }

func damagedArchive(cause error) *Failure {
	return &Failure{Kind: DamagedSession, Message: fmt.Sprintf("the saved session is damaged (%v); start a new one", cause)}
}
