package worktree

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"

	"github.com/reprise-bot/reprise/internal/git"
)

// OpenOptions are what differs from one run of a task to the next.
type OpenOptions struct {
	// Checkpoint is the last one stored, or the zero value at the task's first run.
	Checkpoint Checkpoint
	// Resolve leaves conflicts in the tree as markers, in place of failing with a ConflictError.
	Resolve bool
}

// Open readies the task's tree and takes in what people pushed meanwhile. The folder is reused if
// it descends from the checkpoint, edits included, and is rebuilt otherwise.
func (m *Mirror) Open(ctx context.Context, task Task, opts OpenOptions) (_ *Tree, err error) {
	defer wrap(&err, "opening working tree")
	if err := task.check(); err != nil {
		return nil, err
	}
	t := m.newTree(task)
	if err := t.refresh(ctx); err != nil {
		return nil, err
	}
	if task.PullBranch != "" && t.heads.tips[task.PullBranch] == "" {
		return nil, fmt.Errorf("%s: %w", task.PullBranch, ErrNoBranch)
	}
	saved, err := t.load(ctx, opts.Checkpoint)
	if err != nil {
		return nil, err
	}
	if err := t.fetchFork(ctx); err != nil {
		return nil, err
	}
	if t.exists() && (saved == "" || slices.Contains(t.record.Lineage, saved)) {
		err = t.reuse(ctx, opts.Resolve)
	} else {
		err = t.rebuild(ctx, saved, opts.Resolve)
	}
	if err != nil {
		return nil, err
	}
	t.New = !t.record.Ready
	return t, nil
}

// load brings a stored checkpoint into the mirror, and returns the commit to continue from.
func (t *Tree) load(ctx context.Context, cp Checkpoint) (string, error) {
	if cp.Commit == "" {
		return "", nil
	}
	if !git.IsID(cp.Commit) {
		return "", fmt.Errorf("invalid checkpoint commit %.80q", cp.Commit)
	}
	if id, err := t.repo.Resolve(ctx, cp.Commit); err != nil || id != "" {
		return id, err
	}
	if err := t.fetchCheckpoint(ctx, cp); err != nil {
		return "", fmt.Errorf("loading checkpoint: %w", err)
	}
	if id, err := t.repo.Resolve(ctx, cp.Commit); err != nil || id != "" {
		return id, err
	}
	if tip := t.heads.tips[t.task.Branch()]; tip != "" {
		if s, err := readSnapshot(ctx, t.repo, tip); err != nil || slices.Contains(s.replaces, cp.Commit) {
			return tip, err
		}
	}
	t.CheckpointLost = !t.exists() || !slices.Contains(t.record.Lineage, cp.Commit)
	return "", nil
}

func (t *Tree) fetchCheckpoint(ctx context.Context, cp Checkpoint) error {
	if len(cp.Bundle) == 0 {
		return t.mirror.fetchIfKept(ctx, cp.Commit)
	}
	if len(cp.Bundle) > MaxBundleSize {
		return fmt.Errorf("the bundle is %w: the limit is %d MiB", ErrTooLarge, MaxBundleSize>>20)
	}
	bundle, err := git.ReadBundle(bytes.NewReader(cp.Bundle))
	if err != nil {
		return err
	}
	if err := t.mirror.fetchIfKept(ctx, bundle.Needs...); err != nil {
		return err
	}
	if present, err := t.repo.Present(ctx, bundle.Needs...); err != nil || len(present) < len(bundle.Needs) {
		return err
	}
	return t.mirror.unbundle(ctx, bundle)
}

func (t *Tree) fetchFork(ctx context.Context) error {
	if t.task.ForkCommit == "" {
		return nil
	}
	id, err := t.repo.Resolve(ctx, t.task.ForkCommit)
	if err != nil || id != "" {
		return err
	}
	if err := t.mirror.download(ctx, t.forkRef()); err != nil {
		return err
	}
	if id, err = t.repo.Resolve(ctx, t.task.ForkCommit); err == nil && id == "" {
		return fmt.Errorf("commit %s is no longer part of pull request %d", t.task.ForkCommit, t.task.ForkPull)
	}
	return err
}

func (t *Tree) forkRef() string { return fmt.Sprintf("refs/pull/%d/head", t.task.ForkPull) }

func (t *Tree) reuse(ctx context.Context, resolve bool) (err error) {
	former := cleanPaths(slices.Clone(t.record.Files))
	// First, so that a file which is no longer the operator's is not taken for work.
	if err := t.writeOperatorFiles(); err != nil {
		return err
	}
	c, s, err := t.read(ctx)
	if errors.Is(err, ErrTooLarge) {
		return nil // only the agent can make the work smaller, so it has to get in
	}
	if err != nil {
		return err
	}
	// Where such a file stood in for one of the repository's, that one comes back.
	if s.files, err = t.mirror.pin(ctx, s.files, former, s.head, s.merging); err != nil {
		return err
	}
	if t.record.Kept, err = t.repo.Present(ctx, t.record.Kept...); err != nil {
		return err
	}
	if s, err = t.catchUp(ctx, s, resolve); err != nil {
		return err
	}
	return t.apply(ctx, c, s)
}

func (t *Tree) rebuild(ctx context.Context, saved string, resolve bool) error {
	start, err := t.start(ctx, saved)
	if err != nil {
		return err
	}
	s, err := readSnapshot(ctx, t.repo, start)
	if err != nil {
		return err
	}
	t.record = record{Checkpoint: saved, Lineage: lineage(s.replaces, saved), Kept: s.kept, Published: map[string]string{}}
	s.kept, s.replaces = nil, nil
	if s.head, err = t.copyOf(ctx, s.head); err != nil {
		return err
	}
	if s, err = t.catchUp(ctx, s, resolve); err != nil {
		return err
	}
	if err := t.discard(); err != nil {
		return err
	}
	c, err := t.initGit(ctx)
	if err != nil {
		return err
	}
	return t.apply(ctx, c, s)
}

// start picks the commit to rebuild from. With branches but no checkpoint that is where they left
// the base, so that taking them in needs no merge commit.
func (t *Tree) start(ctx context.Context, saved string) (string, error) {
	tip := cmp.Or(t.heads.tips[t.task.Branch()], t.heads.tips[t.task.PullRequestBranch()])
	if saved != "" || tip == "" {
		return cmp.Or(saved, t.base()), nil
	}
	fork, err := t.repo.MergeBase(ctx, t.base(), tip)
	return cmp.Or(fork, t.base()), err
}

// discard deletes the tree. The record goes first, so that half a tree is never reused.
func (t *Tree) discard() error {
	if err := os.RemoveAll(t.recordFile()); err != nil {
		return err
	}
	return RemoveAll(t.Dir)
}

// catchUp takes in both branches and the fork's commit.
func (t *Tree) catchUp(ctx context.Context, s snapshot, resolve bool) (_ snapshot, err error) {
	branch, pull := t.task.Branch(), t.task.PullRequestBranch()
	for _, source := range []struct{ name, tip string }{
		{branch, t.heads.tips[branch]}, {pull, t.heads.tips[pull]}, {t.forkRef(), t.task.ForkCommit},
	} {
		// What has to wait for an unfinished merge is taken in later, by Publish or Open.
		if s, err = t.takeIn(ctx, s, source.name, source.tip, resolve); err != nil && !errors.Is(err, errMergePending) {
			return s, err
		}
	}
	marked, err := t.unresolved(ctx, s.files)
	t.Conflicts = git.Distinct(append(t.Conflicts, marked...)...)
	return s, err
}
