package worktree

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/gofrs/flock"
)

// A mirror is packed anew when it has this many packs, or when what lies outside
// the largest is this large and a tenth of the whole.
const (
	untidyPacks = 20
	untidyBytes = 4 << 20
)

// lfsLifetime is how long a mirror keeps the contents of an LFS file. They can be fetched again.
const lfsLifetime = 30 * 24 * time.Hour

// Tidy packs and prunes the mirrors in a board's folder, where that is due.
func Tidy(ctx context.Context, boardDir string) error {
	modules, _ := filepath.Glob(filepath.Join(boardDir, modulesDir, "*"))
	var errs []error
	for _, dir := range append(modules, boardDir) {
		if err := tidy(ctx, dir); err != nil {
			errs = append(errs, fmt.Errorf("tidying the mirror in %s: %w", dir, err))
		}
	}
	return errors.Join(errs...)
}

func tidy(ctx context.Context, dir string) error {
	repo := bareRepo(dir).WithConfig("gc.autoDetach", "false").WithConfig("repack.writeBitmaps", "false")
	if due, err := untidy(filepath.Join(repo.Dir, "objects")); err != nil || !due {
		return err
	}
	lock := flock.New(filepath.Join(dir, useLock))
	defer lock.Close()
	alone, err := lock.TryLock()
	if err != nil {
		return err
	}
	if !alone {
		// A run may hold objects that no ref points at, and packing refs would get in its way.
		return repo.WithConfig("gc.packRefs", "false").Run(ctx, "gc", "--auto", "--quiet")
	}
	return errors.Join(repo.Run(ctx, "gc", "--quiet", "--prune=now"), walkFiles(filepath.Join(repo.Dir, "lfs"), func(name string, info fs.FileInfo) {
		if time.Since(info.ModTime()) > lfsLifetime {
			_ = os.Remove(name)
		}
	}))
}

func untidy(objects string) (bool, error) {
	var packs int
	var total, largest int64
	err := walkFiles(objects, func(name string, info fs.FileInfo) {
		switch {
		case strings.HasSuffix(name, ".pack"):
			packs, total, largest = packs+1, total+info.Size(), max(largest, info.Size())
		case filepath.Ext(name) == "":
			total += max(info.Size(), 4<<10) // a loose object takes a block
		}
	})
	return packs >= untidyPacks || total-largest >= max(untidyBytes, total/10), err
}

// walkFiles visits the files under dir, less those that vanish meanwhile.
func walkFiles(dir string, visit func(string, fs.FileInfo)) error {
	return filepath.Walk(dir, func(name string, info fs.FileInfo, err error) error {
		if errors.Is(err, fs.ErrNotExist) {
			return nil
		}
		if err == nil && !info.IsDir() {
			visit(name, info)
		}
		return err
	})
}
