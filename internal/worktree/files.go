package worktree

import (
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"
)

// inRoot runs f on dir. No link can lead its operations out of there.
func inRoot(dir string, f func(*os.Root) error) error {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer root.Close()
	return f(root)
}

// replaceFile writes a plain file at name. Links at name or on the way to it are removed.
func replaceFile(root *os.Root, name string, data []byte) error {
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

// removeLocks deletes the lock files that a killed git left in gitDir.
func removeLocks(gitDir string) error {
	return inRoot(gitDir, func(root *os.Root) error {
		return fs.WalkDir(root.FS(), ".", func(name string, entry fs.DirEntry, err error) error {
			switch {
			case err != nil:
				return err
			case name == "objects" && entry.IsDir():
				return fs.SkipDir
			case !entry.IsDir() && strings.HasSuffix(name, ".lock") && !strings.HasPrefix(name, scratchIndexPrefix):
				return root.RemoveAll(name)
			}
			return nil
		})
	})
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
