package runner

import (
	"os/exec"
	"strings"
	"testing"

	"github.com/reprise-bot/reprise/config"
	"github.com/reprise-bot/reprise/internal/githubsim"
	"github.com/reprise-bot/reprise/resume"
)

// withAllTools gives the script tools that it never calls.
func withAllTools(w *world) {
	script := w.config.Agents["script"]
	script.Tools = []string{"all"}
	w.config.Agents["script"] = script
}

func (w *world) lastCommit(branch, format string) string {
	return strings.TrimSpace(string(must(exec.Command("git", "--git-dir", w.repo.Dir(), "log", "-1", "--format="+format, branch).Output())))
}

func (w *world) words() string { return w.task().Proposal.Title + "\n" + w.task().Proposal.Body }

func TestUndescribedWorkIsWordedByTheRunThatDidIt(t *testing.T) {
	w := newWorld(t, githubsim.Files{config.RepoFilePath: "processes:\n  p:\n    stages: [{name: build}, {name: review, returns_to: build}]\n"}, withAllTools)
	w.ended(w.do("start p", "echo form >login; echo Added the form."), resume.Completed)
	w.agentDoes(`case $prompt in *"not been described"*) echo x >>"$SHARED/reminded"; echo No.; exit 1 ;; *) echo VERDICT: approve ;; esac`)
	run := w.begin(t.Context())()
	equal(t, "summary", run.Summary, "VERDICT: approve")
	contains(t, "notes", run.Notes, "failed when it was reminded")
	equal(t, "reminders", strings.Count(w.logText(), "is reminded"), 1)
	equal(t, "words", w.words(), "Add login\nAdded the form.")
	equal(t, "commit", w.lastCommit(pullBranch, "%B"), "Add login\n\nAdded the form.")

	must(w.repo.OpenPullRequest(w.sim.Bot, githubsim.NewPullRequest{Title: "Add login", Head: pullBranch}))
	w.submit(resume.PullOpened{Number: 2})
	w.do("resume", "echo limit >limit; echo Limited the tries. Five are allowed.")
	equal(t, "words after a follow-up", w.words(), "Add login\nAdded the form.\n\nLimited the tries. Five are allowed.")
	equal(t, "its commit", w.lastCommit(pullBranch, "%B"), "Limited the tries\n\nFive are allowed.")
}

func TestUndescribedCommitsWordTheirPullRequest(t *testing.T) {
	w := newWorld(t, nil)
	w.do("start", "echo form >login; git add .; git commit -qm 'feat: add login' -m 'People need it.' -m 'Signed-off-by: x <x@y>'; echo Anything else?")
	equal(t, "words", w.words(), "feat: add login\nPeople need it.")
}

func TestAPersonsBranchGetsOnlyWhatWasCommittedOrDescribed(t *testing.T) {
	w := newWorld(t, nil, withAllTools)
	theirs := must(w.repo.Push(w.alice, "cache", "feat: add cache", githubsim.Files{"cache": "1"}))
	w.use(must(w.repo.OpenPullRequest(w.alice, githubsim.NewPullRequest{Title: "feat: add cache", Head: "cache"})).Issue)
	run := w.do("start", "echo notes >scratch; echo Looks fine.")
	equal(t, "their branch", w.repo.BranchSHA("cache"), theirs)
	contains(t, "notes", run.Notes, "saved, but not pushed to cache: scratch")

	w.do("resume", "echo 2 >cache; git commit -qam 'fix: bound it' || true")
	equal(t, "their branch after a commit", []string{w.file("cache", "cache"), w.file("cache", "scratch")}, []string{"2\n", ""})
}

func TestAHookThatKeepsRefusingFailsTheRun(t *testing.T) {
	w := newWorld(t, githubsim.Files{config.RepoFilePath: "setup: git config core.hooksPath hooks\n", "hooks/pre-commit": "#!/bin/sh\necho \"no, key '$MODEL_KEY'\"; exit 1\n"})
	w.ended(w.do("start", "echo turn >>turns"), resume.Failed, "commit hook failed", "no, key ''", "on branch "+taskBranch)
	equal(t, "turns", w.file(taskBranch, "turns"), "turn\nturn\nturn\n")
	equal(t, "gate", w.task().Gate, nil)
}

func TestWhatVerifyChangesMeetsTheHooks(t *testing.T) {
	w := newWorld(t, githubsim.Files{
		config.RepoFilePath: "setup: git config core.hooksPath hooks\nverify: cp login generated\n", "hooks/commit-msg": "#!/bin/sh\necho Seen. >>\"$1\"\n",
	})
	w.do("start", "echo form >login; git add .; git commit -qnm 'feat: add login'")
	contains(t, "its commit", w.lastCommit(pullBranch, "%B"), "Seen.")
}

func TestWorkWhoseBaseFailsVerifyCanBeApprovedAsADraft(t *testing.T) {
	w := newWorld(t, githubsim.Files{".gitignore": "deps\n", config.RepoFilePath: "setup: touch deps\nverify: test ! -f deps\n"})
	w.ended(w.do("start", "echo turn >>turns; echo Added turns."), resume.Failed, "The base fails too")
	contains(t, "why", w.task().Gate.Why, w.repo.BranchSHA("main")[:12], "on branch "+taskBranch)
	w.ended(w.do("resume open it anyway", "echo turn >>turns"), resume.Failed, "The base fails too")

	w.ended(w.do("approve", "false"), resume.Completed)
	equal(t, "work", w.file(pullBranch, "turns"), "turn\nturn\nturn\nturn\n")
	equal(t, "proposal", []any{w.task().Proposal.Unverified, w.words()}, []any{true, "Add login\nAdded turns."})
}

func TestWorkThatAloneFailsVerifyCannotBeApproved(t *testing.T) {
	w := newWorld(t, githubsim.Files{config.RepoFilePath: "verify: test ! -f broken -a ! -f ~/broken\n"})
	w.ended(w.do("start", "touch broken ~/broken"), resume.Failed, "on branch "+taskBranch)
	equal(t, "gate", w.task().Gate, nil)
}
