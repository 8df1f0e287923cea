package agent

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"time"
)

// OpenCode keeps all sessions in one SQLite database, so they move through its
// own export and import commands, by way of a file.
const (
	openCodeExport = "session.json"
	// listedSessions is how many of a repository's sessions Latest looks through.
	listedSessions = "100"
)

func (o openCode) save(ctx context.Context, w workspace, to *packer) error {
	if !o.hasDatabase(w) {
		return w.newFailure(LostSession, "")
	}
	return o.withScratch(w, func(scratch *os.Root, file string) error {
		// Through a pipe OpenCode cuts its output short, so a shell gives it a file.
		export := w.command(o.baseLaunch(w, "export", w.Ref))
		export.Argv = append([]string{"/bin/sh", "-c", `exec "$@" >"$0"`, file}, export.Argv...)
		if err := o.call(ctx, w, export); err != nil {
			return err
		}
		return to.add(scratch, openCodeExport, openCodeExport)
	})
}

func (o openCode) restore(ctx context.Context, w workspace, from archive) error {
	if len(from.names) != 1 || from.names[0] != openCodeExport {
		return damagedArchive(errors.New("it does not hold an OpenCode export"))
	}
	return o.withScratch(w, func(scratch *os.Root, file string) error {
		err := from.each(func(name string, mode os.FileMode, content io.Reader) error {
			return replaceFile(scratch, name, content, mode)
		})
		if err != nil {
			return err
		}
		if err := checkExport(scratch, w.Ref); err != nil {
			return damagedArchive(err)
		}
		// An import would merge its messages into a stale copy.
		if o.hasDatabase(w) {
			err := o.call(ctx, w, w.command(o.baseLaunch(w, "session", "delete", w.Ref)))
			if failure, ok := errors.AsType[*Failure](err); err != nil && (!ok || failure.Kind != LostSession) {
				return err
			}
		}
		return o.call(ctx, w, w.command(o.baseLaunch(w, "import", file)))
	})
}

// OpenCode itself tells whether it has a session.
func (openCode) restoreNothing(workspace) error { return nil }
func (openCode) isStored(workspace) bool        { return false }

func checkExport(scratch *os.Root, ref string) error {
	file, err := openRegular(scratch, openCodeExport)
	if err != nil {
		return err
	}
	defer file.Close()
	var export struct {
		Info struct {
			ID string `json:"id"`
		} `json:"info"`
	}
	if err := json.NewDecoder(file).Decode(&export); err != nil {
		return err
	}
	if export.Info.ID != ref {
		return errors.New("it holds another session")
	}
	return nil
}

func (o openCode) latest(ctx context.Context, w workspace) (Found, error) {
	if !o.hasDatabase(w) {
		return Found{}, ErrNoSession
	}
	var out cappedBuffer
	list := w.command(o.baseLaunch(w, "session", "list", "--format", "json", "--max-count", listedSessions))
	list.Stdout = &out
	if err := o.call(ctx, w, list); err != nil {
		return Found{}, err
	}
	if len(bytes.TrimSpace(out.data)) == 0 {
		return Found{}, ErrNoSession
	}
	var listed []struct {
		ID      string `json:"id"`
		Dir     string `json:"directory"`
		Updated int64  `json:"updated"`
	}
	if err := json.Unmarshal(out.data, &listed); err != nil {
		return Found{}, fmt.Errorf("reading its list: %w", err)
	}
	var sessions []Found
	for _, s := range listed {
		if s.Dir == w.Dir || s.Dir == w.realDir() {
			sessions = append(sessions, Found{Ref: s.ID, At: time.UnixMilli(s.Updated)})
		}
	}
	return w.newest(sessions)
}

// hasDatabase saves a slow start of OpenCode where it has never run.
func (openCode) hasDatabase(w workspace) bool {
	if w.env["OPENCODE_DB"] != "" {
		return true
	}
	entries, _ := os.ReadDir(w.onHost(w.storePath()))
	for _, entry := range entries {
		if filepath.Ext(entry.Name()) == ".db" {
			return true
		}
	}
	return false
}

// withScratch lends a folder that both we and a confined OpenCode can reach,
// and the full path of the export in it.
func (openCode) withScratch(w workspace, use func(scratch *os.Root, file string) error) error {
	store, err := w.openStore()
	if err != nil {
		return err
	}
	defer store.Close()
	name := "reprise-" + w.Ref
	if err := errors.Join(store.RemoveAll(name), store.Mkdir(name, 0o700)); err != nil {
		return err
	}
	defer func() { _ = store.RemoveAll(name) }() // the next use removes what is left
	scratch, err := store.OpenRoot(name)
	if err != nil {
		return err
	}
	defer scratch.Close()
	return use(scratch, filepath.Join(w.storePath(), name, openCodeExport))
}

// call runs one of OpenCode's housekeeping commands.
func (openCode) call(ctx context.Context, w workspace, cmd Command) error {
	stderr := &tail{limit: maxDetailBytes}
	cmd.Stderr = stderr
	code, err := w.exec(ctx, cmd)
	switch {
	case err == nil && code == 0:
		return nil
	case ctx.Err() == nil && !w.isInstalled(w.spec.Program):
		return w.missingProgram(w.spec.Program)
	case err != nil:
		return err
	}
	c := reportedError{text: stderr.String()}
	return w.newFailure(c.classify(), c.text)
}
