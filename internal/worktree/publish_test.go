package worktree_test

import (
	"context"
	"errors"
	"strings"
	"testing"

	"github.com/reprise-bot/reprise/internal/checkpoint"
	"github.com/reprise-bot/reprise/internal/git"
	"github.com/reprise-bot/reprise/internal/worktree"
)

func TestFromStartToPullRequest(t *testing.T) {
	b := newBoard(t)
	tree := b.open()
	b.ok(tree.WriteState("build", "Working.\n", ""))
	if outcome := b.finish(tree); outcome != worktree.Unchanged || b.branches() != "trunk" {
		t.Errorf("with no change: %v, and the branches %s", outcome, b.branches())
	}
	tree = b.open()
	b.sh(tree.Dir, "echo two >a; rm b; mkdir d; echo new >d/c; echo noise >x.log")
	b.finish(tree)
	stored := b.shelf.checkpoint
	b.want(b.origin, "git rev-parse $TASK $TASK^ $PULL", stored.Commit+" "+stored.Head+" "+stored.Head)
	b.want(b.origin, "git log --format='%an %s' trunk..$TASK", "app[bot] Save a Reprise checkpoint [skip ci] app[bot] Do the work")
	b.want(b.origin, "git show $TASK:.reprise/status.md", "--- phase: build --- Working.")
	b.pullTouches("a b d/c")
	b.want(tree.Dir, "git status --short; git branch --show-current; find .git -name alternates", taskBranch)

	b.personPushes("trunk", "echo newer >e")
	b.task.Guard = func(_ context.Context, branch string) error { t.Errorf("%s is pushed", branch); return nil }
	tree = b.openElsewhere()
	b.ok(tree.WriteState("review", "Nothing to do.\n", ""))
	if outcome := b.finish(tree); outcome != worktree.Standing {
		t.Errorf("a run that changed nothing: %v", outcome)
	}
}

func TestWhatIsPublishedAsItIs(t *testing.T) {
	for name, script := range map[string]string{
		"own commits":     "echo 3 >a; git commit -qam One; echo 3 >b; git commit -qam Two",
		"amend":           "echo 3 >a; echo 3 >b; git commit -qa --amend -m Better",
		"soft reset":      "git reset -q --soft HEAD^; echo 3 >a; echo 3 >b",
		"leftover locks":  "echo 3 >a; echo 3 >b; touch .git/index.lock .git/HEAD.lock .git/refs/heads/$TASK.lock",
		"deleted .git":    "echo 3 >a; echo 3 >b; rm -rf .git",
		"broken settings": "echo 3 >a; echo 3 >b; echo '[' >.git/config",
		"broken index":    "echo 3 >a; echo 3 >b; echo junk >.git/index",
		"linked .git":     "echo 3 >a; echo 3 >b; rm -rf .git; ln -s $ROOT/person/.git .git",
	} {
		t.Run(name, func(t *testing.T) {
			b, tree := published(t)
			b.sh(tree.Dir, script)
			b.finish(tree)
			b.want(b.origin, "git show $PULL:a $PULL:b", "3 3")
			b.pullTouches("a b")
			b.want(tree.Dir, "git branch --show-current; git status --short; git rev-parse HEAD", taskBranch+" "+b.task.Offered)
			b.want(b.person, "git for-each-ref --format='%(refname)'", "refs/heads/trunk refs/remotes/origin/trunk")
		})
	}
}

func TestWhatGoesToTheAgentOnceAndThenToAPerson(t *testing.T) {
	for script, cause := range map[string]string{
		"git checkout -qb feature; echo 2 >a; git commit -qam One":                       "is on feature",
		"git checkout -q --detach; echo 2 >a":                                            "detached",
		"echo 2 >a; git commit -qam One; git bisect start":                               "bisect",
		"echo 2 >a; git stash -q; echo 3 >a; git commit -qam One; git stash pop || true": "in conflict",
		"mkdir .reprise; echo x >.reprise/n; git add -f .reprise; git commit -qm State":  ".reprise/n",
		"git update-index --add --cacheinfo 160000,$(git rev-parse HEAD),sub; mkdir sub": "does not have",
	} {
		t.Run(cause, func(t *testing.T) {
			b := newBoard(t)
			tree := b.open()
			b.sh(tree.Dir, script)
			before := b.view(tree)
			first, err := tree.Review(t.Context())
			b.ok(err)
			if again, _ := tree.Review(t.Context()); !strings.Contains(first, cause) || again != "" {
				t.Errorf("the agent hears %q, then %q", first, again)
			}
			b.says([]string{refused[*worktree.UnfinishedError](b, tree).Error()}, cause)
			b.sameView("after the refusal", tree, before)
			b.want(b.origin, "git for-each-ref refs/heads/$PULL", "")
			b.says(b.openElsewhere().ForAgent, "not published", cause)
		})
	}
}

