package worktree

import (
	"bytes"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/reprise-bot/reprise/internal/checkpoint"
	"github.com/reprise-bot/reprise/internal/folder"
	"github.com/reprise-bot/reprise/internal/git"
)

// fromCheckpoint takes up a checkpoint that has no save: a person's, or the first release's.
func (t *Tree) fromCheckpoint(ctx context.Context) (*work, error) {
	stored, err := t.task.Shelf.Checkpoint(ctx)
	if err != nil {
		return nil, err
	}
	if beyond := t.ledger.Beyond; len(beyond) > 0 {
		t.setAside = true
		t.announce("the work goes on from a newer checkpoint, which lacks what the earlier save also held: %s. That save is kept in the database", strings.Join(beyond, ", "))
	}
	t.ledger.Beyond, t.ledger.Tell = nil, nil
	s, err := t.loadCheckpoint(ctx, stored)
	if err != nil {
		return nil, err
	}
	if s.Head == "" {
		t.announce("the last checkpoint is gone from the repository, so the working tree was made from what is left")
		return t.fromRemote(ctx)
	}
	if err := t.seeCheckpoint(ctx, stored.Commit, s); err != nil {
		return nil, err
	}
	return t.fromSnapshot(ctx, s)
}

// fromRemote starts from the branches that an earlier life of the task may have left.
func (t *Tree) fromRemote(ctx context.Context) (*work, error) {
	if tip := t.branchTip(); tip != "" {
		if s, err := checkpoint.Read(ctx, t.repo, tip); err != nil {
			return nil, err
		} else if s.Head != tip {
			t.ledger.Lineage = checkpoint.Lineage(s.Replaces, tip)
			return t.fromSnapshot(ctx, s)
		}
	}
	tip := t.pullTip()
	if tip == "" || t.task.Theirs {
		return nil, nil
	}
	t.ledger.Pull = followed{tip, tip}
	s, err := checkpoint.Read(ctx, t.repo, tip)
	if err != nil {
		return nil, err
	}
	return t.fromSnapshot(ctx, s)
}

func (t *Tree) fromSnapshot(ctx context.Context, s checkpoint.Snapshot) (_ *work, err error) {
	// A person may have committed on top of a checkpoint, and handed that over.
	if s.Head, err = t.plain(ctx, s.Head); err != nil {
		return nil, err
	}
	changes, err := t.repo.Diff(ctx, s.Head, s.Files)
	t.ledger.Head = s.Head
	w := &work{head: s.Head, files: git.Paths(changes), unpack: func(ctx context.Context) error { return t.unpackSnapshot(ctx, s) }}
	w.committed = !slices.ContainsFunc(w.files, func(name string) bool { return !folder.Under(name, checkpoint.StateDir) })
	return w, err
}

func (t *Tree) unpackSnapshot(ctx context.Context, s checkpoint.Snapshot) error {
	if err := t.send(ctx, t.mirror, t.top, []string{s.Head, s.Merging, s.Files}, t.public()); err != nil {
		return err
	}
	t.giveLFS(ctx, t.mirror, t.top, s.Files)
	if err := checkpoint.Unpack(ctx, t.top.Git, s); err != nil {
		return err
	}
	if err := t.top.Git.Run(ctx, "update-ref", "-m", "reprise: restore a checkpoint", "HEAD", s.Head); err != nil {
		return err
	}
	if s.Merging != "" {
		t.tell("a merge is unfinished. Resolve any conflict markers in the files, and commit it")
		if err := folder.ReplaceFile(t.root, ".git/MERGE_HEAD", []byte(s.Merging+"\n")); err != nil {
			return err
		}
	}
	return t.settle(ctx, true)
}

// loadCheckpoint brings a stored checkpoint into the mirror, and enters in the ledger what it
// has taken in. The snapshot is zero if the remote has lost it.
func (t *Tree) loadCheckpoint(ctx context.Context, stored checkpoint.Checkpoint) (s checkpoint.Snapshot, err error) {
	t.ledger.Checkpoint = stored.Commit
	if found, err := t.fetchCheckpoint(ctx, stored); err != nil || !found {
		return s, err
	}
	if s, err = checkpoint.Read(ctx, t.repo, stored.Commit); err != nil {
		return s, err
	}
	l := &t.ledger
	l.Lineage = checkpoint.Lineage(slices.Concat(s.Replaces, l.Lineage), stored.Commit)
	if n := len(s.Kept); n > 0 {
		l.Kept, l.Branch = s.Kept[n-1], followed{s.Kept[n-1], s.Kept[n-1]}
	}
	if l.Save == "" {
		if l.Pull.Seen, err = t.publishedBefore(ctx, stored.Commit, s.Head); err != nil {
			return s, err
		}
		l.Pull.Taken = l.Pull.Seen
	}
	// A person's copy may be older than what the server had taken in.
	for _, f := range []*followed{&l.Pull, &l.Fork} {
		if held, err := t.mirror.holds(ctx, s.Head, f.Taken); err != nil {
			return s, err
		} else if !held {
			f.Taken = ""
		}
	}
	l.Base.Taken = ""
	return s, nil
}

// publishedBefore finds where the pull request's branch stood when the first release made a
// checkpoint: at what it last offered, or under the bot's own commits.
func (t *Tree) publishedBefore(ctx context.Context, commit, head string) (string, error) {
	offered, err := t.repo.Resolve(ctx, t.task.Offered)
	if err != nil {
		return "", err
	}
	committers, err := t.repo.Feed(ctx, git.Revisions([]string{commit}, append(t.upstream(), offered)), "log", "--stdin", "--first-parent", "--format=%H %ce")
	if err != nil || !t.task.Theirs && offered == "" {
		return "", err
	}
	for line := range strings.Lines(committers) {
		if id, email, _ := strings.Cut(strings.TrimSpace(line), " "); email != t.task.Author.Email {
			if id == commit { // a person made it, and their commits under it may be unpublished
				break
			}
			return id, nil
		}
	}
	if held, err := t.mirror.holds(ctx, head, offered); err != nil || !held {
		return "", err
	}
	return offered, nil
}

func (t *Tree) fetchCheckpoint(ctx context.Context, stored checkpoint.Checkpoint) (found bool, err error) {
	defer wrap(&err, "loading checkpoint")
	if stored.Commit == "" {
		return false, nil
	}
	if !git.IsID(stored.Commit) {
		return false, fmt.Errorf("invalid commit %.80q", stored.Commit)
	}
	if id, err := t.repo.Resolve(ctx, stored.Commit); err != nil || id != "" {
		return err == nil, err
	}
	if len(stored.Bundle) == 0 {
		lost, err := t.mirror.fetchIfKept(ctx, stored.Commit)
		return len(lost) == 0, err
	}
	bundle, err := git.ReadBundle(bytes.NewReader(stored.Bundle))
	if err != nil {
		return false, err
	}
	if lost, err := t.mirror.fetchIfKept(ctx, bundle.Needs...); err != nil || len(lost) > 0 {
		return false, err
	}
	return true, t.repo.Unbundle(ctx, bundle, strictly)
}
