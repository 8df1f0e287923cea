package githubsim_test

import (
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	gh "github.com/google/go-github/v60/github"

	"github.com/reprise-bot/reprise/internal/github"
	"github.com/reprise-bot/reprise/internal/githubsim"
)

func must[T any](v T, err error) T {
	check(err)
	return v
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}

// start returns a stand-in whose webhooks go to a receiver that accepts only what go-github can verify and parse.
func start(t *testing.T) (*githubsim.Sim, *githubsim.Repo, *githubsim.User) {
	t.Parallel()
	sim := must(githubsim.Start(githubsim.Options{}))
	repo := must(sim.AddRepo("acme/app", githubsim.Files{"README.md": "# App\n"}))
	receiver := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		body, err := gh.ValidatePayload(r, []byte(sim.App.WebhookSecret))
		if err == nil {
			_, err = gh.ParseWebHook(gh.WebHookType(r), body)
		}
		if err != nil {
			t.Errorf("%s: %v", gh.WebHookType(r), err)
		}
	}))
	sim.SetWebhookURL(receiver.URL)
	t.Cleanup(func() {
		receiver.Close()
		check(sim.Close())
	})
	return sim, repo, repo.AddMember("alice", githubsim.Write)
}

func wantDelivered(t *testing.T, sim *githubsim.Sim, want string) {
	t.Helper()
	check(sim.Flush(t.Context()))
	var got []string
	for _, d := range sim.Deliveries() {
		if d.Status == http.StatusOK {
			got = append(got, d.Event+"."+d.Action)
		}
	}
	if diff := cmp.Diff(strings.Fields(want), got); diff != "" {
		t.Errorf("delivered (-want +got):\n%s", diff)
	}
	sim.ExpireDeliveries()
}

func TestActionsSendSignedWebhooksInOrder(t *testing.T) {
	sim, repo, alice := start(t)
	issue := repo.OpenIssue(alice, "Add login", "", "agent")
	question := issue.Comment(sim.Bot, "- [ ] JWT\n- [ ] Cookies")
	check(question.TickBox(alice, "Cookies"))
	if got := question.Body(); got != "- [ ] JWT\n- [x] Cookies" {
		t.Errorf("after a tick: %q", got)
	}
	question.Delete(alice)
	issue.Unlabel(alice, "AGENT")
	wantDelivered(t, sim, "issues.opened issues.labeled issue_comment.created issue_comment.edited issue_comment.deleted issues.unlabeled")

	must(repo.Push(alice, "work", "One", githubsim.Files{"a": "1"}))
	pull := must(repo.OpenPullRequest(alice, githubsim.NewPullRequest{Title: "Work", Body: "Fixes #1", Head: "work"}))
	must(repo.Push(alice, "work", "Two", githubsim.Files{"a": "2"}))
	pull.Review(alice, githubsim.Approved, "", githubsim.DiffComment{Path: "a", Line: 1, Body: "Nice"})
	pull.CompleteCheck(githubsim.Check{Name: "test", Conclusion: "success"})
	check(pull.Merge(alice))
	wantDelivered(t, sim, `pull_request.opened pull_request.synchronize pull_request_review.submitted
		pull_request_review_comment.created check_run.completed pull_request.closed issues.closed`)
	if got, _ := repo.File("main", "a"); got != "2" {
		t.Errorf("merged file: %q", got)
	}

	issue.Transfer(alice, must(sim.AddRepo("acme/other", nil)))
	repo.Rename(alice, "renamed")
	repo.Suspend()
	pull.Comment(alice, "unheard")
	repo.Uninstall()
	wantDelivered(t, sim, "installation_repositories.added issues.transferred issues.opened repository.renamed installation.suspend installation.deleted")
}

func TestWebhookFaults(t *testing.T) {
	sim, repo, alice := start(t)
	sim.Hold()
	issue := repo.OpenIssue(alice, "Add login", "", "agent")
	held := sim.Unhold()
	slices.Reverse(held)
	sim.Deliver(held...)
	sim.SetWebhookFaults(githubsim.WebhookFaults{Drop: 1})
	issue.Close(alice)
	sim.SetWebhookFaults(githubsim.WebhookFaults{Repeat: 1})
	issue.Reopen(alice)
	wantDelivered(t, sim, "issues.labeled issues.opened issues.reopened issues.reopened")
}

func TestGitOverHTTP(t *testing.T) {
	sim, repo, alice := start(t)
	other := must(sim.AddRepo("acme/other", nil))
	client := must(github.New(github.Options{APIURL: sim.APIURL, Credentials: github.Credentials{AppID: sim.App.ID, PrivateKey: sim.App.PrivateKey}}))
	mint := func() string {
		return must(client.GitToken(t.Context(), github.Repo{Installation: repo.InstallationID(), ID: repo.ID})).Value
	}
	remote := func(r *githubsim.Repo, token string) string {
		return strings.Replace(r.CloneURL(), "//", "//x-access-token:"+token+"@", 1)
	}
	dir, token := t.TempDir(), mint()
	git := func(refusal string, args ...string) {
		t.Helper()
		cmd := exec.Command("git", append([]string{"-c", "user.name=t", "-c", "user.email=t@example.com"}, args...)...)
		cmd.Dir, cmd.Env = dir, []string{"PATH=" + os.Getenv("PATH"), "GIT_TERMINAL_PROMPT=0", "GIT_CONFIG_NOSYSTEM=1"}
		if out, err := cmd.CombinedOutput(); (err == nil) != (refusal == "") || !strings.Contains(string(out), refusal) {
			t.Fatalf("git %s: %v, want refusal %q\n%s", args[0], err, refusal, out)
		}
	}
	repo.SetPrivate(alice)
	git("Authentication failed", "clone", remote(repo, "wrong"), ".")
	git("", "clone", remote(repo, token), ".")

	must(repo.Push(alice, "work", "Theirs", githubsim.Files{"a": "1"}))
	pull := must(repo.OpenPullRequest(alice, githubsim.NewPullRequest{Title: "Work", Head: "work"}))
	before := pull.HeadSHA()
	git("", "pull", "origin", "refs/pull/1/head")
	git("", "commit", "--allow-empty", "-m", "Ours")
	git("", "push", "origin", "HEAD:work")
	if got := pull.HeadSHA(); got == before || got != repo.BranchSHA("work") {
		t.Errorf("the pull request's head is %s after a push", got)
	}
	git("denied", "push", remote(other, token), "HEAD:refs/heads/work")
	repo.Protect("main")
	git("GH006", "push", "origin", "HEAD:main")

	check(os.MkdirAll(filepath.Join(dir, ".github/workflows"), 0o700))
	check(os.WriteFile(filepath.Join(dir, ".github/workflows/ci.yml"), nil, 0o600))
	git("", "add", ".")
	git("", "commit", "-m", "CI")
	git("`workflows` permission", "push", "origin", "HEAD:work")

	sim.SetTokenLifetime(time.Nanosecond)
	git("Authentication failed", "fetch", remote(repo, mint()))
}
