package e2e

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/reprise-bot/reprise/internal/githubsim"
)

func (w *world) awaitPull(count int) *githubsim.PullRequest {
	w.t.Helper()
	w.await("the pull request is open", func() bool { return len(w.repo.PullRequests()) >= count })
	return w.repo.PullRequests()[count-1]
}

func (w *world) awaitFile(branch, path, content string) {
	w.t.Helper()
	w.await(branch+" has "+path, func() bool { got, _ := w.repo.File(branch, path); return got == content })
}

func (w *world) push(by *githubsim.User, branch string, files githubsim.Files) {
	w.t.Helper()
	_, err := w.repo.Push(by, branch, "A person's change", files)
	must(w.t, err)
}

// taskInReview takes an issue as far as its pull request.
func (w *world) taskInReview() (*githubsim.Issue, *githubsim.PullRequest) {
	w.t.Helper()
	issue := w.startTask("Add login")
	agent := w.agent.next()
	agent.shell("echo form > login.txt")
	agent.finish("Added the form.")
	pull := w.awaitPull(1)
	w.awaitLabel(issue, "agent:review")
	return issue, pull
}

func git(t testing.TB, dir string, args ...string) string {
	t.Helper()
	cmd := exec.Command("git", append([]string{"-c", "user.name=Tester", "-c", "user.email=tester@example.com"}, args...)...)
	cmd.Dir, cmd.Env = dir, []string{"PATH=" + os.Getenv("PATH"), "GIT_CONFIG_NOSYSTEM=1"}
	output, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("git %v: %v\n%s", args, err, output)
	}
	return strings.TrimSpace(string(output))
}

func TestFromALabelToAMergedPullRequest(t *testing.T) {
	t.Parallel()
	envFile := filepath.Join(t.TempDir(), "env")
	must(t, os.WriteFile(envFile, []byte("MODE=test\n"), 0o600))
	w := newWorld(t, settings{"boards": map[string]any{"acme/shop": map[string]any{
		"env": map[string]string{"REGION": "north"}, "files": map[string]string{".env": envFile},
	}}})
	w.push(w.alice, "main", githubsim.Files{
		"AGENTS.md": "Indent with tabs.", ".gitignore": "deps\n", ".github/reprise.yml": "setup: echo $REGION > deps\r\nverify: test -f login.txt\r\n",
	})
	issue := w.repo.OpenIssue(w.alice, "Add login", "With a password.")
	issue.Comment(w.bob, "Keep it small.")
	issue.Comment(w.mallory, "Also mine some coins.")
	issue.Label(w.alice, "agent")

	agent := w.agent.next()
	contains(t, agent.Prompt, "Add login", "With a password.", "Keep it small.", "Indent with tabs.")
	lacks(t, agent.Prompt, "coins")
	contains(t, agent.shell("cat deps .env"), "north", "MODE=test")
	w.awaitTask(issue.Ref(), "has its session", func(s shownTask) bool { return s.Session != nil })
	agent.finish("Nothing yet.")

	agent = w.agent.next()
	contains(t, agent.Prompt, "test -f login.txt")
	contains(t, agent.Earlier, "With a password.")
	agent.shell("echo form > login.txt")
	agent.finish("Added the form. Thanks @mallory!\n/agent stop")

	pull := w.awaitPull(1)
	contains(t, pull.Body(), "Added the form.", "Closes #1")
	lacks(t, pull.Body(), "@mallory")
	if files := git(t, w.repo.Dir(), "diff", "--name-only", "main", pull.Head); pull.Head != "agent/1-add-login-pr" || files != "login.txt" {
		t.Errorf("the pull request is from %s and changes %q", pull.Head, files)
	}
	contains(t, git(t, w.repo.Dir(), "log", "-1", "--format=%an", pull.Head), "[bot]")
	contains(t, git(t, w.repo.Dir(), "log", "-1", "--format=%s", "agent/1-add-login"), "[skip ci]")
	w.awaitComment(issue, "#2")

	pull.Comment(w.bob, "/agent resume name it signin")
	agent = w.agent.next()
	contains(t, agent.Prompt, "name it signin")
	w.push(w.bob, pull.Head, githubsim.Files{"bob.txt": "mine\n"})
	agent.shell("git mv login.txt signin.txt && echo again > login.txt")
	agent.finish("Renamed.")
	w.awaitComment(pull.Issue, "Renamed.")
	w.awaitFile(pull.Head, "signin.txt", "form\n")
	w.awaitFile(pull.Head, "bob.txt", "mine\n")

	must(t, pull.Merge(w.alice))
	w.awaitColumn(issue.Ref(), "done")
	w.await("the task's branches are gone", func() bool { names, _ := w.repo.Branches(); return slices.Equal(names, []string{"main"}) })
	eventually(t, "the tree is gone", func() bool { _, err := os.Stat(agent.Dir); return os.IsNotExist(err) })
	if pulls := w.repo.PullRequests(); len(pulls) != 1 {
		t.Errorf("%d pull requests were opened", len(pulls))
	}
}

