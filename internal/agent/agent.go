// Package agent drives coding agents' command-line programs: Claude Code,
// Codex, OpenCode, Gemini CLI and custom ones.
//
// It knows each program's flags, output and session storage, and starts no
// process itself: callers pass an [Exec] that supervises and confines it.
package agent

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// The kinds of agent.
const (
	Claude   = "claude"
	Codex    = "codex"
	OpenCode = "opencode"
	Gemini   = "gemini"
	Custom   = "custom"
)

// AskUser is the tool with which an agent asks a person, as settings name it.
const AskUser = "ask_user"

// Spec is an agent as the settings describe it.
type Spec struct {
	Name string
	// Kind is a built-in agent's name or Custom. Left empty, it is Custom when
	// Start is set and Name otherwise.
	Kind string
	// Program replaces a built-in agent's usual name on PATH.
	Program string
	// Start and Resume are a custom agent's commands, in which {ref} stands for
	// the session's ref. Resume defaults to Start.
	Start, Resume []string
	// Env names the variables passed on beside the agent's usual keys.
	Env []string
	// Tools lists our tools that the agent may call. Nil gives a built-in agent
	// AskUser and a custom one nothing.
	Tools []string
	Model string
	Args  []string
	// LoginFile is a subscription login, copied into each private home and used
	// in place of the usual keys.
	LoginFile string
	// InputPrice and OutputPrice, in dollars per million tokens, apply where the
	// program reports no cost.
	InputPrice, OutputPrice float64
}

// Agent is one configured agent. It is safe for concurrent use.
type Agent struct {
	spec    Spec
	environ environment
	driver  driver
	profile
}

// driver is all that differs in behaviour between the programs.
type driver interface {
	// prepare writes the settings that a run needs and says how to start it.
	prepare(w workspace, req Request) (launch, error)
	parser(*report) parser
	save(ctx context.Context, w workspace, to *packer) error
	restore(ctx context.Context, w workspace, from archive) error
	latest(ctx context.Context, w workspace) (Found, error)
}

// profile holds the plain facts about a program.
type profile struct {
	keys       []string       // variables that hold its usual credentials
	refs       *regexp.Regexp // the shape of its session refs
	resumeFlag string         // what precedes the ref in an interactive resume
	askTool    string         // the name under which our MCP server offers AskUser
	seenPrefix string         // what the program puts before that name
	store      folder         // where it keeps sessions and its login
	others     []folder       // what else it writes in a home
	hidden     []Hidden       // what it would load from a repository, with no switch against it
	loginFile  string         // its login, inside store
	loginHint  string         // how a person logs in
}

// BuiltIn lists the built-in agents in order of preference.
func BuiltIn() []string { return []string{Claude, Codex, OpenCode, Gemini} }

// New builds an agent. It takes PATH, keys and the person's own home from
// environ, which is usually os.Environ().
func New(spec Spec, environ []string) (*Agent, error) {
	if spec.Kind == "" && len(spec.Start) > 0 {
		spec.Kind = Custom
	}
	spec.Kind = strings.ToLower(strings.TrimSpace(cmp.Or(spec.Kind, spec.Name)))
	if spec.Kind == "claude-code" {
		spec.Kind = Claude
	}
	spec.Name = cmp.Or(spec.Name, spec.Kind)

	a := &Agent{environ: parseEnvironment(environ)}
	switch spec.Kind {
	case Claude:
		a.driver, a.profile = newClaude()
	case Codex:
		a.driver, a.profile = newCodex()
	case OpenCode:
		a.driver, a.profile = newOpenCode()
	case Gemini:
		a.driver, a.profile = newGemini()
	case Custom:
		a.driver, a.profile = newCustom()
	default:
		return nil, fmt.Errorf("unknown agent %q: use one of %s, or give it a start command under agents in the settings",
			spec.Kind, strings.Join(BuiltIn(), ", "))
	}
	if err := spec.check(); err != nil {
		return nil, fmt.Errorf("agent %s: %w", spec.Name, err)
	}
	if spec.Kind == Custom {
		spec.Program = spec.Start[0]
		if len(spec.Resume) == 0 {
			spec.Resume = spec.Start
		}
	} else {
		spec.Program = cmp.Or(spec.Program, spec.Kind)
		if spec.Tools == nil {
			spec.Tools = []string{AskUser}
		}
	}
	a.spec = spec
	return a, nil
}

func (s Spec) check() error {
	for _, tool := range s.Tools {
		if tool != AskUser {
			return fmt.Errorf("unknown tool %q: the only one is %s", tool, AskUser)
		}
	}
	switch {
	case s.Kind == Custom && len(s.Start) == 0:
		return errors.New("a custom agent needs a start command")
	case s.Kind == Custom && s.LoginFile != "":
		return errors.New("only a built-in agent takes a login file; pass a custom agent's key through env")
	case s.Kind != Custom && len(s.Start)+len(s.Resume) > 0:
		return errors.New("only a custom agent takes start and resume commands; use program and args")
	case s.InputPrice < 0 || s.OutputPrice < 0:
		return errors.New("a price cannot be negative")
	}
	return nil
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

// AskTool is the name under which the MCP server must offer AskUser to this
// agent, or empty when the agent may not ask.
func (a *Agent) AskTool() string {
	if !slices.Contains(a.spec.Tools, AskUser) {
		return ""
	}
	return a.askTool
}

// AskToolSeenAs is AskTool as the model sees it, for use in prompts.
func (a *Agent) AskToolSeenAs() string {
	if a.AskTool() == "" {
		return ""
	}
	return a.seenPrefix + a.askTool
}
