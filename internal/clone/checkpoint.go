package clone

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/reprise-bot/reprise/internal/checkpoint"
	"github.com/reprise-bot/reprise/internal/folder"
	"github.com/reprise-bot/reprise/internal/git"
)

// Made is a checkpoint that was made here.
type Made struct {
	checkpoint.Checkpoint
	LeftOut []string // the work that it cannot hold, in words for a person
}

// draft is a checkpoint commit whose files have passed their filters.
type draft struct {
	head, commit string
	status       git.Status
	pushed       []string     // commits that the remote has, or had
	changes      []git.Change // all since those
}

// Checkpoint saves the working tree, uploads its LFS objects, and leaves the person's branch, index
// and files as they are. It fails rather than hold a file that has not passed its filter.
// pullBranch is that of the task's pull request, if it has one.
func (c *Clone) Checkpoint(ctx context.Context, pullBranch string) (_ Made, err error) {
	defer wrap(&err, "making checkpoint")
	d, err := c.draft(ctx)
	if err != nil {
		return Made{}, err
	}
	made := Made{Checkpoint: checkpoint.Checkpoint{Head: d.head, Commit: d.commit}}
	if made.LeftOut, err = c.leftOut(ctx, d); err != nil {
		return Made{}, err
	}
	if made.Bundle, err = c.bundle(ctx, d, pullBranch); err != nil {
		return Made{}, err
	}
	if err := c.uploadLFS(ctx, d); err != nil {
		return Made{}, err
	}
	return made, c.repo.Run(ctx, "update-ref", continuesRef, d.commit)
}

// CheckFilters fails if Checkpoint would, on account of a filter. It sends nothing.
func (c *Clone) CheckFilters(ctx context.Context) error {
	_, err := c.draft(ctx)
	return err
}

func (c *Clone) draft(ctx context.Context) (d draft, err error) {
	var s checkpoint.Snapshot
	previous, err := c.repo.Resolve(ctx, continuesRef)
	if err != nil {
		return d, err
	}
	if previous != "" {
		if s, err = checkpoint.Read(ctx, c.repo, previous); err != nil {
			return d, err
		}
		s.Replaces = checkpoint.Lineage(s.Replaces, previous)
	}
	if s.Head, err = c.repo.Resolve(ctx, "HEAD"); err != nil {
		return d, err
	}
	if d.head = s.Head; d.head == "" {
		return d, git.ErrEmptyRepository
	}
	if s.Merging, err = c.repo.Resolve(ctx, "MERGE_HEAD"); err != nil {
		return d, err
	}
	if s.Files, d.status, err = c.scan(ctx); err != nil {
		return d, err
	}
	if d.commit, err = s.Write(ctx, c.repo); err != nil {
		return d, err
	}
	if d.pushed, err = c.remoteTips(ctx); err != nil {
		return d, err
	}
	if d.changes, err = c.repo.Changes(ctx, d.commit, d.pushed); err != nil {
		return d, err
	}
	return d, c.checkFilters(ctx, d, previous)
}

// scan stores the working files and .reprise/ as a tree. A filter that fails is an error.
func (c *Clone) scan(ctx context.Context) (files string, status git.Status, err error) {
	filters, err := checkpoint.ReadFilters(ctx, c.repo)
	if err != nil {
		return "", status, err
	}
	err = folder.In(c.gitDir, func(gitDir *os.Root) error {
		index, err := checkpoint.CopyIndex(gitDir)
		defer func() { _ = gitDir.Remove(index) }()
		if err != nil {
			return err
		}
		repo := filters.Required(c.repo).WithEnv("GIT_INDEX_FILE=" + filepath.Join(c.gitDir, index))
		if status, err = repo.Status(ctx); err != nil {
			return err
		}
		if _, err := checkpoint.Scan(ctx, repo, status, []string{checkpoint.StateDir + ".local"}); err != nil {
			return err
		}
		files, err = checkpoint.AddState(ctx, repo)
		return err
	})
	return files, status, err
}

// remoteTips lists commits here that the remote has or had, without the network if the clone tracks it.
func (c *Clone) remoteTips(ctx context.Context) ([]string, error) {
	out, err := c.repo.Line(ctx, "for-each-ref", "--format=%(objectname)", "refs/remotes/"+c.Remote+"/")
	if err == nil && out == "" {
		out, err = c.talk(ctx, "ls-remote", "--heads", "--", c.Remote)
	}
	if err != nil {
		return nil, err
	}
	return c.repo.Present(ctx, slices.DeleteFunc(strings.Fields(out), func(field string) bool { return !git.IsID(field) })...)
}

// bundle is cut at the default branch and the pull request's, so that the work outlasts every other
// branch. Where the clone cannot do that, or the result is too large, it is cut at all that was pushed.
func (c *Clone) bundle(ctx context.Context, d draft, pullBranch string) ([]byte, error) {
	shallow, err := c.repo.Line(ctx, "rev-parse", "--is-shallow-repository")
	if err != nil {
		return nil, err
	}
	if base, err := c.Fetch(ctx, ""); err == nil && shallow == "false" {
		lasting := []string{base}
		if pullBranch != "" {
			if tip, err := c.Fetch(ctx, pullBranch); err == nil {
				lasting = append(lasting, tip)
			}
		}
		if bundle, err := checkpoint.Bundle(ctx, c.repo, d.commit, lasting); !errors.Is(err, git.ErrTooLarge) {
			return bundle, err
		}
	}
	return checkpoint.Bundle(ctx, c.repo, d.commit, d.pushed)
}
