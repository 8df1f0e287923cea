package laptop

import (
	"context"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/reprise-bot/reprise/internal/api/wire"
)

// A worktree's own folders in .reprise.local.
const (
	taskDir     = "task"
	scratchDir  = "scratch"
	childrenDir = "children"
)

// furnish gives a worktree its .reprise.local. It overwrites nothing but the index page.
func (c *checkout) furnish(ctx context.Context, tasks index) error {
	from, to := filepath.Join(c.MainDir, localDir), filepath.Join(c.Dir, localDir)
	if err := refuseTracked(ctx, c.Dir); err != nil {
		return err
	}
	if err := c.Exclude(ctx, "/"+localDir+"/"); err != nil {
		return err
	}
	left := []string{taskDir, scratchDir, childrenDir, indexDir, indexPage, tokenFile}
	if err := copyMissing(from, to, func(name string) bool { return slices.Contains(left, name) }); err != nil {
		return fmt.Errorf("copying %s: %w", localDir, err)
	}
	if link := filepath.Join(to, indexDir); !exists(link) {
		if err := os.Symlink(filepath.Join(from, indexDir), link); err != nil {
			return fmt.Errorf("linking the index: %w", err)
		}
	}
	return tasks.writePage(ctx, c, c.Dir)
}

// copyMissing copies the files, links and folders that the target lacks, with their modes.
func copyMissing(from, to string, skip func(name string) bool) error {
	return fs.WalkDir(os.DirFS(from), ".", func(name string, entry fs.DirEntry, err error) error {
		source, target := filepath.Join(from, name), filepath.Join(to, name)
		switch {
		case err != nil:
			return err
		case skip(name) && entry.IsDir():
			return fs.SkipDir
		case entry.IsDir():
			return os.MkdirAll(target, 0o700)
		case skip(name) || exists(target):
			return nil
		case entry.Type() == fs.ModeSymlink:
			destination, err := os.Readlink(source)
			if err != nil {
				return err
			}
			return os.Symlink(destination, target)
		case entry.Type().IsRegular():
			return copyFile(source, target)
		default:
			return nil
		}
	})
}

func copyFile(source, target string) error {
	info, err := os.Stat(source)
	if err != nil {
		return err
	}
	data, err := os.ReadFile(source)
	if err != nil {
		return err
	}
	return os.WriteFile(target, data, info.Mode().Perm())
}

// remove takes back a worktree that has only just been added, and so holds nothing of the person's.
func (c *checkout) remove(ctx context.Context) error {
	branch, err := c.branch(ctx)
	if err != nil {
		return err
	}
	main := gitIn(c.MainDir)
	if err := main.Run(ctx, "worktree", "remove", "--force", "--", c.Dir); err != nil {
		return err
	}
	_ = os.Remove(filepath.Dir(c.Dir)) // unless it holds others
	return main.Run(ctx, "branch", "--quiet", "-D", "--", branch)
}

// holds reports whether the working tree has all of the files that the server has saved.
func (c *checkout) holds(ctx context.Context, saved wire.Revision) (bool, error) {
	if saved.Commit == "" {
		return true, nil
	}
	return c.Holds(ctx, saved.Commit)
}
