package worktree_test

import (
	"context"
	"errors"
	"slices"
	"testing"

	"github.com/reprise-bot/reprise/internal/checkpoint"
	"github.com/reprise-bot/reprise/internal/worktree"
)

// diverge leaves two commits of the agent's, of which the first conflicts with a newer trunk.
const diverge = `echo mine >a; git commit -qam One; echo second >c; git add c; git commit -qm Two; `

func TestTheAgentFindsItsRepositoryAsItLeftIt(t *testing.T) {
	const resolve = `echo both >a; git add a; `
	for name, c := range map[string]struct{ leave, carryOn, want string }{
		"rebase":       {diverge + "git rebase origin/trunk || true", resolve + "git rebase --continue", "both second"},
		"apply rebase": {diverge + "git rebase --apply origin/trunk || true", resolve + "git rebase --continue", "both second"},
		"edit":         {diverge + "GIT_SEQUENCE_EDITOR='sed -i 1s/pick/edit/' git rebase -i HEAD~2", "git rebase --continue", "mine second"},
		"merge":        {diverge + "git merge origin/trunk || true", "git checkout --theirs a; git commit -qa --no-edit", "theirs second"},
		"cherry-picks": {diverge + "git reset -q --hard origin/trunk; git cherry-pick ORIG_HEAD~2..ORIG_HEAD || true", resolve + "git cherry-pick --continue", "both second"},
		"stashes":      {"echo mine >a; git stash -q; echo second >c; git stash -qu", "git stash pop; git stash pop", "mine second"},
		"detached":     {"git checkout -q --detach; " + diverge + "true", "git checkout -qB $TASK", "mine second"},
		"partly staged": {
			"echo mine >a; git add a; echo later >a; echo second >c; git add -N c; rm b; ln -s a link; chmod +x c", "git checkout -q a b", "mine second",
		},
		"resolved to ours": {
			diverge + "git merge origin/trunk || true; git checkout --ours a; git add a", "git checkout -m a; git checkout --theirs a; git commit -qa --no-edit", "theirs second",
		},
		"intent to add":  {"echo mine >a; echo second >c; git add -N c", "git commit -qam Both", "mine second"},
		"nothing staged": {"echo mine >a; echo second >c", "git diff-files --quiet b", "mine second"},
		"bisect":         {diverge + "git bisect start HEAD HEAD~2", "git bisect reset", "mine second"},
		"reset branch":   {diverge + "git reset -q --hard HEAD~2", "git reset -q --hard HEAD@{1}", "mine second"},
		"other branch":   {"git checkout -qb side; " + diverge + "git checkout -q $TASK", "git merge side", "mine second"},
		"orphan":         {diverge + "git checkout -q --orphan new", "git checkout -q $TASK", "mine second"},
		"inner repository": {
			"git init -q in; cd in; echo mine >f; git add f; git -c user.name=A -c user.email=a@example.com commit -qm In; echo second >g",
			"git -C in show HEAD:f >a; cp in/g c; rm -rf in", "mine second",
		},
	} {
		t.Run(name, func(t *testing.T) {
			b := newBoard(t)
			b.open()
			b.personPushes("trunk", "echo theirs >a")
			tree := b.open()
			b.sh(tree.Dir, c.leave)
			before := b.view(tree)
			b.pause(tree)
			b.sameView("after the save", tree, before)

			b.sh(b.origin, "git update-ref -d refs/heads/$TASK; git gc -q --prune=now")
			tree = b.openElsewhere()
			b.sameView("on another runner", tree, before)
			b.sh(tree.Dir, c.carryOn)
			b.finish(tree)
			b.want(b.origin, "git show $PULL:a $PULL:c", c.want)
		})
	}
}

func TestACheckpointInMidRebaseShowsTheBranchBefore(t *testing.T) {
	b := newBoard(t)
	b.open()
	b.personPushes("trunk", "echo theirs >a")
	tree := b.open()
	b.sh(tree.Dir, diverge+"git rebase origin/trunk || true")
	b.pause(tree)
	b.want(b.origin, "git show $TASK:a $TASK:c", "mine second")
	b.says(tree.Notes, "middle of a rebase")
}

