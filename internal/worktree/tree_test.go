package worktree_test

import (
	"crypto/rand"
	"errors"
	"io"
	"os"
	"slices"
	"testing"

	"github.com/reprise-bot/reprise/internal/worktree"
)

func TestFromStartToPullRequest(t *testing.T) {
	b := newBoard(t)
	tree := b.open()
	b.ok(tree.WriteStatus("build", "Working.\n"))
	if b.commit(tree) {
		t.Error("state files count as a change")
	}
	b.sh(tree.Dir, "echo two >a; rm b; mkdir d; echo new >d/c; echo noise >x.log")
	if !b.commit(tree) {
		t.Error("edits do not count as a change")
	}
	b.checkpoint(tree)
	stored := b.saved
	b.ok(b.publish(tree, worktree.PublishOptions{PullRequest: true}))
	if len(stored.Bundle) == 0 || b.saved.Commit != stored.Commit || b.saved.Bundle != nil {
		t.Errorf("want a bundle before the push, and the same commit without one after it")
	}
	b.want(b.origin, "git rev-parse $TASK $TASK^ $PULL", stored.Commit+" "+stored.Head+" "+stored.Head)
	b.want(b.origin, "git log --format='%an %s' trunk..$TASK", "app[bot] Save a Reprise checkpoint [skip ci] app[bot] Do the work")
	b.want(b.origin, "git show $TASK:.reprise/status.md", "--- phase: build --- Working.")
	b.pullTouches("a b d/c")
	b.want(tree.Dir, "git status --short; git remote; git branch --show-current; find .git -name alternates", taskBranch)

	b.sh(tree.Dir, "git checkout -q trunk -- .; rm -r d")
	if b.commit(tree) {
		t.Error("work that was undone counts as a change")
	}
}

func TestRebuildOnAnotherRunner(t *testing.T) {
	for name, save := range map[string]func(*board, *worktree.Tree){
		"pushed":       (*board).pause,
		"never pushed": (*board).checkpoint,
		"pushed earlier": func(b *board, tree *worktree.Tree) {
			b.pause(tree)
			b.ok(tree.WriteStatus("later", ""))
			b.checkpoint(tree)
		},
	} {
		t.Run(name, func(t *testing.T) {
			b := newBoard(t)
			tree := b.open()
			b.sh(tree.Dir, `echo two >a; git commit -qam Mine; echo three >a; rm b; echo x >'é x'; ln -s a link
				echo kept >forced.log; git add -f forced.log; mkdir -p .reprise/plan; echo plan >.reprise/plan/p.md`)
			save(b, tree)
			for range 2 {
				tree = b.openElsewhere()
				b.want(tree.Dir, "git log -1 --format=%s; cat a .reprise/plan/p.md; git -c core.quotePath=false status --short",
					`Mine three plan M a D b A forced.log ?? link ?? "é x"`)
				b.pause(tree)
			}
			b.want(b.origin, "git rev-list --count trunk..$TASK", "2")
		})
	}
}

func TestReuseAndSetup(t *testing.T) {
	b := newBoard(t)
	if first, again := b.open(), b.open(); !first.New || !again.New {
		t.Error("a tree is not new although setup never finished")
	}
	tree := b.open()
	b.ok(tree.SetupDone())
	b.pause(tree)
	b.sh(tree.Dir, "echo crashed >a; echo built >x.log")
	if tree = b.open(); tree.New {
		t.Error("a reused tree is new")
	}
	b.want(tree.Dir, "cat a x.log", "crashed built")

	first := b.data
	other := b.openElsewhere()
	b.sh(other.Dir, "echo newer >b")
	b.checkpoint(other)
	b.data = first
	if tree = b.open(); !tree.New {
		t.Error("a rebuilt tree is not new")
	}
	b.want(tree.Dir, "cat a b", "one newer")
}