func TestWorkLeftAsideIsNotPassedOverInSilence(t *testing.T) {
	for script, what := range map[string]string{
		"echo 2 >a; git stash -q": "a stash",
		"git checkout -qb feature; echo 2 >a; git commit -qam One; git checkout -q $TASK": "the branch feature",
	} {
		t.Run(what, func(t *testing.T) {
			b := newBoard(t)
			tree := b.open()
			b.sh(tree.Dir, script)
			heard, err := tree.Review(t.Context())
			b.ok(err)
			b.finish(tree)
			b.says([]string{heard}, what)
			b.says(tree.Notes, what)
		})
	}
}

func TestThousandsOfNewFilesArePutToTheAgentFirst(t *testing.T) {
	b := newBoard(t)
	tree := b.open()
	b.sh(tree.Dir, "mkdir node_modules; cd node_modules; seq 1200 | xargs touch")
	heard, err := tree.Review(t.Context())
	b.ok(err)
	b.says([]string{heard}, "1200", "node_modules", ".gitignore")
	b.finish(tree)
	b.says(tree.Notes, "1200")
}

func TestARebaseReplacesTheBotsOwnCommits(t *testing.T) {
	b, _ := published(t)
	b.personPushes("trunk", "echo two >b")
	tree := b.open()
	b.sh(tree.Dir, "git rebase -q origin/trunk")
	b.finish(tree)
	b.want(b.origin, "git log --format=%s trunk..$PULL; git show $PULL:b", "Do the work two")

	theirs := b.personPushes(pullBranch, "echo theirs >c")
	b.personPushes("trunk", "echo three >b")
	tree = b.open()
	b.sh(tree.Dir, "git rebase -q origin/trunk")
	b.task.ApprovedPush = refused[*worktree.ApprovalError](b, tree).Head
	b.want(b.origin, "git rev-parse $PULL", theirs)
	b.finish(b.openElsewhere())
	b.want(b.origin, "git log --format=%s trunk..$PULL; git show $PULL:b", "By hand Do the work three")
}

func TestARefusedCommitCanBeAmendedAway(t *testing.T) {
	b := newBoard(t)
	b.sh(b.origin, `mkdir hooks; printf '#!/bin/sh\nread old new ref; case $ref in *-pr) ! git log --format=%%s $new | grep WIP; esac' >hooks/pre-receive; chmod +x hooks/pre-receive`)
	tree := b.open()
	b.sh(tree.Dir, "echo two >a; git commit -qam WIP")
	_ = refused[*git.RefusedError](b, tree)
	tree = b.openElsewhere()
	b.sh(tree.Dir, "git commit -q --amend -m Proper")
	b.finish(tree)
	b.want(b.origin, "git log --format=%s trunk..$PULL", "Proper")
}

func TestNothingLeavesExceptThroughItsFilter(t *testing.T) {
	const filter = "git config filter.hide.clean base64; git config filter.hide.smudge 'base64 -d'; "
	for name, script := range map[string]string{
		"no driver":      "echo plain >x.secret",
		"committed raw":  "echo plain >x.secret; git add .; git commit -qm Raw; " + filter + "true",
		"failing driver": "git config filter.hide.clean false; echo plain >x.secret",
	} {
		t.Run(name, func(t *testing.T) {
			b := newBoard(t)
			b.personPushes("trunk", "echo '*.secret filter=hide' >.gitattributes")
			tree := b.open()
			b.sh(tree.Dir, script)
			if _, err := b.publish(tree); err == nil || b.branches() != "trunk" {
				t.Fatalf("got %v, and the branches %s", err, b.branches())
			} else if _, named := errors.AsType[*checkpoint.FilterError](err); !named && !strings.Contains(err.Error(), "x.secret") {
				t.Errorf("got %v", err)
			}
			tree = b.openElsewhere()
			b.want(tree.Dir, "cat x.secret; git reset -q origin/trunk; "+filter+"true", "plain")
			b.finish(tree)
			b.want(b.origin, "git show $PULL:x.secret $TASK:x.secret", "cGxhaW4K cGxhaW4K")
		})
	}
}

