package config

import "testing"

func TestMCPServers(t *testing.T) {
	const board = "boards:\n  acme/app:\n    mcp_servers:\n      "
	equal(t, mustLoad(t, board+"Docs: {url: 'https://a.example/mcp', headers: {X-Key: ' k '}}\n      own: {command: [srv, -v]}").Board("acme/app").MCPServers,
		map[string]MCPServer{"docs": {URL: "https://a.example/mcp", Headers: map[string]string{"X-Key": "k"}}, "own": {Command: []string{"srv", "-v"}}})
	for entry, want := range map[string]string{
		"docs:":                                   "line 4: boards.acme/app.mcp_servers.docs: give either url or command",
		"docs: {url: 'http://a', command: b}":     "give either url or command",
		"bot: {command: b}":                       "own server has this name",
		"a.b: {command: b}":                       "name it with a letter",
		"docs: {command: b, headers: {A: b}}":     "only a server with a url takes headers",
		"a: {url: 'http://a', headers: {A B: c}}": "not a valid header",
	} {
		_, err := Load(Sources{File: writeSettings(t, board+entry)})
		wantError(t, err, want)
	}
}
