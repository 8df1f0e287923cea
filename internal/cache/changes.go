package cache

import (
	"io/fs"
	"maps"
	"path/filepath"
	"slices"
)

// Snapshot is what a folder held, by path.
type Snapshot map[string]stamp

type stamp struct {
	mode           fs.FileMode
	size, modified int64
}

func stampOf(entry fs.DirEntry) (stamp, error) {
	if entry.IsDir() {
		return stamp{mode: fs.ModeDir}, nil
	}
	info, err := entry.Info()
	if err != nil {
		return stamp{}, err
	}
	return stamp{info.Mode(), info.Size(), info.ModTime().UnixNano()}, nil
}

func walk(dir string, visit func(name string, s stamp) error) error {
	return filepath.WalkDir(dir, func(full string, entry fs.DirEntry, err error) error {
		if err != nil || full == dir {
			return err
		}
		s, err := stampOf(entry)
		if err != nil {
			return err
		}
		return visit(full[len(dir)+1:], s)
	})
}

// Look takes a snapshot of dir, which must be a clean path.
func Look(dir string) (Snapshot, error) {
	snapshot := Snapshot{}
	return snapshot, walk(dir, func(name string, s stamp) error {
		snapshot[name] = s
		return nil
	})
}

// Changes are paths in order. A new folder stands for all that it holds.
type Changes struct{ Written, Removed []string }

// Changes compares dir with its earlier snapshot.
func (before Snapshot) Changes(dir string) (c Changes, err error) {
	unseen := maps.Clone(before)
	err = walk(dir, func(name string, now stamp) error {
		delete(unseen, name)
		if old, existed := before[name]; existed && old == now {
			return nil
		}
		c.Written = append(c.Written, name)
		if now.mode.IsDir() {
			return fs.SkipDir
		}
		return nil
	})
	c.Removed = slices.Sorted(maps.Keys(unseen))
	return c, err
}

// Has reports whether there was something at that path.
func (before Snapshot) Has(name string) bool {
	_, ok := before[name]
	return ok
}
