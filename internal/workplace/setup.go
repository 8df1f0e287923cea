package workplace

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/reprise-bot/reprise/internal/cache"
	"github.com/reprise-bot/reprise/internal/environ"
	"github.com/reprise-bot/reprise/internal/folder"
	"github.com/reprise-bot/reprise/internal/git"
	"github.com/reprise-bot/reprise/internal/worktree"
)

// cacheLifetime bounds how long a cache can lag behind what no key shows, such as the server's toolchains.
const cacheLifetime = 7 * 24 * time.Hour

// setup is the repository's setup command, with the board's cache. This file chooses how a new tree
// gets its results, and trusted.go runs the setups that may fill the cache.
type setup struct {
	*managed
	script string
	key    cache.Key
	likely func(name string) bool
}

func (m *managed) newSetup() *setup {
	return &setup{managed: m, script: m.repo.File.Setup, key: m.repo.File.CacheKey, likely: cache.LikelyInputs(m.repo.File.Setup)}
}

func (s *setup) Reads(name string) bool { return s.key.Covers(name) || s.likely(name) }

func (s *setup) Repeat(ctx context.Context) error { return s.runScript(ctx, setupCommand, s.script) }

func (s *setup) Prepare(ctx context.Context, tree *worktree.Fresh) error {
	c, err := s.places.Caches.Open(s.run.Board.ID)
	if err != nil {
		return err
	}
	err = s.prepare(ctx, tree, c)
	c.Release()
	if err := s.places.Caches.Trim(); err != nil {
		s.note("Old caches could not be removed", err)
	}
	if _, failed := errors.AsType[*scriptError](err); failed {
		return s.explain(err, tree.Trusted)
	}
	return err
}

// prepare releases the cache before any setup that does not fill it, so that others need not wait.
func (s *setup) prepare(ctx context.Context, tree *worktree.Fresh, c *cache.Cache) error {
	entry, err := s.findEntry(ctx, c, tree.Trusted)
	if err != nil {
		return err
	}
	if entry == nil && !tree.Trusted && c.Owned() && (s.needsTrust() || !c.Missed(s.attempt())) {
		if entry, err = s.fillApart(ctx, c); err != nil {
			return err
		}
	}
	results, err := s.resultsFor(ctx, entry, tree.Commit)
	if err != nil {
		return err
	}
	if results == nil && tree.Trusted {
		return s.prepareTrusted(ctx, tree, c, entry)
	}
	if err := tree.CheckOut(ctx); err != nil {
		return err
	}
	if entry != nil {
		if err := s.copyHome(ctx, c); err != nil {
			return err
		}
	}
	if results == nil {
		c.Release()
		return s.Repeat(ctx)
	}
	s.run.Log.Notice("The setup command is skipped: the cache has its results for these cache_key files.")
	return errors.Join(c.CopyResults(ctx, results, tree.Dir), tree.AddSettings(results.Settings))
}

func (s *setup) copyHome(ctx context.Context, c *cache.Cache) error {
	s.run.Log.Doing("Copying the board's cache")
	return c.CopyHome(ctx, s.run.Home)
}

// findEntry returns the cache's entry if that is current. If not, it owns the cache, unless waiting
// for that is of no use: setups that leave nothing to keep would run one at a time.
func (s *setup) findEntry(ctx context.Context, c *cache.Cache, trusted bool) (*cache.Entry, error) {
	if s.places.Caches.Limit == 0 && !s.needsTrust() {
		return nil, nil
	}
	attempt, say := s.attempt(), sync.OnceFunc(func() { s.run.Log.Doing("Waiting for another task's setup") })
	patient := func() bool {
		if c.Missed(attempt) && (trusted || !s.needsTrust()) {
			return false
		}
		say()
		return true
	}
	for _, lock := range []func(context.Context, func() bool) (bool, error){c.Share, c.Own} {
		if ok, err := lock(ctx, patient); !ok {
			return nil, err
		}
		if entry, err := s.current(ctx, c.Entry()); entry != nil || err != nil {
			return entry, err
		}
	}
	return nil, nil
}

// needsTrust reports whether other setups depend on a trusted one, for what only that can fetch.
func (s *setup) needsTrust() bool { return len(s.run.Board.SetupEnv) > 0 || s.run.Network.Offline }

// current returns the entry, unless a trusted setup would now do something else.
func (s *setup) current(ctx context.Context, entry *cache.Entry) (*cache.Entry, error) {
	if entry == nil || entry.Inputs != s.inputs() || time.Since(entry.Made) > cacheLifetime {
		return nil, nil
	}
	changed, known, err := s.repo.mirror.ChangedSince(ctx, entry.Commit, s.repo.mirror.DefaultTip())
	outdates := func(c git.Change) bool { return s.likely(c.Path) }
	if len(s.key) > 0 {
		outdates = s.spoils(entry)
	}
	if err != nil || !known || slices.ContainsFunc(changed, outdates) {
		return nil, err
	}
	return entry, nil
}

// resultsFor returns what can stand in for running setup at a commit, or nil.
func (s *setup) resultsFor(ctx context.Context, entry *cache.Entry, commit string) (*cache.Results, error) {
	if entry == nil || entry.Results == nil {
		return nil, nil
	}
	changed, _, err := s.repo.mirror.ChangedSince(ctx, entry.Commit, commit)
	if err != nil || slices.ContainsFunc(changed, s.spoils(entry)) {
		return nil, err
	}
	return entry.Results, nil
}

// spoils returns a test for a change after which the entry's results no longer hold.
func (s *setup) spoils(entry *cache.Entry) func(git.Change) bool {
	return func(c git.Change) bool {
		return s.key.Covers(c.Path) || c.Mode == git.ModeSubmodule && s.key.HasPattern() || collides(entry.Results, c.Path)
	}
}

// collides reports whether results would overwrite a file of the repository, or lead through it.
func collides(r *cache.Results, name string) bool {
	return r != nil && slices.ContainsFunc(r.Paths, func(made string) bool { return folder.Under(name, made) || folder.Under(made, name) })
}

// inputs stands for all that a trusted setup is given, apart from the repository.
func (s *setup) inputs() string {
	board, hash := s.run.Board, sha256.New()
	fmt.Fprintf(hash, "%q %q %q %q %q %q %q %t", s.script, s.key, slices.Sorted(slices.Values(board.Env)), slices.Sorted(slices.Values(board.SetupEnv)),
		board.Files, environ.Get(s.places.Environ, "PATH"), s.cell.sandbox.Status().Kind, s.run.Network.Offline)
	return fmt.Sprintf("%x", hash.Sum(nil))
}

// attempt stands for a trusted setup as it would run now.
func (s *setup) attempt() string { return s.inputs() + s.repo.mirror.DefaultTip() }

// explain adds to a failure what the command did not have, and its author may have counted on.
func (s *setup) explain(err error, trusted bool) error {
	switch unused := RegistrySettings(s.places.Environ); {
	case len(s.run.Board.SetupEnv) > 0 && !trusted:
		return fmt.Errorf("%w\nThis tree is not a new one of the default branch, so setup had the board's cache but not setup_env", err)
	case len(s.run.Board.SetupEnv) == 0 && len(unused) > 0:
		return fmt.Errorf("%w\nSetup does not get the server user's %s. If it needs a private registry, the operator can give it setup_env", err, folder.Names(unused))
	}
	return err
}
