package auth_test

import (
	"errors"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/reprise-bot/reprise/config"
	"github.com/reprise-bot/reprise/internal/auth"
	"github.com/reprise-bot/reprise/internal/engine"
	"github.com/reprise-bot/reprise/internal/github"
	"github.com/reprise-bot/reprise/internal/githubsim"
	"github.com/reprise-bot/reprise/resume"
	"github.com/reprise-bot/reprise/store"
)

const (
	adminToken = "the-admin-token"
	publicURL  = "https://reprise.example.com"
)

type fixture struct {
	*auth.Auth
	t      *testing.T
	store  *store.Store
	github *githubsim.Sim
	ahead  atomic.Int64 // how far the clock has been put forward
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

func newFixture(t *testing.T) *fixture {
	t.Parallel()
	f := &fixture{t: t, github: must(githubsim.Start(githubsim.Options{}))}
	f.store = must(store.Open(t.Context(), store.Options{DataDir: t.TempDir(), Now: func() time.Time { return time.Now().Add(time.Duration(f.ahead.Load())) }}))
	t.Cleanup(func() { check(errors.Join(f.store.Close(), f.github.Close())) })
	client := must(github.New(github.Options{APIURL: f.github.APIURL, Credentials: github.Credentials{AppID: f.github.App.ID, PrivateKey: f.github.App.PrivateKey}}))
	e := engine.New(engine.Options{Store: f.store, GitHub: client, Config: config.Default(), Log: slog.New(slog.DiscardHandler)})
	f.Auth = auth.New(auth.Options{Store: f.store, Engine: e, AdminToken: adminToken, PublicURL: publicURL})
	return f
}

func (f *fixture) who(name, value string) (auth.Principal, error) {
	r := httptest.NewRequest(http.MethodGet, "/", nil)
	r.Header.Set(name, value)
	return f.Authenticate(r)
}

func (f *fixture) refuses(what, name, value string) {
	f.t.Helper()
	if who, err := f.who(name, value); !errors.Is(err, auth.ErrUnauthenticated) {
		f.t.Errorf("%s is taken for %+v, with error %v", what, who, err)
	}
}

func (f *fixture) linkCode() string {
	return must(url.Parse(must(f.OperatorLink(f.t.Context(), publicURL)))).Query().Get("code")
}

func cookieOf(w http.ResponseWriter) *http.Cookie {
	return must(http.ParseSetCookie(w.Header().Get("Set-Cookie")))
}

func TestALinkWorksOnce(t *testing.T) {
	f := newFixture(t)
	stale := f.linkCode()
	f.ahead.Add(int64(25 * time.Hour))
	if err := f.SignInWithLink(t.Context(), httptest.NewRecorder(), stale); !errors.Is(err, auth.ErrUnauthenticated) || must(f.OperatorHasSignedIn(t.Context())) {
		t.Errorf("an old link gives %v", err)
	}
	earlier, code := f.linkCode(), f.linkCode()
	f.refuses("a link's code as a token", "Authorization", "Bearer "+code)

	var sessions atomic.Int64
	var racing sync.WaitGroup
	for range 10 {
		racing.Go(func() {
			if f.SignInWithLink(t.Context(), httptest.NewRecorder(), code) == nil {
				sessions.Add(1)
			}
		})
	}
	racing.Wait()
	if sessions.Load() != 1 || !must(f.OperatorHasSignedIn(t.Context())) {
		t.Errorf("one link made %d sessions", sessions.Load())
	}
	if f.SignInWithLink(t.Context(), httptest.NewRecorder(), earlier) == nil {
		t.Error("an earlier link outlived the sign-in")
	}
}

func TestASessionIsASecureCookieThatExpires(t *testing.T) {
	f, w := newFixture(t), httptest.NewRecorder()
	check(f.SignInWithAdminToken(w, httptest.NewRequest(http.MethodPost, "/", nil), " "+adminToken+"\n"))
	cookie := cookieOf(w)
	if !cookie.Secure || !cookie.HttpOnly || cookie.SameSite != http.SameSiteLaxMode || !strings.HasPrefix(cookie.Name, "__Host-") {
		t.Errorf("the cookie is %s", cookie)
	}
	for origin, want := range map[string]error{publicURL: nil, "https://other.example.com": auth.ErrCSRF, "null": auth.ErrCSRF, "": auth.ErrCSRF} {
		r := httptest.NewRequest(http.MethodPatch, "http://behind-a-proxy/api", nil)
		r.AddCookie(cookie)
		r.Header.Set("Origin", origin)
		if who, err := f.Authenticate(r); !errors.Is(err, want) || who.Operator != (want == nil) {
			t.Errorf("from %q: got %+v, %v", origin, who, err)
		}
	}
	f.refuses("a session as a token", "Authorization", "Bearer "+cookie.Value)
	f.ahead.Add(int64(31 * 24 * time.Hour))
	f.refuses("an old session", "Cookie", cookie.Name+"="+cookie.Value)
}

func TestPersonalTokens(t *testing.T) {
	f, ctx := newFixture(t), t.Context()
	operator := must(f.who("Authorization", "bearer  "+adminToken))
	f.refuses("an empty token", "Authorization", "Bearer ")
	token := must(f.NewToken(ctx, operator, "laptop", time.Hour, ""))
	holder := must(f.who("Authorization", "Bearer "+token))
	if _, err := f.NewToken(ctx, holder, "heir", time.Hour, ""); !holder.Operator || !engine.Refused(err, resume.Forbidden) {
		t.Errorf("%+v making another token gives %v", holder, err)
	}
	if f.SignInWithAdminToken(httptest.NewRecorder(), httptest.NewRequest(http.MethodPost, "/", nil), token) == nil {
		t.Error("a personal token began a session")
	}
	for name, life := range map[string]time.Duration{" ": time.Hour, strings.Repeat("é", 61): time.Hour, "never": 0, "for ever": 2 * auth.MaxTokenLife} {
		if _, err := f.NewToken(ctx, operator, name, life, ""); !engine.Refused(err, resume.Invalid) {
			t.Errorf("%q for %s gives %v", name, life, err)
		}
	}
	for range auth.MaxTokens - 1 {
		must(f.NewToken(ctx, operator, "more", time.Hour, ""))
	}
	if _, err := f.NewToken(ctx, operator, "too many", time.Hour, ""); !engine.Refused(err, resume.Conflict) {
		t.Errorf("one token too many gives %v", err)
	}
	f.ahead.Add(int64(time.Hour))
	f.refuses("an old token", "Authorization", "Bearer "+token)
}

func (f *fixture) addBoard(name string) (repo *githubsim.Repo, board resume.Board) {
	ctx := f.t.Context()
	repo = must(f.github.AddRepo(name, githubsim.Files{"README.md": name}))
	check(f.store.Update(ctx, func(tx *store.Tx) (err error) {
		board, err = tx.Board(ctx, must(tx.SeeRepo(ctx, resume.Repo{ID: repo.ID, Name: name}, repo.InstallationID())))
		return err
	}))
	return repo, board
}

func TestAMembersReachFollowsGitHub(t *testing.T) {
	f, ctx, w := newFixture(t), t.Context(), httptest.NewRecorder()
	shop, shopBoard := f.addBoard("acme/shop")
	blog, blogBoard := f.addBoard("acme/blog")
	var local resume.Board
	check(f.store.Update(ctx, func(tx *store.Tx) (err error) { local, err = tx.CreateLocalBoard(ctx, "work", "WRK", ""); return err }))

	user, known := shop.AddMember("bob", githubsim.Write), github.UserRepository{Repository: github.Repository{ID: shop.ID}}
	known.Permissions.Write = true
	check(f.SignInMember(ctx, w, github.User{ID: user.ID, Login: "bob"}, []github.UserRepository{known}))
	bob := must(f.who("Cookie", cookieOf(w).Name+"="+cookieOf(w).Value))
	expect := func(when string, names ...string) {
		t.Helper()
		var got []string
		for _, board := range must(f.Boards(ctx, bob)) {
			got = append(got, board.Name)
		}
		if strings.Join(got, " ") != strings.Join(names, " ") {
			t.Errorf("%s his boards are %q, want %q", when, got, names)
		}
	}
	expect("at first", "acme/shop")
	expect("a moment later", "acme/shop")
	if reads := f.github.Reads(); reads != 1 {
		t.Errorf("that took %d look-ups", reads)
	}

	blog.AddMember("bob", githubsim.Admin)
	shop.AddMember("bob", githubsim.Triage)
	f.ahead.Add(int64(time.Minute))
	for want, board := range map[resume.Access]resume.Board{resume.AdminAccess: blogBoard, resume.NoAccess: shopBoard} {
		if actor := must(f.Actor(ctx, bob, board)); actor.Access != want || actor.ID != user.ID || actor.Kind != resume.Human {
			t.Errorf("on %s he is %+v", board.Name, actor)
		}
	}
	if must(f.Actor(ctx, bob, local)).Access != resume.NoAccess {
		t.Error("he may use a local board")
	}
	expect("with new roles", "acme/blog")

	// Someone who takes over his old login does not lend him their access.
	f.ahead.Add(int64(time.Minute))
	check(f.SignInMember(ctx, httptest.NewRecorder(), github.User{ID: user.ID + 1000, Login: "bob"}, []github.UserRepository{known}))
	if actor := must(f.Actor(ctx, auth.Principal{ID: user.ID + 1000, Login: "bob"}, blogBoard)); actor.Access != resume.NoAccess {
		t.Errorf("a former holder of the login is %+v", actor)
	}

	blog.Uninstall()
	expect("once the App is gone")
}
