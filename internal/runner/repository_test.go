package runner

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/reprise-bot/reprise/config"
	"github.com/reprise-bot/reprise/internal/githubsim"
	"github.com/reprise-bot/reprise/internal/setting"
	"github.com/reprise-bot/reprise/internal/testenv"
	"github.com/reprise-bot/reprise/resume"
)

// asks ends a script with a question.
const asks = `
curl -sf -H "Authorization: Bearer $REPRISE_RUN_TOKEN" -H 'Content-Type: application/json' -H 'Accept: application/json, text/event-stream' \
	-d '{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"ask_user","arguments":{"question":"Go on?"}}}' $REPRISE_MCP_URL >/dev/null`

// pause starts the task with an agent that runs a script and asks.
func (w *world) pause(command, script string) resume.Run {
	w.t.Helper()
	testenv.Program(w.t, "curl")
	run := w.do(command, script+asks)
	w.ended(run, resume.Paused)
	return run
}

// inClone runs a script in a person's clone of a repository, and pushes all branches.
func (w *world) inClone(repo *githubsim.Repo, script string) {
	w.t.Helper()
	cmd := exec.Command("sh", "-ec", "git clone -q "+repo.Dir()+" .; "+script+"; git push -q --all")
	cmd.Dir = w.t.TempDir()
	cmd.Env = []string{"PATH=" + os.Getenv("PATH"), "GIT_AUTHOR_NAME=Al", "GIT_COMMITTER_NAME=Al", "EMAIL=al@example.com"}
	if out, err := cmd.CombinedOutput(); err != nil {
		w.t.Fatalf("%s: %v\n%s", script, err, out)
	}
}

func sandboxed(w *world) { w.config.Runner.Sandbox = config.SandboxAuto }

func TestBlockedForcePushesHoldUpNoPullRequest(t *testing.T) {
	w := newWorld(t, nil)
	w.repo.BlockForcePushes("*")
	w.pause("start", "echo one >a")
	w.runner = w.newRunner()
	run := w.do("answer yes", "echo two >b")
	w.ended(run, resume.Completed)
	equal(t, "the work", w.file(pullBranch, "a")+w.file(pullBranch, "b"), "one\ntwo\n")
	contains(t, "notes", run.Notes, "bot restore", taskBranch)
}

func TestCheckpointsNeedNotBePushed(t *testing.T) {
	w := newWorld(t, nil)
	w.setBoard(func(o *resume.Overrides) { setting.PushCheckpoints.Give(o, false) })
	equal(t, "notes", w.pause("start", "echo one >a").Notes, "")
	w.runner = w.newRunner()
	w.ended(w.do("answer yes", "cp a b"), resume.Completed)
	equal(t, "branches", must(w.repo.Branches()), []string{pullBranch, "main"})
}

func TestABranchInTheWayIsFoundBeforeTheAgentRuns(t *testing.T) {
	w := newWorld(t, nil)
	must(w.repo.Push(w.alice, "agent", "Mine", githubsim.Files{"x": "x"}))
	w.ended(w.do("start", "touch $SHARED/ran"), resume.Failed, "beside the branch agent", "--branch-prefix")
	equal(t, "the agent ran", exists(filepath.Join(w.shared, "ran")), false)

	w.setBoard(func(o *resume.Overrides) { o.BranchPrefix = new("bots") })
	equal(t, "pushed", w.do("start", "touch work").Pushed, "bots/1-add-login-pr")
}

func TestATaskKnowsItsBase(t *testing.T) {
	w := newWorld(t, nil)
	must(w.repo.Push(w.alice, "release", "Release", githubsim.Files{"version": "1\n"}))
	bob := w.sim.AddUser("bob")
	fork := must(w.repo.Fork(bob))
	w.inClone(fork, "git checkout -qb patch origin/release; touch fix; git add fix; git commit -qm Fix")
	w.use(must(w.repo.OpenPullRequest(bob, githubsim.NewPullRequest{Title: "Patch", Head: "patch", HeadRepo: fork, Base: "release"})).Issue)
	run := w.do("start", `touch work; case $prompt in *"is for `+"\\`release\\`"+`"*) git diff --name-only origin/release ;; esac`)
	equal(t, "what the agent saw", run.Summary, "fix")
	equal(t, "base", w.task().Work.Base, "release")
}

