package worktree_test

import "testing"

const twoFolders = "mkdir d e; echo 1 >d/f; echo 1 >e/f"

func TestWhatASparseCheckoutLeavesOutIsNotDeleted(t *testing.T) {
	b := newBoard(t)
	b.personPushes("trunk", twoFolders)
	tree := b.open()
	b.sh(tree.Dir, "echo 2 >e/f; git add e; git sparse-checkout set d")
	b.finish(tree)

	b.personPushes(pullBranch, "echo 1 >e/g")
	tree = b.openElsewhere()
	b.want(tree.Dir, "git sparse-checkout list; git status --short; ls; echo 2 >d/f", "d a b d")
	b.finish(tree)
	b.want(b.origin, "git show $PULL:d/f $PULL:e/f $PULL:e/g", "2 2 1")
}

func TestACheckoutStaysAsWideAsTheAgentMadeIt(t *testing.T) {
	b := newBoard(t)
	b.personPushes("trunk", twoFolders)
	b.setUpWith("git sparse-checkout set d")
	tree := b.open()
	b.sh(tree.Dir, "git sparse-checkout add e")
	b.pause(tree)
	b.want(b.openElsewhere().Dir, "git status --short; cat e/f", "1")
}

func TestAnEditThatGitIsToldToIgnoreOutlastsPeoplesCommits(t *testing.T) {
	b, tree := published(t)
	b.sh(tree.Dir, "git update-index --assume-unchanged b; echo mine >b")
	b.pause(tree)
	b.personPushes(pullBranch, "echo theirs >c")
	b.want(b.open().Dir, "cat b c", "mine theirs")

	b.personPushes(pullBranch, "echo theirs >b")
	tree = b.open()
	b.want(tree.Dir, "cat b", "mine")
	b.says(tree.ForAgent, "could not be checked out")
}

func TestAMarkOfSetupsThatTheAgentClearedStaysCleared(t *testing.T) {
	b := newBoard(t)
	b.setUpWith("git update-index --assume-unchanged b")
	tree := b.open()
	b.sh(tree.Dir, "git update-index --no-assume-unchanged b; echo mine >b")
	b.pause(tree)
	b.want(b.openElsewhere().Dir, "git status --short", "M b")
}
