// Package auth says who is behind a request, and what they may do on a board.
// The dashboard, its event streams and the API all ask it.
package auth

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"sync"

	"github.com/reprise-bot/reprise/internal/engine"
	"github.com/reprise-bot/reprise/store"
)

// The errors of [Auth.Authenticate] that are the caller's fault.
var (
	ErrUnauthenticated = errors.New("the token or session is missing, wrong, expired or revoked")
	ErrCSRF            = errors.New("a request that changes something must come from the dashboard's own pages, or carry a token")
)

// operatorLogin is the name under which the operator acts.
const operatorLogin = "operator"

// Principal is the operator, or a member who signed in with GitHub.
type Principal struct {
	Operator bool
	Login    string
	ID       int64 // GitHub's; zero for the operator

	credentialID string // empty for the admin token
	personal     bool   // it came with a personal token
}

// Options are the parts of an Auth.
type Options struct {
	Store      *store.Store
	Engine     *engine.Engine
	AdminToken string // if empty, no token is the admin token
	PublicURL  string
}

// Auth is safe for concurrent use.
type Auth struct {
	store      *store.Store
	engine     *engine.Engine
	adminToken string
	publicURL  string
	origins    *http.CrossOriginProtection
	grants     grants
	admin      adminGate
	used       sync.Map // when each personal token's use was last noted, by its id
}

// New returns an Auth. It starts nothing.
func New(opts Options) *Auth {
	a := &Auth{
		store: opts.Store, engine: opts.Engine, adminToken: opts.AdminToken, publicURL: opts.PublicURL,
		origins: http.NewCrossOriginProtection(), grants: grants{all: map[grantKey]grant{}},
		admin: adminGate{digest: digest(opts.AdminToken), guessers: map[source]*guesser{}},
	}
	// This matters only behind a proxy that rewrites Host. With no public URL there is none to add.
	_ = a.origins.AddTrustedOrigin(opts.PublicURL)
	return a
}

// Authenticate reads a request's bearer token or, if it has none, its session cookie.
func (a *Auth) Authenticate(r *http.Request) (Principal, error) {
	if header := r.Header.Get("Authorization"); header != "" {
		// Other schemes belong to a proxy in front of the server.
		if scheme, token, _ := strings.Cut(header, " "); strings.EqualFold(scheme, "Bearer") {
			return a.bearer(r, strings.TrimSpace(token))
		}
	}
	cookie, err := r.Cookie(a.cookieName(sessionCookie))
	if err != nil {
		return Principal{}, ErrUnauthenticated
	}
	who, err := a.holder(r.Context(), sessionKind, cookie.Value)
	if err == nil {
		err = a.CheckOrigin(r)
	}
	if err != nil {
		return Principal{}, err
	}
	return who, nil
}

// CheckOrigin fails with ErrCSRF if a request may change something and the
// browser does not vouch that one of our own pages made it.
func (a *Auth) CheckOrigin(r *http.Request) error {
	if r.Method == http.MethodGet || r.Method == http.MethodHead {
		return nil
	}
	if r.Header.Get("Sec-Fetch-Site") == "" && r.Header.Get("Origin") == "" || a.origins.Check(r) != nil {
		return ErrCSRF
	}
	return nil
}

func (a *Auth) bearer(r *http.Request, token string) (Principal, error) {
	if strings.HasPrefix(token, secretPrefix) {
		who, err := a.holder(r.Context(), tokenKind, token)
		if err == nil {
			a.noteUse(r.Context(), who.credentialID, token)
		}
		// An expired personal token is no attempt at an admin token that looks otherwise.
		if !errors.Is(err, ErrUnauthenticated) || !strings.HasPrefix(a.adminToken, secretPrefix) {
			return who, err
		}
	}
	if err := a.admin.check(sourceOf(r), token, true, a.store.Now()); err != nil {
		return Principal{}, err
	}
	return operator(), nil
}

func operator() Principal { return Principal{Operator: true, Login: operatorLogin} }

func (a *Auth) holder(ctx context.Context, kind, secret string) (Principal, error) {
	credential, err := a.store.Credential(ctx, kind, digest(secret))
	if errors.Is(err, store.ErrNotFound) {
		return Principal{}, ErrUnauthenticated
	}
	if err != nil {
		return Principal{}, fmt.Errorf("looking up a %s: %w", kind, err)
	}
	who := Principal{Login: credential.Login, ID: credential.MemberID}
	if who.ID == 0 {
		who = operator()
	}
	who.credentialID, who.personal = credential.ID, kind == tokenKind
	return who, nil
}
