package e2e

import (
	"path/filepath"
	"slices"
	"testing"

	"github.com/reprise-bot/reprise/internal/githubsim"
	"github.com/reprise-bot/reprise/internal/testenv"
)

// overHTTP has the person reach the stand-in as they would GitHub, and so meet its rules.
func (l *laptop) overHTTP(w *world, person *githubsim.User) {
	l.sh(l.home, `git config --global --remove-section "url.$1"
		git config --global credential.helper "!f() { echo username=$2; echo password=$3; }; f"`,
		w.repo.Dir(), person.Login, w.github.PersonalToken(person))
}

func TestLFSContentGoesFromLaptopToLaptop(t *testing.T) {
	t.Parallel()
	testenv.GitLFS(t)
	w := newWorld(t, nil)
	_, err := w.repo.Push(w.alice, "main", "Use LFS", githubsim.Files{".gitattributes": "*.bin filter=lfs -text\n"})
	must(t, err)
	w.repo.OpenIssue(w.alice, "Add a logo", "")
	mine, theirs := newLaptop(w), newLaptop(w)
	for _, l := range []*laptop{mine, theirs} {
		l.overHTTP(w, w.bob)
		l.sh(l.clone, "git lfs install --skip-repo") // with no hook to upload anything
	}
	mine.sh(mine.clone, "echo picture >logo.bin; mkdir ../state; echo turn >../state/memory")
	handoff := []string{"handoff", "acme/shop#1", "--tool", "puppet", "--ref", "one", "--state-dir", filepath.Join(mine.home, "src", "state")}

	w.github.Inject(githubsim.Fault{Git: true, Path: "/info/lfs/objects/batch", Status: 403, Times: githubsim.Always})
	_, stderr, code := mine.try(mine.clone, handoff...)
	contains(t, stderr, "LFS content of logo.bin did not reach origin", "Nothing was handed over")
	if code == 0 || w.show("acme/shop#1").Session != nil {
		t.Errorf("exit %d, or the server took the session", code)
	}
	w.github.ClearFaults()
	mine.inClone(handoff...)
	if got, _ := w.repo.LFSFile("agent/1-add-a-logo", "logo.bin"); got != "picture\n" {
		t.Errorf("the remote has %q", got)
	}

	// A rule refuses the next checkpoint, and its content arrives all the same.
	w.repo.BlockForcePushes("*")
	mine.sh(mine.clone, "echo better >logo.bin")
	_, stderr, _ = mine.try(mine.clone, handoff...)
	contains(t, stderr, "GH013", "The server has your work")
	theirs.inClone("restore", "acme/shop#1")
	contains(t, theirs.sh(theirs.clone, "cat ../wts/*/logo.bin"), "better")
}

func TestALaptopGetsAForksUnapprovedWorkAndPushesNone(t *testing.T) {
	t.Parallel()
	w := newWorld(t, nil)
	fork, err := w.repo.Fork(w.mallory)
	must(t, err)
	_, err = fork.Push(w.mallory, "patch", "Patch", githubsim.Files{"patch.txt": "theirs\n"})
	must(t, err)
	pull, err := w.repo.OpenPullRequest(w.mallory, githubsim.NewPullRequest{Title: "Patch", Head: "patch", HeadRepo: fork})
	must(t, err)
	pull.Comment(w.bob, "/agent start")
	agent := w.agent.next()
	agent.shell("echo server >>patch.txt")
	agent.exit(1, "")
	w.awaitColumn(pull.Ref(), "need_input")

	l := newLaptop(w)
	_, stderr, _ := l.try(l.clone, "restore", pull.Ref())
	contains(t, stderr, "a fork's commit that nobody has approved")
	l.clone = filepath.Join(l.home, "src", "wts", "1-patch")
	l.sh(l.clone, "echo laptop >>patch.txt")
	l.inClone("handoff")

	w.bot("start", pull.Ref())
	contains(t, w.agent.next().shell("cat patch.txt"), "theirs\nserver\nlaptop\n")
	if branches, _ := w.repo.Branches(); !slices.Equal(branches, []string{"main"}) {
		t.Errorf("pushed before approval: %v", branches)
	}
}