func TestATaskOutlivesTheBaseOfItsEarlierPullRequest(t *testing.T) {
	w := newWorld(t, nil)
	w.agentDoes("echo waiting; until [ -e $SHARED/go ]; do sleep 0.05; done")
	w.request("start")
	wait := w.begin(t.Context())
	w.untilLogged("waiting")
	w.submit(resume.RemoteSeen{Lease: must(w.store.Runs(t.Context(), w.taskID))[0].Lease(), Base: "renamed"})
	check(os.WriteFile(filepath.Join(w.shared, "go"), nil, 0o600))
	wait()
	w.ended(w.do("resume", "echo two >a"), resume.Completed)
	equal(t, "base", w.task().Work.Base, "main")
}

func TestRewritingPeoplesCommitsWaitsForApproval(t *testing.T) {
	w := newWorld(t, nil)
	w.do("start", "echo one >a")
	theirs := must(w.repo.Push(w.alice, pullBranch, "Theirs", githubsim.Files{"b": "theirs\n"}))
	w.ended(w.do("resume", "git reset -q --soft origin/main; git commit -qm Squashed"), resume.Completed)
	contains(t, "the question", w.task().Gate.Why, "people's commits")
	equal(t, "before approval", w.repo.BranchSHA(pullBranch), theirs)

	w.runner = w.newRunner()
	approved := w.task().Gate.Commit
	w.ended(w.do("approve", "exit 1"), resume.Completed)
	equal(t, "after approval", w.repo.BranchSHA(pullBranch), approved)
}

func TestGitLFSWorksBothWays(t *testing.T) {
	testenv.GitLFS(t)
	w := newWorld(t, nil, sandboxed)
	must(w.repo.Push(w.alice, "main", "Add a model", githubsim.Files{
		".gitattributes": "*.bin filter=lfs diff=lfs merge=lfs -text\n", "old.bin": must(w.repo.AddLFSObject("old weights\n")),
	}))
	w.repo.Protect(taskBranch) // so that only the save has the new contents
	w.pause("start", "cat old.bin >copy; echo committed >a.bin; git add a.bin; git commit -qm A; echo loose >b.bin")
	w.runner = w.newRunner()
	run := w.do("answer yes", "echo $(cat old.bin a.bin b.bin) $(git status --short)")
	w.ended(run, resume.Completed)
	equal(t, "on another runner", run.Summary, "old weights committed loose ?? b.bin ?? copy")
	for name, want := range map[string]string{"a.bin": "committed\n", "b.bin": "loose\n"} {
		contains(t, name+" in git", w.file(pullBranch, name), "oid sha256:")
		got, _ := w.repo.LFSFile(pullBranch, name)
		equal(t, name+" in LFS", got, want)
	}
}

func TestDecryptedFilesNeverLeave(t *testing.T) {
	testenv.GitCrypt(t)
	key := filepath.Join(t.TempDir(), "key")
	w := newWorld(t, githubsim.Files{config.RepoFilePath: "setup: git-crypt unlock .key\n"}, sandboxed, func(w *world) {
		w.config.Boards = map[string]config.Board{"acme/app": {Files: map[string]string{".key": key}}}
	})
	w.inClone(w.repo, "git-crypt init; git-crypt export-key "+key+`; echo '*.secret filter=git-crypt diff=git-crypt' >.gitattributes
		echo plain-one >a.secret; git add .; git commit -qm Secrets`)
	w.pause("start", "echo plain-two >>a.secret; echo plain-three >b.secret")
	w.runner = w.newRunner()
	run := w.do("answer yes", "echo $(cat a.secret b.secret | cut -c7-)")
	w.ended(run, resume.Completed)
	equal(t, "on another runner", run.Summary, "one two three")
	contains(t, "the new file", w.file(pullBranch, "b.secret"), "GITCRYPT")

	run = w.do("resume", "git config --remove-section filter.git-crypt; echo plain-four >c.secret")
	w.ended(run, resume.Failed, "c.secret", "git-crypt")
	everything := must(exec.Command("git", "-C", w.repo.Dir(), "cat-file", "--batch", "--batch-all-objects").Output())
	lacks(t, "the remote", string(everything), "plain-")
}