func TestWhatDoesNotFitIsNamed(t *testing.T) {
	for name, script := range map[string]string{"untracked": "true", "committed": "git add -A; git commit -qm All"} {
		t.Run(name, func(t *testing.T) {
			b := newBoard(t)
			tree := b.open()
			b.sh(tree.Dir, "git config core.compression 0; git config core.bigFileThreshold 1m; echo small >b.txt; head -c 70000000 /dev/urandom >big; "+script)
			b.ok(tree.Save(t.Context()))
			b.says(tree.Notes, "big")
			b.want(b.open().Dir, "wc -c <big", "70000000")

			tree = b.openElsewhere()
			b.want(tree.Dir, "cat b.txt; ls", "small a b b.txt")
			b.says(tree.ForAgent, "big")
		})
	}
}

func TestATreeIsReusedUntilAnotherRunnerHasGoneOn(t *testing.T) {
	b := newBoard(t)
	setups := 0
	b.task.Setup = setup(func(context.Context) error { setups++; return nil })
	tree := b.open()
	b.pause(tree)
	b.sh(tree.Dir, "echo crashed >a; echo built >x.log")
	b.want(b.open().Dir, "cat a x.log", "crashed built")

	first := b.data
	other := b.openElsewhere()
	b.sh(other.Dir, "echo newer >b")
	b.pause(other)
	b.data = first
	b.want(b.open().Dir, "cat a b", "one newer")
	if setups != 3 {
		t.Errorf("setup ran %d times for three new trees", setups)
	}
}

func TestSetupRunsAgainOverChangedDependencies(t *testing.T) {
	b := newBoard(t)
	tree := b.open()
	b.sh(tree.Dir, "echo broken >package.json")
	b.pause(tree)
	b.task.Setup = setup(func(context.Context) error {
		if out, _ := b.try(b.data+"/trees/12-login", "cat package.json"); out == "broken\n" {
			return errors.New("it does not parse")
		}
		return nil
	})
	tree = b.openElsewhere()
	b.says(tree.ForAgent, "it does not parse")
	b.want(tree.Dir, "cat package.json", "broken")
}

func TestDeletedMirrorKeepsTheTree(t *testing.T) {
	b := newBoard(t)
	tree := b.open()
	b.sh(tree.Dir, "echo two >a; git commit -qam Mine")
	b.pause(tree)
	b.sh(tree.Dir, "echo two >b; rm -rf $ROOT/data/mirror.git")
	b.finish(b.open())
	b.pullTouches("a b")
}

func TestAVanishedBaseLeavesTheWorkAsAPatch(t *testing.T) {
	b := newBoard(t)
	b.personPushes("trunk", "echo leaked >creds.txt")
	tree := b.open()
	b.sh(tree.Dir, "echo two >a; git commit -qam Mine; echo two >b")
	b.ok(tree.Save(t.Context()))
	image := b.shelf.image
	b.personForces("trunk", "git reset -q --hard HEAD^")
	b.sh(b.origin, "git gc -q --prune=now")

	tree = b.openElsewhere()
	b.says(tree.Notes, "gone from the repository", "save is kept")
	b.finish(tree)
	b.pullTouches("a b")
	if !slices.Equal(b.shelf.setAside, image) {
		t.Error("the save was not kept")
	}
}

