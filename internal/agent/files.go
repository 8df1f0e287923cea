package agent

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"slices"
	"time"
)

// layout is how a program that keeps sessions in files arranges its store.
type layout interface {
	// sessionFiles lists every file of the session w.Ref.
	sessionFiles(store *os.Root, w workspace) []sessionFile
	// owns reports whether a saved file's name is one that this session can
	// have, so that an archive can never replace settings or another session.
	owns(ref, name string) bool
	// folderFor returns the folder that a saved file belongs in.
	folderFor(store *os.Root, w workspace, name string) (string, error)
}

// searchableLayout is a layout that also records where each session worked.
type searchableLayout interface {
	layout
	// folderSessions lists the sessions that worked in w.Dir.
	folderSessions(store *os.Root, w workspace) []Found
}

type sessionFile struct {
	path     string // in the store
	name     string // in an archive
	modified time.Time
}

// fileSessions is the storing half of a driver whose program has files for each of its sessions.
type fileSessions struct{ layout searchableLayout }

func (f fileSessions) save(_ context.Context, w workspace, to *packer) error {
	err := packFiles(f.layout, w, to)
	if err == nil && to.files == 0 {
		return w.newFailure(LostSession, "")
	}
	return err
}

func (f fileSessions) restore(_ context.Context, w workspace, from archive) error {
	if len(from.names) == 0 {
		return damagedArchive(errors.New("it is empty"))
	}
	return unpackFiles(f.layout, w, from)
}

// restoreNothing leaves it to the program to tell whether it has the session.
func (fileSessions) restoreNothing(workspace) error { return nil }

func (f fileSessions) isStored(w workspace) bool {
	store, err := w.openStore()
	if err != nil {
		return false
	}
	defer store.Close()
	return len(f.layout.sessionFiles(store, w)) > 0
}

func packFiles(l layout, w workspace, to *packer) error {
	store, err := w.openStore()
	if err != nil {
		return err
	}
	defer store.Close()
	files := l.sessionFiles(store, w)
	// Of copies left under several working folders, the newest counts.
	slices.SortStableFunc(files, func(a, b sessionFile) int { return b.modified.Compare(a.modified) })
	saved := map[string]bool{}
	for _, file := range files {
		if saved[file.name] || !l.owns(w.Ref, file.name) {
			continue
		}
		saved[file.name] = true
		if err := to.add(store, file.path, file.name); err != nil {
			return err
		}
	}
	return nil
}

func unpackFiles(l layout, w workspace, from archive) error {
	for _, name := range from.names {
		if !l.owns(w.Ref, name) {
			return damagedArchive(fmt.Errorf("it holds %q, which is no part of the session", name))
		}
	}
	store, err := w.openStore()
	if err != nil {
		return err
	}
	defer store.Close()
	if err := removeFiles(l, w); err != nil {
		return err
	}
	return from.each(func(name string, mode os.FileMode, content io.Reader) error {
		dir, err := l.folderFor(store, w, name)
		if err != nil {
			return err
		}
		return replaceFile(store, path.Join(dir, name), content, mode)
	})
}

func removeFiles(l layout, w workspace) error {
	store, err := w.openStore()
	if err != nil {
		return err
	}
	defer store.Close()
	for _, file := range l.sessionFiles(store, w) {
		if err := store.Remove(file.path); err != nil {
			return err
		}
	}
	return nil
}

func (f fileSessions) latest(_ context.Context, w workspace) (Found, error) {
	if _, err := os.Stat(w.onHost(w.storePath())); errors.Is(err, fs.ErrNotExist) {
		return Found{}, ErrNoSession
	}
	store, err := w.openStore()
	if err != nil {
		return Found{}, err
	}
	defer store.Close()
	return w.newest(f.layout.folderSessions(store, w))
}

func (w workspace) newest(sessions []Found) (Found, error) {
	sessions = slices.DeleteFunc(sessions, func(s Found) bool { return w.CheckRef(s.Ref) != nil })
	if len(sessions) == 0 {
		return Found{}, ErrNoSession
	}
	return slices.MaxFunc(sessions, func(a, b Found) int { return a.At.Compare(b.At) }), nil
}

