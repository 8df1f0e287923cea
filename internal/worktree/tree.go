package worktree

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/reprise-bot/reprise/internal/git"
)

// Tree is a task's own clone. Call its methods one at a time, and only while no agent runs in it.
type Tree struct {
	Dir string
	// New means that the repository's setup has yet to finish here. See SetupDone.
	New bool
	// Conflicts are the files that the agent has to resolve, after an Open with Resolve.
	Conflicts []string
	// CheckpointLost means that the given checkpoint is gone from the remote, as after Remove, and
	// that the tree was made from what is left.
	CheckpointLost bool
	// Nested are the folders that are repositories of their own, as of the last Commit or
	// Checkpoint. Git leaves their files out of both.
	Nested []string

	mirror *Mirror
	repo   git.Repo // the mirror, with the task's author
	task   Task
	heads  remoteHeads
	record record
	left   *checkout // as the last method left the tree; nil if that is not known
}

// record is what the bot knows about a tree. It lies outside, where the agent cannot change it.
type record struct {
	Ready      bool              `json:"ready"`      // setup has finished
	Head       string            `json:"head"`       // as the bot last set it
	Default    string            `json:"default"`    // the default branch's tip, as the tree has it
	Checkpoint string            `json:"checkpoint"` // the last one made or unpacked
	Lineage    []string          `json:"lineage"`    // checkpoints that the tree descends from, newest first
	Kept       []string          `json:"kept"`       // see snapshot
	Published  map[string]string `json:"published"`  // by branch, the commit that head must descend from
	Files      []string          `json:"files"`      // the operator's
}

func (m *Mirror) newTree(task Task) *Tree {
	t := &Tree{Dir: m.TreeDir(task.Slug), mirror: m, repo: m.repo.WithEnv(task.Author.env()...), task: task}
	// Without a readable record the tree counts as absent.
	if data, err := os.ReadFile(t.recordFile()); err != nil || json.Unmarshal(data, &t.record) != nil || t.record.Published == nil {
		t.record = record{Published: map[string]string{}}
	}
	return t
}

func (t *Tree) exists() bool {
	info, err := os.Lstat(t.Dir)
	return err == nil && info.IsDir() && t.record.Head != ""
}

func (t *Tree) recordFile() string {
	return filepath.Join(t.mirror.dir, "records", t.task.Slug+".json")
}

func (t *Tree) save() error {
	data, err := json.Marshal(t.record)
	if err != nil {
		return err
	}
	if err := os.WriteFile(t.recordFile()+".new", data, 0o600); err != nil {
		return err
	}
	return os.Rename(t.recordFile()+".new", t.recordFile())
}

// ref names one of the task's refs in the mirror.
func (t *Tree) ref(name string) string { return "refs/tasks/" + t.task.Slug + "/" + name }

// base is the commit that the task's changes are measured against.
func (t *Tree) base() string {
	return cmp.Or(t.task.ForkCommit, t.heads.tips[t.task.PullBranch], t.heads.defaultTip())
}

// public lists the commits whose history is not the bot's to rewrite.
func (t *Tree) public() []string {
	return git.Distinct(t.heads.defaultTip(), t.heads.tips[t.task.PullRequestBranch()], t.task.ForkCommit)
}

// refresh fetches the task's branches.
func (t *Tree) refresh(ctx context.Context) (err error) {
	branches := []string{t.task.Branch(), t.task.PullRequestBranch()}
	heads, err := t.mirror.refresh(ctx, branches...)
	if err != nil {
		return err
	}
	if slices.Contains(branches, heads.defaultBranch) {
		return &RefusedError{Branch: heads.defaultBranch, Cause: "the bot never pushes to the default branch"}
	}
	t.heads = heads
	return t.mirror.setRefs(ctx, map[string]string{t.ref("branch"): heads.tips[branches[0]], t.ref("pull"): heads.tips[branches[1]]})
}

// SetupDone records that the repository's setup has finished, so the tree is no longer New.
func (t *Tree) SetupDone() error {
	t.New, t.record.Ready = false, true
	if err := t.save(); err != nil {
		return fmt.Errorf("recording setup: %w", err)
	}
	return nil
}

// read captures the tree, and returns it both as it is and as it should be.
func (t *Tree) read(ctx context.Context) (checkout, snapshot, error) {
	c, err := t.capture(ctx)
	if err != nil {
		return c, snapshot{}, err
	}
	s, err := t.repair(ctx, c.snapshot, c.strayed)
	return c, s, err
}

