// Package agent drives coding agents' command-line programs: Claude Code,
// Codex, OpenCode, Gemini CLI, any that speaks the Agent Client Protocol, and custom ones.
//
// Each has a driver, which conducts its turns and knows where it stores
// sessions. Callers ask an [Agent] what it can do, never what kind it is. The
// package starts no process itself: callers pass an [Exec] that supervises and
// confines it.
package agent

import (
	"cmp"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/reprise-bot/reprise/internal/agentname"
	"github.com/reprise-bot/reprise/internal/instructions"
)

// The kinds of agent.
const (
	Claude   = "claude"
	Codex    = "codex"
	OpenCode = "opencode"
	Gemini   = "gemini"
	ACP      = "acp"
	Custom   = "custom"
)

// Spec is an agent as the settings describe it.
type Spec struct {
	Name string
	// Kind is a built-in agent's name, ACP or Custom. Left empty, it is Custom when
	// Start is set and Name otherwise.
	Kind string
	// Program replaces a built-in agent's usual name on PATH.
	Program string
	// Start and Resume are a custom agent's commands, in which {ref} stands for
	// the session's ref. Resume defaults to Start. An ACP agent has only Start.
	Start, Resume []string
	// State names what holds an ACP agent's session in its home, and Hide what it must not load from a working tree.
	State, Hide []string
	// Env names the variables passed on beside the agent's usual keys.
	Env []string
	// Tools lists our tools that the agent may call. Nil gives a custom agent
	// none of them and any other all.
	Tools []string
	Model string
	Args  []string
	// LoginFile is a subscription login, copied into each private home and used
	// in place of the usual keys.
	LoginFile string
	// InputPrice and OutputPrice, in dollars per million tokens, apply where the
	// program reports no cost.
	InputPrice, OutputPrice float64
	Provider                ProviderSpec
}

// Agent is one configured agent. It is safe for concurrent use.
type Agent struct {
	spec    Spec
	environ environment
	driver  driver
	profile

	withhold func(environment) // see Through
	offline  bool
}

// BuiltIn lists the built-in agents in order of preference.
func BuiltIn() []string { return []string{Claude, Codex, OpenCode, Gemini} }

// New builds an agent. It takes PATH, keys and the person's own home from
// environ, which is usually os.Environ().
func New(spec Spec, environ []string) (*Agent, error) {
	if spec.Kind == "" && len(spec.Start) > 0 {
		spec.Kind = Custom
	}
	spec.Kind = agentname.Canonical(cmp.Or(spec.Kind, spec.Name))
	spec.Name = cmp.Or(spec.Name, spec.Kind)

	newDriver, ok := drivers[spec.Kind]
	if !ok {
		return nil, fmt.Errorf("unknown agent %q: use one of %s, or give it a start command under agents in the settings",
			spec.Kind, strings.Join(BuiltIn(), ", "))
	}
	if spec.InputPrice < 0 || spec.OutputPrice < 0 {
		return nil, fmt.Errorf("agent %s: a price cannot be negative", spec.Name)
	}
	d, p, err := newDriver(&spec)
	if err != nil {
		return nil, fmt.Errorf("agent %s: %w", spec.Name, err)
	}
	return &Agent{spec: spec, environ: parseEnvironment(environ), driver: d, profile: p}, nil
}

// Name is the agent's name in the settings.
func (a *Agent) Name() string { return a.spec.Name }

// Kind is one of the kind constants.
func (a *Agent) Kind() string { return a.spec.Kind }

// Program returns the path of the agent's program, or a MissingProgram *Failure.
func (a *Agent) Program() (string, error) {
	path, err := a.environ.lookPath(a.spec.Program)
	if err != nil {
		return "", a.missingProgram(a.spec.Program)
	}
	return path, nil
}

// HiddenPaths lists the paths of a working tree that [Command.Hide] names if they exist.
func (a *Agent) HiddenPaths() (paths []string) {
	for _, h := range a.hidden {
		paths = append(paths, h.Path)
	}
	return paths
}

// InstructionLayout says where in a private home the program looks for instructions.
func (a *Agent) InstructionLayout() instructions.Layout { return a.instructions }

// HasTerminalUI reports whether InteractiveResume opens a conversation for a
// person. Any other agent needs a prompt.
func (a *Agent) HasTerminalUI() bool { return a.interactive }

// KeepsOwnSessions reports whether the program keeps sessions in a person's
// home, where Latest finds them and a linked one stays. Any other agent's session
// is the folder at StateDir, and lasts only if it is saved.
func (a *Agent) KeepsOwnSessions() bool { return a.usesHome }

// TakesPeoplesSessions reports whether a session that a person began can be linked or handed over.
// Any other agent goes on only with its own, and has no command that would continue one.
func (a *Agent) TakesPeoplesSessions() bool { return !a.ownHomeOnly }

// NeedsSaving reports whether s is to be saved after a turn, and restored before the next.
func (a *Agent) NeedsSaving(s Session) bool { return !s.Linked || !a.usesHome }

// StateDir is the folder of a private home that holds the agent's sessions.
func (a *Agent) StateDir(home string) string { return filepath.Join(home, a.store.inHome) }
