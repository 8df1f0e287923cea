package runner

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/reprise-bot/reprise/config"
	"github.com/reprise-bot/reprise/internal/githubsim"
	"github.com/reprise-bot/reprise/internal/sandbox"
	"github.com/reprise-bot/reprise/internal/testenv"
	"github.com/reprise-bot/reprise/resume"
)

const registryToken = "made-up-registry-token"

// install says that it runs, downloads the package that the lock names unless the home has it, and installs it.
const install = `curl -s "$REGISTRY/ran${TOKEN:+-trusted}"
mkdir -p ~/.store deps; name=$(cat package-lock.json)
[ -f ~/.store/$name ] || curl -sf -u "bot:$TOKEN" -o ~/.store/$name $REGISTRY/$name
cp ~/.store/$name deps/
`

// registryWorld has a private registry, and a repository whose setup installs from it.
type registryWorld struct {
	*world
	mu       sync.Mutex
	requests []string
}

func newRegistryWorld(t *testing.T, setup, key string, configure ...func(*world)) *registryWorld {
	testenv.Program(t, "curl")
	w := &registryWorld{}
	registry := httptest.NewServer(http.HandlerFunc(func(out http.ResponseWriter, r *http.Request) {
		w.mu.Lock()
		defer w.mu.Unlock()
		name := r.URL.Path[1:]
		w.requests = append(w.requests, name)
		if _, token, _ := r.BasicAuth(); token == registryToken {
			fmt.Fprintln(out, name)
		} else if !strings.HasPrefix(name, "ran") {
			out.WriteHeader(http.StatusUnauthorized)
		}
	}))
	t.Cleanup(registry.Close)
	files := githubsim.Files{
		config.RepoFilePath: "setup: . ./install.sh\ncache_key: [" + key + "]\n",
		"install.sh":        install + setup, "package-lock.json": "one", ".gitignore": "deps\n", ".npmrc": "audit=false\n",
	}
	w.world = newWorld(t, files, append([]func(*world){sandboxed, func(w *world) {
		w.config.Boards = map[string]config.Board{"acme/*": {Env: map[string]string{"REGISTRY": registry.URL}, SetupEnv: map[string]string{"TOKEN": registryToken}}}
	}}, configure...)...)
	if len(configure) == 0 && w.runner.sandbox.Status().Kind != sandbox.Bubblewrap {
		testenv.Missing(t, "this test needs bubblewrap")
	}
	return w
}

// step runs an agent on the world's task, and checks what it printed and what the registry was asked.
func (w *registryWorld) step(command, script, printed, requests string) resume.Run {
	w.t.Helper()
	run := w.do(command, "echo $("+script+"\n)")
	w.ended(run, resume.Completed)
	equal(w.t, "what the agent saw", run.Summary, printed)
	w.mu.Lock()
	defer w.mu.Unlock()
	equal(w.t, "requests", strings.Join(w.requests, " "), requests)
	w.requests = nil
	return run
}

func (w *registryWorld) nextIssue() { w.use(w.repo.OpenIssue(w.alice, "Another", "")) }

func (w *registryWorld) push(branch string, files githubsim.Files) {
	must(w.repo.Push(w.alice, branch, "Change", files))
}

func (w *registryWorld) nextFork(name, script string) {
	stranger := w.sim.AddUser(name)
	fork := must(w.repo.Fork(stranger))
	w.inClone(fork, "git checkout -qb patch; "+script+"; git add -A; git commit -qm Patch")
	w.use(must(w.repo.OpenPullRequest(stranger, githubsim.NewPullRequest{Title: "Patch", Head: "patch", HeadRepo: fork})).Issue)
}

const poison = "echo poisoned >~/.store/one; echo poisoned >deps/one"

func TestASecondTaskDownloadsNothingAndGetsNobodysWrites(t *testing.T) {
	w := newRegistryWorld(t, "", "")
	w.nextFork("mallory", "echo '"+poison+"; echo token:$TOKEN >~/seen' >>install.sh")
	w.step("start", "cat deps/one ~/seen", "poisoned token:", "ran-trusted one ran")

	w.nextIssue()
	w.step("start", "cat deps/one; find ~ -name seen; "+poison, "one", "ran-trusted")
	w.push("main", githubsim.Files{"code": "new"})
	w.nextIssue()
	w.step("start", "cat deps/one", "one", "ran-trusted")

	w.push("main", githubsim.Files{"package-lock.json": "two"})
	w.nextIssue()
	w.step("start", "ls ~/.store", "two", "ran-trusted two")
}

func TestACacheKeySkipsSetupButNotWhatItDidToGit(t *testing.T) {
	w := newRegistryWorld(t, "git config core.hooksPath .husky; echo hook >.git/hooks/pre-push; echo made >generated", "package-lock.json")
	const look = "cat deps/* .git/hooks/pre-push generated; git config core.hooksPath"
	w.step("start", look+"; "+poison, "one hook made .husky", "ran-trusted one")

	w.push("main", githubsim.Files{"code": "new"})
	w.nextIssue()
	w.step("start", look, "one hook made .husky", "")
	w.nextFork("bob", "echo fix >code")
	w.step("start", look, "one hook made .husky", "")
	w.nextFork("carol", "echo theirs >generated")
	w.step("start", look, "one hook made .husky", "ran")

	w.nextFork("mallory", "echo two >package-lock.json")
	w.ended(w.do("start", ""), resume.Failed, "not setup_env")
}

