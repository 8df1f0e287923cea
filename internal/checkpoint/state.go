package checkpoint

import (
	"fmt"
	"os"
	"path"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/reprise-bot/reprise/internal/folder"
)

// What Reprise keeps in a tree, for checkpoints alone.
const (
	StateDir       = ".reprise"
	StatusFile     = StateDir + "/status.md"
	DiscussionFile = StateDir + "/discussion.md"
)

// status is the front matter of the status file.
type status struct {
	Phase string `yaml:"phase"`
}

// WriteStatus writes the status file of the tree in dir: phase as front matter, then body.
func WriteStatus(dir, phase, body string) error {
	front, err := yaml.Marshal(status{Phase: phase})
	if err != nil {
		return fmt.Errorf("writing status: %w", err)
	}
	return WriteState(dir, StatusFile, fmt.Appendf(nil, "---\n%s---\n\n%s", front, body))
}

// WriteState writes a file of StateDir, named by its path in the tree.
func WriteState(dir, name string, data []byte) error {
	if !folder.Under(path.Clean(name), StateDir) {
		return fmt.Errorf("invalid path %q: it must lie inside %s", name, StateDir)
	}
	if err := folder.In(dir, func(root *os.Root) error { return folder.ReplaceFile(root, name, data) }); err != nil {
		return fmt.Errorf("writing %s: %w", name, err)
	}
	return nil
}

// ParsePhase returns the phase in a status file's front matter, or "".
func ParsePhase(file []byte) string {
	opening, rest, _ := strings.Cut(strings.TrimLeft(string(file), "\ufeff \t\r\n"), "\n")
	front, _, _ := strings.Cut(rest, "\n---")
	var fields map[string]yaml.Node
	if strings.TrimSpace(opening) != "---" || yaml.Unmarshal([]byte(front), &fields) != nil {
		return ""
	}
	for key, node := range fields {
		if strings.EqualFold(key, "phase") {
			return strings.TrimSpace(node.Value)
		}
	}
	return ""
}
