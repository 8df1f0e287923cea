// Package agentname knows the spellings of an agent's name.
package agentname

import "strings"

// Canonical returns the name under which the server's settings have an agent.
func Canonical(name string) string {
	if name = strings.ToLower(strings.TrimSpace(name)); name == "claude-code" {
		return "claude"
	}
	return name
}