func TestSubmodulesComeFromWhereTheBoardMayRead(t *testing.T) {
	w := newWorld(t, nil, sandboxed, func(w *world) {
		w.config.Boards = map[string]config.Board{"acme/app": {ReadRepos: []string{"acme/lib-*"}}}
	})
	w.repo.SetPrivate(w.alice)
	script := ""
	for name, url := range map[string]string{"lib-a": "../lib-a.git", "open": "git@127.0.0.1:acme/open.git", "vault": "../vault"} {
		other := must(w.sim.AddRepo("acme/"+name, githubsim.Files{"name": name + "\n"}))
		if name != "open" {
			other.SetPrivate(w.alice)
		}
		script += "git config -f .gitmodules submodule." + name + ".path " + name + "; git config -f .gitmodules submodule." + name + ".url " + url +
			"; git update-index --add --cacheinfo 160000," + other.BranchSHA("main") + "," + name + "; "
	}
	w.inClone(w.repo, script+"git add .gitmodules; git commit -qm Submodules")

	run := w.pause("start", "echo edited >>lib-a/name; echo $(cat */name) $(grep -rl ghs_ . $HOME)")
	equal(t, "what the agent saw", run.Summary, "lib-a edited open")
	contains(t, "notes", run.Notes, "vault", "read_repos")

	w.runner = w.newRunner()
	run = w.do("answer yes", "touch work; echo $(cat */name)")
	equal(t, "on another runner", run.Summary, "lib-a edited open")
	w.ended(run, resume.Failed, "the submodule lib-a has edits")
	w.ended(w.do("resume", "git -C lib-a commit -qam Edit || true; git add lib-a"), resume.Failed, "its own repository does not have")
	equal(t, "the pull request's branch", w.repo.BranchSHA(pullBranch), "")
	w.ended(w.do("resume", "git -C lib-a checkout -q origin/main; git add lib-a"), resume.Completed)
}

func TestASubmoduleThatTheAgentRemovedStaysAway(t *testing.T) {
	w := newWorld(t, nil)
	lib := must(w.sim.AddRepo("acme/lib", githubsim.Files{"name": "lib\n"}))
	w.inClone(w.repo, "git config -f .gitmodules submodule.lib.path lib; git config -f .gitmodules submodule.lib.url ../lib; "+
		"git update-index --add --cacheinfo 160000,"+lib.BranchSHA("main")+",lib; git add .gitmodules; git commit -qm Submodule")
	w.pause("start", "cat lib/name; git rm -q lib; git commit -qm Remove; rm -rf lib")
	w.runner = w.newRunner()
	equal(t, "on another runner", w.do("answer yes", "echo left: $(git status --short)").Summary, "left:")
}

func TestAnIdleTreeIsRemovedOnceItIsWhollySaved(t *testing.T) {
	w := newWorld(t, githubsim.Files{config.RepoFilePath: "setup: touch $HOME/installed\n"}, func(w *world) { w.config.Runner.IdleTrees = time.Nanosecond })
	clean := func() (treeExists bool) {
		check((&cleaner{Runner: w.runner, spared: map[string]time.Time{}}).visit(t.Context(), w.taskID))
		session, _ := w.task().Session()
		return exists(session.WorkingDir)
	}
	contains(t, "notes", w.pause("start", remember("one")+"; git worktree add -q side").Notes, "side")
	equal(t, "a tree with unsaved files stays", clean(), true)
	w.pause("answer yes", "git worktree remove side")
	equal(t, "a saved one stays", clean(), false)
	equal(t, "what is left", len(must(os.ReadDir(string(w.runner.home(w.taskID))))), 0)
	equal(t, "afterwards", strings.TrimSpace(w.do("answer yes", "test -e $HOME/installed; "+remember("two")).Summary), "one two / one two")
}