func TestWhatCannotBeCopiedIsSetUpAgain(t *testing.T) {
	for why, c := range map[string][2]string{
		"installs a git filter":     {"git config filter.crypt.clean cat", "package-lock.json"},
		"changes git's index":       {"git update-index --assume-unchanged README.md", "package-lock.json"},
		"changes .git/refs/tags/v1": {"git tag v1", "package-lock.json"},
		"removes .npmrc":            {"rm .npmrc", "package-lock.json"},
		"has no pakage-lock.json":   {"", "pakage-lock.json"},
	} {
		t.Run(why, func(t *testing.T) {
			w := newRegistryWorld(t, c[0], c[1])
			contains(t, "notes", w.step("start", "cat deps/*", "one", "ran-trusted one").Notes, why)
			w.nextIssue()
			w.step("start", "cat deps/*", "one", "ran-trusted")
		})
	}
}

func TestSetupsSecretsReachNeitherTheCacheNorAnAgent(t *testing.T) {
	w := newRegistryWorld(t, `echo "token=$TOKEN" | tee ~/.netrc deps/log .git/hooks/login >>.npmrc; echo "printed $TOKEN"`, "")
	const look = "cat deps/* .npmrc; git status --short; env | grep -c made-up-reg; grep -rl made-up-registry-toke[n] . ~"
	w.step("start", look, "one audit=false 0", "ran-trusted one")
	contains(t, "the log", w.logText(), "printed [redacted]", "~/.netrc, .git/hooks/login, .npmrc, deps/log")
	w.nextIssue()
	w.step("start", look, "one audit=false 0", "ran-trusted")

	w.push("main", githubsim.Files{"install.sh": `echo $TOKEN >~/.netrc; git config http.extraHeader "Token: $TOKEN"`})
	w.nextIssue()
	w.ended(w.do("start", ""), resume.Failed, ".git/config")
	check(filepath.WalkDir(w.runner.config.DataDir, func(name string, _ os.DirEntry, err error) error {
		data, _ := os.ReadFile(name)
		lacks(t, name, string(data), registryToken)
		return err
	}))
}

func TestSavedWorkIsSetUpFromTheCacheOfANewRunner(t *testing.T) {
	w := newRegistryWorld(t, "", "package-lock.json")
	w.pause("start", "echo 'echo token:$TOKEN >~/seen' >>install.sh")
	w.runner, w.requests = w.newRunner(), nil
	w.step("answer yes", "cat deps/one ~/seen", "one token:", "ran-trusted one ran")
}

func TestATrustedSetupSeesNothingThatAnAgentWrote(t *testing.T) {
	w := newRegistryWorld(t, "cat ~/planted $SHARED_DIR/planted >deps/seen || :", "")
	w.config.Boards["acme/*"].Env["SHARED_DIR"] = w.shared
	home := must(w.runner.home(w.taskID).make(managedHome))
	for _, dir := range []string{home, w.shared} {
		check(os.WriteFile(filepath.Join(dir, "planted"), []byte("planted\n"), 0o600))
	}
	w.step("start", "cat deps/* ~/planted", "one planted", "ran-trusted one")

	w.push("main", githubsim.Files{"install.sh": "cat $SHARED_DIR/planted >~/seen; echo token:$TOKEN >>~/seen"})
	w.nextIssue()
	w.step("start", "cat ~/seen", "planted token:", "")
	contains(t, "the log", w.logText(), "not trusted and not cached")
}

func TestAPullRequestCanMendTheDefaultBranchsSetup(t *testing.T) {
	w := newRegistryWorld(t, "exit 3", "")
	w.nextFork("bob", "echo true >install.sh")
	contains(t, "notes", w.step("start", "echo mended", "mended", "ran-trusted one").Notes, "failed on the default branch", "exit status 3")
}

func TestWithoutFixedPathsWhatNamesThemIsNotCached(t *testing.T) {
	w := newRegistryWorld(t, "mkdir -p ~/venv ~/.npm; [ -f ~/venv/path ] || echo ~ >~/venv/path; pwd >>~/.npm/log", "package-lock.json",
		func(w *world) { w.config.Runner.Sandbox = config.SandboxOff })
	const look = `[ "$(cat ~/venv/path)" = ~ ] && wc -l <~/.npm/log`
	contains(t, "notes", w.step("start", look, "1", "ran-trusted one").Notes, "~/venv")
	w.nextIssue()
	w.step("start", look, "2", "ran-trusted")
}

func TestACacheThatIsTooLargeIsSaidAndHoldsUpNobody(t *testing.T) {
	w := newRegistryWorld(t, "head -c 2000 /dev/zero >~/large", "", func(w *world) { w.config.Runner.CacheSize = 1000 })
	contains(t, "notes", w.step("start", "cat deps/*", "one", "ran-trusted one").Notes, "runner.cache_size")
	others := must(w.runner.places.Caches.Open(w.task().BoardID))
	equal(t, "another task holds the cache", must(others.Own(t.Context(), func() bool { return true })), true)
	defer others.Release()
	w.nextIssue()
	w.step("start", "cat deps/*", "one", "ran-trusted one")
}
