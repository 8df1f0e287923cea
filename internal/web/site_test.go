package web_test

import (
	"context"
	"io"
	"log/slog"
	"net/http"
	"net/http/cookiejar"
	"net/http/httptest"
	"net/url"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/reprise-bot/reprise/config"
	"github.com/reprise-bot/reprise/internal/auth"
	"github.com/reprise-bot/reprise/internal/engine"
	"github.com/reprise-bot/reprise/internal/github"
	"github.com/reprise-bot/reprise/internal/githubsim"
	"github.com/reprise-bot/reprise/internal/web"
	"github.com/reprise-bot/reprise/resume"
	"github.com/reprise-bot/reprise/store"
)

const adminToken = "the-admin-token"

// site is the dashboard over a real store, beside the stand-in GitHub. Alice is
// an admin of the shop, Bob may write to it, and Carol may write to the blog.
type site struct {
	*httptest.Server
	t          *testing.T
	store      *store.Store
	engine     *engine.Engine
	github     *githubsim.Sim
	shop, blog *githubsim.Repo
	closing    chan struct{}
	ahead      atomic.Int64 // how far the store's clock has been put forward
}

func must[T any](value T, err error) T {
	check(err)
	return value
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}

func newSite(t *testing.T, withApp bool, tune ...func(*config.Config)) *site {
	t.Parallel()
	s := &site{t: t, closing: make(chan struct{}), github: must(githubsim.Start(githubsim.Options{}))}
	t.Cleanup(func() { _ = s.github.Close() })
	s.shop = must(s.github.AddRepo("acme/shop", githubsim.Files{"README.md": "shop"}))
	s.blog = must(s.github.AddRepo("acme/blog", githubsim.Files{"README.md": "blog"}))
	s.shop.AddMember("alice", githubsim.Admin)
	s.shop.AddMember("bob", githubsim.Write)
	s.blog.AddMember("carol", githubsim.Write)

	cfg, log := config.Default(), slog.New(slog.DiscardHandler)
	cfg.GitHub.WebURL = s.github.WebURL
	for _, change := range tune {
		change(&cfg)
	}
	s.store = must(store.Open(t.Context(), store.Options{
		DataDir: t.TempDir(), Defaults: cfg.BoardSettings(), Now: func() time.Time { return time.Now().Add(time.Duration(s.ahead.Load())) },
	}))
	t.Cleanup(func() { _ = s.store.Close() })
	client := must(github.New(github.Options{APIURL: s.github.APIURL, WebURL: s.github.WebURL}))
	if app := s.github.App; withApp {
		check(client.SetCredentials(github.Credentials{AppID: app.ID, PrivateKey: app.PrivateKey, ClientID: app.ClientID, ClientSecret: app.ClientSecret}))
	}
	s.engine = engine.New(engine.Options{Store: s.store, GitHub: client, Config: cfg, Log: log})
	s.Server = httptest.NewServer(web.New(web.Options{
		Config: cfg, Store: s.store, Engine: s.engine, GitHub: client, Log: log, Closing: s.closing,
		Auth:    auth.New(auth.Options{Store: s.store, Engine: s.engine, AdminToken: adminToken}),
		SaveApp: func(_ context.Context, app github.CreatedApp) error { return client.SetCredentials(app.Credentials()) },
		Polling: func() bool { return true }, SandboxWarning: func() string { return "There is no sandbox." },
	}))
	t.Cleanup(s.Close)
	return s
}

func boardID(repo *githubsim.Repo) string { return strconv.FormatInt(repo.ID, 10) }

func (s *site) addTask(repo *githubsim.Repo, number int, title string) (taskID string) {
	ctx, seen := s.t.Context(), resume.Repo{ID: repo.ID, Name: repo.FullName()}
	check(s.store.Update(ctx, func(tx *store.Tx) (err error) {
		taskID, _, err = tx.SeeItem(ctx, seen, must(tx.SeeRepo(ctx, seen, repo.InstallationID())), resume.Item{Number: number, Title: title})
		return err
	}))
	return taskID
}

func (s *site) ask(taskID, text string) resume.Question {
	by := resume.Actor{Login: "alice", Kind: resume.Human, Access: resume.AdminAccess}
	return must(s.engine.Submit(s.t.Context(), taskID, resume.Request{By: by, Command: resume.Command{Verb: "block", Args: text}})).Questions[0]
}

// visitor is a browser without a script.
type visitor struct {
	*site
	client *http.Client
	header http.Header
}

type reply struct {
	status int
	url    *url.URL
	header http.Header
	body   string
}

func (s *site) visitor() *visitor {
	return &visitor{s, &http.Client{Jar: must(cookiejar.New(nil)), Timeout: time.Minute}, http.Header{"Origin": {s.URL}}}
}

func (s *site) operator() *visitor {
	v := s.visitor()
	v.post("/signin", url.Values{"token": {adminToken}}).is(s.t, http.StatusOK)
	return v
}

func (s *site) member(login string) *visitor {
	v := s.visitor()
	v.throughGitHub("/signin/github", login).is(s.t, http.StatusOK)
	return v
}

func (v *visitor) throughGitHub(path, login string) reply {
	return v.get(v.get(path).url.String() + "&login=" + login)
}

func (v *visitor) request(method, address string, form url.Values) *http.Request {
	if strings.HasPrefix(address, "/") {
		address = v.URL + address
	}
	request := must(http.NewRequestWithContext(v.t.Context(), method, address, strings.NewReader(form.Encode())))
	request.Header = v.header.Clone()
	request.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	return request
}

func (v *visitor) send(request *http.Request) reply {
	response, err := v.client.Do(request)
	check(err)
	defer response.Body.Close()
	return reply{response.StatusCode, response.Request.URL, response.Header, string(must(io.ReadAll(response.Body)))}
}

func (v *visitor) get(address string) reply { return v.send(v.request(http.MethodGet, address, nil)) }

func (v *visitor) post(address string, form url.Values) reply {
	return v.send(v.request(http.MethodPost, address, form))
}

func (r reply) is(t *testing.T, status int, texts ...string) reply {
	t.Helper()
	if r.status != status {
		t.Fatalf("%s: got %d, want %d\n%s", r.url, r.status, status, r.body)
	}
	for _, text := range texts {
		if !strings.Contains(r.body, text) {
			t.Errorf("%s lacks %q:\n%s", r.url, text, r.body)
		}
	}
	return r
}

func (r reply) lacks(t *testing.T, text string) {
	t.Helper()
	if strings.Contains(r.body, text) {
		t.Errorf("%s shows %q", r.url, text)
	}
}
