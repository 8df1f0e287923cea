package github

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	gh "github.com/google/go-github/v60/github"
	"golang.org/x/oauth2"
)

// ErrNoOAuth is the error of signing in through an App whose client id and secret we lack.
var ErrNoOAuth = errors.New("signing in with GitHub needs the App's client id and client secret")

func (c *Client) oauth(redirectURL string) (*oauth2.Config, error) {
	a, err := c.currentApp()
	if err != nil {
		return nil, err
	}
	if a.ClientID == "" || a.ClientSecret == "" {
		return nil, ErrNoOAuth
	}
	return &oauth2.Config{
		ClientID: a.ClientID, ClientSecret: a.ClientSecret, RedirectURL: redirectURL,
		Endpoint: oauth2.Endpoint{
			AuthURL:   c.webURL.JoinPath("login/oauth/authorize").String(),
			TokenURL:  c.webURL.JoinPath("login/oauth/access_token").String(),
			AuthStyle: oauth2.AuthStyleInParams,
		},
	}, nil
}

// AuthorizeURL returns where to send a browser to sign in. The verifier is a
// PKCE secret of 43 to 128 URL-safe characters, kept for [Client.ExchangeCode].
func (c *Client) AuthorizeURL(redirectURL, state, verifier string) (string, error) {
	flow, err := c.oauth(redirectURL)
	if err != nil {
		return "", err
	}
	return flow.AuthCodeURL(state, oauth2.S256ChallengeOption(verifier)), nil
}

// ExchangeCode trades the code that a browser brought back for the user's token.
func (c *Client) ExchangeCode(ctx context.Context, code, redirectURL, verifier string) (string, error) {
	const activity = "signing in with GitHub"
	flow, err := c.oauth(redirectURL)
	if err != nil {
		return "", err
	}
	ctx, cancel := context.WithTimeout(ctx, c.timeout)
	defer cancel()
	token, err := flow.Exchange(ctx, code, oauth2.VerifierOption(verifier))
	if refusal, ok := errors.AsType[*oauth2.RetrieveError](err); ok && refusal.ErrorCode != "" {
		return "", during(activity, &PermanentError{Cause: Refused, Reason: cmp.Or(refusal.ErrorDescription, refusal.ErrorCode)})
	}
	if err != nil {
		return "", during(activity, &TransientError{err})
	}
	return token.AccessToken, nil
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
