package clone_test

import "testing"

const (
	addSubmodule = `git init -q -b main ../lib; git -C ../lib commit -qm One --allow-empty; git -C ../lib commit -qm Two --allow-empty
		git submodule add -q "$ROOT/lib" lib; git commit -qm Lib; git push -q origin trunk; `
	diverge = `git checkout -qb side; echo side >a; git commit -qam Side; git checkout -q trunk; echo trunk >a; git commit -qam Trunk; `
)

func TestWhatACheckpointCannotHoldIsNamed(t *testing.T) {
	for name, c := range map[string]struct {
		script string
		want   []string
	}{
		"clean submodule":       {addSubmodule + "true", nil},
		"staged move":           {addSubmodule + "git -C lib checkout -q HEAD~; git add lib", nil},
		"unstaged move":         {addSubmodule + "git -C lib checkout -q HEAD~", []string{"move of the submodule lib"}},
		"edit in a submodule":   {addSubmodule + "git config submodule.lib.ignore all; echo x >lib/x", []string{"changes inside the submodule lib"}},
		"stash in a submodule":  {addSubmodule + "echo x >lib/x; git -C lib stash -qu", []string{"stash of the submodule lib"}},
		"commit in a submodule": {addSubmodule + "git -C lib commit -qm Mine --allow-empty; git commit -qam Move", []string{"of the submodule lib, which your work names"}},
		"not checked out":       {addSubmodule + "git submodule deinit -q lib; echo x >lib/x", []string{"the files in lib"}},
		"nested repository":     {"git init -q deep/own; echo x >deep/own/x", []string{"deep/own, which is a git repository"}},
		"stash":                 {"echo x >a; git stash -q", []string{"the stash"}},
		"rebase":                {diverge + "git rebase side || true", []string{"unfinished rebase"}},
		"rebase with patches":   {diverge + "git rebase --apply side || true", []string{"unfinished rebase"}},
		"cherry-pick":           {diverge + "git cherry-pick side || true", []string{"unfinished cherry-pick"}},
		"bisect":                {"git bisect start", []string{"unfinished bisect"}},
		"merge":                 {diverge + "git merge side || true", nil},
	} {
		t.Run(name, func(t *testing.T) {
			b := newBoard(t)
			b.sh(b.person, c.script)
			b.says(b.checkpoint(b.clone()).LeftOut, c.want...)
		})
	}
}

func TestAMovedSubmoduleSurvivesARestore(t *testing.T) {
	b := newBoard(t)
	b.sh(b.server, addSubmodule+"true")
	b.works("git -C lib checkout -q HEAD~")
	added := b.restore(b.clone())
	b.says(b.lacking(added), "submodules need checking out (lib)")
	b.want(b.person, "git diff --stat "+b.stored.Commit+" "+b.checkpoint(added).Commit, "")

	b.want(added.Dir, "git submodule update -q --init --recursive; git -C lib log -1 --format=%s", "One")
	b.says(b.lacking(added))
}
