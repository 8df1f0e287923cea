package worktree_test

import (
	"testing"

	"github.com/reprise-bot/reprise/internal/git"
	"github.com/reprise-bot/reprise/internal/worktree"
)

const bumpWorkflow = "mkdir -p .github/workflows; echo bump >>.github/workflows/ci.yml"

// refuseOtherWorkflows makes the remote refuse a task's branch whose workflows are not the trunk's.
func (b *board) refuseOtherWorkflows() {
	b.sh(b.origin, `mkdir -p hooks; cat >hooks/pre-receive <<'END'
#!/bin/sh
read old new ref
[ $ref = refs/heads/trunk ] || git diff --quiet trunk $new -- .github || { echo 'refusing to allow a GitHub App to create or update workflow'; exit 1; }
END
chmod +x hooks/pre-receive`)
}

func TestPublishedWorkThatIsBehindOnWorkflowsMergesTheBase(t *testing.T) {
	b := newBoard(t)
	b.refuseOtherWorkflows()
	tree := b.open()
	b.sh(tree.Dir, "echo two >a")
	b.finish(tree)
	first := b.task.Offered
	tree = b.open()
	b.sh(tree.Dir, "echo three >a")
	b.personPushes("trunk", bumpWorkflow)
	b.finish(tree)
	b.want(b.origin, "git merge-base --is-ancestor "+first+" $PULL; git diff --name-only trunk $PULL; git show $PULL:a", "a three")
	b.says(tree.Notes, "was merged into the work")
	b.says(b.openElsewhere().ForAgent, "was merged into your branch")
}

func TestACheckpointThatIsBehindOnWorkflowsKeepsItsWorkUncommitted(t *testing.T) {
	b := newBoard(t)
	b.refuseOtherWorkflows()
	tree := b.open()
	b.sh(tree.Dir, "echo two >a; echo new >c")
	b.personPushes("trunk", bumpWorkflow)
	b.pause(tree)
	b.want(b.origin, "git show $TASK:a $TASK:.github/workflows/ci.yml", "two bump")
	b.want(b.openElsewhere().Dir, "git status --porcelain; git log --format=%s", "M a ?? c By hand Start")
}

func TestARefusalForWorkflowsNamesItsRealCause(t *testing.T) {
	b := newBoard(t)
	b.refuseOtherWorkflows()
	tree := b.open()
	b.sh(tree.Dir, "echo two >a")
	b.personPushes("trunk", bumpWorkflow+"; echo theirs >a")
	b.says([]string{refused[*worktree.UnfinishedError](b, tree).Error()}, "workflow files of origin/trunk have changed", "conflict with the task's work in a")
	tree = b.open()
	b.sh(tree.Dir, "git merge -X ours origin/trunk; "+bumpWorkflow)
	b.says([]string{refused[*git.RefusedError](b, tree).Cause}, "it changes a workflow file")
}
