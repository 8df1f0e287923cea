package worktree_test

import (
	"context"
	"errors"
	"slices"
	"strings"
	"testing"

	"github.com/reprise-bot/reprise/internal/git"
	"github.com/reprise-bot/reprise/internal/worktree"
)

var withPull = worktree.PublishOptions{PullRequest: true}

func TestPeoplesCommitsOnThePullRequest(t *testing.T) {
	b := newBoard(t)
	tree := b.open()
	b.sh(tree.Dir, "echo two >a")
	b.finish(tree)
	before := b.personPushes(pullBranch, "echo two >b")
	tree = b.open()
	b.want(tree.Dir, "git rev-parse HEAD; cat b; echo three >a", before+" two")

	b.commit(tree)
	var during string
	b.ok(b.publish(tree, worktree.PublishOptions{PullRequest: true, Guard: func(context.Context) error {
		if during == "" {
			during = b.personPushes(pullBranch, "echo late >c")
		}
		return nil
	}}))
	b.want(b.origin, "git merge-base --is-ancestor "+during+" $PULL; git show $PULL:a $PULL:c; git rev-parse $TASK^", "three late "+b.saved.Head)
	b.want(tree.Dir, "git status --short; cat c", "late")
}

func TestPeoplesCommitsOnTopOfACheckpoint(t *testing.T) {
	b := newBoard(t)
	tree := b.open()
	b.sh(tree.Dir, "echo draft >a")
	b.ok(tree.WriteStatus("plan", ""))
	b.pause(tree)
	b.sh(tree.Dir, "echo final >a")
	b.commit(tree)
	b.personPushes(taskBranch, "echo first >b; echo note >.reprise/note.md")
	b.pause(tree)
	theirs := b.sh(b.person, "git rev-parse HEAD")
	b.personPushes(taskBranch, "echo second >b")
	b.finish(b.openElsewhere())
	b.finish(b.openElsewhere())
	b.want(b.origin, "git merge-base --is-ancestor "+theirs+" $TASK; git show $PULL:a $PULL:b $TASK:.reprise/note.md", "final second note")
	b.want(b.origin, "git log --format=%s --author=Person trunk..$PULL; git log --grep='skip ci' $PULL", "By hand By hand")
	b.pullTouches("a b")
}

func TestCheckpointsThatWereNeverRecorded(t *testing.T) {
	b := newBoard(t)
	tree := b.open()
	b.sh(tree.Dir, "echo 1 >a")
	b.pause(tree)
	stored := b.saved
	for _, open := range []func() *worktree.Tree{b.open, b.openElsewhere} {
		b.sh(tree.Dir, "echo more >>a")
		want := b.sh(tree.Dir, "cat a")
		b.pause(tree)
		b.saved = stored
		tree = open()
		b.want(tree.Dir, "cat a", want)
		b.pause(tree)
	}
	b.want(b.origin, "git rev-list --count trunk..$TASK", "1")
}

func TestConflict(t *testing.T) {
	for _, branch := range []string{pullBranch, taskBranch} {
		t.Run(branch, func(t *testing.T) {
			b := newBoard(t)
			tree := b.open()
			b.sh(tree.Dir, "echo two >a")
			b.finish(tree)
			theirs := b.personPushes(branch, "echo theirs >a; echo theirs >b")
			b.sh(tree.Dir, "echo ours >a")
			b.commit(tree)
			b.checkpoint(tree)
			conflict := failure[*worktree.ConflictError](b, b.publish(tree, withPull))
			if conflict.Branch != branch || !slices.Equal(conflict.Files, []string{"a"}) {
				t.Errorf("got %+v", conflict)
			}
			b.want(b.origin, "git rev-parse "+branch, theirs)
			_, err := b.tryOpen(false)
			_ = failure[*worktree.ConflictError](b, err)
			b.want(tree.Dir, "cat a", "ours")

			tree, err = b.tryOpen(true)
			b.ok(err)
			_, err = tree.Commit(t.Context(), "Too early")
			_ = failure[*worktree.ConflictError](b, err)
			b.pause(tree)

			if tree = b.openElsewhere(); !slices.Equal(tree.Conflicts, []string{"a"}) {
				t.Errorf("conflicts after a pause: %v", tree.Conflicts)
			}
			b.want(tree.Dir, "grep -v '^[<=>]' a; echo both >a", "ours theirs")
			b.finish(tree)
			b.want(b.origin, "git merge-base --is-ancestor "+theirs+" "+branch+"; git show $PULL:a $PULL:b", "both theirs")
		})
	}
}

