package agent

import (
	"cmp"
	"slices"
)

// AskUser is the tool with which an agent asks a person, as settings name it.
const AskUser = "ask_user"

// AllTools, in an agent's settings, stands for every tool.
const AllTools = "all"

// Tools returns those of the given tools that this agent's settings let it call.
func (a *Agent) Tools(available ...string) []string {
	return slices.DeleteFunc(slices.Clone(available), func(tool string) bool {
		return a.spec.Tools != nil && !slices.Contains(a.spec.Tools, AllTools) && !slices.Contains(a.spec.Tools, tool)
	})
}

// ToolServedAs is the name under which the MCP server must offer a tool to this agent.
func (a *Agent) ToolServedAs(tool string) string { return cmp.Or(a.toolAliases[tool], tool) }

// ToolSeenAs is a tool's name as the model sees it, for use in prompts.
func (a *Agent) ToolSeenAs(tool string) string { return a.toolPrefix + a.ToolServedAs(tool) }
