package worktree

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path"
	"strings"

	"github.com/reprise-bot/reprise/internal/git"
)

// headRef keeps the last head that the bot set from the agent's garbage collection.
const headRef = "refs/reprise/head"

// apply changes the tree from c to s, on the task's branch.
func (t *Tree) apply(ctx context.Context, c checkout, s snapshot) error {
	defaultTip, unchanged := t.heads.defaultTip(), c.onBranch && c.sameWork(s)
	if c.applied && unchanged && defaultTip == t.record.Default {
		return t.save()
	}
	t.left = nil
	commit, err := s.write(ctx, t.repo)
	if err != nil {
		return err
	}
	if err := t.mirror.setRefs(ctx, map[string]string{t.ref("work"): commit}); err != nil {
		return err
	}
	if !unchanged || defaultTip != t.record.Default {
		err := t.carry(
			func(w io.Writer) error {
				known := []string{c.commit}
				if c.commit != "" {
					known = append(known, t.record.Default)
				}
				return t.repo.WriteBundle(ctx, w, []string{commit, defaultTip}, known)
			},
			func(b *git.Bundle) error { return c.repo.Unbundle(ctx, b) })
		if err != nil {
			return err
		}
	} else {
		commit = c.commit // the same work, and the tree has it
	}
	// Files go first: after a crash between the two, they merge cleanly with the same commits again.
	if !unchanged {
		if err := unpackFiles(ctx, c.repo, c.files, s); err != nil {
			return err
		}
	}
	refs := fmt.Sprintf("update refs/heads/%s %s\nupdate %s %[2]s\nupdate refs/remotes/origin/%[4]s %[5]s\n",
		t.task.Branch(), s.head, headRef, t.heads.defaultBranch, defaultTip)
	if c.commit == "" {
		refs += fmt.Sprintf("update refs/heads/%s %s\n", t.heads.defaultBranch, defaultTip)
	}
	if _, err := c.repo.Feed(ctx, refs, "update-ref", "--stdin"); err != nil {
		return err
	}
	if !unchanged {
		if err := t.resetState(s); err != nil {
			return err
		}
	}
	t.record.Head, t.record.Default = s.head, defaultTip
	t.left = &checkout{snapshot: snapshot{head: s.head, files: s.files, merging: s.merging}, repo: c.repo, commit: commit, onBranch: true, applied: true}
	return errors.Join(t.writeOperatorFiles(), t.save())
}

// resetState puts HEAD on the task's branch and ends whatever git was in the middle of.
func (t *Tree) resetState(s snapshot) error {
	return inRoot(t.Dir, func(root *os.Root) error {
		for _, name := range strings.Fields("MERGE_HEAD MERGE_MSG MERGE_MODE CHERRY_PICK_HEAD REVERT_HEAD REBASE_HEAD rebase-merge rebase-apply sequencer") {
			if err := root.RemoveAll(path.Join(".git", name)); err != nil {
				return err
			}
		}
		if s.merging != "" {
			if err := replaceFile(root, ".git/MERGE_HEAD", []byte(s.merging+"\n")); err != nil {
				return err
			}
		}
		return replaceFile(root, ".git/HEAD", []byte("ref: refs/heads/"+t.task.Branch()+"\n"))
	})
}
