package runner

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/reprise-bot/reprise/config"
	"github.com/reprise-bot/reprise/internal/agent"
	"github.com/reprise-bot/reprise/internal/gateway"
	"github.com/reprise-bot/reprise/resume"
)

// Agents returns the configured agents by name, whether or not they are installed.
func Agents(cfg config.Config, environ []string) (map[string]*agent.Agent, error) {
	agents := map[string]*agent.Agent{}
	for name, settings := range cfg.Agents {
		a, err := newAgent(name, settings, environ)
		if err != nil {
			return nil, err
		}
		agents[name] = a
	}
	return agents, nil
}

// DefaultAgent returns the agent that the settings name, else the first
// built-in one that is installed, else "".
func DefaultAgent(cfg config.Config, environ []string) string {
	if cfg.DefaultAgent != "" {
		return cfg.DefaultAgent
	}
	for _, name := range agent.BuiltIn() {
		if a, err := newAgent(name, cfg.Agents[name], environ); err == nil {
			if _, err := a.Program(); err == nil {
				return name
			}
		}
	}
	return ""
}

// installedAgents names, as a JSON list, the agents that this node can start. Under
// a wrapper that is all of them, since their programs may exist only inside it.
func (r *Runner) installedAgents() string {
	var names []string
	for name, a := range r.agents {
		if _, err := a.Program(); err == nil || len(r.config.Runner.SandboxWrapper) > 0 {
			names = append(names, name)
		}
	}
	list, _ := json.Marshal(names) // strings always have a JSON form
	return string(list)
}

func newAgent(name string, a config.Agent, environ []string) (*agent.Agent, error) {
	for _, tool := range a.Tools {
		if known := gateway.ToolNames(); tool != agent.AllTools && !slices.Contains(known, tool) {
			return nil, fmt.Errorf("agents.%s.tools: there is no tool %q; use %s, or any of %s", name, tool, agent.AllTools, strings.Join(known, ", "))
		}
	}
	return agent.New(agent.Spec{
		Name: cmp.Or(a.Name, name), Kind: a.Kind, Program: a.Program, Start: a.Start, Resume: a.Resume, State: a.State, Hide: a.Hide,
		Env: a.Env, Tools: a.Tools, Model: a.Model, Args: a.Args, LoginFile: a.LoginFile,
		InputPrice: a.Price.Input, OutputPrice: a.Price.Output, Provider: agent.ProviderSpec(a.Provider),
	}, environ)
}

// GatewayRoutes returns the ways of a managed session's model calls through the gateway, or why they go round it.
func GatewayRoutes(cfg config.Config, a *agent.Agent, boardEnv []string) (agent.Routes, error) {
	switch on := cfg.Agents[a.Name()].Gateway; {
	case on != nil && !*on:
		return nil, fmt.Errorf("agents.%s.gateway is false", a.Name())
	case on == nil && len(cfg.Runner.SandboxWrapper) > 0 && cfg.Runner.Sandbox != config.SandboxOff:
		return nil, errors.New("it runs under a sandbox_wrapper")
	}
	return a.Routes(boardEnv)
}

// recorded is an agent's usage as tasks keep it.
func recorded(u agent.Usage) resume.Usage {
	usage := resume.Usage{InputTokens: u.InputTokens, CachedTokens: u.CachedTokens, OutputTokens: u.OutputTokens, CostUSD: u.CostUSD}
	if u.CostUSD == 0 {
		usage.UnpricedTokens = u.Tokens()
	}
	return usage
}

// reported undoes recorded.
func reported(u resume.Usage) agent.Usage {
	return agent.Usage{InputTokens: u.InputTokens, CachedTokens: u.CachedTokens, OutputTokens: u.OutputTokens, CostUSD: u.CostUSD}
}
