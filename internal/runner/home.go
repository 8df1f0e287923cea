package runner

import (
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/reprise-bot/reprise/internal/folder"
)

// home is the folder that holds all that this node keeps for a task, apart from its tree.
type home string

// The agents' homes in it. The managed sessions share one, so that all find what setup installs there.
const (
	managedHome = "home"
	linkedHome  = "linked"
)

func (r *Runner) homesDir() string { return filepath.Join(r.config.DataDir, "homes") }

func (r *Runner) home(taskID string) home { return home(filepath.Join(r.homesDir(), taskID)) }

func (h home) exists() bool {
	_, err := os.Stat(string(h))
	return err == nil
}

// make returns the path of one of the agents' homes.
func (h home) make(which string) (string, error) {
	dir := filepath.Join(string(h), which)
	if _, err := os.Stat(dir); !errors.Is(err, fs.ErrNotExist) {
		return dir, err
	}
	return dir, errors.Join(h.forgetUnsaved(), os.MkdirAll(dir, 0o700))
}

// empty leaves the folder itself, by which the node knows that it has run the task.
func (h home) empty() error {
	return errors.Join(folder.RemoveAll(string(h)), os.MkdirAll(string(h), 0o700))
}

// localCopy describes a session in a home. It is written down only while that has turns
// which the database lacks. At any other time the saved transcript is restored, so nothing
// that befalls a home can hurt a task.
type localCopy struct {
	Slot string `json:"slot"`
	Ref  string `json:"ref"`
	Base string `json:"base"` // the version of the transcript that it continues; empty if there is none
}

func (h home) unsavedFile() string { return filepath.Join(string(h), "unsaved.json") }

// unsaved returns the session that has unsaved turns here, or the zero value.
func (h home) unsaved() (c localCopy) {
	if data, err := os.ReadFile(h.unsavedFile()); err != nil || json.Unmarshal(data, &c) != nil {
		return localCopy{}
	}
	return c
}

func (h home) markUnsaved(c localCopy) error {
	data, err := json.Marshal(c)
	if err != nil {
		return err
	}
	return os.WriteFile(h.unsavedFile(), data, 0o600)
}

func (h home) forgetUnsaved() error { return os.RemoveAll(h.unsavedFile()) }
