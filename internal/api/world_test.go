package api_test

import (
	"bytes"
	"encoding/json"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"os"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/getkin/kin-openapi/openapi3"
	"github.com/getkin/kin-openapi/openapi3filter"
	"github.com/getkin/kin-openapi/routers"
	"github.com/getkin/kin-openapi/routers/gorillamux"

	"github.com/reprise-bot/reprise/config"
	"github.com/reprise-bot/reprise/internal/api"
	"github.com/reprise-bot/reprise/internal/api/wire"
	"github.com/reprise-bot/reprise/internal/auth"
	"github.com/reprise-bot/reprise/internal/engine"
	"github.com/reprise-bot/reprise/internal/github"
	"github.com/reprise-bot/reprise/internal/githubsim"
	"github.com/reprise-bot/reprise/internal/layers"
	"github.com/reprise-bot/reprise/resume"
	"github.com/reprise-bot/reprise/store"
)

const (
	adminToken = "the-admin-token"
	sessionRef = "550e8400-e29b-41d4-a716-446655440000"
)

var document = sync.OnceValues(func() (*openapi3.T, error) { return openapi3.NewLoader().LoadFromFile("openapi.yaml") })

// world is the API over a real store, called with one token.
type world struct {
	testing.TB
	token   string
	handler http.Handler
	spec    routers.Router
	store   *store.Store
	engine  *engine.Engine
	auth    *auth.Auth
	sim     *githubsim.Sim
}

