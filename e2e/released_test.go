//go:build released

package e2e

import (
	"archive/zip"
	"errors"
	"flag"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"testing"
	"time"

	"github.com/reprise-bot/reprise/internal/githubsim"
	"github.com/reprise-bot/reprise/internal/modelsim"
	"github.com/reprise-bot/reprise/internal/testenv"
)

var (
	releaseCommit = flag.String("release.commit", "96c1a56", "the release to build")
	keepAs        = flag.String("release.keep", "", "keep what it leaves as fixtures of this name")
)

var buildRelease = sync.OnceValues(func() ([]byte, error) {
	const script = `mkdir "$1"; git -C .. archive "$2" | tar -xC "$1"; cd "$1"; go build -ldflags=-w -o bot ./cmd/bot`
	return exec.Command("sh", "-ec", script, "sh", releaseDir(), *releaseCommit).CombinedOutput()
})

func releaseDir() string { return filepath.Join(filepath.Dir(botPath), "release") }

func releasedBot(t *testing.T) string {
	if output, err := buildRelease(); err != nil {
		t.Fatalf("building commit %s: %v\n%s", *releaseCommit, err, output)
	}
	return filepath.Join(releaseDir(), "bot")
}

func TestTheReleasesTasksCarryOnAfterAnUpgrade(t *testing.T) {
	t.Parallel()
	for _, database := range []string{"sqlite", "postgres"} {
		t.Run(database, func(t *testing.T) {
			t.Parallel()
			u := prepareUpgrade(t, database)
			u.program = releasedBot(t)
			u.leaveTasks()
			if *keepAs != "" {
				u.keep(filepath.Join(releases, *keepAs+"-"+database+".zip"))
			}
			u.program, u.keptTrees = botPath, true
			u.carryOn()
		})
	}
}

// leaveTasks brings a task into each state, and kills the server.
func (u *upgrade) leaveTasks() {
	u.start()
	u.taskInReview()

	waiting := u.startTask("Add search")
	agent := u.agent.next()
	agent.shell("echo one >a; git add a; git commit -qm One; echo three >c; git add c; git stash -q; echo two >b")
	u.pause(waiting, agent, "Which index?")

	fork, err := u.repo.Fork(u.mallory)
	must(u.t, err)
	seen, err := fork.Push(u.mallory, "patch", "Patch", githubsim.Files{"patch.txt": "theirs\n"})
	must(u.t, err)
	forked, err := u.repo.OpenPullRequest(u.mallory, githubsim.NewPullRequest{Title: "Patch", Head: "patch", HeadRepo: fork})
	must(u.t, err)
	forked.Comment(u.bob, "/agent start")
	agent = u.agent.next()
	agent.shell("echo ours >>patch.txt")
	agent.finish("Polished.")
	u.awaitComment(forked.Issue, seen)

	planned := u.repo.OpenIssue(u.alice, "Add export", "")
	planned.Comment(u.alice, "/agent start plan-build-review")
	agent = u.agent.next()
	agent.shell("mkdir -p .reprise/plan; echo csv >.reprise/plan/plan.md")
	agent.finish("The plan: CSV.")
	u.awaitComment(planned, "needs approval")

	running := u.startTask("Add cart")
	agent = u.agent.next()
	agent.shell("echo saved >cart.txt")
	u.pause(running, agent, "How many items?")
	running.Comment(u.bob, "@agent ninety")
	agent = u.agent.next()
	agent.shell("echo unsaved >>cart.txt")

	u.model.SetScript(modelsim.Steps(modelsim.Write("theme.txt", "dark"), modelsim.RateLimited(time.Second)))
	u.bot("board", "update", "acme/shop", "--agent", "gemini")
	u.awaitComment(u.startTask("Add themes"), "usage limit")
	u.bot("board", "update", "acme/shop", "--agent", "puppet")

	u.kill()
	agent.waitGone()
}

func (u *upgrade) pause(issue *githubsim.Issue, agent *turn, question string) {
	agent.ask(question)
	agent.finish("")
	u.awaitComment(issue, question)
	u.awaitTask(issue.Ref(), "has paused", func(s shownTask) bool { return s.Runs[0].Status == "paused" })
}

// keep writes the database and GitHub's side into a new archive.
func (u *upgrade) keep(name string) {
	dir := u.t.TempDir()
	must(u.t, u.github.Save(dir))
	if u.databaseURL != "" {
		testenv.PostgresTool(u.t, "pg_dump", "--format=custom", "--file", filepath.Join(dir, dumpFile), u.databaseURL)
	} else {
		u.copySQLite(u.dataDir, dir)
	}
	file, err := os.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o644)
	must(u.t, err)
	archive := zip.NewWriter(file)
	must(u.t, errors.Join(archive.AddFS(os.DirFS(dir)), archive.Close(), file.Close()))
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
