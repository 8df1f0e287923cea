package github_test

import (
	"net/http"
	"net/url"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/reprise-bot/reprise/internal/github"
	"github.com/reprise-bot/reprise/internal/githubsim"
)

// world is a client, and a stand-in with one repository and one issue.
type world struct {
	*github.Client
	sim    *githubsim.Sim
	repo   *githubsim.Repo
	ref    github.Repo
	alice  *githubsim.User
	issue  *githubsim.Issue
	thread github.Thread
	now    time.Time // the client's clock
}

func newWorld(t *testing.T, simOpts githubsim.Options, opts github.Options) *world {
	t.Helper()
	t.Parallel()
	w := &world{sim: must(githubsim.Start(simOpts)), now: time.Now()}
	t.Cleanup(func() { check(w.sim.Close()) })
	w.repo = must(w.sim.AddRepo("acme/app", githubsim.Files{"README.md": "# App\n", ".github/a #1?.yml": "setup: make\n"}))
	w.ref = github.Repo{Installation: w.repo.InstallationID(), ID: w.repo.ID, Owner: "acme", Name: "app"}
	w.alice = w.repo.AddMember("alice", githubsim.Write)
	w.issue = w.repo.OpenIssue(w.alice, "Add login", "")
	w.thread = github.Thread{Number: w.issue.Number}
	app := w.sim.App
	opts.Credentials = github.Credentials{AppID: app.ID, PrivateKey: app.PrivateKey, ClientID: app.ClientID, ClientSecret: app.ClientSecret}
	opts.APIURL, opts.WebURL, opts.Now = w.sim.APIURL, w.sim.WebURL, func() time.Time { return w.now }
	w.Client = must(github.New(opts))
	return w
}

func plainWorld(t *testing.T) *world { return newWorld(t, githubsim.Options{}, github.Options{}) }

func (w *world) say(t *testing.T, priority github.Priority) error {
	_, err := w.CreateComment(t.Context(), w.ref, w.thread, "Hello", priority)
	return err
}

func (w *world) openPull(branch string) *githubsim.PullRequest {
	must(w.repo.Push(w.alice, branch, "Work", githubsim.Files{"a.go": branch}))
	return must(w.repo.OpenPullRequest(w.alice, githubsim.NewPullRequest{Title: "Work", Head: branch}))
}

// redirectQuery returns the query of the address to which a page sends the browser.
func redirectQuery(address string) url.Values {
	resp, err := http.DefaultTransport.RoundTrip(must(http.NewRequest(http.MethodGet, address, nil)))
	check(err)
	defer resp.Body.Close()
	return must(resp.Location()).Query()
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}

func must[T any](v T, err error) T {
	check(err)
	return v
}

func equal[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}