// subfolders lists the real folders in dir; none if it cannot be read.
func subfolders(store *os.Root, dir string) []string {
	if info, err := store.Stat(dir); err != nil || !info.IsDir() {
		return nil
	}
	entries, _ := fs.ReadDir(store.FS(), dir)
	var dirs []string
	for _, entry := range entries {
		if entry.IsDir() {
			dirs = append(dirs, path.Join(dir, entry.Name()))
		}
	}
	return dirs
}

// filesAt lists the regular files at or below dir/name, named relative to dir.
// It follows no link.
func filesAt(store *os.Root, dir, name string) []sessionFile {
	at := path.Join(dir, name)
	info, err := store.Lstat(at)
	switch {
	case err != nil:
		return nil
	case info.Mode().IsRegular():
		return []sessionFile{{path: at, name: name, modified: info.ModTime()}}
	case !info.IsDir():
		return nil
	}
	entries, _ := fs.ReadDir(store.FS(), at)
	var files []sessionFile
	for _, entry := range entries {
		files = append(files, filesAt(store, dir, path.Join(name, entry.Name()))...)
	}
	return files
}

// eachLine reads a session file with the same bound on lines as a run's output.
func eachLine(store *os.Root, path string, handle func(line []byte) (more bool)) {
	file, err := openRegular(store, path)
	if err != nil {
		return
	}
	defer file.Close()
	more := true
	lines := &lineWriter{handle: func(line []byte) { more = more && handle(line) }}
	for rest := io.LimitReader(file, maxUnpackedBytes); more && err == nil; {
		_, err = io.CopyN(lines, rest, 32<<10)
	}
	lines.flush()
}

// readHeader decodes a session file's first line, leaving header empty if it cannot.
func readHeader(store *os.Root, path string, header any) {
	eachLine(store, path, func(line []byte) bool {
		decode(line, header)
		return false
	})
}

// eachSessionLine reads those files of a session that are not a subagent's.
func (w workspace) eachSessionLine(l layout, ref string, handle func(line []byte)) {
	if w.Ref = ref; ref == "" {
		return
	}
	store, err := w.openStore()
	if err != nil {
		return
	}
	defer store.Close()
	for _, file := range l.sessionFiles(store, w) {
		if path.Dir(file.name) != "." {
			continue
		}
		eachLine(store, file.path, func(line []byte) bool {
			handle(line)
			return true
		})
	}
}

// eachWholeLine is eachLine for work that must miss no line, however long.
func eachWholeLine(store *os.Root, path string, handle func(line []byte) error) error {
	file, err := openRegular(store, path)
	if err != nil {
		return err
	}
	defer file.Close()
	if info, err := file.Stat(); err == nil && info.Size() > maxUnpackedBytes {
		return ErrTooLarge
	}
	for lines := bufio.NewReader(file); ; {
		line, err := lines.ReadBytes('\n')
		if err != nil && !errors.Is(err, io.EOF) {
			return err
		}
		if len(line) == 0 {
			return nil
		}
		if err := handle(bytes.TrimSuffix(line, []byte("\n"))); err != nil {
			return err
		}
	}
}

// rewriteLines replaces a file in one step. Lines for which edit returns nil are left out.
func rewriteLines(store *os.Root, name string, edit func(line []byte) []byte) error {
	draft := path.Join(path.Dir(name), ".reprise-draft")
	reader, writer := io.Pipe()
	defer reader.Close()
	go func() {
		writer.CloseWithError(eachWholeLine(store, name, func(line []byte) (err error) {
			if line = edit(line); line != nil {
				_, err = writer.Write(append(line, '\n'))
			}
			return err
		}))
	}()
	if err := replaceFile(store, draft, reader, 0o600); err != nil {
		return errors.Join(err, store.RemoveAll(draft))
	}
	return store.Rename(draft, name)
}
