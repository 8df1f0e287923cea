package github

import (
	"context"
	"fmt"
	"sync"
	"time"

	gh "github.com/google/go-github/v60/github"
)

// tokenMargin is how long before its expiry a cached token is replaced.
const tokenMargin = 5 * time.Minute

// Token is an installation's access token.
type Token struct {
	Value     string
	ExpiresAt time.Time
}

type installation struct {
	id       int64
	throttle throttle

	mu    sync.Mutex // held while minting, so that concurrent calls share one token
	token Token
}

func (a *app) installation(id int64) *installation {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.installations[id] == nil {
		a.installations[id] = &installation{id: id}
	}
	return a.installations[id]
}

// GitToken mints a token that can read and write one repository's contents
// and do nothing else. It lasts an hour, so take one for each fetch or push.
func (c *Client) GitToken(ctx context.Context, repo Repo) (Token, error) {
	narrowed := &gh.InstallationTokenOptions{Permissions: &gh.InstallationPermissions{Contents: new("write")}}
	if repo.ID != 0 {
		narrowed.RepositoryIDs = []int64{repo.ID}
	} else {
		narrowed.Repositories = []string{repo.Name}
	}
	token, err := c.mint(ctx, repo.Installation, narrowed)
	return token, during("getting git access to "+repo.String(), err)
}

// cachedToken returns a token that is still good and is not the refused one.
func (c *Client) cachedToken(ctx context.Context, inst *installation, refused string) (string, error) {
	inst.mu.Lock()
	defer inst.mu.Unlock()
	if inst.token.Value == refused || inst.token.ExpiresAt.Sub(c.now()) < tokenMargin {
		var err error
		if inst.token, err = c.mint(ctx, inst.id, &gh.InstallationTokenOptions{}); err != nil {
			return "", err
		}
	}
	return inst.token.Value, nil
}

func (c *Client) mint(ctx context.Context, installationID int64, opts *gh.InstallationTokenOptions) (Token, error) {
	a, err := c.currentApp()
	if err != nil {
		return Token{}, err
	}
	if err := a.throttle.check(c.now()); err != nil {
		return Token{}, err
	}
	token, resp, err := c.sdk(a.signer).Apps.CreateInstallationToken(ctx, installationID, opts)
	err = a.throttle.observe(c.now(), resp, err)
	if IsNotFound(err) {
		err = &PermanentError{Uninstalled, "the App has been uninstalled"}
	}
	if err != nil {
		return Token{}, fmt.Errorf("getting a token for installation %d: %w", installationID, err)
	}
	return Token{token.GetToken(), token.GetExpiresAt().Time}, nil
}
