package github_test

import (
	"encoding/base64"
	"errors"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/reprise-bot/reprise/internal/git"
	"github.com/reprise-bot/reprise/internal/github"
	"github.com/reprise-bot/reprise/internal/githubsim"
)

// pusher returns a function that commits a file in a clone, and pushes that as the App to a new branch.
func (w *world) pusher(t *testing.T) func(file string) error {
	ctx := t.Context()
	clone := git.Repo{Dir: t.TempDir(), Env: git.CleanEnv(), Exec: git.Unconfined}.
		WithConfig("user.name", "t").WithConfig("user.email", "t@example.com").WithConfig("http.followRedirects", "false")
	check(clone.Run(ctx, "clone", w.repo.Dir(), "."))
	return func(file string) error {
		path, branch := filepath.Join(clone.Dir, file), filepath.Base(file)
		check(errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, nil, 0o600)))
		check(errors.Join(clone.Run(ctx, "add", "."), clone.Run(ctx, "commit", "--allow-empty", "-m", file)))
		return w.WithGit(ctx, w.ref, func(url, token string) error {
			header := "Authorization: Basic " + base64.StdEncoding.EncodeToString([]byte("x-access-token:"+token))
			out, err := clone.WithConfig("http.extraHeader", header).Line(ctx, git.PushArgs(url, branch, "", "HEAD")...)
			return git.ExplainPush(branch, out, err)
		})
	}
}

func TestGitKeepsOneTokenAndWaitsForIt(t *testing.T) {
	for name, private := range map[string]bool{"public": false, "private": true} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, githubsim.Options{TokenLag: 500 * time.Millisecond}, github.Options{})
			if private {
				w.repo.SetPrivate(w.alice)
			}
			push := w.pusher(t)
			check(errors.Join(push("a"), push("b")))
			equal(t, "tokens after two pushes", w.sim.TokensMinted(), 1)
			w.sim.RevokeTokens()
			check(push("c"))
			equal(t, "tokens after a revocation", w.sim.TokensMinted(), 2)
		})
	}
}

func TestGitFollowsARename(t *testing.T) {
	w := plainWorld(t)
	push := w.pusher(t)
	check(push("a"))
	w.repo.Rename(w.alice, "web")
	check(push("b"))
	w.repo.Rename(w.alice, "site")
	successor := must(w.sim.AddRepo("acme/web", nil))
	check(push("c"))
	equal(t, "branches", [][]string{must(w.repo.Branches()), must(successor.Branches())}, [][]string{{"a", "b", "c", "main"}, {"main"}})
}

func TestGitHonoursWorkflowsOnceGranted(t *testing.T) {
	w := plainWorld(t)
	push := w.pusher(t)
	refused, ok := errors.AsType[*git.RefusedError](push(".github/workflows/ci.yml"))
	equal(t, "refused for workflows", ok && refused.Workflows, true)
	w.sim.SetPermission("workflows", "write")
	w.now = w.now.Add(time.Minute)
	check(push(".github/workflows/ci.yml"))
	w.sim.SetPermission("workflows", "")
	w.sim.RevokeTokens()
	check(push("a"))
}

func TestPushesThatFailInPassingAreNotRefusals(t *testing.T) {
	w := plainWorld(t)
	push := w.pusher(t)
	for _, words := range []string{githubsim.PushServerError, githubsim.PushCommitRefsError, githubsim.PushWorkflowTimeout} {
		w.sim.Inject(githubsim.Fault{PushSays: words})
		_, passing := errors.AsType[*git.UnreachableError](push("a"))
		equal(t, words, passing, true)
	}
	check(push("a"))
}

func TestBranchBehindOnWorkflowsIsRefused(t *testing.T) {
	w := plainWorld(t)
	must(w.repo.Push(w.alice, githubsim.DefaultBranch, "Add CI", githubsim.Files{".github/workflows/ci.yml": "v1"}))
	push := w.pusher(t)
	must(w.repo.Push(w.alice, githubsim.DefaultBranch, "Bump", githubsim.Files{".github/workflows/ci.yml": "v2"}))
	refused, ok := errors.AsType[*git.RefusedError](push("a"))
	equal(t, "refused for workflows", ok && refused.Workflows, true)
}