// reread is read, which for an untouched tree starts from how that was left.
func (t *Tree) reread(ctx context.Context, untouched bool) (checkout, snapshot, error) {
	if !untouched || t.left == nil {
		return t.read(ctx)
	}
	s, err := t.repair(ctx, t.left.snapshot, nil)
	return *t.left, s, err
}

// Commit commits all uncommitted work as the task's author. It reports whether the real commits
// now differ from the base: the default branch, or the pull request that the task started on.
// It fails with a ConflictError while conflict markers remain.
func (t *Tree) Commit(ctx context.Context, message string) (changed bool, err error) {
	defer wrap(&err, "committing")
	if strings.TrimSpace(message) == "" {
		return false, errors.New("the message is empty")
	}
	c, s, err := t.read(ctx)
	if err != nil {
		return false, err
	}
	if files, err := t.unresolved(ctx, s.files); err != nil {
		return false, err
	} else if len(files) > 0 {
		return false, &ConflictError{Files: files}
	}
	dirty, err := t.mirror.differs(ctx, s.head, s.files)
	if err != nil {
		return false, err
	}
	if dirty || s.merging != "" {
		if s.head, err = t.newCommit(ctx, s.files, message, s.head, s.merging); err != nil {
			return false, err
		}
		s.merging = ""
	}
	if err := t.apply(ctx, c, s); err != nil {
		return false, err
	}
	base, err := t.repo.MergeBase(ctx, s.head, t.base())
	if err != nil {
		return false, err
	}
	return t.mirror.differs(ctx, cmp.Or(base, t.base()), s.head)
}

// Checkpoint saves the tree as it is, without using the network. Store the result, then Publish.
// While nothing changes, it returns the same commit.
func (t *Tree) Checkpoint(ctx context.Context) (_ Checkpoint, err error) {
	defer wrap(&err, "making checkpoint")
	c, s, err := t.read(ctx)
	if err != nil {
		return Checkpoint{}, err
	}
	cp, err := t.checkpoint(ctx, c, s)
	if err != nil {
		return Checkpoint{}, err
	}
	return t.withBundle(ctx, cp)
}

// checkpoint applies s to the tree and stores it as a commit.
func (t *Tree) checkpoint(ctx context.Context, c checkout, s snapshot) (Checkpoint, error) {
	if err := t.apply(ctx, c, s); err != nil {
		return Checkpoint{}, err
	}
	s.kept, s.replaces = t.record.Kept, t.record.Lineage
	if id, _ := t.repo.Resolve(ctx, t.record.Checkpoint); id != "" {
		last, err := readSnapshot(ctx, t.repo, id)
		if err != nil {
			return Checkpoint{}, err
		}
		listed := append(last.replaces, id)
		tip := t.heads.tips[t.task.Branch()]
		if last.sameWork(s) && slices.Equal(last.kept, s.kept) && (!slices.Contains(s.replaces, tip) || slices.Contains(listed, tip)) {
			return Checkpoint{Head: s.head, Commit: id}, nil
		}
	}
	id, err := s.write(ctx, t.repo)
	if err != nil {
		return Checkpoint{}, err
	}
	if err := t.mirror.setRefs(ctx, map[string]string{t.ref("checkpoint"): id}); err != nil {
		return Checkpoint{}, err
	}
	// The remote's checkpoint must stay listed, however many pushes fail.
	if tip := t.heads.tips[t.task.Branch()]; slices.Index(t.record.Lineage, tip) == maxLineage-1 {
		t.record.Lineage = slices.Delete(slices.Clone(t.record.Lineage), maxLineage-2, maxLineage-1)
	}
	t.record.Checkpoint, t.record.Lineage = id, lineage(t.record.Lineage, id)
	return Checkpoint{Head: s.head, Commit: id}, t.save()
}

// withBundle adds what the remote lacks. A fork's commits are included, as its owner can drop them.
func (t *Tree) withBundle(ctx context.Context, cp Checkpoint) (_ Checkpoint, err error) {
	known := []string{t.heads.defaultTip(), t.heads.tips[t.task.Branch()], t.heads.tips[t.task.PullRequestBranch()]}
	cp.Bundle, err = bundleOf(ctx, t.repo, cp.Commit, known)
	return cp, err
}

func bundleOf(ctx context.Context, repo git.Repo, commit string, known []string) ([]byte, error) {
	var bundle bytes.Buffer
	if err := repo.WriteBundle(ctx, git.Limit(&bundle, MaxBundleSize), []string{commit}, known); err != nil {
		return nil, fmt.Errorf("bundling unpushed work: %w", err)
	}
	return bundle.Bytes(), nil
}

func wrap(err *error, activity string) {
	if *err != nil {
		*err = fmt.Errorf("%s: %w", activity, *err)
	}
}
