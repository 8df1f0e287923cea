//go:build released

package e2e

import (
	"os/exec"
	"path/filepath"
	"slices"
	"sync"
	"testing"

	"github.com/reprise-bot/reprise/internal/githubsim"
)

const firstRelease = "96c1a56"

var buildRelease = sync.OnceValues(func() ([]byte, error) {
	const script = `mkdir "$1"; git -C .. archive "$2" | tar -xC "$1"; cd "$1"; go build -ldflags=-w -o bot ./cmd/bot`
	return exec.Command("sh", "-ec", script, "sh", releaseDir(), firstRelease).CombinedOutput()
})

func releaseDir() string { return filepath.Join(filepath.Dir(botPath), "release") }

func releasedBot(t *testing.T) string {
	if output, err := buildRelease(); err != nil {
		t.Fatalf("building commit %s: %v\n%s", firstRelease, err, output)
	}
	return filepath.Join(releaseDir(), "bot")
}

func TestTheReleasesTasksCarryOnAfterAnUpgrade(t *testing.T) {
	t.Parallel()
	w := prepareWorld(t, githubsim.Options{}, nil)
	w.program = releasedBot(t)
	w.start()
	_, reviewed := w.taskInReview()

	waiting := w.startTask("Add search")
	agent := w.agent.next()
	agent.shell("echo one >a; git add a; git commit -qm One; echo two >b; git add b; git stash -q; echo three >c")
	agent.ask("Which index?")
	agent.finish("")
	w.awaitComment(waiting, "Which index?")
	w.awaitTask(waiting.Ref(), "has paused", func(s shownTask) bool { return s.Runs[0].Status == "paused" })

	fork, err := w.repo.Fork(w.mallory)
	must(t, err)
	seen, err := fork.Push(w.mallory, "patch", "Patch", githubsim.Files{"patch.txt": "theirs\n"})
	must(t, err)
	forked, err := w.repo.OpenPullRequest(w.mallory, githubsim.NewPullRequest{Title: "Patch", Head: "patch", HeadRepo: fork})
	must(t, err)
	forked.Comment(w.bob, "/agent start")
	agent = w.agent.next()
	agent.shell("echo ours >>patch.txt")
	agent.finish("Polished.")
	w.awaitComment(forked.Issue, seen)

	w.stop()
	w.program = botPath
	w.start()

	waiting.Comment(w.bob, "@agent trigrams")
	agent = w.agent.next()
	contains(t, agent.Earlier, "Add search")
	contains(t, agent.shell("git stash pop -q; cat a b c"), "one\ntwo\nthree\n")
	agent.finish("Added search.")
	w.awaitFile(w.awaitPull(3).Head, "b", "two\n")

	w.push(w.bob, reviewed.Head, githubsim.Files{"bob.txt": "mine\n"})
	reviewed.Comment(w.bob, "/agent resume once more")
	agent = w.agent.next()
	agent.shell("cat bob.txt >>login.txt")
	agent.finish("Once more.")
	w.awaitFile(reviewed.Head, "login.txt", "form\nmine\n")

	if branches, _ := w.repo.Branches(); slices.Contains(branches, "agent/4-patch") || w.show(forked.Ref()).Column != "need_input" {
		t.Fatalf("the fork's task did not wait for approval: %v", branches)
	}
	_, err = fork.Push(w.mallory, "patch", "Later", githubsim.Files{"later.txt": "unseen\n"})
	must(t, err)
	forked.Comment(w.bob, "/agent approve")
	ours := w.awaitPull(4)
	w.awaitFile(ours.Head, "patch.txt", "theirs\nours\n")
	if w.fileOn(ours.Head, "later.txt") != "" {
		t.Error("a commit that nobody approved was pushed")
	}
}

func TestTheReleasesLaptopCommandsWorkWithThisServer(t *testing.T) {
	t.Parallel()
	w := newWorld(t, nil)
	issue := w.startTask("Add login")
	agent := w.agent.next()
	agent.shell("echo server >edits")
	agent.exit(1, "")
	w.awaitColumn(issue.Ref(), "need_input")

	l := newLaptop(w)
	l.program = releasedBot(t)
	l.inClone("restore", issue.Ref())
	run := l.prepareExec(issue.Ref())
	must(t, run.Start())
	agent = w.agent.next()
	agent.shell("echo exec >>edits")
	agent.finish("Worked at the laptop.")
	if code := run.exitCode(); code != 0 {
		t.Fatalf("exit %d\n%s", code, &run.output)
	}
	l.clone = agent.Dir
	l.sh(l.clone, "echo hand >>edits")
	l.inClone("handoff")

	w.bot("start", issue.Ref())
	agent = w.agent.next()
	contains(t, agent.Earlier, "Add login")
	agent.finish("Done.")
	pull := w.awaitPull(1)
	w.awaitFile(pull.Head, "edits", "server\nexec\nhand\n")
	w.awaitColumn(issue.Ref(), "review")

	// Once more, from another laptop, with the work in review.
	l = newLaptop(w)
	l.program = releasedBot(t)
	l.inClone("restore", issue.Ref())
	l.clone = filepath.Join(l.home, "src", "wts", "1-add-login")
	l.sh(l.clone, "echo again >>edits")
	l.inClone("handoff")
	w.bot("start", issue.Ref())
	w.agent.next().finish("Done again.")
	w.awaitFile(pull.Head, "edits", "server\nexec\nhand\nagain\n")
}
