package agent

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"
)

// acpOrigin is saved with a session, and names the working folder in which it last worked.
const acpOrigin = ownFolder + "/session-folder"

// acpState is the storing half of the ACP driver: the paths in a home that hold the
// session, or patterns of them. They hold one at a time, since only the program could tell two apart.
type acpState []string

// ready clears the way for a new session. Of a saved one, it reports whether it last worked in another folder or has no files here.
func (s acpState) ready(w workspace) (displaced bool, err error) {
	if w.Ref == "" {
		return false, errors.Join(removeFiles(s, w), s.markFolder(w))
	}
	err = w.inHome(func(home *os.Root) error {
		var origin string
		eachLine(home, acpOrigin, func(dir []byte) bool {
			origin = string(dir)
			return false
		})
		displaced = origin != w.Dir || !s.hasFiles(home, w)
		return nil
	})
	return displaced, err
}

func (acpState) markFolder(w workspace) error { return w.writePrivate(acpOrigin, []byte(w.Dir)) }

func (s acpState) hasFiles(home *os.Root, w workspace) bool {
	return slices.ContainsFunc(s.sessionFiles(home, w), func(f sessionFile) bool { return f.name != acpOrigin })
}

func (s acpState) patterns() []string { return append([]string{acpOrigin}, s...) }

func (s acpState) sessionFiles(home *os.Root, _ workspace) (files []sessionFile) {
	for _, pattern := range s.patterns() {
		names, _ := fs.Glob(home.FS(), pattern) // a flawed pattern matches nothing
		for _, name := range names {
			files = append(files, filesAt(home, ".", name)...)
		}
	}
	slices.SortFunc(files, func(a, b sessionFile) int { return strings.Compare(a.name, b.name) })
	return slices.Compact(files) // one path may lie within another
}

func (s acpState) owns(_, name string) bool {
	for ; name != "."; name = path.Dir(name) {
		for _, pattern := range s.patterns() {
			if matches, _ := path.Match(pattern, name); matches {
				return true
			}
		}
	}
	return false
}

func (acpState) folderFor(*os.Root, workspace, string) (string, error) { return ".", nil }

func (s acpState) save(_ context.Context, w workspace, to *packer) error {
	return w.inHome(func(home *os.Root) error {
		if len(s) > 0 && !s.hasFiles(home, w) {
			return &Failure{Kind: LostSession, Message: "its home has no file under agents." + w.spec.Name + ".state"}
		}
		return packFiles(s, w, to)
	})
}

func (s acpState) restore(_ context.Context, w workspace, from archive) error {
	return unpackFiles(s, w, from)
}

// The program tells whether it has a session.
func (acpState) restoreNothing(workspace) error                   { return nil }
func (acpState) isStored(workspace) bool                          { return false }
func (acpState) latest(context.Context, workspace) (Found, error) { return Found{}, ErrNoSession }
