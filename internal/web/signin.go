package web

import (
	"crypto/rand"
	"errors"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/reprise-bot/reprise/internal/auth"
	"github.com/reprise-bot/reprise/internal/github"
)

const (
	callbackPath = "/signin/github/callback"

	maxNextBytes = 1000 // it travels in a cookie
)

var signInTrip = auth.Trip{Kind: "signin", Life: 15 * time.Minute}

var tooManyAttempts = "Too many wrong admin tokens have come from your address. Try again in " + auth.AttemptGap.String() + "."

type signInView struct {
	Next        string
	WithGitHub  bool
	Addresses   signInAddresses
	ForOperator bool // the admin token's form is open
	Error       string
}

// localPath returns where to go after signing in, which is never another site.
func localPath(next string) string {
	u, err := url.Parse(next)
	if err != nil || len(next) > maxNextBytes || !strings.HasPrefix(next, "/") || strings.HasPrefix(next, "//") {
		return "/"
	}
	// The decoded path counts too, since RequestURI may write %2F as a slash.
	if strings.HasPrefix(u.Path, "//") || strings.Contains(u.Path, `\`) {
		return "/"
	}
	return u.RequestURI()
}

func (s *server) signInPage(v *visit) error {
	if _, err := s.Auth.Authenticate(v.Request); err == nil {
		return v.redirect(localPath(v.Form.Get("next")))
	}
	return s.showSignIn(v, http.StatusOK, "")
}

func (s *server) showSignIn(v *visit, status int, complaint string) error {
	return s.renderSignIn(v, status, signInView{Error: complaint, ForOperator: v.Method == http.MethodPost})
}

func (s *server) renderSignIn(v *visit, status int, view signInView) (err error) {
	view.Next, view.WithGitHub = localPath(v.Form.Get("next")), s.GitHub.AppID() != 0 && v.who.Login == ""
	if view.Addresses, err = s.signInAddresses(v); err != nil {
		return err
	}
	return s.show(v, page{Template: "signin", Title: "Sign in", Status: status, View: view})
}

func (s *server) signInWithToken(v *visit) error {
	if err := s.Auth.CheckOrigin(v.Request); err != nil {
		return err
	}
	err := s.Auth.SignInWithAdminToken(v.w, v.Request, v.PostForm.Get("token"))
	if errors.Is(err, auth.ErrTooManyAttempts) {
		return s.showSignIn(v, http.StatusTooManyRequests, tooManyAttempts)
	}
	if errors.Is(err, auth.ErrUnauthenticated) {
		return s.showSignIn(v, http.StatusUnauthorized, "That is not this server's admin token.")
	}
	if err != nil {
		return err
	}
	return v.redirect(localPath(v.Form.Get("next")))
}

// linkPage spends nothing: its script posts the code back.
func (s *server) linkPage(v *visit) error {
	if who, err := s.Auth.Authenticate(v.Request); err == nil && who.Operator {
		return v.redirect("/")
	}
	return s.show(v, page{Template: "link", Title: "Signing in", View: v.Form.Get("code")})
}

func (s *server) signInWithLink(v *visit) error {
	if err := s.Auth.CheckOrigin(v.Request); err != nil {
		return err
	}
	err := s.Auth.SignInWithLink(v.Context(), v.w, strings.TrimSpace(v.PostForm.Get("code")))
	if who, _ := s.Auth.Authenticate(v.Request); who.Operator {
		err = nil // another tab may have spent the link
	}
	if errors.Is(err, auth.ErrUnauthenticated) {
		return s.showSignIn(v, http.StatusUnauthorized, "That link has been used or has expired. Sign in with the admin token instead.")
	}
	if err != nil {
		return err
	}
	return v.redirect("/")
}

func (s *server) leaveForGitHub(v *visit) error {
	at, err := s.signInAddresses(v)
	if err != nil {
		return err
	}
	next := localPath(v.Form.Get("next"))
	// The mark ends the detour also behind a proxy that rewrites Host.
	if !v.Form.Has("here") && !isHostOf(v.Host, at.Best) {
		return v.redirect(at.Best + link("/signin/github", "next", next, "here", "1"))
	}
	verifier := rand.Text() + rand.Text()
	state := s.Auth.BeginTrip(v.w, v.Request, signInTrip, url.Values{"verifier": {verifier}, "next": {next}, "address": {at.Here}})
	address, err := s.GitHub.AuthorizeURL(at.Here+callbackPath, state, verifier)
	if errors.Is(err, github.ErrNoApp) || errors.Is(err, github.ErrNoOAuth) {
		return s.showSignIn(v, http.StatusConflict, "Signing in with GitHub is not set up. The operator must give the server an App with github.client_id and github.client_secret.")
	}
	if err != nil {
		return err
	}
	return v.redirect(address)
}

func (s *server) returnFromGitHub(v *visit) error {
	kept, ours := s.Auth.TripValues(v.Request, signInTrip, v.Form.Get("state"))
	if !ours {
		if _, err := s.Auth.Authenticate(v.Request); err == nil {
			return v.redirect("/") // the page was loaded again, or another tab was first
		}
		return s.showSignIn(v, http.StatusBadRequest, "That sign-in took too long or began in another browser. Please try again.")
	}
	s.Auth.EndTrip(v.w, signInTrip, v.Form.Get("state"))
	v.Form.Set("next", kept.Get("next"))
	if v.Form.Get("code") == "" {
		return s.showSignIn(v, http.StatusUnauthorized, "The sign-in was not approved on GitHub.")
	}
	user, repos, err := s.identify(v, kept.Get("address"), kept.Get("verifier"))
	if err != nil {
		s.Log.Warn("signing in with GitHub", "error", err)
		return s.showSignIn(v, http.StatusBadGateway, "GitHub did not confirm who you are. Please try again.")
	}
	err = s.Auth.SignInMember(v.Context(), v.w, user, repos)
	if errors.Is(err, auth.ErrNoRepository) {
		return s.showSignIn(v, http.StatusForbidden, user.Login+" has no write access to a repository where this App is installed.")
	}
	if err != nil {
		return err
	}
	s.noteAddress(v.Context(), s.provenName(s.baseURL(v)), "yes")
	return v.redirect(localPath(kept.Get("next")))
}

// identify uses the person's GitHub token for these two calls, and keeps it nowhere.
func (s *server) identify(v *visit, address, verifier string) (github.User, []github.UserRepository, error) {
	token, err := s.GitHub.ExchangeCode(v.Context(), v.Form.Get("code"), address+callbackPath, verifier)
	if err != nil {
		return github.User{}, nil, err
	}
	user, err := s.GitHub.CurrentUser(v.Context(), token)
	if err != nil {
		return github.User{}, nil, err
	}
	repos, err := s.GitHub.UserRepositories(v.Context(), token)
	return user, repos, err
}

func (s *server) signOut(v *visit) error {
	if err := s.Auth.SignOut(v.Context(), v.w, v.who, v.PostForm.Has("everywhere")); err != nil {
		return err
	}
	return v.redirect("/signin")
}
