package agent

import (
	_ "embed"
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"strings"
)

const openCodeFolder = ".config/opencode"

//go:embed opencode_plugin.js
var openCodePlugin string

// writePlugin installs what empties the inbox, and keeps the working tree's nested AGENTS.md out of what is read.
func (openCode) writePlugin(w workspace) error {
	if !w.hears() {
		return nil
	}
	dir, err := w.openPrivate(openCodeFolder)
	if err != nil {
		return err
	}
	defer dir.Close()
	if _, err := dir.Lstat("node_modules"); errors.Is(err, fs.ErrNotExist) {
		if err := skipPluginLibrary(dir); err != nil {
			return err
		}
	}
	return replaceFile(dir, "plugins/reprise.js", strings.NewReader(openCodePlugin), 0o600)
}

// skipPluginLibrary keeps OpenCode from waiting for npm at its start, for a library that our plugin does not use.
func skipPluginLibrary(dir *os.Root) error {
	const lock = `{"packages":{"":{"dependencies":{"@opencode-ai/plugin":"*"}}}}`
	return errors.Join(replaceFile(dir, "package-lock.json", strings.NewReader(lock), 0o600), dir.Mkdir("node_modules", 0o700))
}

type openCodeServer struct {
	Type    string            `json:"type"`
	URL     string            `json:"url,omitempty"`
	Headers map[string]string `json:"headers,omitempty"`
	OAuth   *bool             `json:"oauth,omitempty"`
	Command []string          `json:"command,omitempty"`
}

// withOpenCodeServers adds MCP servers to the operator's own settings.
func withOpenCodeServers(own string, servers []Server) (string, error) {
	settings := []byte(own)
	for _, server := range servers {
		described := openCodeServer{Type: "local", Command: server.Command}
		if server.URL != "" {
			described = openCodeServer{Type: "remote", URL: server.URL, OAuth: new(false), Headers: bearer("{env:" + tokenVariable + "}")}
		}
		value, err := json.Marshal(described)
		if err == nil {
			settings, err = setField(settings, value, "mcp", server.Name)
		}
		if err != nil {
			return "", err
		}
	}
	return string(settings), nil
}