func TestPersonsPullRequest(t *testing.T) {
	b := newBoard(t)
	b.sh(b.person, "echo theirs >b; git commit -qam Feature; git push -q origin HEAD:refs/heads/feature")
	b.task.Prefix, b.task.PullBranch = "", "feature"
	tree := b.open()
	if b.commit(tree) {
		t.Error("the person's own commits count as a change")
	}
	b.sh(tree.Dir, "echo two >a")
	b.finish(tree)
	b.want(b.origin, "git log --format=%s trunk..feature; git for-each-ref --format='%(refname:short)'", "Do the work Feature 12-login feature trunk")

	b.sh(b.origin, "git branch -qD feature")
	_ = failure[*worktree.RefusedError](b, b.publish(tree, withPull))
	if _, err := b.tryOpen(false); !errors.Is(err, worktree.ErrNoBranch) {
		t.Errorf("got %v, want ErrNoBranch", err)
	}
	b.task.PullBranch = "trunk"
	_, err := b.tryOpen(false)
	_ = failure[*worktree.RefusedError](b, err)
}

func TestForksPullRequest(t *testing.T) {
	b := newBoard(t)
	b.task.ForkPull = 7
	b.task.ForkCommit = b.sh(b.person, `echo approved >b; git commit -qam Fork; git rev-parse HEAD
		echo later >b; git commit -qam Later; git push -q origin HEAD:refs/pull/7/head`)
	tree := b.open()
	b.want(tree.Dir, "cat b; echo two >a", "approved")
	b.checkpoint(tree)
	b.sh(b.origin, "git update-ref refs/pull/7/head trunk; git gc -q --prune=now")
	b.finish(b.openElsewhere())
	b.want(b.origin, "git log --format=%s trunk..$PULL", "Do the work Fork")

	b.task.ForkCommit = strings.Repeat("1", 40)
	if _, err := b.tryOpen(false); err == nil || !strings.Contains(err.Error(), "no longer part") {
		t.Errorf("got %v", err)
	}
}

func TestSecretsAreNotPushed(t *testing.T) {
	const secret = "made-up/secret-value"
	for name, script := range map[string]string{
		"uncommitted": "echo $S >a",
		"state":       "mkdir .reprise; echo $S >.reprise/n",
		"history":     "echo $S >a; git commit -qam One; echo gone >a; git commit -qam Two",
		"message":     "git commit -q --allow-empty -m $S",
		"path":        "mkdir made-up; echo new >$S",
		"copied path": "mkdir made-up; cp a $S",
		"binary":      "head -c 4030 /dev/zero >a; echo $S >>a",
	} {
		t.Run(name, func(t *testing.T) {
			b := newBoard(t)
			tree := b.open()
			b.sh(tree.Dir, "S="+secret+"; "+script)
			opts := worktree.PublishOptions{PullRequest: true, Secrets: []string{"", secret}}
			if err := failure[*worktree.SecretError](b, b.publish(tree, opts)); strings.Contains(err.Error(), secret) {
				t.Errorf("the error tells the secret: %v", err)
			}
			b.want(b.origin, "git for-each-ref --format='%(refname:short)'", "trunk")
			b.sh(tree.Dir, "git reset -q --hard trunk; git clean -qfdx; echo clean >a")
			b.commit(tree)
			b.ok(b.publish(tree, opts))
		})
	}
}

func TestRefusedPushKeepsTheWork(t *testing.T) {
	b := newBoard(t)
	tree := b.open()
	b.sh(tree.Dir, "echo two >a")
	b.commit(tree)

	lost := errors.New("lease lost")
	if err := b.publish(tree, worktree.PublishOptions{Guard: func(context.Context) error { return lost }}); !errors.Is(err, lost) {
		t.Errorf("got %v, want the guard's error", err)
	}
	for said, cause := range map[string]string{
		"GH006: Protected branch update failed":                       "protection",
		"refusing to allow a GitHub App to create or update workflow": "Workflows permission",
		"not today": "declined",
	} {
		b.sh(b.origin, `mkdir -p hooks; printf '#!/bin/sh\necho "`+said+`"; exit 1' >hooks/pre-receive; chmod +x hooks/pre-receive`)
		refused := failure[*worktree.RefusedError](b, b.publish(tree, withPull))
		if !strings.Contains(refused.Cause, cause) || !strings.Contains(refused.Detail, said) {
			t.Errorf("got %v, want %q", refused, cause)
		}
	}
	b.want(b.origin, "git for-each-ref --format='%(refname:short)'; rm -r hooks; mv $PWD $PWD.away", "trunk")
	_ = failure[*worktree.UnreachableError](b, b.publish(tree, withPull))
	b.sh(b.root, "mv origin.git.away origin.git")
	b.finish(b.openElsewhere())
	b.pullTouches("a")
}

