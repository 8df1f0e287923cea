package clone_test

import (
	"strings"
	"testing"

	"github.com/reprise-bot/reprise/internal/checkpoint"
	"github.com/reprise-bot/reprise/internal/testenv"
)

// driver is how a filter called "$F" is set up in a clone.
type driver struct {
	filter, attributes, setUp string
	needs                     func(testing.TB) string
}

const (
	withLFS = "git lfs install --local --skip-repo >/dev/null"
	// salted stores another text each time, and cannot read what it did not write.
	salted = `git config filter.salted.clean 'echo "salt $$"; tr a-z n-za-m'; git config filter.salted.smudge 'read -r s; [ "${s%% *}" = salt ] && tr a-z n-za-m'`
)

var drivers = map[string]driver{
	"git-crypt":           {"git-crypt", "", "git-crypt init", testenv.GitCrypt},
	"git-crypt with CRLF": {"git-crypt", "text=auto eol=crlf", "git-crypt init; git config core.safecrlf false", testenv.GitCrypt},
	"lfs":                 {"lfs", "-text", withLFS, testenv.GitLFS},
	"salted":              {"salted", "", salted, nil},
	"clean alone":         {"strip", "", "git config filter.strip.clean 'sed s/plain/gone/'", nil},
}

func filteredBoard(t *testing.T, d driver) *board {
	if d.needs != nil {
		d.needs(t)
	}
	b := newBoard(t)
	b.sh(b.person, "echo '*.x filter="+d.filter+" "+d.attributes+"' >.gitattributes; git add .; git commit -qm Filter; git push -q origin trunk")
	b.sh(b.server, "git pull -q")
	return b
}

// refuses returns the error of a checkpoint, which must have changed nothing.
func (b *board) refuses() error {
	b.Helper()
	const state = personState + "; git for-each-ref refs/worktree"
	before := b.sh(b.person, state)
	_, err := b.clone().Checkpoint(b.Context(), "")
	if err == nil {
		b.Fatal("a checkpoint was made")
	}
	b.want(b.person, state, before)
	return err
}

func TestFilesLeaveOnlyThroughTheirFilter(t *testing.T) {
	for name, d := range drivers {
		t.Run(name, func(t *testing.T) {
			b := filteredBoard(t, d)
			refusal := func(noDriver bool, path string) {
				t.Helper()
				if e := failure[*checkpoint.FilterError](b, b.refuses()); e.Filter != d.filter || e.NoDriver != noDriver || strings.Join(e.Paths, ",") != path {
					t.Errorf("got %+v", e)
				}
			}
			b.sh(b.person, `echo plain >'my file.x'; echo plain, and longer than any header >long.x`)
			refusal(true, "long.x,my file.x")
			b.sh(b.person, `git add .; git commit -qm Raw; git rm -q ./*.x; git commit -qm Gone`)
			refusal(true, "long.x,my file.x")
			b.sh(b.person, d.setUp)
			refusal(false, "long.x,my file.x")

			b.sh(b.person, `git reset -q --hard origin/trunk; echo plain >c.x; git add .; git commit -qm Filtered; echo plain too >d.x; : >empty.x`)
			made := b.checkpoint(b.clone())
			b.want(b.person, "git ls-tree --name-only "+made.Commit+" c.x d.x; git grep -l plain "+made.Commit+" || true", "c.x d.x")
		})
	}
}

func TestAFilterThatFailsStopsTheCheckpoint(t *testing.T) {
	for name, script := range map[string]string{
		"new file":       "echo plain >c.x",
		"committed file": "echo plain >c.x; git add .; git commit -qm Raw; touch -t 200001010000 c.x; git status",
	} {
		t.Run(name, func(t *testing.T) {
			b := filteredBoard(t, driver{filter: "broken"})
			b.sh(b.person, "git config filter.broken.clean 'cat >/dev/null; echo no key >&2; exit 1'; "+script)
			b.says([]string{b.refuses().Error()}, "no key")
		})
	}
}

func TestAFilterThatIsSwitchedOffHasNoDriver(t *testing.T) {
	b := filteredBoard(t, driver{filter: "off"})
	b.sh(b.person, "git config filter.off.clean cat; git config --add filter.off.clean ''; echo plain >c.x")
	if e := failure[*checkpoint.FilterError](b, b.refuses()); !e.NoDriver {
		t.Errorf("got %+v", e)
	}
}

func TestRestoreWithGitCrypt(t *testing.T) {
	b := filteredBoard(t, drivers["git-crypt"])
	b.sh(b.server, "git-crypt init; git-crypt export-key ../key")
	b.works("echo committed >c.x; git add .; git commit -qm Secret; echo draft >d.x")

	// A locked clone can hand back all but changes to those files.
	locked := b.restore(b.clone())
	b.says(b.lacking(locked), "not set up in this clone, so c.x, d.x came as git stores them")
	b.sh(locked.Dir, "echo two >a")
	b.ok(locked.Push(t.Context(), taskBranch, b.checkpoint(locked).Checkpoint))
	b.ok(locked.CheckFilters(t.Context()))
	b.sh(locked.Dir, "echo plain >d.x")
	_ = failure[*checkpoint.FilterError](b, locked.CheckFilters(t.Context()))

	b.sh(b.person, "git worktree remove --force "+locked.Dir+"; git-crypt unlock ../key")
	unlocked := b.restore(b.clone())
	b.says(b.lacking(unlocked))
	b.want(unlocked.Dir, "cat c.x d.x; git status --short; echo final >d.x", "committed draft ?? d.x")
	b.takes(b.checkpoint(unlocked))
	b.want(b.server, "cat d.x; git grep -l final "+b.stored.Commit+" || true", "final")
	b.want(b.person, "git worktree remove --force "+unlocked.Dir+"; ls .git/git-crypt/keys", "default")
}

func TestLFSContentTravelsThroughTheRemote(t *testing.T) {
	b := filteredBoard(t, drivers["lfs"])
	b.sh(b.server, withLFS)
	b.works("echo committed >c.x; git add .; git commit -qm Large; echo draft >d.x")
	b.sh(b.server, "git lfs push origin "+b.stored.Commit)

	without := b.restore(b.clone())
	b.says(b.lacking(without), "c.x, d.x: install git-lfs")
	b.sh(b.person, "git worktree remove --force "+without.Dir+"; git remote rename origin board; git remote add origin ../fork; git remote add other ../other; "+withLFS)
	c := b.clone()
	c.Remote = "board"
	added := b.restore(c)
	b.says(b.lacking(added))
	b.want(added.Dir, "cat c.x d.x; git status --short; echo final >d.x", "committed draft ?? d.x")

	b.sh(b.person, "git config remote.board.pushurl $ROOT/nowhere")
	_, err := added.Checkpoint(t.Context(), "")
	b.says([]string{failure[error](b, err).Error()}, "Git LFS content of d.x, c.x did not reach board")
	b.sh(b.person, "git config --unset remote.board.pushurl")
	b.takes(b.checkpoint(added))
	b.want(b.server, "cat d.x", "final")

	// Content that only the server has is named, and no checkpoint takes the place of the one that has it.
	b.works("echo unsent >e.x")
	b.ok(c.Receive(t.Context(), b.stored))
	b.ok(added.Update(t.Context(), b.stored.Commit))
	b.says(b.lacking(added), "pointers came for e.x")
	_, err = added.Checkpoint(t.Context(), "")
	b.says([]string{failure[error](b, err).Error()}, "e.x")
}
