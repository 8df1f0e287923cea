// Package web serves the dashboard, signing in and set-up.
//
// Pages are rendered here and nowhere else. When an event stream says that
// something changed, the script fetches the same page again and patches the
// differences in. What changes a task or a board goes to the API.
package web

import (
	"context"
	"errors"
	"log/slog"
	"net/http"
	"net/url"
	"sync"

	"github.com/gorilla/mux"
	"golang.org/x/time/rate"

	"github.com/reprise-bot/reprise/config"
	"github.com/reprise-bot/reprise/internal/auth"
	"github.com/reprise-bot/reprise/internal/engine"
	"github.com/reprise-bot/reprise/internal/github"
	"github.com/reprise-bot/reprise/store"
)

// maxBodyBytes leaves room for the longest comment, form-encoded.
const maxBodyBytes = 1 << 20

const contentPolicy = "default-src 'self'; object-src 'none'; base-uri 'none'; frame-ancestors 'none'; form-action 'self'"

// Options are the dashboard's parts. All are required.
type Options struct {
	Config config.Config
	Store  *store.Store
	Engine *engine.Engine
	Auth   *auth.Auth
	GitHub *github.Client
	Log    *slog.Logger

	Closing <-chan struct{} // closing it ends the event streams

	SaveApp        func(context.Context, github.CreatedApp) error // keeps a new App's secrets and puts them to use
	ForgetApp      func(context.Context) error                    // undoes SaveApp
	Polling        func() bool                                    // whether the server polls GitHub
	SandboxWarning func() string                                  // why agents run unconfined, or ""
}

type server struct {
	Options
	pages pages
	looks *rate.Limiter // for the first boards

	settingUp  sync.Mutex // held while the App is being changed
	savedState string     // of the set-up that made it
}

// New returns the handler for every path that is not the API's, the webhook's or a probe's.
func New(opts Options) http.Handler {
	s := &server{Options: opts, looks: rate.NewLimiter(rate.Every(lookGap), 1)}
	s.pages = parsePages(s.functions())

	routes := mux.NewRouter()
	get := func(path string, h http.Handler) { routes.Handle(path, h).Methods(http.MethodGet, http.MethodHead) }
	post := func(path string, h http.Handler) { routes.Handle(path, h).Methods(http.MethodPost) }

	get("/static/{file}", assets())
	get("/signin", s.public(s.signInPage))
	post("/signin", s.public(s.signInWithToken))
	get(auth.LinkPath, s.public(s.linkPage))
	post(auth.LinkPath, s.public(s.signInWithLink))
	get("/signin/github", s.public(s.leaveForGitHub))
	get(callbackPath, s.public(s.returnFromGitHub))
	post("/signout", s.signedIn(s.signOut))

	get("/", s.signedIn(s.inbox))
	get("/agents/questions/{id}", s.signedIn(s.question))
	get("/boards", s.signedIn(s.boards))
	get("/boards/{id}", s.signedIn(s.board))
	get("/boards/{id}/answers", s.signedIn(s.answersPage))
	get("/boards/{id}/settings", s.signedIn(s.boardSettings))
	get("/tasks/{id}", s.signedIn(s.task))
	get("/runs/{id}", s.signedIn(s.run))
	routes.Handle("/events", s.signedIn(s.events)).Methods(http.MethodGet)
	post("/mentions", s.signedIn(s.readDraft))
	get("/usage", s.signedIn(s.usagePage))
	get("/audit", s.signedIn(s.auditPage))
	get("/account", s.signedIn(s.account))
	post("/account/tokens", s.signedIn(s.createToken))
	post("/account/tokens/{id}/revoke", s.signedIn(s.revokeToken))

	get("/activity", s.operatorOnly(s.activity))
	get("/setup", s.operatorOnly(s.setup))
	post("/setup/app", s.operatorOnly(s.sendManifest))
	get(createdPath, s.operatorOnly(s.receiveApp))
	get(installedPath, s.signedIn(s.installed))
	post("/setup/again", s.operatorOnly(s.startAgain))
	post("/setup/defaults", s.operatorOnly(s.saveDefaults))

	// A form's reply stays in the address bar, from where it may be opened again.
	get("/account/tokens", http.RedirectHandler("/account", http.StatusSeeOther))
	get("/account/tokens/{id}/revoke", http.RedirectHandler("/account", http.StatusSeeOther))
	get("/signout", http.RedirectHandler("/account", http.StatusSeeOther))
	get("/setup/{form:app|again|defaults}", http.RedirectHandler("/setup", http.StatusSeeOther))

	routes.NotFoundHandler = s.public(func(*visit) error { return store.ErrNotFound })
	return secure(routes)
}

func secure(next http.Handler) http.Handler {
	return http.MaxBytesHandler(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		h := w.Header()
		h.Set("Content-Security-Policy", contentPolicy)
		h.Set("X-Content-Type-Options", "nosniff")
		h.Set("Referrer-Policy", "same-origin")
		h.Set("Cache-Control", "no-store")
		next.ServeHTTP(w, r)
	}), maxBodyBytes)
}

// A visit is one request, and who made it if they are signed in.
type visit struct {
	*http.Request
	w   http.ResponseWriter
	who auth.Principal
}

func (v *visit) id() string { return mux.Vars(v.Request)["id"] }

func (v *visit) redirect(to string) error {
	http.Redirect(v.w, v.Request, to, http.StatusSeeOther)
	return nil
}

func (s *server) public(handle func(*visit) error) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		v := &visit{Request: r, w: w}
		err := r.ParseForm()
		if err != nil {
			err = &problem{http.StatusBadRequest, "That request could not be read", err.Error()}
		} else {
			err = handle(v)
		}
		if err != nil {
			s.fail(v, err)
		}
	})
}

func (s *server) signedIn(handle func(*visit) error) http.Handler {
	return s.public(func(v *visit) (err error) {
		v.who, err = s.Auth.Authenticate(v.Request)
		if errors.Is(err, auth.ErrUnauthenticated) && v.Method != http.MethodPost && v.URL.Path != "/events" {
			return v.redirect("/signin?" + url.Values{"next": {v.URL.RequestURI()}}.Encode())
		}
		if err != nil {
			return err
		}
		if v.who.Operator {
			s.lookForFirstBoards(v.Context())
		}
		return handle(v)
	})
}

func (s *server) operatorOnly(handle func(*visit) error) http.Handler {
	return s.signedIn(func(v *visit) error {
		if !v.who.Operator {
			// Signing in with GitHub in another tab must not cost the operator a set-up that is under way.
			v.Form.Set("next", v.URL.RequestURI())
			view := signInView{Error: "This page is the operator's. It concerns the whole server, so it needs the admin token.", ForOperator: true}
			return s.renderSignIn(v, http.StatusForbidden, view)
		}
		return handle(v)
	})
}

// baseURL is where browsers reach this server, without a final slash.
func (s *server) baseURL(v *visit) string {
	if s.Config.PublicURL != "" {
		return s.Config.PublicURL
	}
	return "http://" + v.Host
}
