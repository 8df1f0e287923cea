package agent

import (
	"cmp"
	"context"
	"errors"
	"regexp"

	"github.com/reprise-bot/reprise/internal/instructions"
)

// drivers has a constructor for each kind of agent. It checks the settings that
// are particular to its kind, and fills in their defaults.
var drivers = map[string]func(*Spec) (driver, profile, error){
	Claude:   builtIn(newClaude),
	Codex:    builtIn(newCodex),
	OpenCode: builtIn(newOpenCode),
	Gemini:   builtIn(newGemini),
	ACP:      newACP,
	Custom:   newCustom,
}

// driver speaks one protocol. Whatever differs between kinds of agent is here or in their profile.
type driver interface {
	// conduct takes a turn from its prompt to the program's end. It starts the
	// program with [turn.execute], may talk with it for as long as it likes, and
	// tells the turn what it hears. An error means that nothing was started.
	conduct(ctx context.Context, t *turn) (exit, error)

	save(ctx context.Context, w workspace, to *packer) error
	restore(ctx context.Context, w workspace, from archive) error
	// restoreNothing readies a session that has a ref, but was never saved.
	restoreNothing(w workspace) error
	// isStored reports whether the session is certainly there, whether or not it would load.
	isStored(w workspace) bool
	latest(ctx context.Context, w workspace) (Found, error)
}

// profile holds the plain facts about a program.
type profile struct {
	programSetting string   // the setting that names the program
	resumeArgv     []string // how a person continues a session, with {ref} for its ref
	interactive    bool     // resumeArgv opens a conversation at a terminal
	needsRipgrep   bool
	refs           *regexp.Regexp // the shape of its session refs

	toolPrefix  string            // what the program puts before the names of our tools
	toolAliases map[string]string // for those of our tools whose names it cannot take

	instructions instructions.Layout
	takesHooks   bool // from its private home

	store        folder   // where it keeps sessions and its login
	otherFolders []folder // what else it writes in a home
	usesHome     bool     // it keeps a person's own sessions in their home, too
	ownHomeOnly  bool     // its home is the private one even in a linked session
	hidden       []Hidden // what it would load from a repository, with no switch against it

	keys          []string // variables that hold its usual credentials; none if we do not know them
	loginFile     string   // its login, inside store
	loginHint     string   // how a person logs in
	clouds        []cloud
	renewsLogin   bool   // the driver renews the operator's login file
	staleLoginFix string // what to use in place of a login file, if a copy's renewal ends the original
}

// cloud is a provider that takes the machine's own credentials, and how a program is set to use it.
type cloud struct{ name, variable, modelPrefix string }

// builtIn adds what the four built-in agents have in common.
func builtIn(newDriver func() (driver, profile)) func(*Spec) (driver, profile, error) {
	return func(spec *Spec) (driver, profile, error) {
		if len(spec.Start)+len(spec.Resume) > 0 {
			return nil, profile{}, errors.New("only a custom agent takes start and resume commands; use program and args")
		}
		spec.Program = cmp.Or(spec.Program, spec.Kind)
		d, p := newDriver()
		p.resumeArgv = append([]string{spec.Program}, p.resumeArgv...)
		p.programSetting, p.interactive, p.usesHome, p.takesHooks = "program", true, true, true
		return d, p, nil
	}
}
