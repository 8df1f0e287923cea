// Package clone works in a person's own clone: it makes checkpoints there, and worktrees from them.
package clone

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/reprise-bot/reprise/internal/checkpoint"
	"github.com/reprise-bot/reprise/internal/git"
)

// continuesRef names, for each worktree, the checkpoint that was last unpacked or made there.
const continuesRef = "refs/worktree/reprise-checkpoint"

// Clone is a person's own clone, or a worktree of it. Git runs with their settings and credentials.
type Clone struct {
	Dir     string // the top of this working tree
	MainDir string // the top of the clone that it belongs to; Dir, unless this is an added worktree
	// Remote is the name, URL or path of the board's repository. It starts as "origin".
	Remote string

	repo   git.Repo
	gitDir string
}

// Open opens the clone that holds dir.
func Open(ctx context.Context, dir string) (_ *Clone, err error) {
	defer wrap(&err, "opening clone")
	c := &Clone{Remote: "origin", repo: git.Repo{Dir: dir, Env: git.UserEnv(), Exec: git.Unconfined}}
	if c.Dir, err = c.repo.Line(ctx, "rev-parse", "--show-toplevel"); err != nil {
		return nil, err
	}
	c.repo.Dir = c.Dir
	if c.gitDir, err = c.repo.Line(ctx, "rev-parse", "--absolute-git-dir"); err != nil {
		return nil, err
	}
	all, err := c.Worktrees(ctx)
	if err != nil {
		return nil, err
	}
	c.MainDir = all[0].Path
	return c, nil
}

// RemoteURL returns the address behind Remote.
func (c *Clone) RemoteURL(ctx context.Context) (string, error) {
	return c.repo.Line(ctx, "ls-remote", "--get-url", "--", c.Remote)
}

// WithoutHooks returns the clone for work on files that nobody has vouched for, which could be its hooks.
func (c *Clone) WithoutHooks() *Clone {
	inert := *c
	inert.repo = c.repo.Inert()
	return &inert
}

// WriteStatus writes .reprise/status.md: phase as front matter, then body.
func (c *Clone) WriteStatus(phase, body string) error {
	return checkpoint.WriteStatus(c.Dir, phase, body)
}

// Exclude adds a pattern to the clone's info/exclude, unless it is there.
func (c *Clone) Exclude(ctx context.Context, pattern string) (err error) {
	defer wrap(&err, "excluding "+pattern)
	name, err := c.gitPath(ctx, "info/exclude")
	if err != nil {
		return err
	}
	old, err := os.ReadFile(name)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	for line := range strings.Lines(string(old)) {
		if strings.TrimSpace(line) == pattern {
			return nil
		}
	}
	if len(old) > 0 && old[len(old)-1] != '\n' {
		old = append(old, '\n')
	}
	if err := os.MkdirAll(filepath.Dir(name), 0o755); err != nil {
		return err
	}
	return os.WriteFile(name, append(old, pattern+"\n"...), 0o644)
}

func (c *Clone) gitPath(ctx context.Context, name string) (string, error) {
	return c.repo.Line(ctx, "rev-parse", "--path-format=absolute", "--git-path", name)
}

func wrap(err *error, activity string) {
	if *err != nil {
		*err = fmt.Errorf("%s: %w", activity, *err)
	}
}
