package worktree_test

import (
	"context"
	"testing"

	"github.com/reprise-bot/reprise/internal/worktree"
)

func (b *board) forbidPushes() {
	b.task.Guard = func(_ context.Context, branch string) error { b.Errorf("%s is pushed", branch); return nil }
}

func TestARunThatChangedNothingPushesNothing(t *testing.T) {
	b, _ := published(t)
	b.forbidPushes()
	tree := b.open()
	b.ok(tree.WriteState("need_input", "It asked, failed or was stopped.\n", ""))
	b.pause(tree)

	b.personPushes(pullBranch, "echo theirs >c")
	b.finish(b.open())

	b.sh(b.origin, "git update-ref refs/heads/trunk $(git commit-tree -m Merge -p trunk -p $PULL $PULL^{tree})")
	tree = b.open()
	b.sh(tree.Dir, "git merge -q origin/trunk")
	if outcome := b.finish(tree); outcome != worktree.Unchanged {
		t.Errorf("after catching up with its own merge: %v", outcome)
	}
}

func TestADeletedBranchComesBackUnchangedOnlyIfApproved(t *testing.T) {
	b, _ := published(t)
	b.sh(b.origin, "git branch -D $TASK $PULL")
	b.task.ApprovedPush = refused[*worktree.ApprovalError](b, b.open()).Head
	b.want(b.origin, "git for-each-ref refs/heads/agent", "")
	b.finish(b.open())
	b.pullTouches("a")
}

func TestWhatSetupAndVerifyWriteIsNoWorkByItself(t *testing.T) {
	b := newBoard(t)
	script := func(text string) error {
		_, err := b.try(worktree.TreeDir(b.data, b.task.Slug), text)
		return err
	}
	b.setUpWith("echo locked >b")
	b.forbidPushes()
	b.finish(b.open())
	tree := b.openElsewhere()
	b.ok(tree.RunScript(t.Context(), func() error { return script("echo 80 >coverage") }))
	b.finish(tree)
	b.says(tree.Notes, "b, coverage")

	b.task.Guard = nil
	tree = b.open()
	b.sh(tree.Dir, "echo two >a")
	b.ok(tree.RunScript(t.Context(), func() error { return script("echo 90 >coverage") }))
	b.finish(tree)
	b.pullTouches("a b coverage")
}
