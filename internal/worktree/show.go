package worktree

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/reprise-bot/reprise/internal/checkpoint"
	"github.com/reprise-bot/reprise/internal/git"
)

// maxPatchSize bounds the work as a patch, which a save holds as a last resort.
const maxPatchSize = 8 << 20

// shown is a checkpoint that has passed the screen.
type shown struct {
	checkpoint.Checkpoint // zero if the stored one is to stay
	out                   outgoing
	patch                 []byte
}

// show makes the checkpoint, through the repository's filters and without the files in leftOut.
func (t *Tree) show(ctx context.Context, l look, leftOut []string) (s shown, err error) {
	snapshot, err := t.snapshot(ctx, l, leftOut)
	if err != nil {
		return s, err
	}
	t.ledger.Head = snapshot.Head
	if s.patch, err = t.patch(ctx, snapshot); err != nil {
		return s, err
	}
	// The remote may have been listed again, and its tips not fetched.
	public, err := t.repo.Present(ctx, t.public()...)
	if err != nil {
		return s, err
	}
	if stays, err := t.checkpointStays(ctx, snapshot, public); err != nil || stays {
		return s, err
	}
	snapshot.Kept, snapshot.Replaces = git.Distinct(t.ledger.Kept), t.ledger.Lineage
	commit, err := snapshot.Write(ctx, t.repo)
	if err != nil {
		return s, err
	}
	known, err := t.repo.Present(ctx, append(public, t.ledger.Base.Seen, t.ledger.Pull.Seen, t.ledger.Kept)...)
	if err != nil {
		return s, err
	}
	if s.out, err = t.screen(ctx, l, commit, known); err != nil {
		return s, err
	}
	// The screen has let .reprise/ through; the operator's files must not leave in a commit of the agent's.
	if files := slices.DeleteFunc(git.Paths(s.out.changes), func(name string) bool { return !slices.Contains(t.task.fileNames(), name) }); len(files) > 0 {
		return s, fmt.Errorf("a commit holds the operator's file %s", files[0])
	}
	// People can delete the task's branch and a fork's commits, so the bundle relies on neither.
	bundle, err := checkpoint.Bundle(ctx, t.repo, commit, without(known, []string{t.task.ForkCommit, t.ledger.Kept}))
	if err != nil {
		return s, err
	}
	s.Checkpoint = checkpoint.Checkpoint{Head: snapshot.Head, Commit: commit, Bundle: bundle}
	return s, nil
}

// snapshot brings the tree as people are to see it to the mirror.
func (t *Tree) snapshot(ctx context.Context, l look, leftOut []string) (s checkpoint.Snapshot, err error) {
	s.Head = l.Head
	halfWay := l.operation == "rebase" || l.operation == "bisect"
	if halfWay || s.Head == "" {
		if s.Head, err = t.workHead(ctx, l); err != nil {
			return s, err
		}
	}
	if l.operation == "merge" {
		if s.Merging, err = t.top.Git.Resolve(ctx, "MERGE_HEAD"); err != nil {
			return s, err
		}
	}
	err = t.withScratchIndex(func(repo git.Repo) (err error) {
		if repo = l.filters.Required(repo); halfWay {
			t.note("the agent is in the middle of a %s, which is saved as it is. The checkpoint shows the branch as it stood before", l.operation)
			err = repo.Run(ctx, "read-tree", s.Head)
		} else if s.Files, err = checkpoint.Scan(ctx, repo, l.Status, slices.Concat(t.task.shielded(), leftOut)); err == nil && t.areLeftovers(l.Head, s.Files) {
			err = repo.Run(ctx, "read-tree", s.Head)
		} else if err == nil {
			t.seeFiles(s.Files)
		}
		if err == nil {
			s.Files, err = checkpoint.AddState(ctx, repo)
		}
		return err
	})
	if err != nil {
		return s, err
	}
	return s, t.receive(ctx, s.Head, s.Merging, s.Files)
}

// patch returns all the work as a change to where it left the base, or nothing if that is large.
func (t *Tree) patch(ctx context.Context, s checkpoint.Snapshot) ([]byte, error) {
	base := &t.ledger.Base
	fork, err := t.repo.MergeBase(ctx, s.Head, cmp.Or(base.Taken, base.Seen, s.Head))
	if err != nil || fork == "" {
		return nil, err
	}
	base.Taken = fork // unlike the base's tip, the save cannot do without it
	var patch bytes.Buffer
	err = t.repo.WithEnv("GIT_LITERAL_PATHSPECS=0").Stream(ctx, nil, git.Limit(&patch, maxPatchSize),
		"diff-tree", "-r", "--patch", "--binary", fork, s.Files, "--", ":!"+checkpoint.StateDir)
	if errors.Is(err, git.ErrTooLarge) {
		return nil, nil
	}
	return patch.Bytes(), err
}

// lineageWith adds a checkpoint. The one on the remote stays listed, however many pushes fail.
func (t *Tree) lineageWith(commit string) []string {
	lineage := checkpoint.Lineage(t.ledger.Lineage, commit)
	if pushed := t.ledger.Branch.Taken; slices.Contains(t.ledger.Lineage, pushed) && !slices.Contains(lineage, pushed) {
		lineage[len(lineage)-1] = pushed
	}
	return lineage
}

// PushCheckpoint pushes the checkpoint that Save made to the task's branch, unless the run changed
// nothing or a fork's commit is unapproved. The work is safe whether or not that succeeds.
// Unfinished work gets its branch even with no change, since the first release's laptop commands need one.
func (t *Tree) PushCheckpoint(ctx context.Context) (err error) {
	if t.shown == nil || t.task.Unapproved {
		return nil
	}
	if t.idle && t.branchTip() == "" {
		if same, err := t.sameWork(ctx, t.shown.Head, t.shown.Commit); err != nil || same {
			return err
		}
	}
	for range maxPushAttempts {
		if err = t.pushCheckpoint(ctx); !errors.Is(err, errMoved) {
			break
		}
	}
	return errors.Join(err, t.putLedger(ctx))
}

func (t *Tree) pushCheckpoint(ctx context.Context) error {
	if err := t.refresh(ctx); err != nil {
		return err
	}
	if err := t.notice(ctx); err != nil {
		return err
	}
	branch := &t.ledger.Branch
	if branch.Taken != branch.Seen {
		return &git.RefusedError{Branch: t.task.Branch, Cause: "it has people's commits that the work has not taken in yet"}
	}
	if err := t.checkDropped(ctx, t.shown.out, t.shown.Head, t.ledger.Merged); err != nil {
		return err
	}
	if err := t.pushOut(ctx, t.task.Branch, t.shown.out); err != nil {
		// Finished work stays as it was published, or put up for approval.
		if err = t.catchUp(ctx, t.shown.Commit, !t.finished, err); errors.Is(err, errCaughtUp) {
			if saveErr := t.Save(ctx); saveErr != nil || t.shown == nil {
				return saveErr // or a note says why there is no checkpoint
			}
		}
		return err
	}
	*branch, t.shown = followed{t.shown.Commit, t.shown.Commit}, nil
	return nil
}