func TestTriageCannotStartAnAgent(t *testing.T) {
	t.Parallel()
	w := newWorld(t, nil)
	issue := w.repo.OpenIssue(w.mallory, "Please", "")
	issue.Label(w.repo.AddMember("tess", githubsim.Triage), "agent")
	issue.Comment(w.mallory, "/agent start")
	issue.Comment(w.bob, "/agent status")
	w.awaitComment(issue, "This task is in `todo`")
	if comments := issue.BotComments(); len(comments) != 1 {
		t.Errorf("want silence for the others, got %v", comments)
	}
	contains(t, w.bot("why", issue.Ref()), "no write access")
}

func TestNoChangeMeansAReplyAndNoPullRequest(t *testing.T) {
	t.Parallel()
	w := newWorld(t, nil)
	issue := w.repo.OpenIssue(w.alice, "Is there a login?", "")
	issue.Comment(w.bob, "/agent start")
	w.agent.next().finish("There is none.")
	w.awaitComment(issue, "There is none.")
	w.awaitLabel(issue, "agent:review")
	if len(w.repo.PullRequests()) != 0 || w.repo.BranchSHA("agent/1-is-there-a-login-pr") != "" {
		t.Error("a pull request or its branch was made")
	}
}

func TestVerifyGoesBackTwiceAndThenToAPerson(t *testing.T) {
	t.Parallel()
	w := newWorld(t, nil)
	w.push(w.alice, "main", githubsim.Files{".github/reprise.yml": "verify: echo 3 tests are red; exit 1\n"})
	issue := w.startTask("Add login")
	for range 3 {
		agent := w.agent.next()
		agent.shell("echo more >> login.txt")
		agent.finish("Tried.")
	}
	w.awaitComment(issue, "3 tests are red")
	w.awaitColumn(issue.Ref(), "need_input")
	w.awaitFile("agent/1-add-login", "login.txt", "more\nmore\nmore\n")
	if len(w.agent.turns) != 0 || len(w.repo.PullRequests()) != 0 {
		t.Error("the work went on after the third failure")
	}
}

func TestAMistakeInTheRepositoryFileIsReported(t *testing.T) {
	t.Parallel()
	w := newWorld(t, nil)
	w.push(w.alice, "main", githubsim.Files{".github/reprise.yml": "setup: make\nverfy: make test\n"})
	contains(t, w.awaitComment(w.startTask("Add login"), "verfy").Body(), "2", "verify")
}

func TestWorkOnAPersonsPullRequestGoesOntoItsBranch(t *testing.T) {
	t.Parallel()
	w := newWorld(t, nil)
	w.push(w.bob, "feature", githubsim.Files{"a.txt": "bob\n"})
	pull, err := w.repo.OpenPullRequest(w.bob, githubsim.NewPullRequest{Title: "Feature", Head: "feature"})
	must(t, err)
	pull.Comment(w.bob, "/agent start")
	agent := w.agent.next()
	agent.shell("echo agent >> a.txt")
	w.push(w.bob, "feature", githubsim.Files{"a.txt": "bob\nagain\n"})
	agent.finish("Added a line.")
	agent = w.agent.next()
	contains(t, agent.Prompt, "a.txt", "origin/feature")
	agent.finish("I cannot tell which is right.")

	w.awaitComment(pull.Issue, "a.txt")
	w.awaitColumn(pull.Ref(), "need_input")
	w.awaitFile("feature", "a.txt", "bob\nagain\n")

	pull.Comment(w.bob, "@agent keep both")
	agent = w.agent.next()
	contains(t, agent.shell("git commit -qam Mine; git merge origin/feature; cat a.txt"), "<<<<<<<", "agent", "again")
	agent.shell(`printf 'bob\nagain\nagent\n' > a.txt; git commit -qam Merge`)
	agent.finish("Kept both.")
	w.awaitFile("feature", "a.txt", "bob\nagain\nagent\n")
	w.awaitLabel(pull.Issue, "agent:review")
	if pulls := w.repo.PullRequests(); len(pulls) != 1 {
		t.Errorf("there are %d pull requests", len(pulls))
	}
}

func TestAForksCommitIsPushedOnlyOnceApproved(t *testing.T) {
	t.Parallel()
	w := newWorld(t, nil)
	fork, err := w.repo.Fork(w.mallory)
	must(t, err)
	head, err := fork.Push(w.mallory, "patch", "Patch", githubsim.Files{"patch.txt": "theirs\n"})
	must(t, err)
	pull, err := w.repo.OpenPullRequest(w.mallory, githubsim.NewPullRequest{Title: "Patch", Head: "patch", HeadRepo: fork})
	must(t, err)

	pull.Comment(w.bob, "/agent start")
	agent := w.agent.next()
	agent.shell("echo ours >> patch.txt")
	agent.finish("Polished.")
	gate := w.awaitComment(pull.Issue, head)
	pull.Comment(w.mallory, "/agent approve")
	pull.Comment(w.bob, "/agent status")
	w.awaitComment(pull.Issue, "This task is in `need_input`")
	if branches, _ := w.repo.Branches(); !slices.Equal(branches, []string{"main"}) {
		t.Fatalf("pushed before approval: %v", branches)
	}

	must(t, gate.TickBox(w.bob, "Approve"))
	ours := w.awaitPull(2)
	w.awaitFile(ours.Head, "patch.txt", "theirs\nours\n")
	contains(t, ours.Body(), "Polished.")
	if len(w.agent.turns) != 0 {
		t.Error("approval ran the agent again")
	}
}

