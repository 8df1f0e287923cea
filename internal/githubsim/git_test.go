package githubsim_test

import (
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/reprise-bot/reprise/internal/github"
	"github.com/reprise-bot/reprise/internal/githubsim"
	"github.com/reprise-bot/reprise/internal/testenv"
)

// shell returns a function that runs scripts in one new folder, and wants each to fail with the refusal, if there is one.
func shell(t *testing.T) func(refusal, script string, args ...string) string {
	dir, home := t.TempDir(), t.TempDir()
	run := func(refusal, script string, args ...string) string {
		t.Helper()
		cmd := exec.Command("sh", append([]string{"-ec", script, "sh"}, args...)...)
		cmd.Dir, cmd.Env = dir, []string{"PATH=" + os.Getenv("PATH"), "HOME=" + home, "GIT_TERMINAL_PROMPT=0", "GIT_CONFIG_NOSYSTEM=1"}
		out, err := cmd.CombinedOutput()
		if (err == nil) != (refusal == "") || !strings.Contains(string(out), refusal) {
			t.Fatalf("%s: %v, want refusal %q\n%s", script, err, refusal, out)
		}
		return string(out)
	}
	run("", "git config --global user.name t; git config --global user.email t@example.com")
	return run
}

func withToken(r *githubsim.Repo, token string) string {
	return strings.Replace(r.CloneURL(), "//", "//x-access-token:"+token+"@", 1)
}

func appToken(t *testing.T, sim *githubsim.Sim, repo *githubsim.Repo) string {
	client := must(github.New(github.Options{APIURL: sim.APIURL, Credentials: github.Credentials{AppID: sim.App.ID, PrivateKey: sim.App.PrivateKey}}))
	return must(client.GitToken(t.Context(), github.Repo{Installation: repo.InstallationID(), ID: repo.ID})).Value
}

func TestWhoMayUseGit(t *testing.T) {
	sim, public, alice := start(t)
	private := must(sim.AddRepo("acme/private", nil))
	private.SetPrivate(alice)
	reader := sim.PersonalToken(private.AddMember("bob", githubsim.Read))
	sh := shell(t)
	const read, write = `git ls-remote "$1"`, `git push "$1" HEAD:refs/heads/new`

	sh("", `git clone "$1" .`, public.CloneURL())
	sh("could not read Username", write, public.CloneURL())
	sh("could not read Username", read, private.CloneURL())
	sh("not found", read, withToken(private, appToken(t, sim, public)))
	sh("", read, withToken(private, appToken(t, sim, private)))
	sh("not found", read, withToken(private, sim.PersonalToken(alice)))
	sh("", read, withToken(private, reader))
	sh("denied to bob", write, withToken(private, reader))
	sh("", write, withToken(public, sim.PersonalToken(alice)))

	// A commit can be fetched by its id, even when no branch has it any more.
	dropped := must(public.Push(alice, "gone", "Dropped", githubsim.Files{"a": "1"}))
	sh("", `git push "$1" :gone; git fetch origin "$2"; git cat-file -e "$2"`, withToken(public, sim.PersonalToken(alice)), dropped)
}

func TestBranchRules(t *testing.T) {
	sim, repo, _ := start(t)
	repo.BlockForcePushes("agent/*")
	repo.BlockDeletions("*")
	sh := shell(t)
	sh("", `git clone "$1" .; git push origin HEAD:agent/a/b HEAD:other
		git commit --allow-empty -m One; git push origin HEAD:agent/a/b HEAD:other; git commit --amend --allow-empty -m Two`,
		withToken(repo, appToken(t, sim, repo)))
	sh("GH013: Repository rule violations found for refs/heads/agent/a/b", "git push -f origin HEAD:agent/a/b")
	sh("", "git push -f origin HEAD:other")
	sh("Cannot delete this branch", "git push origin :other")
	repo.ClearRules()
	sh("", "git push -f origin HEAD:agent/a/b :other")
}

func TestLFS(t *testing.T) {
	testenv.GitLFS(t)
	sim, repo, alice := start(t)
	must(repo.Push(alice, "main", "Add a picture", githubsim.Files{
		".gitattributes": "*.bin filter=lfs -text\n", "old.bin": must(repo.AddLFSObject("old")),
	}))
	sh := shell(t)
	if got := sh("", `git lfs install >/dev/null; git clone -q "$1" .; cat old.bin`, repo.CloneURL()); got != "old" {
		t.Errorf("an anonymous clone has %q", got)
	}
	sh("", "printf new >new.bin; git add .; git commit -m New")
	sh("denied to bob", `git lfs push "$1" main`, withToken(repo, sim.PersonalToken(sim.AddUser("bob"))))

	sh("", `git remote set-url origin "$1"`, withToken(repo, appToken(t, sim, repo)))
	sh("GH008: Your push referenced at least 1 unknown Git LFS object:", "git push --no-verify origin main")
	sh("", "git push origin main")
	for _, r := range []*githubsim.Repo{repo, must(repo.Fork(alice))} {
		if got, _ := r.LFSFile("main", "new.bin"); got != "new" {
			t.Errorf("%s has %q", r.FullName(), got)
		}
	}

	repo.SetPrivate(alice)
	sh("credentials", `rm -r .git/lfs/objects; git lfs fetch "$1" main`, repo.CloneURL())
	sh("", "git lfs fetch")
	sh("Object does not exist on the server", "echo lost | git lfs clean >../pointer; rm -r .git/lfs/objects; git lfs smudge <../pointer")
}