func TestOperatorFilesAndHiddenPathsStayOut(t *testing.T) {
	b := newBoard(t)
	b.personPushes("trunk", "mkdir .opencode; echo p >.opencode/p; echo o >opencode.json; echo sample >local.ini")
	b.task.Files = map[string][]byte{".env": []byte("K=1"), "./local.ini": []byte("real")}
	b.task.Hidden = []string{".opencode/", "opencode.json"}
	tree := b.open()
	b.sh(tree.Dir, "rm -r .opencode; : >opencode.json; echo two >a; git add -A; git commit -qm All; echo two >b")
	b.pause(tree)
	b.want(b.origin, "git diff --name-only trunk $TASK", "a b")
	b.finish(tree)
	b.pullTouches("a b")

	b.personPushes(pullBranch, "echo theirs >opencode.json")
	b.sh(tree.Dir, "echo three >a")
	b.finish(tree)
	b.want(b.origin, "git show $PULL:opencode.json $PULL:local.ini", "theirs sample")
	b.want(tree.Dir, "cat local.ini; git add -f .env; git commit -qm Env", "real")
	_ = refused[*worktree.UnfinishedError](b, tree)
	b.want(b.origin, "git log --all --format=%s -- .env", "")

	b.sh(tree.Dir, "git reset -q HEAD^")
	b.task.Files = nil
	b.finish(b.open())
	b.want(b.origin, "git diff --name-only trunk $TASK", "a b opencode.json")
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
			b.task.Secrets = func() []string { return []string{"", secret} }
			tree := b.open()
			b.sh(tree.Dir, "S="+secret+"; "+script)
			_, _ = b.publish(tree) // with no change to publish, only the checkpoint is refused
			if notes := strings.Join(tree.Notes, " "); !strings.Contains(notes, "holds a secret") || strings.Contains(notes, secret) || b.branches() != "trunk" {
				t.Errorf("the notes are %q, and the branches %s", notes, b.branches())
			}
			tree = b.open()
			b.sh(tree.Dir, "git reset -q --hard trunk; git clean -qfdx; echo clean >a")
			b.finish(tree)
		})
	}
}

func TestRefusedPushKeepsTheWork(t *testing.T) {
	b := newBoard(t)
	lost := errors.New("lease lost")
	b.task.Guard = func(context.Context, string) error { return lost }
	tree := b.open()
	b.sh(tree.Dir, "echo two >a")
	if _, err := b.publish(tree); !errors.Is(err, lost) {
		t.Errorf("got %v, want the guard's error", err)
	}
	b.task.Guard = nil
	tree = b.open()
	for said, cause := range map[string]string{
		"GH006: Protected branch update failed":                       "protection",
		"refusing to allow a GitHub App to create or update workflow": "Workflows permission",
		"not today": "declined",
	} {
		b.sh(b.origin, `mkdir -p hooks; printf '#!/bin/sh\necho "`+said+`"; exit 1' >hooks/pre-receive; chmod +x hooks/pre-receive`)
		if err := refused[*git.RefusedError](b, tree); !strings.Contains(err.Cause, cause) || !strings.Contains(err.Detail, said) {
			t.Errorf("got %v, want %q", err, cause)
		}
	}
	b.want(b.origin, "git for-each-ref --format='%(refname:short)'; rm -r hooks; mv $PWD $PWD.away", "trunk")
	_ = refused[*git.UnreachableError](b, tree)
	b.sh(b.root, "mv origin.git.away origin.git")
	b.finish(b.openElsewhere())
	b.pullTouches("a")
}

func TestAPushThatWasNeverReportedIsReportedOnce(t *testing.T) {
	b, _ := published(t)
	b.task.Offered = ""
	for _, want := range []worktree.Outcome{worktree.Pushed, worktree.Standing} {
		if outcome := b.finish(b.openElsewhere()); outcome != want {
			t.Errorf("got %v, want %v", outcome, want)
		}
	}
	b.want(b.origin, "git rev-list --count trunk..$PULL", "1")
}

func TestTheDefaultBranchIsNeverATasks(t *testing.T) {
	b := newBoard(t)
	b.task.Branch = "trunk"
	tree := b.open()
	b.sh(tree.Dir, "echo two >a")
	b.ok(tree.Save(t.Context()))
	_ = failure[*git.RefusedError](b, tree.PushCheckpoint(t.Context()))
	b.want(b.origin, "git rev-list --count trunk", "1")
}
