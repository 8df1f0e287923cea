package github

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/base64"
	"errors"
	"fmt"
	"net/http"
	"net/url"

	gh "github.com/google/go-github/v60/github"
)

// ErrNoOAuth is the error of signing in through an App whose client id and secret we lack.
var ErrNoOAuth = errors.New("signing in with GitHub needs the App's client id and client secret")

func (c *Client) oauthApp() (*app, error) {
	a, err := c.currentApp()
	if err == nil && (a.ClientID == "" || a.ClientSecret == "") {
		return nil, ErrNoOAuth
	}
	return a, err
}

// AuthorizeURL returns where to send a browser to sign in. The verifier is a
// PKCE secret of 43 to 128 URL-safe characters, kept for [Client.ExchangeCode].
func (c *Client) AuthorizeURL(redirectURL, state, verifier string) (string, error) {
	a, err := c.oauthApp()
	if err != nil {
		return "", err
	}
	challenge := sha256.Sum256([]byte(verifier))
	u := c.webURL.JoinPath("login/oauth/authorize")
	u.RawQuery = url.Values{
		"client_id":             {a.ClientID},
		"redirect_uri":          {redirectURL},
		"state":                 {state},
		"code_challenge":        {base64.RawURLEncoding.EncodeToString(challenge[:])},
		"code_challenge_method": {"S256"},
	}.Encode()
	return u.String(), nil
}

// ExchangeCode trades the code that a browser brought back for the user's token.
func (c *Client) ExchangeCode(ctx context.Context, code, redirectURL, verifier string) (string, error) {
	const activity = "signing in with GitHub"
	a, err := c.oauthApp()
	if err != nil {
		return "", err
	}
	sdk := c.sdk(http.DefaultTransport)
	req, err := sdk.NewRequest(http.MethodPost, c.webURL.JoinPath("login/oauth/access_token").String(), struct {
		ClientID     string `json:"client_id"`
		ClientSecret string `json:"client_secret"`
		Code         string `json:"code"`
		RedirectURL  string `json:"redirect_uri"`
		Verifier     string `json:"code_verifier"`
	}{a.ClientID, a.ClientSecret, code, redirectURL, verifier})
	if err != nil {
		return "", during(activity, err)
	}
	req.Header.Set("Accept", "application/json")
	var reply struct {
		Token       string `json:"access_token"`
		Error       string `json:"error"`
		Description string `json:"error_description"`
	}
	resp, err := sdk.Do(ctx, req, &reply)
	if err := new(throttle).observe(c.now(), resp, err); err != nil {
		return "", during(activity, err)
	}
	if reply.Token == "" { // a refusal comes with status 200
		return "", during(activity, &PermanentError{Refused, cmp.Or(reply.Description, reply.Error, "GitHub gave no token")})
	}
	return reply.Token, nil
}

// CurrentUser returns the person to whom a user token belongs.
func (c *Client) CurrentUser(ctx context.Context, userToken string) (User, error) {
	return fetch[User](ctx, c.asUser(userToken), "reading who signed in", request{path: "user"})
}

// UserRepository is a repository and one person's access to it.
type UserRepository struct {
	Repository
	Installation int64 `json:"-"`
	Permissions  struct {
		Admin bool `json:"admin"`
		Write bool `json:"push"`
	} `json:"permissions"`
}

// UserRepositories lists the repositories that both the person and the App can reach.
func (c *Client) UserRepositories(ctx context.Context, userToken string) ([]UserRepository, error) {
	type page struct {
		Installations []Installation   `json:"installations"`
		Repositories  []UserRepository `json:"repositories"`
	}
	send := c.asUser(userToken)
	var installations []Installation
	err := eachPage(ctx, send, request{path: "user/installations"}, func(p page, _ *gh.Response) bool {
		installations = append(installations, p.Installations...)
		return true
	})
	if err != nil {
		return nil, during("listing the user's installations", err)
	}
	var repos []UserRepository
	for _, inst := range installations {
		if !inst.SuspendedAt.IsZero() {
			continue
		}
		err := eachPage(ctx, send, request{path: fmt.Sprintf("user/installations/%d/repositories", inst.ID)}, func(p page, _ *gh.Response) bool {
			for _, repo := range p.Repositories {
				repo.Installation = inst.ID
				repos = append(repos, repo)
			}
			return true
		})
		if err != nil {
			return nil, during("listing the user's repositories", err)
		}
	}
	return repos, nil
}
