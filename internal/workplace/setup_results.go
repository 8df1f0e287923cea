package workplace

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/reprise-bot/reprise/internal/cache"
	"github.com/reprise-bot/reprise/internal/folder"
	"github.com/reprise-bot/reprise/internal/git"
	"github.com/reprise-bot/reprise/internal/worktree"
)

// This file decides what of a trusted setup's results another tree can use.

// fill stores them. It needs the tree's earlier state only with a cache_key.
func (s *setup) fill(ctx context.Context, c *cache.Cache, tree *worktree.Fresh, before *treeState) (err error) {
	s.run.Log.Doing("Filling the board's cache")
	entry := &cache.Entry{Inputs: s.inputs(), Commit: tree.Commit, Made: time.Now()}
	homePaths, bound, err := s.movableHome(ctx)
	if err != nil {
		return err
	}
	if len(s.key) > 0 {
		var why string
		if entry.Results, why, err = s.results(ctx, tree, before, bound); err != nil {
			return err
		} else if why != "" {
			s.notes = append(s.notes, "The repository has a cache_key, but setup will run in every new tree: "+s.run.Secrets.Mask(why)+".")
		}
	}
	if err := c.Fill(ctx, entry, s.run.Home, homePaths, tree.Dir); err != nil {
		return err
	}
	if limit := s.places.Caches.Limit; entry.Size > limit && limit > 0 {
		s.notes = append(s.notes, fmt.Sprintf("The setup command's results take %s, more than runner.cache_size, so they are not kept for other tasks.", humanize.Bytes(uint64(entry.Size))))
	}
	return nil
}

// ownPaths are those of this tree and this home, if the next task's will be others.
func (s *setup) ownPaths() []string {
	if seen := s.Session(); seen.Dir == seen.HostDir {
		return []string{seen.Dir, seen.Home}
	}
	return nil
}

// pathProof are caches that mention paths, and work under any other.
var pathProof = []string{".npm", ".cache/go-build", "Library/Caches/go-build"}

// movableHome parts the home's folders into those that work anywhere, and those that name this task's paths.
func (s *setup) movableHome(ctx context.Context) (movable, bound []string, err error) {
	own := s.ownPaths()
	if own == nil {
		return []string{"."}, nil, nil
	}
	for dirs := []string{"."}; len(dirs) > 0; dirs = dirs[1:] {
		entries, err := os.ReadDir(filepath.Join(s.run.Home, dirs[0]))
		if err != nil {
			return nil, nil, err
		}
		for _, entry := range entries {
			name := path.Join(dirs[0], entry.Name())
			if slices.Contains(pathProof, name) {
				movable = append(movable, name)
			} else if entry.IsDir() && slices.ContainsFunc(pathProof, func(proof string) bool { return folder.Under(proof, name) }) {
				dirs = append(dirs, name)
			} else if found, err := cache.Search(ctx, s.run.Home, []string{name}, own); err != nil {
				return nil, nil, err
			} else if len(found) > 0 {
				bound = append(bound, "~/"+name)
			} else {
				movable = append(movable, name)
			}
		}
	}
	return movable, bound, nil
}

// treeState is all of a tree that setup can change.
type treeState struct {
	files    cache.Snapshot
	index    []string
	settings []git.Setting // the tree's own
	filters  []git.Setting // the home's too
}

func lookAtTree(ctx context.Context, tree *worktree.Fresh) (*treeState, error) {
	state, err := lookAtGit(ctx, tree.Git())
	if err == nil {
		state.files, err = cache.Look(tree.Dir)
	}
	return state, err
}

func lookAtGit(ctx context.Context, repo git.Repo) (*treeState, error) {
	index, indexErr := repo.List(ctx, "ls-files", "-z", "--stage", "-v")
	settings, settingsErr := repo.Settings(ctx, ".", "--local")
	filters, err := repo.Settings(ctx, `^filter\.`)
	// Every tree has LFS files' contents from the start.
	filters = slices.DeleteFunc(filters, func(s git.Setting) bool { return strings.HasPrefix(s.Key, "filter.lfs.") })
	return &treeState{index: index, settings: settings, filters: filters}, errors.Join(indexErr, settingsErr, err)
}

// gitsOwn are compared in other ways than as files, or are Reprise's to write.
var gitsOwn = []string{".git/config", ".git/index", ".git/lfs", ".git/reprise-exclude"}

// results returns what stands in for setup in another tree, or why nothing can.
func (s *setup) results(ctx context.Context, tree *worktree.Fresh, before *treeState, boundInHome []string) (_ *cache.Results, why string, err error) {
	changes, changesErr := before.files.Changes(tree.Dir)
	after, err := lookAtGit(ctx, tree.Git())
	if err := errors.Join(changesErr, err); err != nil {
		return nil, "", err
	}
	r := &cache.Results{
		Paths:    slices.DeleteFunc(changes.Written, func(name string) bool { return folder.Under(name, gitsOwn...) }),
		Settings: slices.DeleteFunc(slices.Clone(after.settings), func(now git.Setting) bool { return slices.Contains(before.settings, now) }),
	}
	inGit := slices.DeleteFunc(slices.Clone(r.Paths), func(name string) bool { return !inGitFolder(name) || folder.Under(name, ".git/hooks", ".git/info") })
	unset := slices.ContainsFunc(before.settings, func(old git.Setting) bool {
		return !slices.ContainsFunc(after.settings, func(now git.Setting) bool { return now.Key == old.Key })
	})
	bound, err := cache.Search(ctx, tree.Dir, append(slices.Clip(r.Paths), ".git/config"), s.ownPaths())
	bound = append(bound, boundInHome...)
	switch unmatched := s.key.Unmatched(before.files); {
	case len(unmatched) > 0:
		why = "the default branch has no " + folder.Names(unmatched)
	case !slices.Equal(before.filters, after.filters):
		why = "it installs a git filter"
	case len(inGit) > 0:
		why = "it changes " + folder.Names(inGit)
	case unset || !slices.Equal(before.index, after.index):
		why = "it changes git's index, or removes one of git's settings"
	case len(changes.Removed) > 0:
		why = "it removes " + folder.Names(changes.Removed)
	case len(bound) > 0:
		why = "without bubblewrap each task has other paths, and this one's stand in " + folder.Names(bound)
	default:
		return r, "", err
	}
	return nil, why, err
}