type setup struct {
	github  bool
	store   store.Options
	closing chan struct{}
	boards  map[string]config.Board
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func newWorld(t testing.TB, with setup) *world {
	w := &world{TB: t, token: adminToken, spec: must(gorillamux.NewRouter(must(document())))}
	cfg := must(config.Load(config.Sources{Environ: []string{"REPRISE_DATA_DIR=" + t.TempDir(), "REPRISE_LIMITS_MAX_BUDGET_USD=100"}}))
	log := slog.New(slog.NewTextHandler(os.Stderr, &slog.HandlerOptions{Level: slog.LevelError}))
	var options github.Options
	if with.github {
		w.sim = must(githubsim.Start(githubsim.Options{}))
		t.Cleanup(func() { w.sim.Close() })
		options = github.Options{APIURL: w.sim.APIURL, WebURL: w.sim.WebURL, Credentials: github.Credentials{AppID: w.sim.App.ID, PrivateKey: w.sim.App.PrivateKey}}
	}
	client := must(github.New(options))
	cfg.Boards = with.boards
	with.store.DataDir, with.store.Defaults, with.store.ByName = cfg.DataDir, cfg.BoardSettings(), layers.ByName(cfg)
	w.store = must(store.Open(t.Context(), with.store))
	t.Cleanup(func() { w.store.Close() })
	w.engine = engine.New(engine.Options{Store: w.store, GitHub: client, Config: cfg, DefaultAgent: "claude", Log: log})
	w.auth = auth.New(auth.Options{Store: w.store, Engine: w.engine, AdminToken: adminToken})
	w.handler = api.New(api.Options{Config: cfg, Store: w.store, Engine: w.engine, Auth: w.auth, GitHub: client, Log: log, Closing: with.closing})
	return w
}

func (w *world) as(token string) *world {
	other := *w
	other.token = token
	return &other
}

// do makes a call, and holds its reply to the OpenAPI document.
func (w *world) do(call, body string) *httptest.ResponseRecorder {
	w.Helper()
	method, path, _ := strings.Cut(call, " ")
	request := func() *http.Request {
		r := httptest.NewRequest(method, path, strings.NewReader(body))
		r.Header.Set("Authorization", "Bearer "+w.token)
		r.Header.Set("Content-Type", "application/json")
		return r
	}
	reply := httptest.NewRecorder()
	w.handler.ServeHTTP(reply, request())
	route, params, err := w.spec.FindRoute(request())
	if err != nil {
		if reply.Code < 400 {
			w.Errorf("%s succeeded, but is not in the document", call)
		}
		return reply
	}
	input := &openapi3filter.RequestValidationInput{Request: request(), Route: route, PathParams: params}
	err = openapi3filter.ValidateResponse(w.Context(), &openapi3filter.ResponseValidationInput{
		RequestValidationInput: input, Status: reply.Code, Header: reply.Header(), Body: io.NopCloser(bytes.NewReader(reply.Body.Bytes())),
		Options: &openapi3filter.Options{IncludeResponseStatus: true},
	})
	if err != nil {
		w.Errorf("%s: %v", call, err)
	}
	return reply
}

func (w *world) expect(status int, call, body string) *httptest.ResponseRecorder {
	w.Helper()
	reply := w.do(call, body)
	if reply.Code != status {
		w.Fatalf("%s %.80s: got %d, want %d: %s", call, body, reply.Code, status, reply.Body)
	}
	return reply
}

func (w *world) refused(status int, call, body, detail string) {
	w.Helper()
	if problem := read[wire.Problem](w, status, call, body); problem.Status != status || !strings.Contains(problem.Detail, detail) {
		w.Errorf("%s %.80s: got %+v, want a detail with %q", call, body, problem, detail)
	}
}

func read[T any](w *world, status int, call, body string) (value T) {
	w.Helper()
	if err := json.Unmarshal(w.expect(status, call, body).Body.Bytes(), &value); err != nil {
		w.Fatal(err)
	}
	return value
}

func get[T any](w *world, path string) T {
	w.Helper()
	return read[T](w, 200, "GET "+path, "")
}

// pages follows Link headers to the end.
func pages[T any](w *world, path string) (all []T, count int) {
	w.Helper()
	for ; path != ""; count++ {
		reply := w.expect(200, "GET "+path, "")
		var page []T
		if err := json.Unmarshal(reply.Body.Bytes(), &page); err != nil {
			w.Fatal(err)
		}
		all = append(all, page...)
		path, _, _ = strings.Cut(strings.TrimPrefix(reply.Header().Get("Link"), "<"), ">")
	}
	return all, count
}

func asJSON(value any) string { return string(must(json.Marshal(value))) }

func (w *world) update(fn func(*store.Tx) error) {
	w.Helper()
	if err := w.store.Update(w.Context(), fn); err != nil {
		w.Fatal(err)
	}
}

func (w *world) board(name string) wire.Board {
	return read[wire.Board](w, 201, "POST /api/projects", asJSON(wire.NewBoard{Name: name}))
}

func (w *world) task(board wire.Board) wire.Task {
	return read[wire.Task](w, 201, "POST /api/projects/"+board.ID+"/tasks", `{"title":"Add login"}`)
}

func (w *world) command(task wire.Task, verb, args string) wire.Result {
	w.Helper()
	return read[wire.Result](w, 200, "POST /api/tasks/"+task.ID+"/commands", asJSON(wire.Command{Verb: verb, Args: args}))
}

func (w *world) link(task wire.Task) {
	w.expect(200, "PUT /api/tasks/"+task.ID+"/session", asJSON(wire.Link{Tool: "Claude-Code", Ref: sessionRef, WorkingDir: "/src/app"}))
}

func (w *world) submit(task wire.Task, event resume.Event) resume.Decision {
	return must(w.engine.Submit(w.Context(), task.ID, event))
}

// running gives a task a run that a runner holds.
func (w *world) running(task wire.Task) resume.Run {
	w.link(task)
	return w.submit(task, resume.Claim{RunID: w.command(task, "resume", "").Run.ID, Node: "test"}).Runs[0]
}

// repo puts a repository on the stand-in and gives it a board.
func (w *world) repo(name string) (*githubsim.Repo, string) {
	repo := must(w.sim.AddRepo(name, githubsim.Files{"README.md": "# App\n"}))
	w.update(func(tx *store.Tx) error {
		_, err := tx.SeeRepo(w.Context(), resume.Repo{ID: repo.ID, Name: name}, repo.InstallationID())
		return err
	})
	return repo, strconv.FormatInt(repo.ID, 10)
}

// member signs someone in, and calls with their personal token.
func (w *world) member(repo *githubsim.Repo, login string, role githubsim.Role) *world {
	user := repo.AddMember(login, role)
	writable := github.UserRepository{Repository: github.Repository{ID: repo.ID}}
	writable.Permissions.Write = true
	if err := w.auth.SignInMember(w.Context(), httptest.NewRecorder(), github.User{ID: user.ID, Login: login}, []github.UserRepository{writable}); err != nil {
		w.Fatal(err)
	}
	return w.as(must(w.auth.NewToken(w.Context(), auth.Principal{ID: user.ID, Login: login}, "test", time.Hour, "")))
}

func equal[T comparable](t testing.TB, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s: got %v, want %v", what, got, want)
	}
}
