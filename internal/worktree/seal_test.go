package worktree_test

import (
	"context"
	"slices"
	"testing"
	"time"

	"github.com/reprise-bot/reprise/internal/checkpoint"
	"github.com/reprise-bot/reprise/internal/git"
	"github.com/reprise-bot/reprise/internal/worktree"
)

// handOver shelves what a script leaves in the person's clone, as a checkpoint of theirs.
func (b *board) handOver(script string) {
	b.Helper()
	commit := b.sh(b.person, script+"; git add -A; git commit -qm '"+checkpoint.Subject+"' -m By.; git push -q origin HEAD:refs/laptop/work; git rev-parse HEAD")
	b.shelf.checkpoint = checkpoint.Checkpoint{Commit: commit}
}

// signAsRemote makes commits in the origin as GitHub would, less the signature.
func (b *board) signAsRemote() {
	origin := git.Repo{Dir: b.origin, Exec: git.Unconfined, Env: git.CleanEnv()}.
		WithEnv("GIT_AUTHOR_NAME=app[bot]", "GIT_AUTHOR_EMAIL=app@example.com", "GIT_COMMITTER_NAME=Hub", "GIT_COMMITTER_EMAIL=hub@example.com")
	b.task.Sign = func(ctx context.Context, c git.Commit) (string, error) {
		return origin.NewCommit(ctx, c.Tree, c.Message, c.Parents...)
	}
}

// finishWorded publishes as a run does, and returns what it found.
func (b *board) finishWorded(tree *worktree.Tree) worktree.Work {
	b.Helper()
	work, err := tree.Survey(b.Context())
	b.ok(err)
	message, err := tree.Rehearse(b.Context(), "Finish\n", func(_ context.Context, script string) error { _, err := b.try(tree.Dir, script); return err })
	b.ok(err)
	_, b.task.Offered, err = tree.Publish(b.Context(), message)
	b.ok(err)
	b.ok(tree.Save(b.Context()))
	return work
}

const credits = "git log --reverse --format='%s: %an, %cn; %(trailers:separator=%x2c )|' trunk..$PULL | sed 's/ <[^>]*>//g'"

func TestAPersonsWorkIsCreditedToThem(t *testing.T) {
	for name, test := range map[string]struct {
		setUp       func(*board)
		agent, want string
	}{
		"as it is":      {func(*board) {}, "true", "Mine: Person, Person; | Finish: Person, app[bot]; Co-authored-by: alice|"},
		"taken further": {func(*board) {}, "echo 3 >a", "Mine: Person, Person; | Finish: app[bot], app[bot]; Co-authored-by: Person, Co-authored-by: alice|"},
		"signed off": {func(b *board) { b.task.SignOff = true }, "true",
			"Mine: Person, app[bot]; Signed-off-by: app[bot]| Finish: Person, app[bot]; Co-authored-by: alice, Signed-off-by: app[bot]|"},
		"signed": {(*board).signAsRemote, "true",
			"Mine: app[bot], Hub; Co-authored-by: Person, Co-authored-by: alice| Finish: app[bot], Hub; Co-authored-by: alice, Co-authored-by: Person|"},
	} {
		t.Run(name, func(t *testing.T) {
			b := newBoard(t)
			b.task.CoAuthors, b.task.RunAt = []worktree.Author{{Name: "alice", Email: "alice@example.com"}}, time.Unix(1, 0)
			b.task.Account = func() string { return "Nothing more to do." }
			test.setUp(b)
			b.handOver("echo 2 >a; git commit -qam Mine; echo 2 >b")
			tree := b.open()
			b.sh(tree.Dir, test.agent)
			if work := b.finishWorded(tree); work.ByHand != (test.agent == "true") || work.ByHand != (work.Account == "") {
				t.Errorf("the work is taken for %+v", work)
			}
			b.want(b.origin, credits, test.want)
			b.want(tree.Dir, "git status --porcelain; git rev-parse HEAD", b.task.Offered)
		})
	}
}

func TestOnlyUnpublishedCommitsAreRecreated(t *testing.T) {
	b := newBoard(t)
	tree := b.open()
	b.sh(tree.Dir, "echo 2 >a; git commit -qam Plain")
	b.finish(tree)
	theirs := b.personPushes(pullBranch, "echo 2 >b")
	base := b.personPushes("trunk", "echo 1 >c")

	b.task.SignOff = true
	b.signAsRemote()
	tree = b.open()
	b.says(tree.ForAgent, "The base has moved", "1 in all", "does not conflict")
	b.sh(tree.Dir, "git merge -q origin/trunk -m Merge")
	b.finish(tree)
	b.want(b.origin, "git log -1 --format='%P %cn %b' $PULL; git for-each-ref refs/reprise", theirs+" "+base+" Hub Signed-off-by: app[bot] <app@example.com>")
	if outcome := b.finish(b.openElsewhere()); outcome != worktree.Standing {
		t.Errorf("a run that changes nothing comes to %v", outcome)
	}
}

func TestSignedCommitsStayTheBotsOwnAndKeepAnApproval(t *testing.T) {
	b := newBoard(t)
	b.signAsRemote()
	for _, script := range []string{"echo 2 >a", "git commit -q --amend -m Reworded"} {
		tree := b.open()
		b.sh(tree.Dir, script)
		b.finish(tree)
	}
	b.personPushes(pullBranch, "echo 2 >b")
	tree := b.open()
	b.sh(tree.Dir, "git reset -q --soft origin/trunk; git commit -qm Squashed")
	b.task.ApprovedPush = refused[*worktree.ApprovalError](b, tree).Head

	b.sh(b.origin, `mkdir hooks; printf '#!/bin/sh\ncase $1 in *-pr) exit 1; esac' >hooks/update; chmod +x hooks/update`)
	_ = refused[*git.RefusedError](b, b.open())
	b.sh(b.origin, "rm hooks/update")
	b.finish(b.openElsewhere())
	b.want(b.origin, credits, "Squashed: app[bot], Hub; |")
}

func TestWhatAPushLeftOutStaysOutUntilItIsTouched(t *testing.T) {
	b := newBoard(t)
	tree := b.open()
	b.sh(tree.Dir, "echo 1 >'scr*tch'; echo 1 >draft; echo 1 >late; rm a")
	_, _, err := tree.Publish(b.Context(), "")
	b.ok(err)
	b.ok(tree.Save(b.Context()))

	tree = b.openElsewhere()
	b.sh(tree.Dir, "echo 2 >draft; echo 1 >scratch; git add late; git commit -qm Late")
	b.finishWorded(tree)
	b.want(b.origin, "git diff --name-only trunk $PULL | xargs", "draft late scratch")
	b.want(tree.Dir, "git status --porcelain | xargs", "D a ?? scr*tch")
	if got := tree.Withheld(); !slices.Equal(got, []string{"a", "scr*tch"}) {
		t.Errorf("withheld: %q", got)
	}
}
