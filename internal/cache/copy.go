package cache

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path"
	"runtime"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"
)

// Copy lays these paths of one folder over another, and returns their size. It keeps modes, times and
// symbolic links, and follows none out of either folder: the target may be an agent's. File systems
// that can share blocks between copies do so.
func Copy(ctx context.Context, to, from string, paths ...string) (size int64, err error) {
	if err := os.MkdirAll(to, 0o700); err != nil {
		return 0, err
	}
	source, err := os.OpenRoot(from)
	if err != nil {
		return 0, err
	}
	defer source.Close()
	target, err := os.OpenRoot(to)
	if err != nil {
		return 0, err
	}
	defer target.Close()
	c := &copier{spare: make(chan struct{}, 2*runtime.GOMAXPROCS(0))}
	for _, name := range paths {
		if err := target.MkdirAll(path.Dir(name), 0o755); err != nil {
			return 0, err
		}
	}
	err = c.each(ctx, target, source, paths)
	return c.size.Load(), err
}

type copier struct {
	spare chan struct{} // bounds the goroutines, across all depths
	size  atomic.Int64
}

func (c *copier) each(ctx context.Context, to, from *os.Root, names []string) error {
	var others errgroup.Group
	for _, name := range names {
		info, err := from.Lstat(name)
		switch {
		case err != nil:
		case ctx.Err() != nil:
			err = context.Cause(ctx)
		case info.Mode().IsRegular():
			err = c.file(to, from, name, info)
		case info.Mode().Type() == fs.ModeSymlink:
			err = link(to, from, name)
		case info.IsDir():
			select {
			case c.spare <- struct{}{}:
				others.Go(func() error {
					defer func() { <-c.spare }()
					return c.folder(ctx, to, from, name, info)
				})
			default:
				err = c.folder(ctx, to, from, name, info)
			}
		}
		if err != nil {
			return errors.Join(err, others.Wait())
		}
	}
	return others.Wait()
}

func (c *copier) folder(ctx context.Context, to, from *os.Root, name string, info fs.FileInfo) error {
	if old, err := to.Lstat(name); err == nil && old.IsDir() {
		if err := to.Chmod(name, 0o700); err != nil { // as in Go's module cache, it may be read-only
			return err
		}
	} else if err := replacing(to, name, func() error { return to.Mkdir(name, 0o700) }); err != nil {
		return err
	}
	source, err := from.OpenRoot(name)
	if err != nil {
		return err
	}
	defer source.Close()
	target, err := to.OpenRoot(name)
	if err != nil {
		return err
	}
	defer target.Close()
	names, err := list(source, ".")
	if err != nil {
		return err
	}
	if err := c.each(ctx, target, source, names); err != nil {
		return err
	}
	return to.Chmod(name, info.Mode().Perm())
}

func (c *copier) file(to, from *os.Root, name string, info fs.FileInfo) error {
	source, err := from.Open(name)
	if err != nil {
		return err
	}
	defer source.Close()
	var target *os.File
	err = replacing(to, name, func() (err error) {
		target, err = to.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, info.Mode().Perm())
		return err
	})
	if err != nil {
		return err
	}
	size, err := io.Copy(target, source)
	c.size.Add(size)
	return errors.Join(err, target.Close(), to.Chtimes(name, time.Time{}, info.ModTime()))
}

func link(to, from *os.Root, name string) error {
	target, err := from.Readlink(name)
	if err != nil {
		return err
	}
	return replacing(to, name, func() error { return to.Symlink(target, name) })
}

// replacing creates something in the place of whatever is there, which is never written through.
func replacing(root *os.Root, name string, create func() error) error {
	if err := create(); !errors.Is(err, fs.ErrExist) {
		return err
	}
	if err := root.RemoveAll(name); err != nil {
		return err
	}
	return create()
}

func list(root *os.Root, name string) ([]string, error) {
	dir, err := root.Open(name)
	if err != nil {
		return nil, err
	}
	defer dir.Close()
	return dir.Readdirnames(0)
}
