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

// published returns a board whose task has changed a, and offered that.
func published(t *testing.T) (*board, *worktree.Tree) {
	b := newBoard(t)
	tree := b.open()
	b.sh(tree.Dir, "echo two >a")
	b.finish(tree)
	return b, tree
}

// theirs makes the task one for a person's pull request, with these commits.
func (b *board) theirs(script string) {
	b.sh(b.person, script+"; git push -q origin HEAD:refs/heads/feature")
	b.task.PullBranch, b.task.Theirs = "feature", true
}

// onAnyRunner runs a test for a runner that has the tree, and for one that has nothing.
func onAnyRunner(t *testing.T, test func(t *testing.T, open func(*board) *worktree.Tree)) {
	t.Run("here", func(t *testing.T) { test(t, (*board).open) })
	t.Run("elsewhere", func(t *testing.T) { test(t, (*board).openElsewhere) })
}

func TestPeoplesCommitsOnThePullRequest(t *testing.T) {
	b, _ := published(t)
	before := b.personPushes(pullBranch, "echo two >b")
	var during string
	b.task.Guard = func(context.Context, string) error {
		if during == "" {
			during = b.personPushes(pullBranch, "echo late >c")
		}
		return nil
	}
	tree := b.open()
	b.want(tree.Dir, "git rev-parse HEAD; cat b; echo three >a", before+" two")
	b.finish(tree)
	b.want(b.origin, "git merge-base --is-ancestor "+during+" $PULL; git show $PULL:a $PULL:c; git rev-parse $TASK^", "three late "+b.task.Offered)
	b.want(tree.Dir, "git status --short; cat c", "late")
}

func TestPeoplesCommitsOnTopOfACheckpoint(t *testing.T) {
	b := newBoard(t)
	tree := b.open()
	b.sh(tree.Dir, "echo draft >a")
	b.ok(tree.WriteState("plan", "", ""))
	b.pause(tree)
	b.personPushes(taskBranch, "echo first >b; echo note >.reprise/note.md")
	tree = b.open()
	b.want(tree.Dir, "cat a b .reprise/note.md; echo final >a", "draft first note")
	b.pause(tree)
	theirs := b.personPushes(taskBranch, "echo second >b")
	b.finish(b.openElsewhere())
	b.finish(b.openElsewhere())
	b.want(b.origin, "git merge-base --is-ancestor "+theirs+" $TASK; git show $PULL:a $PULL:b $TASK:.reprise/note.md", "final second note")
	b.want(b.origin, "git log --format=%s --author=Person trunk..$PULL; git log --grep='skip ci' $PULL", "By hand By hand")
	b.pullTouches("a b")
}

func TestAConflictIsLeftToTheAgent(t *testing.T) {
	for _, branch := range []string{pullBranch, taskBranch} {
		t.Run(branch, func(t *testing.T) {
			b, tree := published(t)
			theirs := b.personPushes(branch, "echo theirs >a; echo theirs >b")
			b.sh(tree.Dir, "echo ours >a; git commit -qam Ours")
			before := b.view(tree)
			if conflict := refused[*worktree.UnfinishedError](b, tree); !slices.Equal(conflict.Conflicts, []string{"a"}) {
				t.Errorf("got %+v", conflict)
			}
			b.want(b.origin, "git rev-parse "+branch, theirs)

			tree = b.openElsewhere()
			b.sameView("after the conflict", tree, before)
			b.says(tree.ForAgent, "git merge origin/"+branch)
			b.sh(tree.Dir, "git merge origin/"+branch+" || echo both >a; git commit -qa --no-edit")
			b.finish(tree)
			b.want(b.origin, "git merge-base --is-ancestor "+theirs+" "+branch+"; git show $PULL:a $PULL:b", "both theirs")
		})
	}
}

func TestWhatPeopleDroppedStaysOut(t *testing.T) {
	onAnyRunner(t, func(t *testing.T, open func(*board) *worktree.Tree) {
		b := newBoard(t)
		b.theirs("echo 2 >b; git commit -qam Feature; echo leaked >creds.txt; git add .; git commit -qm Oops")
		tree := b.open()
		old := b.sh(tree.Dir, "echo 2 >a; git commit -qam Mine; echo loose >c; git rev-parse HEAD")
		b.pause(tree)
		b.personForces("feature", "git reset -q --hard HEAD^")

		tree = open(b)
		b.says(tree.Notes, "rewrote origin/feature")
		b.want(tree.Dir, "ls", "a b c")
		b.finish(tree)
		b.want(b.origin, "git log --format=%s trunk..feature; git log --all --format=%s -- creds.txt", "Do the work Mine Feature")

		for _, back := range []string{"git merge -q --no-edit " + old, "git cherry-pick " + old + "^"} {
			tree = open(b)
			b.sh(tree.Dir, "git reset -q --hard origin/feature; "+back)
			if err := refused[*worktree.UnfinishedError](b, tree); !strings.Contains(err.Error(), "people removed") {
				t.Errorf("%s: got %v", back, err)
			}
		}
		tree = open(b)
		b.sh(tree.Dir, "git reset -q --hard origin/feature; git checkout "+old+" creds.txt")
		_ = refused[*worktree.ApprovalError](b, tree)
		b.want(b.origin, "git log --all --format=%s -- creds.txt", "")
	})
}

