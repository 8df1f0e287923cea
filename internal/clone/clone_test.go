package clone_test

import (
	"errors"
	"io/fs"
	"testing"

	"github.com/reprise-bot/reprise/internal/clone"
	"github.com/reprise-bot/reprise/internal/git"
)

// personState is all that making a checkpoint must leave alone.
const personState = "cksum .git/index .git/HEAD; git for-each-ref refs/heads refs/remotes; ls -A; find . -name .git -prune -o -type f -exec cksum {} +"

func TestHandoff(t *testing.T) {
	b := newBoard(t)
	b.sh(b.person, `git checkout -qb other; echo pushed >c; git add c; git commit -qm Pushed; git push -q origin other
		echo two >a; git commit -qam Unpushed; echo staged >b; git add b; echo edited >b; echo new >d
		mkdir .reprise.local; echo token >.reprise.local/settings`)
	before := b.sh(b.person, personState)
	made := b.checkpoint(b.clone())
	b.want(b.person, personState, before)
	b.says(made.LeftOut)

	// The work does not depend on the branch that it was pushed to.
	b.sh(b.origin, "git branch -qD other; git gc -q --prune=now")
	b.takes(made)
	b.want(b.server, "git log -2 --format=%s; git status --short; cat b", "Unpushed Pushed M b A d edited")
}

func TestHandoffFromAShallowCloneOrWithoutTheRemote(t *testing.T) {
	b := newBoard(t)
	b.sh(b.person, `git checkout -qb other; git commit -qm One --allow-empty; git commit -qm Two --allow-empty; git push -q origin other; cd ..
		rm -rf person; git clone -q --depth 1 -b other "file://$ROOT/origin.git" person; echo shallow >person/a`)
	b.takes(b.checkpoint(b.clone()))
	b.want(b.server, "cat a", "shallow")

	b.sh(b.person, "git fetch -q --unshallow; git remote set-url origin ../nowhere; echo offline >a")
	b.takes(b.checkpoint(b.clone()))
	b.want(b.server, "cat a", "offline")
}

func TestRestoreAndHandBack(t *testing.T) {
	for _, own := range []bool{false, true} {
		t.Run(map[bool]string{false: "clone of the repository", true: "the repository itself"}[own], func(t *testing.T) {
			b := newBoard(t)
			ctx, c := t.Context(), b.clone()
			if own {
				c.Remote = b.person
			}
			b.works("echo two >a; git commit -qam Mine; echo draft >b")
			added := b.restore(c)
			if phase, err := c.Phase(ctx, b.stored.Commit); err != nil || phase != "code review: 2" {
				t.Errorf("phase %q, %v", phase, err)
			}
			b.says(b.lacking(added))
			b.want(added.Dir, "git log -1 --format=%s; git status --short; ls .reprise; echo final >b", "Mine M b status.md")
			if all, err := c.Worktrees(ctx); err != nil || len(all) != 2 || !all[1].IsFor(taskBranch) || added.MainDir != b.person {
				t.Errorf("worktrees %v, %v", all, err)
			}
			made := b.checkpoint(added)
			b.ok(added.Push(ctx, taskBranch, made.Checkpoint))
			if tip, err := c.Fetch(ctx, taskBranch); err != nil || tip != made.Commit {
				t.Errorf("the branch is at %s, %v", tip, err)
			}
			_ = failure[*git.RefusedError](b, added.Push(ctx, "trunk", made.Checkpoint))

			b.takes(made)
			b.works("echo three >a")
			b.sh(b.server, "git push -qf "+map[bool]string{false: b.origin, true: b.person}[own]+" "+b.stored.Commit+":refs/heads/$TASK")
			if held, err := added.Holds(ctx, b.stored.Commit); err != nil || held {
				t.Errorf("held: %v, %v", held, err)
			}
			_ = failure[*git.RefusedError](b, added.Push(ctx, taskBranch, made.Checkpoint))

			b.sh(added.Dir, "echo unsaved >c")
			if err := added.Update(ctx, b.stored.Commit); !errors.Is(err, clone.ErrUnsavedWork) {
				t.Errorf("updating over an edit: %v", err)
			}
			b.sh(added.Dir, "rm c")
			b.ok(added.Update(ctx, b.stored.Commit))
			b.want(added.Dir, "cat a b", "three final")

			b.sh(b.root, "rm -rf wts")
			b.want(b.restore(c).Dir, "cat a b", "three final")
		})
	}
}

func TestReceive(t *testing.T) {
	b := newBoard(t)
	ctx, c := t.Context(), b.clone()
	b.works("echo newer >a; git commit -qam Newer; git push -q; echo draft >b")
	b.want(b.restore(c).Dir, "cat a b", "newer draft")

	// The first release kept no bundle once it had pushed.
	b.works("echo pushed >b")
	b.stored.Bundle = nil
	_ = failure[*git.UnreachableError](b, c.Receive(ctx, b.stored))
	b.sh(b.server, "git push -q origin "+b.stored.Commit+":refs/heads/$TASK; git push -q origin :$TASK")
	b.ok(c.Receive(ctx, b.stored))
	b.want(b.person, "git show "+b.stored.Commit+":b", "pushed")

	// What the clone has already, the remote need not have.
	b.sh(b.origin, "git gc -q --prune=now")
	b.ok(c.Receive(ctx, b.stored))
}

func TestPhase(t *testing.T) {
	b := newBoard(t)
	ctx, c := t.Context(), b.clone()
	if _, err := c.Fetch(ctx, taskBranch); !errors.Is(err, git.ErrNoBranch) {
		t.Errorf("with no branch: %v", err)
	}
	if _, err := c.Phase(ctx, "trunk"); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("with no file: %v", err)
	}
	for file, want := range map[string]string{`\357\273\277--- \r\nPhase:  plan \r\n---\r\ntext`: "plan", `phase: plan`: "", `\n---\n[\n---`: ""} {
		b.sh(b.person, "mkdir -p .reprise; printf '"+file+"' >.reprise/status.md; git add .; git commit -qm Status")
		if got, err := c.Phase(ctx, "trunk"); err != nil || got != want {
			t.Errorf("%s: got %q, %v", file, got, err)
		}
	}
}

func TestWithoutHooks(t *testing.T) {
	b := newBoard(t)
	b.sh(b.person, `git config core.hooksPath hooks`)
	b.works(`mkdir hooks; printf '#!/bin/sh\necho "$3" >"$0.ran"' >hooks/post-checkout; chmod +x hooks/*`)
	b.want(b.restore(b.clone().WithoutHooks()).Dir, "ls hooks; rm -r ../../wts", "post-checkout")
	b.want(b.restore(b.clone()).Dir, "cat hooks/*.ran", "1")
}

func TestFailedRestoreLeavesNothing(t *testing.T) {
	for name, script := range map[string]string{
		"folder in use": "mkdir -p ../wts/x; echo mine >../wts/x/file",
		"failing hook":  "mkdir .git/hooks; printf '#!/bin/sh\necho no; exit 1' >.git/hooks/post-checkout; chmod +x .git/hooks/*",
		"own commits":   "git branch $TASK $(git commit-tree -p HEAD -m Mine HEAD^{tree})",
	} {
		t.Run(name, func(t *testing.T) {
			b := newBoard(t)
			b.works("true")
			b.ok(b.clone().Receive(t.Context(), b.stored))
			const state = "git for-each-ref; git worktree list; ls -R ../wts 2>/dev/null || true"
			before := b.sh(b.person, script+"; "+state)
			if _, err := b.clone().AddWorktree(t.Context(), b.root+"/wts/x", taskBranch, b.stored.Commit); err == nil {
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
