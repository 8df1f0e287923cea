// Package folder reads and writes in folders that an agent may have filled with links.
package folder

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
)

// In runs f on dir. No link can lead its operations out of there.
func In(dir string, f func(*os.Root) error) error {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer root.Close()
	return f(root)
}

// ReplaceFile writes a plain file at name, after [Clear].
func ReplaceFile(root *os.Root, name string, data []byte) error {
	if err := Clear(root, name); err != nil {
		return err
	}
	return root.WriteFile(name, data, 0o600)
}

// Append adds text to the end of a file.
func Append(root *os.Root, name, text string) error {
	f, err := root.OpenFile(name, os.O_WRONLY|os.O_APPEND, 0)
	if err != nil {
		return err
	}
	_, err = f.WriteString(text)
	return errors.Join(err, f.Close())
}

// Prune removes a file or an empty folder, and then the folders that this leaves empty.
func Prune(root *os.Root, name string) {
	for name != "." && root.Remove(name) == nil {
		name = path.Dir(name)
	}
}

// Clear makes room for a file: it removes what is at name, and makes real folders of all on the way to it.
func Clear(root *os.Root, name string) error {
	name = path.Clean(name)
	parts := strings.Split(name, "/")
	for i := 1; i < len(parts); i++ {
		dir := path.Join(parts[:i]...)
		if info, err := root.Lstat(dir); err == nil && info.IsDir() {
			continue
		}
		if err := errors.Join(root.RemoveAll(dir), root.Mkdir(dir, 0o755)); err != nil {
			return err
		}
	}
	return root.RemoveAll(name)
}

// RemoveAll is os.RemoveAll, also for read-only folders such as Go's module cache.
func RemoveAll(dir string) error {
	if os.RemoveAll(dir) == nil {
		return nil
	}
	err := filepath.WalkDir(dir, func(name string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() {
			return os.Chmod(name, 0o700)
		}
		return err
	})
	return errors.Join(err, os.RemoveAll(dir))
}

// Under reports whether name is one of paths or lies inside one.
func Under(name string, paths ...string) bool {
	return slices.ContainsFunc(paths, func(p string) bool { return name == p || strings.HasPrefix(name, p+"/") })
}

// CheckPath says why name cannot be a file of a working tree.
func CheckPath(name string) error {
	clean := path.Clean(name)
	if !fs.ValidPath(clean) || clean == "." || strings.ContainsAny(name, "\x00\r\n") ||
		slices.Contains(strings.Split(strings.ToLower(clean), "/"), ".git") {
		return fmt.Errorf("invalid path %q: it must lie inside the tree and outside .git", name)
	}
	return nil
}

const maxNamed = 20

// Names lists paths for a message, and only counts them past the first few.
func Names(paths []string) string {
	names := strings.Join(paths[:min(len(paths), maxNamed)], ", ")
	if more := len(paths) - maxNamed; more > 0 {
		names += fmt.Sprintf(" and %d more", more)
	}
	return names
}

// IsEmpty reports whether dir holds nothing, or is not there.
func IsEmpty(root *os.Root, dir string) bool {
	entries, _ := fs.ReadDir(root.FS(), dir)
	return len(entries) == 0
}
