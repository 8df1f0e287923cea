package worktree

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"strings"

	"go.yaml.in/yaml/v3"
)

const (
	statusFile   = "status.md"
	maxArtifacts = 200
)

// status is the front matter of .reprise/status.md.
type status struct {
	Phase string `yaml:"phase"`
}

// WriteStatus writes .reprise/status.md: phase as front matter, then body.
func (t *Tree) WriteStatus(phase, body string) error { return writeStatus(t.Dir, phase, body) }

// WriteState writes a file under .reprise/, such as "discussion.md".
func (t *Tree) WriteState(name string, data []byte) error { return writeState(t.Dir, name, data) }

func writeStatus(dir, phase, body string) error {
	front, err := yaml.Marshal(status{Phase: phase})
	if err != nil {
		return fmt.Errorf("writing status: %w", err)
	}
	return writeState(dir, statusFile, fmt.Appendf(nil, "---\n%s---\n\n%s", front, body))
}

func writeState(dir, name string, data []byte) error {
	if err := checkPath(name); err != nil {
		return err
	}
	name = path.Join(stateDir, name)
	if err := inRoot(dir, func(root *os.Root) error { return replaceFile(root, name, data) }); err != nil {
		return fmt.Errorf("writing %s: %w", name, err)
	}
	return nil
}

// parsePhase returns the phase in a status file's front matter, or "".
func parsePhase(file []byte) string {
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

// Artifacts lists the first 200 plain files in .reprise/plan/ and .reprise/reviews/, in order,
// by their paths in the tree.
func (t *Tree) Artifacts() ([]string, error) {
	var names []string
	err := inRoot(t.Dir, func(root *os.Root) error {
		if info, err := root.Lstat(stateDir); err != nil || !info.IsDir() {
			return err
		}
		return fs.WalkDir(root.FS(), stateDir, func(name string, entry fs.DirEntry, err error) error {
			if len(names) == maxArtifacts {
				return fs.SkipAll
			}
			if err == nil && entry.Type().IsRegular() && under(path.Dir(name), stateDir+"/plan", stateDir+"/reviews") {
				names = append(names, name)
			}
			return err
		})
	})
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("listing artifacts: %w", err)
	}
	return names, nil
}

// writeOperatorFiles writes the task's Files, removes those no longer given, and has the agent's
// own git ignore what it should not commit.
func (t *Tree) writeOperatorFiles() error {
	return inRoot(t.Dir, func(root *os.Root) error {
		for _, name := range t.record.Files {
			if _, given := t.task.Files[name]; !given {
				if err := root.RemoveAll(name); err != nil {
					return fmt.Errorf("removing %s: %w", name, err)
				}
			}
		}
		t.record.Files = t.task.fileNames()
		for name, data := range t.task.Files {
			if err := replaceFile(root, name, data); err != nil {
				return fmt.Errorf("writing %s: %w", name, err)
			}
		}
		escape := strings.NewReplacer(`\`, `\\`, `*`, `\*`, `?`, `\?`, `[`, `\[`, ` `, `\ `)
		var patterns strings.Builder
		for _, name := range t.task.uncommitted() {
			patterns.WriteString("/" + escape.Replace(name) + "\n")
		}
		return replaceFile(root, excludeFile, []byte(patterns.String()))
	})
}

// excludeFile is the tree's core.excludesFile, which leaves info/exclude to the agent.
const excludeFile = ".git/reprise-exclude"
