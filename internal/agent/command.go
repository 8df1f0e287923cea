package agent

import (
	"context"
	"io"
	"os"
	"path/filepath"
)

// Exec runs a command to its end and returns its exit code. When ctx is
// cancelled it must end the whole process tree, SIGTERM first. It returns only
// once it has stopped writing to the command's Stdout and Stderr, and returns
// an error only when the command could not be run or was cancelled.
//
// One call into this package may use Exec several times, even after the
// caller's own context has ended.
type Exec func(ctx context.Context, cmd Command) (exitCode int, err error)

// Command is a process for an Exec to run. Its paths are as the agent sees them.
type Command struct {
	Argv []string
	// Env is the whole environment, as NAME=value.
	Env            []string
	Dir            string
	Stdin          io.Reader
	Stdout, Stderr io.Writer
	// Hide lists what exists in the working tree and would make the program load
	// code or settings. An Exec that cannot hide it must refuse to run.
	Hide []Hidden
}

// Hidden is a path that a sandbox must cover.
type Hidden struct {
	// Path is absolute.
	Path string
	// Dir asks for an empty folder; otherwise a file that holds Content.
	Dir     bool
	Content string
}

// findHidden returns those of the agent's hidden paths that exist in the working
// folder, or between it and the top of its repository.
func (w workspace) findHidden() []Hidden {
	var found []Hidden
	for _, parent := range w.repositoryFolders(w.Dir) {
		for _, h := range w.hidden {
			h.Path = filepath.Join(parent, h.Path)
			if info, err := os.Stat(w.onHost(h.Path)); err == nil {
				h.Dir = info.IsDir()
				found = append(found, h)
			}
		}
	}
	return found
}

// repositoryFolders lists dir and its parents up to the top of its repository,
// as the agent sees them. Outside a repository it lists dir alone.
func (w workspace) repositoryFolders(dir string) []string {
	var folders []string
	for at := dir; ; at = filepath.Dir(at) {
		folders = append(folders, at)
		if _, err := os.Lstat(filepath.Join(w.onHost(at), ".git")); err == nil {
			return folders
		}
		if at == filepath.Dir(at) {
			return folders[:1]
		}
	}
}
