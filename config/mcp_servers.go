package config

import (
	"maps"
	"regexp"
	"slices"

	"golang.org/x/net/http/httpguts"
)

// MCPServer is a server of further tools for a board's agents: at a URL, or a command that each agent starts.
type MCPServer struct {
	URL     string            `koanf:"url" as:"url"`
	Headers map[string]string `koanf:"headers"` // added outside the sandbox
	Command []string          `koanf:"command" as:"argv"`
}

// serverPattern is what all agents take, with room left in a tool's name, which providers cut at 64 characters.
var serverPattern = regexp.MustCompile(`^[a-z][a-z0-9_-]{0,23}$`)

func (b Board) checkServers(boardKey string, from origins) error {
	for _, name := range slices.Sorted(maps.Keys(b.MCPServers)) {
		server, key := b.MCPServers[name], boardKey+".mcp_servers."+name
		switch {
		case !serverPattern.MatchString(name):
			return from.errorf(key, "name it with a letter, then up to 23 letters, digits, hyphens and underscores")
		case name == "bot":
			return from.errorf(key, "Reprise's own server has this name; choose another")
		case (server.URL == "") == (len(server.Command) == 0):
			return from.errorf(key, "give either url or command")
		case server.URL == "" && len(server.Headers) > 0:
			return from.errorf(key+".headers", "only a server with a url takes headers; a command gets the board's env")
		}
		for header, value := range server.Headers {
			if !httpguts.ValidHeaderFieldName(header) || !httpguts.ValidHeaderFieldValue(value) {
				return from.errorf(key+".headers."+header, "not a valid header: write Name: value, on one line")
			}
		}
	}
	return nil
}