func TestARewrittenBaseTakesOnlyTheTasksOwnCommits(t *testing.T) {
	onAnyRunner(t, func(t *testing.T, open func(*board) *worktree.Tree) {
		b := newBoard(t)
		b.personPushes("trunk", "echo leaked >creds.txt")
		tree := b.open()
		b.sh(tree.Dir, "echo two >a")
		b.finish(tree)
		b.personForces("trunk", "git reset -q --hard HEAD^; echo new >c; git add c; git commit -qm Clean")
		tree = open(b)
		b.sh(tree.Dir, "echo two >b")
		b.finish(tree)
		b.pullTouches("a b")
		b.want(b.origin, "git log --all --format=%s -- creds.txt", "")
	})
}

func TestAfterASquashMergeOnlyNewWorkIsOffered(t *testing.T) {
	onAnyRunner(t, func(t *testing.T, open func(*board) *worktree.Tree) {
		b, tree := published(t)
		b.sh(tree.Dir, "echo two >b; git commit -qam Later")
		b.pause(b.open())
		b.personPushes("trunk", "echo two >a")
		b.personPushes("trunk", "echo changed since >a")
		b.finish(open(b))
		b.want(b.origin, "git log --format=%s trunk..$PULL; git show $PULL:a", "Later changed since")
	})
}

func TestWhatWasDroppedJustBeforeAMergeStaysOut(t *testing.T) {
	b, _ := published(t)
	merged := b.task.Offered
	b.personPushes(pullBranch, "echo leaked >creds.txt")
	b.pause(b.open())
	b.personPushes("trunk", "echo two >a")
	b.sh(b.origin, "git update-ref -d refs/heads/$PULL")
	b.task.MergedHead = merged

	tree := b.open()
	b.sh(tree.Dir, "echo two >b")
	b.finish(tree)
	b.pullTouches("b")
}

func TestPersonsPullRequest(t *testing.T) {
	b := newBoard(t)
	b.theirs("echo theirs >b; git commit -qam Feature")
	if outcome := b.finish(b.open()); outcome != worktree.Unchanged || b.branches() != "feature trunk" {
		t.Errorf("with no change: %v, and the branches %s", outcome, b.branches())
	}
	tree := b.open()
	b.sh(tree.Dir, "echo two >a")
	b.finish(tree)
	b.want(b.origin, "git log --format=%s trunk..feature", "Do the work Feature")

	b.sh(b.origin, "git branch -qD feature")
	_ = refused[*git.RefusedError](b, tree)
	if _, err := b.tryOpen(); !errors.Is(err, git.ErrNoBranch) {
		t.Errorf("got %v, want ErrNoBranch", err)
	}
	b.task.PullBranch = "trunk"
	_, err := b.tryOpen()
	_ = failure[*git.RefusedError](b, err)
}

func TestForksPullRequest(t *testing.T) {
	b := newBoard(t)
	b.task.ForkPull, b.task.Unapproved = 7, true
	b.task.ForkCommit = b.sh(b.person, `echo approved >b; git commit -qam Fork; git rev-parse HEAD
		echo later >b; git commit -qam Later; git push -q origin HEAD:refs/pull/7/head`)
	tree := b.open()
	b.want(tree.Dir, "cat b; echo two >a", "approved")
	if outcome := b.finish(tree); outcome != worktree.Unapproved || b.branches() != "trunk" {
		t.Errorf("before approval: %v, and the branches %s", outcome, b.branches())
	}
	b.sh(b.origin, "git update-ref refs/pull/7/head trunk; git gc -q --prune=now")
	b.task.Unapproved = false
	b.finish(b.openElsewhere())
	b.want(b.origin, "git log --format=%s trunk..$PULL", "Do the work Fork")

	b.task.ForkCommit = strings.Repeat("1", 40)
	if _, err := b.tryOpen(); err == nil || !strings.Contains(err.Error(), "no longer part") {
		t.Errorf("got %v", err)
	}
}

func TestTheBasesCommitsAreNeverCopied(t *testing.T) {
	b := newBoard(t)
	b.sh(b.person, "echo mine >p; git add p; git commit -qm Mine; git push -q origin HEAD:refs/heads/$TASK")
	b.personPushes("trunk", "echo newer >n")
	b.finish(b.open())
	b.want(b.origin, "git log --no-merges --format=%s trunk..$PULL", "Mine")
}

func TestWhatWasDroppedInRenamingTheBaseStaysOut(t *testing.T) {
	b := newBoard(t)
	b.personPushes("trunk", "echo secret >creds.txt")
	tree := b.open()
	b.sh(tree.Dir, "echo two >a; git commit -qam Two")
	b.ok(tree.Save(t.Context()))
	b.sh(b.origin, "git branch main trunk^; git symbolic-ref HEAD refs/heads/main; git branch -D trunk")
	b.finish(b.open())
	b.want(b.origin, "git log --format= --name-only main..$PULL", "a")
}
