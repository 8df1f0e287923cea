package workplace

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"

	"github.com/reprise-bot/reprise/internal/cache"
	"github.com/reprise-bot/reprise/internal/folder"
	"github.com/reprise-bot/reprise/internal/sandbox"
	"github.com/reprise-bot/reprise/internal/worktree"
)

// A setup is trusted if nothing in its view can have come from an agent or a fork. Only then does it
// get setup_env and any public host, and only then may it fill the cache.

// apartSlug names the tree of a trusted setup that is no task's. No task's slug starts with a dot.
const apartSlug = ".setup"

// prepareTrusted sets up the task's own tree. With no entry, it fills the cache from that.
func (s *setup) prepareTrusted(ctx context.Context, tree *worktree.Fresh, c *cache.Cache, entry *cache.Entry) error {
	err := withEmptyHome(ctx, s.run.Home, func() error { return s.runTrusted(ctx, tree, c, entry, s.places.Caches.Limit > 0 && c.Owned()) })
	c.Release()
	shared := len(s.cell.policy.Writable) > 0 && s.cell.sandbox.Status().Kind != sandbox.None
	if _, failed := errors.AsType[*scriptError](err); !failed || !shared {
		return err
	}
	if err := errors.Join(tree.CheckOut(ctx), s.Repeat(ctx)); err != nil {
		return err
	}
	s.run.Log.Notice("The setup command needs a folder of runner.sandbox_write. Agents can write there, so it is not trusted and not cached.")
	return nil
}

// fillApart runs a trusted setup for the sake of a tree that cannot have one. It returns no entry if
// that fails, and the task goes on: it may be the one that mends the default branch.
func (s *setup) fillApart(ctx context.Context, c *cache.Cache) (*cache.Entry, error) {
	m := *s.managed
	m.run.Home, m.notes = c.Scratch(), nil
	m.cell = s.places.treeCell(m.run.Board.ID, apartSlug, m.run.Home, m.run.Network)
	m.task.Slug, m.task.Exec, m.task.Env = apartSlug, m.cell.runGit, m.scriptEnv()
	tree := s.repo.mirror.Apart(m.task)
	if err := errors.Join(folder.RemoveAll(m.run.Home), os.Mkdir(m.run.Home, 0o700)); err != nil {
		return nil, err
	}
	s.run.Log.Notice("This runner has no cache for the board, so setup runs on the default branch first.")
	err := m.newSetup().runTrusted(ctx, tree, c, nil, true)
	s.notes = append(s.notes, m.notes...)
	if err := errors.Join(context.Cause(ctx), tree.Remove(), folder.RemoveAll(m.run.Home)); err != nil {
		return nil, err
	}
	if failed, ok := errors.AsType[*scriptError](err); ok {
		err = fmt.Errorf("exit status %d, and the run's log has its output", failed.exitCode)
	}
	if err != nil {
		s.note("The setup command failed on the default branch, so this tree began without the board's cache", err)
		return nil, nil //nolint:nilerr // it has been said
	}
	return s.current(ctx, c.Entry())
}

// runTrusted needs an empty home, also for the checkout, in which git would obey an agent's settings there.
// That home starts as the entry's, if there is one.
func (s *setup) runTrusted(ctx context.Context, tree *worktree.Fresh, c *cache.Cache, entry *cache.Entry, keep bool) (err error) {
	if err := tree.CheckOut(ctx); err != nil {
		return err
	}
	if entry != nil {
		if err := s.copyHome(ctx, c); err != nil {
			return err
		}
		keep = false
	}
	if keep {
		defer s.noteOutcome(ctx, c)
	} else {
		c.Release()
	}
	var before *treeState
	if len(s.run.Board.SetupEnv) > 0 || keep && len(s.key) > 0 {
		if before, err = lookAtTree(ctx, tree); err != nil {
			return err
		}
	}
	err = s.run.Network.Trusted(ctx, func(exit *sandbox.Exit) error {
		return s.runScriptIn(ctx, s.trustedCell(exit), s.run.Board.SetupEnv, setupCommand, s.script)
	})
	if err != nil {
		// Half a setup is of no use, and may hold secrets.
		return errors.Join(err, tree.Remove())
	}
	if err := s.removeSecrets(ctx, tree, before); err != nil {
		return errors.Join(err, tree.Remove())
	}
	if keep {
		if err := s.fill(ctx, c, tree, before); err != nil {
			s.note("The setup command's results could not be cached", err)
		}
	}
	return context.Cause(ctx)
}

// noteOutcome tells the tasks that wait for the cache whether an attempt to fill it was in vain.
func (s *setup) noteOutcome(ctx context.Context, c *cache.Cache) {
	if entry, _ := s.current(ctx, c.Entry()); entry != nil && entry.Size <= s.places.Caches.Limit {
		c.NoteMiss("")
	} else if ctx.Err() == nil {
		c.NoteMiss(s.attempt())
	}
}

// trustedCell lacks what agents can write. A setup that writes there should fail, and so run again
// with it, unless it could then do nothing: its writes are thrown away instead.
func (s *setup) trustedCell(exit *sandbox.Exit) cell {
	c, shared := s.cell, s.cell.policy.Writable
	c.policy.Exit, c.policy.Writable = exit, nil
	c.policy.ReadOnly = slices.DeleteFunc(slices.Clone(c.policy.ReadOnly), func(path string) bool { return folder.Under(path, shared...) })
	if s.needsTrust() {
		c.policy.Scratch = shared
	} else {
		c.policy.Hidden = slices.Concat(c.policy.Hidden, shared)
	}
	return c
}

const asideSuffix = ".aside"

// withEmptyHome runs f with an empty folder in the home's place. If f succeeds, the home then also has what it left.
func withEmptyHome(ctx context.Context, home string, f func() error) error {
	aside := home + asideSuffix
	if err := os.Rename(home, aside); err != nil {
		return err
	}
	err := os.Mkdir(home, 0o700)
	if err == nil {
		err = f()
	}
	if err == nil && os.Remove(aside) != nil { // it is not empty
		_, err = cache.Copy(ctx, aside, home, ".")
	}
	return errors.Join(err, recoverHome(home))
}

// recoverHome ends a withEmptyHome, also one that a crash cut short with secrets lying about.
func recoverHome(home string) error {
	aside := home + asideSuffix
	if _, err := os.Stat(aside); errors.Is(err, os.ErrNotExist) {
		return nil
	}
	if err := folder.RemoveAll(home); err != nil {
		return err
	}
	return os.Rename(aside, home)
}
