package config

import (
	"maps"
	"slices"

	"github.com/reprise-bot/reprise/internal/agentname"
)

const acpKind = "acp"

// Agent is a coding agent: a flavour of a built-in one, or any other program.
type Agent struct {
	Name string `koanf:"-"`

	// Kind is the built-in agent that this one is, or acp for one whose Start speaks the
	// Agent Client Protocol. It is empty for a custom agent, which has Start and Resume instead.
	Kind      string   `koanf:"kind" as:"agent" oneof:"claude codex opencode gemini acp"`
	Program   string   `koanf:"program" as:"program"` // empty: the kind's usual one
	Model     string   `koanf:"model"`
	Args      []string `koanf:"args" as:"verbatim"`
	LoginFile string   `koanf:"login_file" as:"path"`

	Start  []string `koanf:"start" as:"argv"`
	Resume []string `koanf:"resume" as:"argv"` // {ref} stands for the session

	State []string `koanf:"state" as:"home path"` // what holds an ACP agent's session
	Hide  []string `koanf:"hide" as:"tree path"`  // what an ACP agent must not load

	Env   []string `koanf:"env" as:"variable"`
	Tools []string `koanf:"tools" as:"tool"` // their names, or "all"
	Price Price    `koanf:"price"`

	// Gateway says whether its model calls go through the gateway. Nil: where they can, but not under a wrapper.
	Gateway  *bool    `koanf:"gateway"`
	Provider Provider `koanf:"provider"`
}

// Provider is where an agent's model calls go, and how its program is told so.
type Provider struct {
	API     string `koanf:"api" oneof:"anthropic openai gemini"`
	URL     string `koanf:"url" as:"url"`
	KeyFrom string `koanf:"key_from" as:"variable"` // the server's variable with the key
	URLIn   string `koanf:"url_in" as:"variable"`   // the agent's variable for the address
	KeyIn   string `koanf:"key_in" as:"variable"`   // and for the key
}

// Price is in dollars for a million tokens.
type Price struct {
	Input  float64 `koanf:"input"`
	Output float64 `koanf:"output"`
}

// Agent finds an agent by any spelling of its name.
func (c Config) Agent(name string) (Agent, bool) {
	agent, ok := c.Agents[agentname.Canonical(name)]
	return agent, ok
}

// AgentNames returns the names of all agents, sorted.
func (c Config) AgentNames() []string { return slices.Sorted(maps.Keys(c.Agents)) }

func builtInAgents() map[string]Agent {
	agents := map[string]Agent{}
	for _, name := range []string{"claude", "codex", "opencode", "gemini"} {
		agents[name] = Agent{Name: name, Kind: name, Tools: []string{"all"}}
	}
	return agents
}

// completed fills in what an agent's entry leaves out. A built-in name with a
// start command is a custom agent that takes over the name.
func (a Agent) completed(name string) Agent {
	a.Name = name
	builtIn := builtInAgents()
	if a.Kind == "" && len(a.Start) == 0 {
		a.Kind = builtIn[name].Kind
	}
	if a.Tools == nil && a.Kind != "" {
		a.Tools = []string{"all"}
	}
	if a.Kind == acpKind {
		return a
	}
	if len(a.Resume) == 0 {
		a.Resume = a.Start
	}
	return a
}

func (a Agent) check(from origins) error {
	key := "agents." + a.Name
	switch p := a.Provider; {
	case p != (Provider{}) && (p.API == "" || p.URL == "" || p.URLIn == "" || p.KeyIn == ""):
		return from.errorf(key+".provider", "needs api, url, url_in and key_in")
	case p != (Provider{}) && a.LoginFile != "":
		return from.errorf(key+".provider", "give either provider or login_file, not both")
	case a.Kind == acpKind:
		return a.checkACP(key, from)
	case len(a.State)+len(a.Hide) > 0:
		return from.errorf(key, "state and hide are for an agent with kind: acp")
	case a.Kind != "" && len(a.Start) > 0:
		return from.errorf(key+".start", "give either kind or start, not both, unless the kind is acp")
	case len(a.Start) == 0 && len(a.Resume) > 0:
		return from.errorf(key+".resume", "a custom agent also needs start, the command that begins a session")
	case a.Kind == "" && len(a.Start) == 0:
		return from.errorf(key, "not a built-in agent: give it start (a command) or kind (claude, codex, opencode or gemini)")
	case a.Kind == "" && (a.Program != "" || len(a.Args) > 0 || a.LoginFile != ""):
		return from.errorf(key, "program, args and login_file are for built-in agents: put them in start and resume")
	}
	return nil
}

func (a Agent) checkACP(key string, from origins) error {
	switch {
	case len(a.Start) == 0:
		return from.errorf(key, "an ACP agent needs start, the command that runs it with that protocol, such as [copilot, --acp]")
	case len(a.Resume) > 0:
		return from.errorf(key+".resume", "an ACP agent loads its session through the protocol: leave this out")
	case a.Program != "" || a.Model != "" || len(a.Args) > 0 || a.LoginFile != "":
		return from.errorf(key, "program, model, args and login_file are for built-in agents: put them in start, or pass variables with env")
	}
	return nil
}
