// Package sandbox turns a command into the one that runs it confined, under
// bubblewrap or under an operator's own wrapper. It runs no command itself,
// apart from one trial of bubblewrap.
//
// Under bubblewrap a command sees the system's folders and its toolchains
// read-only, the paths that its Policy names, private temporary folders, and
// only its own processes. It has no capabilities. Unless its Policy is Offline
// the network stays open, and with it loopback services and abstract Unix sockets.
package sandbox

import (
	"context"
	"errors"
	"fmt"
	"os"
)

// A Mode says what to do about confinement.
type Mode string

// The modes, as settings spell them.
const (
	Auto     Mode = "auto"     // confine where that is possible
	Required Mode = "required" // confine or refuse
	Off      Mode = "off"      // never confine
)

// A Kind is what confines commands.
type Kind string

// The kinds, as people are shown them.
const (
	None       Kind = "none"
	Bubblewrap Kind = "bubblewrap"
	Wrapper    Kind = "wrapper"
)

// Where a [Policy] with Fixed shows its folders. What holds these paths, such as
// a session or a virtual environment, works on any machine.
const (
	FixedDir  = "/reprise/tree"
	FixedHome = "/reprise/home"
)

// ErrUnavailable is the refusal of mode Required.
var ErrUnavailable = errors.New("a sandbox is required, but none is usable")

// Status says what confines commands and, when nothing does, why and what to do about it.
type Status struct {
	Kind        Kind
	Reason, Fix string
}

// A Command is a program to confine. Dir, its working folder, is writable.
type Command struct {
	Argv []string
	// Env is the environment that it will be run with. The folders on its PATH stay usable.
	Env []string
	Dir string
}

// A Policy says what a command may reach. Where paths nest, the innermost
// decides. Listed paths that do not exist are left out, as are those behind a
// symbolic link that an earlier command could have written.
type Policy struct {
	// Home is writable. If it is also in Hidden, the command gets an empty
	// scratch folder there, holding only the listed paths inside it.
	Home     string
	Writable []string
	ReadOnly []string
	// Scratch folders appear empty, and what is written there is thrown away. It takes bubblewrap.
	Scratch []string
	// Programs stay usable like the command's own, which may be a shell that runs them.
	Programs []string
	// Hidden folders appear empty, and hidden files cannot be opened.
	Hidden []string
	Masks  []Mask
	// Fixed shows the working folder at FixedDir and the home at FixedHome, under bubblewrap alone.
	Fixed bool

	// Offline leaves the command a loopback of its own, and no way out but Exit. It takes bubblewrap.
	Offline bool
	Exit    *Exit
}

// Confined is a command ready to run, in the Dir that it had before.
type Confined struct {
	Argv, Env []string
	// MasksApplied is true only under bubblewrap.
	MasksApplied bool
	// MasksFound lists the masked paths that exist. Unless MasksApplied, the command will see them.
	MasksFound []string

	scratch string
}

// Close removes the masks' temporary files. Call it once the command has ended.
func (c *Confined) Close() error { return os.RemoveAll(c.scratch) }

// A Sandbox confines commands. It is safe for concurrent use.
type Sandbox struct {
	mode    Mode
	status  Status
	bwrap   string
	wrapper []string
}

// New finds out what can confine commands here. It fails only for bad
// settings: Status and Check tell whether there is a sandbox.
//
// A wrapper takes bubblewrap's place, and is trusted to do its job. The command
// is added to its end, or replaces an argument that is exactly {command}. Its
// arguments may hold these placeholders:
//
//	{dir} {home}    the working folder and the agent's home
//	{uid} {gid}     the server's user and group ids
//	{writable}      each writable path, working folder and home included
//	{readonly}      each extra read-only path
//	{hidden}        each hidden path
//	{env}           the name of each environment variable
//
// An argument with one of the last four is repeated for each value, as in
// "--volume={writable}:{writable}" or "--env={env}".
func New(ctx context.Context, mode Mode, wrapper []string) (*Sandbox, error) {
	if mode != Auto && mode != Required && mode != Off {
		return nil, fmt.Errorf("unknown sandbox mode %q: use auto, required or off", mode)
	}
	if err := checkWrapper(wrapper); err != nil {
		return nil, err
	}
	s := &Sandbox{mode: mode, wrapper: wrapper}
	switch {
	case mode == Off:
		s.status = Status{None, "the sandbox is turned off", "set runner.sandbox to auto or required"}
	case len(wrapper) > 0:
		s.status = Status{Kind: Wrapper}
	default:
		s.bwrap, s.status = detect(ctx)
	}
	return s, nil
}

// Status returns what New found.
func (s *Sandbox) Status() Status { return s.status }

// Seen returns where a command under a [Policy] with Fixed finds its working folder and its home.
func (s *Sandbox) Seen(dir, home string) (seenDir, seenHome string) {
	if s.status.Kind == Bubblewrap {
		return FixedDir, FixedHome
	}
	return dir, home
}

// Check returns ErrUnavailable, with the reason and the fix, if Confine would refuse every command.
func (s *Sandbox) Check() error {
	if s.mode == Required && s.status.Kind == None {
		return fmt.Errorf("%w: %s; %s", ErrUnavailable, s.status.Reason, s.status.Fix)
	}
	return nil
}

// CheckOffline says why a [Policy] cannot be Offline here, or returns nil.
func (s *Sandbox) CheckOffline() error {
	switch s.status.Kind {
	case Wrapper:
		return errors.New("runner.sandbox_wrapper takes the place of bubblewrap, which alone can limit the network")
	case None:
		return fmt.Errorf("%s; %s", s.status.Reason, s.status.Fix)
	}
	return nil
}

// Confine returns what to run in the command's place. Under bubblewrap, a
// missing program wraps exec.ErrNotFound and a missing folder fs.ErrNotExist.
func (s *Sandbox) Confine(c Command, p Policy) (*Confined, error) {
	if err := s.Check(); err != nil {
		return nil, err
	}
	if err := s.CheckOffline(); p.Offline && err != nil {
		return nil, err
	}
	if len(c.Argv) == 0 || c.Dir == "" {
		return nil, errors.New("confining a command needs a program and a working folder")
	}
	masks, err := findMasks(c.Dir, p.Masks)
	if err != nil {
		return nil, err
	}
	confined := &Confined{Argv: c.Argv, Env: c.Env, MasksApplied: s.status.Kind == Bubblewrap}
	for _, m := range masks {
		confined.MasksFound = append(confined.MasksFound, m.Path)
	}
	switch s.status.Kind {
	case Wrapper:
		confined.Argv, err = wrap(s.wrapper, c, p)
	case Bubblewrap:
		err = confined.underBubblewrap(s.bwrap, c, p, masks)
	}
	if err != nil {
		return nil, errors.Join(fmt.Errorf("preparing the sandbox: %w", err), confined.Close())
	}
	return confined, nil
}