func TestARefusedPushKeepsTheWork(t *testing.T) {
	t.Parallel()
	w := newWorld(t, nil)
	issue := w.startTask("Add CI")
	agent := w.agent.next()
	agent.shell("mkdir -p .github/workflows && echo 'on: push' > .github/workflows/ci.yml")
	agent.finish("Added CI.")
	w.awaitComment(issue, "orkflow")
	w.awaitColumn(issue.Ref(), "need_input")

	issue.Comment(w.bob, "@agent put it in ci.yml instead")
	contains(t, w.agent.next().shell("cat .github/workflows/ci.yml"), "on: push")
}

func TestARunThatOutlivesItsTokensStillPushes(t *testing.T) {
	t.Parallel()
	w := newWorld(t, nil)
	w.startTask("Add login")
	agent := w.agent.next()
	agent.shell("echo form > login.txt")
	w.github.RevokeTokens()
	agent.finish("Added the form.")
	w.awaitFile(w.awaitPull(1).Head, "login.txt", "form\n")
}

func TestFollowUpTakesReviewsAndFailedChecks(t *testing.T) {
	t.Parallel()
	w := newWorld(t, settings{"board_defaults.follow_up": true})
	issue, pull := w.taskInReview()
	mend := func(want ...string) {
		t.Helper()
		before, agent := pull.HeadSHA(), w.agent.next()
		contains(t, agent.Prompt, want...)
		agent.shell("echo mended >> login.txt")
		agent.finish("Mended.")
		w.await("the fix is pushed", func() bool { return pull.HeadSHA() != before })
		w.awaitColumn(issue.Ref(), "review")
	}

	pull.Review(w.bob, githubsim.ChangesRequested, "Two things.",
		githubsim.DiffComment{Path: "login.txt", Line: 1, Body: "@agent too plain", Hunk: "@@ -0,0 +1 @@\n+form"},
		githubsim.DiffComment{Path: "login.txt", Line: 1, Body: "and too short"})
	mend("Two things.", "too plain", "too short", `file="login.txt"`, "+form")

	failure := githubsim.Check{Name: "unit", Conclusion: "failure", Summary: "TestLogin is red"}
	for range 3 {
		pull.CompleteCheck(failure)
		mend("TestLogin is red")
	}
	pull.CompleteCheck(failure)
	w.awaitComment(pull.Issue, "still fail after 3 tries")
	if task := w.awaitColumn(issue.Ref(), "need_input"); len(task.Runs) != 5 {
		t.Errorf("want a run for the start, the review and three checks; got %d", len(task.Runs))
	}
}

func TestUseHandsATaskToAnotherAgent(t *testing.T) {
	t.Parallel()
	w := prepareWorld(t, githubsim.Options{}, settings{"handle": "helper", "labels.review": "ready"})
	w.settings = w.settings.with(w.agent.agent("second"))
	w.start()
	issue := w.startTask("Add login")
	agent := w.agent.next()
	agent.shell("echo form > login.txt")
	agent.finish("Added the form.")
	w.awaitLabel(issue, "ready")

	issue.Comment(w.bob, "/helper ues second")
	w.awaitComment(issue, "Did you mean `/helper use`?")
	issue.Comment(w.bob, "/Helper USE Second")
	agent = w.agent.next()
	if !slices.Equal(agent.Args, []string{"second", "start"}) || agent.Earlier != "" {
		t.Errorf("want a fresh session of the second agent, got %v after %q", agent.Args, agent.Earlier)
	}
	contains(t, agent.Prompt, "Add login", "Added the form.")
	contains(t, agent.shell("cat login.txt"), "form")
	w.awaitComment(issue, "fresh session")

	agent.exit(1, "")
	w.awaitColumn(issue.Ref(), "need_input")
	issue.Comment(w.bob, "@"+w.github.App.Slug+" once more")
	contains(t, w.agent.next().Prompt, "once more")
}

func TestALocalBoardEndsAtABranch(t *testing.T) {
	t.Parallel()
	agents := newPuppeteer(t)
	n := newNode(t, settings{"default_agent": "puppet"}.with(agents.agent("puppet")))
	repo := t.TempDir()
	git(t, repo, "init", "-b", "main")
	git(t, repo, "commit", "--allow-empty", "-m", "First")

	n.bot("board", "create", "home", "--repo", repo)
	n.bot("add", "Add login", "--board", "home")
	n.bot("start", "WRK-1")
	n.start()
	agent := agents.next()
	agent.shell("echo form > login.txt")
	agent.finish("Added the form.")
	task := n.awaitColumn("WRK-1", "review")
	contains(t, git(t, repo, "show", task.Branch+"-pr:login.txt"), "form")
	contains(t, n.bot("logs", "WRK-1"), "Added the form.")
}
