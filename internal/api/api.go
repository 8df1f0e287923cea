// Package api serves everything under /api, as openapi.yaml describes it.
//
// A handler checks who may see what and translates JSON. What a request does to
// a task is decided by the engine. The JSON forms are in package wire.
package api

import (
	"errors"
	"log/slog"
	"net/http"
	"slices"
	"strings"

	"github.com/gorilla/mux"

	"github.com/reprise-bot/reprise/config"
	"github.com/reprise-bot/reprise/internal/auth"
	"github.com/reprise-bot/reprise/internal/engine"
	"github.com/reprise-bot/reprise/internal/github"
	"github.com/reprise-bot/reprise/store"
)

// Options are the API's parts.
type Options struct {
	Config config.Config
	Store  *store.Store
	Engine *engine.Engine
	Auth   *auth.Auth
	GitHub *github.Client
	Log    *slog.Logger

	Closing <-chan struct{} // closing it ends the followed logs
}

type server struct {
	Options
	limiter *limiter
}

// A handler's error becomes a problem document: see [server.problemFor].
type handler func(*call) error

type route struct {
	method, path string
	handle       handler
}

// routes lists the whole API. A test holds it to openapi.yaml.
func (s *server) routes() []route {
	return slices.Concat(
		s.boardRoutes(),
		s.hostRoutes(),
		s.taskRoutes(),
		s.actionRoutes(),
		s.writeRoutes(),
		s.sessionRoutes(),
		s.runRoutes(),
		s.questionRoutes(),
		s.laptopRoutes(),
		s.bookRoutes(),
		[]route{{http.MethodGet, "/api/openapi.json", serveOpenAPI}},
	)
}

// New returns the handler for every path under /api.
func New(opts Options) http.Handler {
	s := &server{Options: opts, limiter: newLimiter()}
	router := mux.NewRouter().SkipClean(true)
	allowed := map[string][]string{}
	for _, route := range s.routes() {
		router.Handle(route.path, s.serve(route.handle)).Methods(route.method)
		allowed[route.path] = append(allowed[route.path], route.method)
	}
	for path, methods := range allowed {
		router.Handle(path, s.serve(wrongMethod(methods)))
	}
	router.NotFoundHandler = s.serve(func(*call) error {
		return problemf(http.StatusNotFound, "There is no such route. /api/openapi.json lists them.")
	})
	return router
}

func wrongMethod(methods []string) handler {
	return func(c *call) error {
		allow := strings.Join(methods, ", ")
		c.w.Header().Set("Allow", allow)
		return problemf(http.StatusMethodNotAllowed, "This route takes %s.", allow)
	}
}

func (s *server) serve(handle handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Cache-Control", "no-store")
		w.Header().Set("X-Content-Type-Options", "nosniff")
		c := &call{ctx: r.Context(), w: w, r: r}
		err := s.admit(c)
		if err == nil {
			err = handle(c)
		}
		if err == nil || errors.Is(err, errCallerGone) {
			return
		}
		if problem := s.problemFor(c, err); !c.answered {
			c.fail(problem)
		}
	})
}

// admit finds out who calls, and holds them to their rate.
func (s *server) admit(c *call) (err error) {
	if c.principal, err = s.Auth.Authenticate(c.r); err != nil {
		return err
	}
	if !s.limiter.allow(caller{c.principal.Operator, c.principal.Login}, s.Store.Now()) {
		c.w.Header().Set("Retry-After", "1")
		return problemf(http.StatusTooManyRequests, "That is more than %d requests a second. Wait a moment and try again.", requestsPerSecond)
	}
	return nil
}