func TestRemove(t *testing.T) {
	const all = "branch " + taskBranch + ",branch " + pullBranch
	for name, c := range map[string]struct {
		script, kept   string
		pause, dropped bool
	}{
		"squash merged":     {script: "mkdir .reprise; echo x >.reprise/n; echo x >x.log; mkdir -p c.log/d; chmod 555 c.log"},
		"closed unmerged":   {script: "true", dropped: true, kept: all},
		"edits in the tree": {script: "echo x >b", kept: "the working tree"},
		"local commits":     {script: "echo x >b; git commit -qam Late", kept: "the working tree"},
		"a stash":           {script: "echo x >b; git stash -q", kept: "the working tree"},
		"nested repository": {script: "git init -q inner", kept: "the working tree"},
		"pushed edits":      {script: "echo x >b", pause: true, kept: "branch " + taskBranch},
	} {
		t.Run(name, func(t *testing.T) {
			b := newBoard(t)
			tree := b.open()
			b.sh(tree.Dir, "echo two >a")
			b.finish(tree)
			var opts worktree.RemoveOptions
			if !c.dropped {
				opts.MergedHead = b.saved.Head
				b.personPushes("trunk", "echo two >a")
			}
			if b.sh(tree.Dir, c.script); c.pause {
				b.pause(tree)
			}
			for range 2 {
				kept, err := b.mirror().Remove(t.Context(), b.task, opts)
				b.ok(err)
				var what []string
				for _, k := range kept {
					what = append(what, k.What)
				}
				if got := strings.Join(what, ","); got != c.kept {
					t.Errorf("kept %v, want %q", kept, c.kept)
				}
			}
			b.want(b.origin, `{ git for-each-ref --format='branch %(refname:short)' refs/heads/agent
				test ! -e `+tree.Dir+` || echo the working tree; } | paste -sd, -`, c.kept)
		})
	}
}

func TestReopeningAfterRemove(t *testing.T) {
	b := newBoard(t)
	tree := b.open()
	b.sh(tree.Dir, "echo two >a")
	b.finish(tree)
	b.sh(b.origin, "git update-ref refs/heads/trunk $PULL")
	_, err := b.mirror().Remove(t.Context(), b.task, worktree.RemoveOptions{})
	b.ok(err)
	b.sh(b.origin, "git gc -q --prune=now")
	if tree = b.openElsewhere(); !tree.CheckpointLost {
		t.Error("the lost checkpoint is not reported")
	}
	b.want(tree.Dir, "cat a", "two")
}

func TestTheDefaultBranchIsNeverATasks(t *testing.T) {
	b := newBoard(t)
	b.task.PullBranch = "trunk"
	_, err := b.tryOpen(false)
	_ = failure[*worktree.RefusedError](b, err)
	b.task.PullBranch, b.task.Prefix, b.task.Slug = "", "", "trunk"
	_, err = b.tryOpen(false)
	_ = failure[*worktree.RefusedError](b, err)
}

func TestAnUntouchedTreeIsPushedWithoutBeingRead(t *testing.T) {
	b := newBoard(t)
	commands := 0
	b.task.Exec = func(ctx context.Context, c worktree.Cmd) (int, error) { commands++; return git.Unconfined(ctx, c) }
	tree, opts := b.open(), worktree.PublishOptions{PullRequest: true, Untouched: true}
	b.sh(tree.Dir, "echo two >a")
	b.commit(tree)
	b.checkpoint(tree)
	commands = 0
	if b.ok(b.publish(tree, opts)); commands > 0 {
		t.Errorf("%d commands ran in the tree", commands)
	}

	// What people have pushed meanwhile still reaches the tree.
	b.sh(tree.Dir, "echo three >a")
	b.commit(tree)
	b.checkpoint(tree)
	b.personPushes(pullBranch, "echo theirs >b")
	b.personPushes("trunk", "echo newer >c")
	b.ok(b.publish(tree, opts))
	b.want(b.origin, "git show $PULL:a $PULL:b", "three theirs")
	b.want(tree.Dir, "cat a b; git status --short; git show origin/trunk:c; git rev-parse HEAD", "three theirs newer "+b.saved.Head)
}
