// Package cache keeps what a board's trusted setup left in its home and its tree, so that the
// board's other trees need not download or build it again. Everything leaves as a copy, so
// nothing that a task writes can come back.
package cache

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/gofrs/flock"

	"github.com/reprise-bot/reprise/internal/folder"
	"github.com/reprise-bot/reprise/internal/git"
	"github.com/reprise-bot/reprise/internal/retry"
)

// What a board's folder holds. The entry is written last and removed first.
const (
	entryFile = "entry.json" // modified when it was last used
	homeDir   = "home"
	treeDir   = "tree"
)

const lockPoll = 20 * time.Millisecond

// Store holds the caches of one runner.
type Store struct {
	Dir   string
	Limit int64 // in bytes, for all of them
}

// Entry describes a board's cache.
type Entry struct {
	Inputs string    `json:"inputs"` // a hash of what setup was given, apart from the repository
	Commit string    `json:"commit"` // at which it ran
	Made   time.Time `json:"made"`
	Size   int64     `json:"size"`
	// Results is set if they can stand in for running setup.
	Results *Results `json:"results,omitempty"`
}

// Results are what setup did to its tree.
type Results struct {
	Paths    []string      `json:"paths"`    // that it made or changed
	Settings []git.Setting `json:"settings"` // that it added to .git/config
}

// Cache is one board's. Read it after Share or Own, and write it after Own.
type Cache struct {
	dir  string
	lock *flock.Flock
}

// Open returns a board's cache, which may be empty.
func (s Store) Open(boardID string) (*Cache, error) {
	dir := filepath.Join(s.Dir, boardID)
	return &Cache{dir: dir, lock: flock.New(dir + ".lock")}, os.MkdirAll(s.Dir, 0o700)
}

// Share keeps the cache as it is until Release. It waits for that only while patient says so.
func (c *Cache) Share(ctx context.Context, patient func() bool) (ok bool, err error) {
	return await(ctx, c.lock.TryRLock, patient)
}

// Own is Share, but keeps all others out. It gives up a share first.
func (c *Cache) Own(ctx context.Context, patient func() bool) (ok bool, err error) {
	c.Release()
	return await(ctx, c.lock.TryLock, patient)
}

func await(ctx context.Context, try func() (bool, error), patient func() bool) (bool, error) {
	for ; ctx.Err() == nil; retry.Sleep(ctx, lockPoll) {
		if ok, err := try(); ok || err != nil || !patient() {
			return ok, err
		}
	}
	return false, context.Cause(ctx)
}

// Owned reports whether Own holds.
func (c *Cache) Owned() bool { return c.lock.Locked() }

// NoteMiss records that an attempt to fill the cache, which mark stands for, left nothing to keep. With "" it forgets that.
func (c *Cache) NoteMiss(mark string) {
	_ = os.WriteFile(c.dir+".missed", []byte(mark), 0o600) // it only spares others a wait
}

// Missed reports whether the last attempt was that one, and missed.
func (c *Cache) Missed(mark string) bool {
	last, _ := os.ReadFile(c.dir + ".missed")
	return string(last) == mark
}

// Release may be called more than once.
func (c *Cache) Release() { _ = c.lock.Unlock() }

// Entry returns nil if the cache is empty.
func (c *Cache) Entry() (e *Entry) {
	if data, err := os.ReadFile(filepath.Join(c.dir, entryFile)); err != nil || json.Unmarshal(data, &e) != nil {
		return nil
	}
	return e
}

// Scratch returns a path that is the owner's to use and to remove.
func (c *Cache) Scratch() string { return c.dir + ".scratch" }

// Fill replaces the cache with these paths of a home, and with the entry's results from a tree.
func (c *Cache) Fill(ctx context.Context, e *Entry, home string, homePaths []string, tree string) (err error) {
	if err := c.Clear(); err != nil {
		return err
	}
	defer func() {
		if err != nil {
			err = errors.Join(err, c.Clear())
		}
	}()
	if e.Size, err = Copy(ctx, filepath.Join(c.dir, homeDir), home, homePaths...); err != nil {
		return err
	}
	if e.Results != nil {
		size, err := Copy(ctx, filepath.Join(c.dir, treeDir), tree, e.Results.Paths...)
		if e.Size += size; err != nil {
			return err
		}
	}
	data, err := json.Marshal(e)
	if err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(c.dir, entryFile), data, 0o600)
}

// CopyHome lays the cached home over a task's.
func (c *Cache) CopyHome(ctx context.Context, home string) error {
	_ = os.Chtimes(filepath.Join(c.dir, entryFile), time.Time{}, time.Now()) // it only decides which cache goes first
	return c.copyOut(ctx, home, homeDir, ".")
}

// CopyResults lays the files of the entry's results over a tree.
func (c *Cache) CopyResults(ctx context.Context, r *Results, tree string) error {
	return c.copyOut(ctx, tree, treeDir, r.Paths...)
}

// copyOut forgets a cache that has lost files, so that the next run makes it anew.
func (c *Cache) copyOut(ctx context.Context, to, part string, paths ...string) error {
	_, err := Copy(ctx, to, filepath.Join(c.dir, part), paths...)
	if errors.Is(err, os.ErrNotExist) {
		err = errors.Join(err, os.RemoveAll(filepath.Join(c.dir, entryFile)))
	}
	if err != nil {
		return fmt.Errorf("copying the board's cache: %w", err)
	}
	return nil
}

// Clear empties the cache.
func (c *Cache) Clear() error {
	if err := os.RemoveAll(filepath.Join(c.dir, entryFile)); err != nil {
		return err
	}
	return folder.RemoveAll(c.dir)
}

// Trim removes caches until the rest fit the limit: any that is too large by itself, and then those
// unused for longest. One that is in use stays until the next time.
func (s Store) Trim() (err error) {
	type found struct {
		*Cache
		size int64 // 0 for the remains of an interrupted Fill
		used time.Time
	}
	var caches []found
	locks, _ := filepath.Glob(filepath.Join(s.Dir, "*.lock"))
	for _, lock := range locks {
		c := found{Cache: &Cache{dir: lock[:len(lock)-len(".lock")], lock: flock.New(lock)}}
		if info, err := os.Stat(filepath.Join(c.dir, entryFile)); err == nil {
			c.used = info.ModTime()
		}
		if e := c.Entry(); e != nil {
			c.size = max(e.Size, 1)
		}
		caches = append(caches, c)
	}
	slices.SortFunc(caches, func(a, b found) int { return b.used.Compare(a.used) })
	room := s.Limit
	for _, c := range caches {
		if c.size > 0 && c.size <= room {
			room -= c.size
		} else if alone, _ := c.lock.TryLock(); alone {
			if c.size > 0 || c.Entry() == nil { // else it has just been filled
				err = errors.Join(err, c.Clear(), folder.RemoveAll(c.Scratch()))
			}
			c.Release()
		}
	}
	return err
}
