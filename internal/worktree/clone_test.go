package worktree_test

import (
	"errors"
	"io/fs"
	"testing"

	"github.com/reprise-bot/reprise/internal/worktree"
)

func (b *board) clone() *worktree.Clone {
	b.Helper()
	c, err := worktree.OpenClone(b.Context(), b.person)
	b.ok(err)
	return c
}

func TestHandoff(t *testing.T) {
	b := newBoard(t)
	b.sh(b.person, `git checkout -qb other; echo pushed >c; git add c; git commit -qm Pushed; git push -q origin other
		echo two >a; git commit -qam Unpushed; echo staged >b; git add b; echo edited >b; echo new >d
		mkdir .reprise.local; echo token >.reprise.local/settings`)
	const state = "cksum .git/index .git/HEAD b d; git for-each-ref refs/heads refs/remotes; ls -A"
	before := b.sh(b.person, state)
	var err error
	b.saved, err = b.clone().Checkpoint(t.Context())
	b.ok(err)
	b.want(b.person, state, before)
	b.want(b.open().Dir, "git log -2 --format=%s; git status --short; cat b", "Unpushed Pushed M b ?? d edited")
}

func TestRestoreAndHandBack(t *testing.T) {
	for _, own := range []bool{false, true} {
		t.Run(map[bool]string{false: "clone of the repository", true: "the repository itself"}[own], func(t *testing.T) {
			b := newBoard(t)
			ctx, clone := t.Context(), b.clone()
			if own {
				b.remote.URL, clone.Remote = b.person, b.person
			}
			tree := b.open()
			b.sh(tree.Dir, "echo two >a; git commit -qam Mine; echo draft >b")
			b.ok(tree.WriteStatus("code review: 2", ""))
			b.pause(tree)
			if phase, err := clone.Phase(ctx, taskBranch); err != nil || phase != "code review: 2" {
				t.Errorf("phase %q, %v", phase, err)
			}
			added, err := clone.AddWorktree(ctx, b.root+"/wts/12-login", taskBranch)
			b.ok(err)
			b.want(added.Dir, "git log -1 --format=%s; git status --short; ls .reprise; echo final >b", "Mine M b status.md")
			if all, err := clone.Worktrees(ctx); err != nil || len(all) != 2 || !all[1].IsFor(taskBranch) || added.MainDir != b.person {
				t.Errorf("worktrees %v, %v", all, err)
			}
			cp, err := added.Checkpoint(ctx)
			b.ok(err)
			b.ok(added.Push(ctx, taskBranch, cp))
			_ = failure[*worktree.RefusedError](b, added.Push(ctx, "trunk", cp))

			// The server finds the person's checkpoint even if nobody told it.
			tree = b.open()
			b.want(tree.Dir, "cat b; echo three >a", "final")
			b.pause(tree)
			if behind, err := added.Behind(ctx, taskBranch); err != nil || !behind {
				t.Errorf("behind: %v, %v", behind, err)
			}
			_ = failure[*worktree.RefusedError](b, added.Push(ctx, taskBranch, cp))

			b.sh(b.root, "rm -rf wts")
			added, err = clone.AddWorktree(ctx, b.root+"/wts/12-login", taskBranch)
			b.ok(err)
			b.want(added.Dir, "cat a b", "three final")
		})
	}
}

func TestPhase(t *testing.T) {
	b := newBoard(t)
	clone := b.clone()
	for branch, want := range map[string]error{taskBranch: worktree.ErrNoBranch, "trunk": fs.ErrNotExist} {
		if _, err := clone.Phase(t.Context(), branch); !errors.Is(err, want) {
			t.Errorf("%s: got %v, want %v", branch, err, want)
		}
	}
	for file, want := range map[string]string{`\357\273\277--- \r\nPhase:  plan \r\n---\r\ntext`: "plan", `phase: plan`: "", `\n---\n[\n---`: ""} {
		b.personPushes("trunk", "mkdir -p .reprise; printf '"+file+"' >.reprise/status.md")
		if got, err := clone.Phase(t.Context(), "trunk"); err != nil || got != want {
			t.Errorf("%s: got %q, %v", file, got, err)
		}
	}
}

func TestFailedRestoreLeavesNothing(t *testing.T) {
	for name, script := range map[string]string{
		"folder in use": "mkdir -p ../wts/x; echo mine >../wts/x/file",
		"failing hook":  "mkdir .git/hooks; printf '#!/bin/sh\necho no; exit 1' >.git/hooks/post-checkout; chmod +x .git/hooks/*",
		"own commits":   "git branch $TASK $(git commit-tree -p HEAD -m Mine HEAD^{tree})",
	} {
		t.Run(name, func(t *testing.T) {
			b := newBoard(t)
			b.pause(b.open())
			const state = "git for-each-ref; git worktree list; ls -R ../wts 2>/dev/null || true"
			before := b.sh(b.person, script+"; "+state)
			if _, err := b.clone().AddWorktree(t.Context(), b.root+"/wts/x", taskBranch); err == nil {
				t.Fatal("no error")
			}
			b.want(b.person, state, before)
		})
	}
}

func TestExclude(t *testing.T) {
	b := newBoard(t)
	b.sh(b.person, "mkdir .git/info; printf mine >.git/info/exclude")
	for range 2 {
		b.ok(b.clone().Exclude(t.Context(), ".reprise.local/"))
	}
	b.want(b.person, "cat .git/info/exclude", "mine .reprise.local/")
}