func TestACheckpointWithoutASaveIsNewerWork(t *testing.T) {
	b := newBoard(t)
	tree := b.open()
	b.sh(tree.Dir, "echo stashed >b; git stash -q; echo draft >a")
	b.pause(tree)

	// As a laptop would: on the same last commit, with other unfinished work.
	commit := b.sh(b.person, `git fetch -q origin $TASK; git checkout -q FETCH_HEAD; echo laptop >a; git commit -qa --amend --no-edit
		git push -qf origin HEAD:$TASK; git rev-parse HEAD`)
	b.shelf.checkpoint = checkpoint.Checkpoint{Head: b.shelf.checkpoint.Head, Commit: commit}
	tree = b.open()
	b.want(tree.Dir, "cat a; git status --short", "laptop M a")
	b.says(tree.Notes, "a stash")
	b.finish(tree)
	b.want(b.origin, "git show $PULL:a; git rev-list --count trunk..$PULL", "laptop 1")
}

func TestNothingThatTheAgentPlantsRunsButFilters(t *testing.T) {
	b := newBoard(t)
	tree := b.open()
	b.sh(tree.Dir, `printf '#!/bin/sh\necho "$0 $*" >>%s/ran\ncat\n' $ROOT >$ROOT/trap; chmod +x $ROOT/trap
		for h in pre-commit post-commit post-checkout post-merge post-index-change reference-transaction; do cp $ROOT/trap .git/hooks/$h; done
		echo '* merge=x diff=x' >.gitattributes
		for k in merge.x.driver diff.x.textconv diff.external core.fsmonitor gpg.program; do git config $k $ROOT/trap; done
		for k in commit.gpgSign submodule.recurse; do git config $k true; done
		git config core.worktree $ROOT/person; echo two >a`)
	b.finish(tree)
	b.personPushes(pullBranch, "echo two >b")
	b.finish(b.open())
	b.want(tree.Dir, "cat b; test ! -e $ROOT/ran || cat $ROOT/ran", "two")
	b.pullTouches(".gitattributes a b")
}

func TestLinksLeadNowhere(t *testing.T) {
	b := newBoard(t)
	b.task.Files = map[string][]byte{".env": []byte("K=1"), "conf/key": []byte("k")}
	tree := b.open()
	b.sh(tree.Dir, `mkdir -p $ROOT/out/plan; echo private >$ROOT/out/plan/p.md
		rm -r .env conf; ln -s $ROOT/out/plan/p.md .env; ln -s $ROOT/out conf; ln -s $ROOT/out .reprise`)
	if names, err := tree.Artifacts(); err != nil || len(names) > 0 {
		t.Errorf("artifacts through a link: %v, %v", names, err)
	}
	b.ok(tree.WriteState("plan", "", ""))
	b.sh(tree.Dir, `mkdir .reprise/plan; echo plan >.reprise/plan/p.md; ln -s $ROOT/out/plan .reprise/reviews
		ln -s $ROOT/out/plan/p.md .reprise/plan/q.md; ln -sf $ROOT/out/new .reprise/status.md`)
	b.ok(tree.WriteState("plan", "", ""))
	b.pause(tree)
	for _, open := range []func() *worktree.Tree{b.open, b.openElsewhere} {
		tree = open()
		if names, err := tree.Artifacts(); err != nil || !slices.Equal(names, []string{".reprise/plan/p.md"}) {
			t.Errorf("artifacts: %v, %v", names, err)
		}
		b.want(tree.Dir, "cat .env conf/key", "K=1k")
	}
	b.want(b.root, "find out -type f; cat out/plan/p.md", "out/plan/p.md private")
	b.want(b.origin, "git grep -l private $TASK || true", "")
}

func TestWhatTheAgentFetchedIsNotSaved(t *testing.T) {
	b := newBoard(t)
	tree := b.open()
	b.sh(b.person, "head -c 200000 /dev/urandom >big; git add big; git commit -qm Big; git push -q origin HEAD:other")
	b.personPushes("trunk", "echo two >b")
	b.sh(tree.Dir, "git fetch -q origin")
	if b.pause(tree); len(b.shelf.image) > 100_000 {
		t.Errorf("the save takes %d bytes", len(b.shelf.image))
	}
	b.personPushes("trunk", "echo three >b")
	b.want(b.openElsewhere().Dir, "git log -1 --format=%s origin/other; git show origin/trunk:b", "Big three")
}
