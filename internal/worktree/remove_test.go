package worktree_test

import (
	"strings"
	"testing"

	"github.com/reprise-bot/reprise/internal/worktree"
)

func TestRemove(t *testing.T) {
	const all = "branch " + taskBranch + ",branch " + pullBranch
	for name, c := range map[string]struct {
		script, kept   string
		pause, dropped bool
	}{
		"squash merged":     {script: "mkdir .reprise; echo x >.reprise/n; echo x >x.log; mkdir -p c.log/d; chmod 555 c.log"},
		"closed unmerged":   {script: "true", dropped: true, pause: true, kept: worktree.SavedWork + "," + all},
		"edits in the tree": {script: "echo x >b", kept: "the working tree"},
		"local commits":     {script: "echo x >b; git commit -qam Late", kept: "the working tree"},
		"a stash":           {script: "echo x >b; git stash -q", kept: "the working tree"},
		"nested repository": {script: "git init -q inner", kept: "the working tree"},
		"pushed edits":      {script: "echo x >b", pause: true, kept: worktree.SavedWork + ",branch " + taskBranch},
		"a saved stash":     {script: "echo x >b; git stash -q", pause: true, kept: worktree.SavedWork},
	} {
		t.Run(name, func(t *testing.T) {
			b := newBoard(t)
			tree := b.open()
			b.sh(tree.Dir, "echo two >a")
			b.finish(tree)
			tree = b.open()
			if !c.dropped {
				b.task.MergedHead = b.task.Offered
				b.personPushes("trunk", "echo two >a")
			}
			if b.sh(tree.Dir, c.script); c.pause {
				b.pause(tree)
			}
			for range 2 {
				kept, err := b.mirror().Remove(t.Context(), b.task)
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
				test ! -e `+tree.Dir+` || echo the working tree; } | paste -sd, -`, strings.TrimPrefix(strings.TrimPrefix(c.kept, worktree.SavedWork), ","))
		})
	}
}

func TestReopeningAfterRemove(t *testing.T) {
	b, _ := published(t)
	b.sh(b.origin, "git update-ref refs/heads/trunk $PULL")
	_, err := b.mirror().Remove(t.Context(), b.task)
	b.ok(err)
	*b.shelf = shelf{}
	tree := b.open()
	b.want(tree.Dir, "cat a; echo two >b", "two")
	b.finish(tree)
	b.pullTouches("b")
}
