package agent

import (
	"maps"
	"slices"
)

// ownServer is the name that the agents know our MCP server by.
const ownServer = "bot"

// Server is one of the operator's MCP servers: at a URL that takes the run's token, or a command.
type Server struct {
	Name    string
	URL     string
	Command []string
}

// servers lists ours, if the agent has any of our tools, and the operator's.
func (t *turn) servers() []Server {
	if t.req.MCPURL == "" || len(t.req.Tools) == 0 {
		return t.req.Servers
	}
	return append([]Server{{Name: ownServer, URL: t.req.MCPURL}}, t.req.Servers...)
}

// serverVariables names the operator's variables, which some programs hold back from a server's command.
func (t *turn) serverVariables() []string {
	return slices.Sorted(maps.Keys(parseEnvironment(t.req.Env)))
}

// serverSettings describes an MCP server in the form that most programs share.
type serverSettings struct {
	Type       string            `json:"type"`
	URL        string            `json:"url,omitempty"`
	Headers    map[string]string `json:"headers,omitempty"`
	Command    string            `json:"command,omitempty"`
	Args       []string          `json:"args,omitempty"`
	Env        map[string]string `json:"env,omitempty"`
	AlwaysLoad bool              `json:"alwaysLoad,omitempty"`
}

type serverList struct {
	Servers map[string]serverSettings `json:"mcpServers"`
}

// describeServers lets each program add to the shared form. The program fills in the token, which so stays out of command lines and files.
func describeServers(servers []Server, adapt func(*serverSettings)) serverList {
	list := serverList{map[string]serverSettings{}}
	for _, server := range servers {
		settings := serverSettings{Type: "http", URL: server.URL, Headers: bearer("${" + tokenVariable + "}")}
		if server.URL == "" {
			settings = serverSettings{Type: "stdio", Command: server.Command[0], Args: server.Command[1:]}
		}
		adapt(&settings)
		list.Servers[server.Name] = settings
	}
	return list
}

func bearer(token string) map[string]string {
	return map[string]string{"Authorization": "Bearer " + token}
}