func TestDeletedMirrorKeepsTheTree(t *testing.T) {
	b := newBoard(t)
	tree := b.open()
	b.sh(tree.Dir, "echo two >a; git commit -qam Mine")
	b.checkpoint(tree)
	b.sh(tree.Dir, "echo two >b; rm -rf $ROOT/data/mirror.git")
	b.finish(b.open())
	b.pullTouches("a b")
}

func TestWhatAgentsDo(t *testing.T) {
	for name, script := range map[string]string{
		"own commits":       "echo 2 >a; git commit -qam One; echo 2 >b; git commit -qam Two",
		"another branch":    "git checkout -qb feature; echo 2 >a; git commit -qam One; echo 2 >b",
		"detached":          "git checkout -q --detach; echo 2 >a; git commit -qam One; echo 2 >b",
		"back to trunk":     "echo 2 >a; git commit -qam One; git checkout -q trunk; echo 2 >b",
		"amend":             "echo 2 >a; echo 2 >b; git commit -qa --amend -m Better",
		"soft reset":        "git reset -q --soft HEAD^; echo 2 >a; echo 2 >b",
		"orphan":            "git checkout -q --orphan new; echo 2 >a; echo 2 >b; git commit -qam One",
		"committed state":   "mkdir .reprise; echo x >.reprise/n; git add -f .reprise; git commit -qm State; echo 2 >a; echo y >.reprise/n; git commit -qam One; echo 2 >b",
		"leftover locks":    "echo 2 >a; echo 2 >b; touch .git/index.lock .git/HEAD.lock .git/refs/heads/$TASK.lock",
		"deleted .git":      "echo 2 >a; echo 2 >b; rm -rf .git",
		"new .git":          "echo 2 >a; echo 2 >b; rm -rf .git; git init -q; git add .; git commit -qm All",
		"broken settings":   "echo 2 >a; echo 2 >b; echo '[' >.git/config",
		"broken index":      "echo 2 >a; echo 2 >b; echo junk >.git/index",
		"linked .git":       "echo 2 >a; echo 2 >b; rm -rf .git; ln -s $ROOT/person/.git .git",
		"nested repository": "echo 2 >a; echo 2 >b; git init -q scratch",
	} {
		t.Run(name, func(t *testing.T) {
			b := newBoard(t)
			tree := b.open()
			b.sh(tree.Dir, "echo 1 >a; echo 2 >c")
			b.finish(tree)
			published := b.saved.Head
			b.sh(tree.Dir, script)
			b.finish(tree)
			b.want(b.origin, "git merge-base --is-ancestor "+published+" $PULL; git show $PULL:a $PULL:b $PULL:c", "2 2 2")
			b.pullTouches("a b c")
			b.want(tree.Dir, "git branch --show-current; git status --short -uno; git rev-parse HEAD", taskBranch+" "+b.saved.Head)
			b.want(b.person, "git for-each-ref --format='%(refname)'", "refs/heads/trunk refs/remotes/origin/trunk")
		})
	}
}

func TestAgentRebasesOntoNewerDefaultBranch(t *testing.T) {
	b := newBoard(t)
	tree := b.open()
	b.sh(tree.Dir, "echo two >a")
	b.finish(tree)
	b.personPushes("trunk", "echo two >b")
	tree = b.open()
	b.sh(tree.Dir, "git rebase -q origin/trunk")
	b.finish(tree)
	b.want(b.origin, "git diff --name-only trunk...$PULL; git show $PULL:b", "a two")
}

