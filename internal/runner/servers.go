package runner

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/reprise-bot/reprise/internal/agent"
	"github.com/reprise-bot/reprise/internal/gateway"
	"github.com/reprise-bot/reprise/internal/redact"
)

// agentsServers lists the board's MCP servers as the agent is told of them.
func (c *conversation) agentsServers() (servers []agent.Server) {
	for _, name := range slices.Sorted(maps.Keys(c.servers)) {
		server := agent.Server{Name: name, Command: c.servers[name].Command}
		if c.servers[name].URL != "" {
			server.URL = c.gateway.ServerURL(name)
		}
		servers = append(servers, server)
	}
	return servers
}

// gatewaysServers lists those that the gateway reaches for the agent. It masks their secrets, in case a server repeats one.
func (c *conversation) gatewaysServers() map[string]gateway.Server {
	servers := map[string]gateway.Server{}
	for name, settings := range c.servers {
		if settings.URL == "" {
			continue
		}
		c.x.secrets.add(redact.URLPassword(settings.URL))
		for header, value := range settings.Headers {
			if strings.EqualFold(header, "Authorization") || redact.IsSecretName(strings.ReplaceAll(header, "-", "_")) {
				c.x.secrets.add(value[strings.LastIndexByte(value, ' ')+1:])
			}
		}
		servers[name] = gateway.Server{URL: settings.URL, Headers: settings.Headers, Failed: func(err error) {
			c.x.report.tellOperator("A call to the MCP server "+name+" failed", err)
			c.x.report.noteLater(fmt.Sprintf("A call to the MCP server %s failed, so the agent may have lacked its tools. The server's log has the cause.", name))
		}}
	}
	return servers
}
