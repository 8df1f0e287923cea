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

// ReplaceFile writes a plain file at name. Links at name or on the way to it are removed.
func ReplaceFile(root *os.Root, name string, data []byte) error {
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
	if err := root.RemoveAll(name); err != nil {
		return err
	}
	return root.WriteFile(name, data, 0o600)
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