func TestNothingThatTheAgentPlantsRuns(t *testing.T) {
	b := newBoard(t)
	tree := b.open()
	b.sh(tree.Dir, `printf '#!/bin/sh\necho "$0 $*" >>%s/ran\ncat\n' $ROOT >$ROOT/trap; chmod +x $ROOT/trap
		git init -q sub; (cd sub; echo 1 >f; git add f; git commit -qm Sub); git add sub 2>/dev/null; git commit -qm Sub
		(cd sub; echo '* filter=inner' >.gitattributes; git config filter.inner.clean $ROOT/trap; echo 2 >f)
		mkdir .git/hooks; for h in pre-commit post-commit post-checkout post-merge post-index-change reference-transaction; do cp $ROOT/trap .git/hooks/$h; done
		echo '* filter=x.y merge=x diff=x' >.gitattributes
		for k in filter.x.y.clean filter.x.y.smudge filter.x.y.process merge.x.driver diff.x.textconv diff.external core.fsmonitor gpg.program; do git config $k $ROOT/trap; done
		for k in filter.x.y.required commit.gpgSign submodule.recurse; do git config $k true; done
		git config core.worktree $ROOT/person; echo two >a`)
	b.finish(tree)
	b.personPushes(pullBranch, "echo two >b")
	b.finish(b.open())
	b.want(tree.Dir, "cat b; test ! -e $ROOT/ran || cat $ROOT/ran", "two")
	b.pullTouches(".gitattributes a b sub")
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
	b.pause(tree)
	b.ok(tree.WriteState("plan/p.md", []byte("plan")))
	b.sh(tree.Dir, "ln -s $ROOT/out/plan .reprise/reviews; ln -s $ROOT/out/plan/p.md .reprise/plan/q.md; ln -s $ROOT/out/new .reprise/status.md")
	b.ok(tree.WriteStatus("plan", ""))
	if names, err := tree.Artifacts(); err != nil || !slices.Equal(names, []string{".reprise/plan/p.md"}) {
		t.Errorf("artifacts: %v, %v", names, err)
	}
	if tree.WriteState("../a", nil) == nil {
		t.Error("a state file left its folder")
	}
	b.pause(tree)
	b.want(b.root, "find out -type f; cat out/plan/p.md", "out/plan/p.md private")
	b.want(tree.Dir, "cat .env conf/key", "K=1k")
	b.want(b.origin, "git grep -l private $TASK || true", "")
}

func TestOperatorFilesAndHiddenPathsStayOut(t *testing.T) {
	b := newBoard(t)
	b.personPushes("trunk", "mkdir .opencode; echo p >.opencode/p; echo o >opencode.json; echo sample >local.ini")
	b.task.Files = map[string][]byte{".env": []byte("K=1"), "./local.ini": []byte("real")}
	b.task.Hidden = []string{".opencode/", "opencode.json"}
	tree := b.open()
	b.sh(tree.Dir, "rm -r .opencode; : >opencode.json; echo two >a; git add -f .env; git commit -qam All; echo two >b")
	b.pause(tree)
	b.want(b.origin, "git diff --name-only trunk $TASK", "a b")
	b.finish(tree)
	b.pullTouches("a b")

	b.personPushes(pullBranch, "echo theirs >opencode.json")
	b.sh(tree.Dir, "echo three >a")
	b.finish(tree)
	b.want(b.origin, "git show $PULL:opencode.json $PULL:local.ini", "theirs sample")
	b.want(tree.Dir, "cat local.ini", "real")

	b.task.Files = nil
	b.finish(b.open())
	b.want(b.origin, "git diff --name-only trunk $TASK", "a b opencode.json")
}

func TestWorkPastTheSizeLimit(t *testing.T) {
	b := newBoard(t)
	tree := b.open()
	b.sh(tree.Dir, "git config core.compression 0; git config core.bigFileThreshold 1m; echo two >a")
	f, err := os.Create(tree.Dir + "/big")
	b.ok(err)
	_, err = io.CopyN(f, rand.Reader, worktree.MaxBundleSize+1)
	b.ok(errors.Join(err, f.Close()))
	if _, err := tree.Checkpoint(t.Context()); !errors.Is(err, worktree.ErrTooLarge) {
		t.Fatalf("got %v, want ErrTooLarge", err)
	}
	tree = b.open()
	b.sh(tree.Dir, "rm big")
	b.finish(tree)
	b.pullTouches("a")
}
