package e2e

import (
	"net"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/google/uuid"

	"github.com/reprise-bot/reprise/internal/githubsim"
	"github.com/reprise-bot/reprise/internal/modelsim"
	"github.com/reprise-bot/reprise/internal/testenv"
)

// TestConformance takes each real CLI through the whole product, inside the sandbox.
func TestConformance(t *testing.T) {
	t.Parallel()
	testenv.Program(t, "bwrap")
	for _, name := range append([]string{"opencode", "gemini", "claude", "codex"}, modelsim.ACPAgents...) {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			release := make(chan struct{})
			model := modelsim.New(t, modelsim.Steps(append(looksAround(release),
				modelsim.Write("login.txt", "form"),
				modelsim.Ask("Which store?", modelsim.Option{Label: "Redis"}, modelsim.Option{Label: "Postgres"}),
				modelsim.Say("I will wait, code word marzipan."),
			)...))
			w := prepareWorld(t, githubsim.Options{}, settings{"runner.sandbox": "required", "runner.question_grace": "1m", "runner.limit_backoff": "1s"}.with(operatorsAdditions(t)))
			c := conformance{world: w, t: t, name: name, model: model, isACP: slices.Contains(modelsim.ACPAgents, name)}
			if c.isACP {
				w.useACP(name, model)
			} else {
				w.useCLI(name, model)
			}
			w.start()
			c.issue = w.startIllustratedTask()

			c.writesInMidTurn(release)
			c.sawAllInTheFirstTurn()
			c.asksAndResumesOnAnEmptyRunner()
			c.stopLeavesNoProcess()
			c.refusedKeyNeedsAPerson()
			c.usageLimitParks()
			c.lostSessionStartsAfresh()
		})
	}
}

type conformance struct {
	*world
	t     *testing.T
	name  string
	isACP bool
	model *modelsim.Server
	issue *githubsim.Issue
}

// awaitRun waits for the task's nth run to end, and checks how.
func (c conformance) awaitRun(n int, status string) shownTask {
	c.t.Helper()
	task := c.awaitTask(c.issue.Ref(), "has ended run "+strconv.Itoa(n), func(s shownTask) bool {
		return len(s.Runs) >= n && s.Runs[n-1].Status != "queued" && s.Runs[n-1].Status != "running"
	})
	if run := task.Runs[n-1]; run.Status != status {
		c.t.Fatalf("want run %d %s, got %+v\n%s", n, status, run, c.bot("logs", c.issue.Ref()))
	}
	return task
}

func (c conformance) asksAndResumesOnAnEmptyRunner() {
	question := c.awaitComment(c.issue, "Which store?")
	paused := c.awaitRun(1, "paused")

	c.stop()
	entries, err := os.ReadDir(c.dataDir)
	must(c.t, err)
	for _, entry := range entries {
		if entry.IsDir() { // the tree, the mirror and the agent's home
			must(c.t, os.RemoveAll(filepath.Join(c.dataDir, entry.Name())))
		}
	}
	c.start()

	c.model.SetScript(modelsim.Steps(modelsim.Shell("cp login.txt store.txt"), describes("Accounts are in Postgres."), modelsim.Say("Login uses Postgres.")))
	c.issue.Comment(c.bob, "Like so: "+c.screenshot(52))
	must(c.t, question.TickBox(c.bob, "Postgres"))
	resumed := c.model.Wait(c.t, "Answer: Postgres")
	contains(c.t, resumed.Text, "code word marzipan")
	c.sawOnlyWhatIsNew(resumed)
	if task := c.awaitRun(2, "completed"); task.Session.Ref != paused.Session.Ref {
		c.t.Errorf("session %s became %s", paused.Session.Ref, task.Session.Ref)
	}
	pull := c.awaitPull(1)
	contains(c.t, pull.Body(), "Accounts are in Postgres.")
	if files := git(c.t, c.repo.Dir(), "diff", "--name-only", "main", pull.Head); files != "login.txt\nstore.txt" {
		c.t.Errorf("the pull request changes %q", files)
	}
}

// The agent's shell holds a connection open, from a process in a session of its own.
func (c conformance) stopLeavesNoProcess() {
	c.model.SetScript(modelsim.Steps(modelsim.Shell(c.holdConnection()), modelsim.Hang(nil, modelsim.Say(""))))
	c.issue.Comment(c.bob, "/agent resume take your time")
	child := c.agent.next()
	c.issue.Comment(c.bob, "/agent stop")
	child.waitGone()
	c.awaitRun(3, "cancelled")
}

func (c conformance) holdConnection() string {
	host, port, err := net.SplitHostPort(c.agent.address)
	must(c.t, err)
	return `setsid -w bash -c 'exec 3<>/dev/tcp/` + host + "/" + port + `; echo {} >&3; sleep 600'`
}

func (c conformance) refusedKeyNeedsAPerson() {
	c.model.SetScript(modelsim.Steps(modelsim.Fail(http.StatusUnauthorized)))
	c.issue.Comment(c.bob, "@agent try again")
	task := c.awaitRun(4, "failed")
	contains(c.t, strings.ToLower(task.Runs[3].Reason), "key")
	if task.Column != "need_input" || task.Session == nil {
		c.t.Errorf("want need_input with the session kept, got %+v", task)
	}
}

// The wait is just longer than a program is allowed, so the run is parked at the first refusal.
func (c conformance) usageLimitParks() {
	c.model.SetScript(modelsim.Steps(modelsim.RateLimited(16 * time.Second)))
	c.issue.Comment(c.bob, "@agent the key is mended")
	c.awaitComment(c.issue, "usage limit")
	c.model.SetScript(modelsim.Steps(modelsim.Say("Back after the limit.")))
	c.awaitRun(5, "completed")
}

func (c conformance) lostSessionStartsAfresh() {
	lost := uuid.NewString()
	if strings.HasPrefix(c.name, "opencode") {
		lost = "ses_" + strings.ReplaceAll(lost, "-", "")[:26]
	}
	folder := c.t.TempDir()
	git(c.t, folder, "init")
	c.bot("session", "link", c.issue.Ref(), "--tool", c.name, "--ref", lost, "--working-dir", folder)
	c.model.SetScript(modelsim.Steps(modelsim.Say("Started over.")))
	c.issue.Comment(c.bob, "/agent resume code word nougat")
	request := c.model.Wait(c.t, "code word nougat")
	contains(c.t, request.Prompt, "fresh session", "Add login", "Answer: Postgres")
	c.awaitComment(c.issue, "starts a fresh one")
	if task := c.awaitRun(6, "completed"); task.Session.Ref == lost {
		c.t.Error("the lost session is still linked")
	}
}
