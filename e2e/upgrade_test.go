package e2e

import (
	"archive/zip"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/reprise-bot/reprise/internal/githubsim"
	"github.com/reprise-bot/reprise/internal/modelsim"
	"github.com/reprise-bot/reprise/internal/testenv"
)

const (
	// releases holds what each release's server left when it was killed. These archives are never made again.
	releases = "testdata/releases"
	dumpFile = "postgres.dump"
)

// The items that leaveTasks opens, in released_test.go. Number 2 is the first one's pull request.
const (
	reviewedTask = 1
	waitingTask  = 3
	forkTask     = 4
	plannedTask  = 5
	runningTask  = 6
	parkedTask   = 7
)

// The archives hold no trees, so this is also an upgrade that moves to a new machine.
func TestEveryReleasesTasksCarryOn(t *testing.T) {
	t.Parallel()
	archives, err := os.ReadDir(releases)
	must(t, err)
	for _, archive := range archives {
		t.Run(archive.Name(), func(t *testing.T) {
			t.Parallel()
			u := prepareUpgrade(t, archive.Name())
			u.restore(filepath.Join(releases, archive.Name()))
			u.carryOn()
		})
	}
}

// upgrade is a world in which one program leaves tasks and another takes them up.
// Only a real CLI can meet a usage limit, so the parked task is Gemini CLI's.
type upgrade struct {
	*world
	model       *modelsim.Server
	databaseURL string
	keptTrees   bool // they hold what the first release never saved
}

func prepareUpgrade(t *testing.T, database string) *upgrade {
	u := &upgrade{model: modelsim.New(t, modelsim.Steps())}
	if strings.Contains(database, "postgres") {
		u.databaseURL = testenv.Postgres(t)
	}
	u.world = prepareWorld(t, githubsim.Options{}, settings{
		"database_url": u.databaseURL, "runner.question_grace": "1m", "runner.limit_backoff": "20s",
	})
	u.useCLI("gemini", u.model)
	u.settings["default_agent"] = "puppet"
	return u
}

func (u *upgrade) restore(name string) {
	archive, err := zip.OpenReader(name)
	must(u.t, err)
	defer archive.Close()
	dir := u.t.TempDir()
	must(u.t, os.CopyFS(dir, archive))

	repos, err := u.github.Load(dir)
	must(u.t, err)
	u.repo, u.alice, u.bob, u.mallory = repos[0], u.github.AddUser("alice"), u.github.AddUser("bob"), u.github.AddUser("mallory")
	if u.databaseURL != "" {
		testenv.PostgresTool(u.t, "pg_restore", "--dbname", u.databaseURL, filepath.Join(dir, dumpFile))
	} else {
		u.copySQLite(dir, u.dataDir)
	}
}

func (u *upgrade) copySQLite(from, to string) {
	must(u.t, os.MkdirAll(to, 0o700))
	for _, name := range []string{"reprise.db", "reprise.db-wal"} {
		data, err := os.ReadFile(filepath.Join(from, name))
		must(u.t, err)
		must(u.t, os.WriteFile(filepath.Join(to, name), data, 0o600))
	}
}

// carryOn starts the server and takes every task to its pull request.
func (u *upgrade) carryOn() {
	u.model.SetScript(modelsim.Steps(modelsim.Say("Added themes.")))
	u.start()
	u.runningGoesOn()
	u.waitingIsAnswered()
	u.reviewedIsFollowedUp()
	u.forkStillWaits()
	u.processGoesOn()
	u.awaitDelivered(parkedTask, "theme.txt", "dark\n")

	for _, number := range []int{reviewedTask, waitingTask, forkTask, plannedTask, runningTask, parkedTask} {
		u.wantNothingPostedTwice(u.repo.Issue(number))
	}
}

// awaitDelivered waits for a task to be in review, with a file on the branch of its one pull request.
func (u *upgrade) awaitDelivered(number int, file, content string) *githubsim.PullRequest {
	u.t.Helper()
	var pulls []*githubsim.PullRequest
	u.await("a pull request has "+file, func() bool {
		pulls = slices.DeleteFunc(u.repo.PullRequests(), func(p *githubsim.PullRequest) bool {
			return p.Author != u.github.Bot || u.fileOn(p.Head, file) != content
		})
		return len(pulls) == 1
	})
	u.awaitColumn(u.repo.Issue(number).Ref(), "review")
	return pulls[0]
}

func (u *upgrade) runningGoesOn() {
	cart := "saved\n"
	if u.keptTrees {
		cart += "unsaved\n"
	}
	agent := u.agent.next()
	contains(u.t, agent.Prompt, "interrupted")
	contains(u.t, agent.Earlier+agent.Prompt, "Add cart", "ninety")
	agent.finish("Added the cart.")
	u.awaitDelivered(runningTask, "cart.txt", cart)
}

func (u *upgrade) waitingIsAnswered() {
	u.repo.Issue(waitingTask).Comment(u.bob, "@agent trigrams")
	agent := u.agent.next()
	contains(u.t, agent.Earlier, "Add search")
	contains(u.t, agent.Prompt, "Which index?", "trigrams")
	contains(u.t, agent.shell("git log --format=%s; cat a b"), "One\n", "one\ntwo\n")
	if u.keptTrees {
		contains(u.t, agent.shell("git stash pop -q; cat c"), "three\n")
	}
	agent.finish("Added search.")
	u.awaitDelivered(waitingTask, "b", "two\n")
}

func (u *upgrade) reviewedIsFollowedUp() {
	pull := u.awaitPull(1)
	u.push(u.bob, pull.Head, githubsim.Files{"bob.txt": "mine\n"})
	pull.Comment(u.bob, "/agent resume once more")
	agent := u.agent.next()
	agent.shell("cat bob.txt >>login.txt")
	agent.finish("Once more.")
	u.awaitDelivered(reviewedTask, "login.txt", "form\nmine\n")
}

func (u *upgrade) forkStillWaits() {
	forked := u.awaitPull(2)
	if branches, _ := u.repo.Branches(); slices.Contains(branches, "agent/4-patch") || u.show(forked.Ref()).Column != "need_input" {
		u.t.Fatalf("the fork's task did not wait for approval: %v", branches)
	}
	_, err := forked.HeadRepo.Push(u.mallory, "patch", "Later", githubsim.Files{"later.txt": "unseen\n"})
	must(u.t, err)
	forked.Comment(u.bob, "/agent approve")
	if ours := u.awaitDelivered(forkTask, "patch.txt", "theirs\nours\n"); u.fileOn(ours.Head, "later.txt") != "" {
		u.t.Error("a commit that nobody approved was pushed")
	}
}

func (u *upgrade) processGoesOn() {
	must(u.t, u.repo.Issue(plannedTask).BotComment("needs approval").TickBox(u.bob, "Approve"))
	builder := u.agent.next()
	contains(u.t, builder.Prompt, "Stage 2 of 3: build")
	builder.shell("cp .reprise/plan/plan.md export.txt")
	builder.finish("Built.")
	u.agent.next().finish("Reviewed.\n\nVERDICT: approve")
	u.awaitDelivered(plannedTask, "export.txt", "csv\n")
}
