package github

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/reprise-bot/reprise/internal/retry"
)

const (
	// tokenMargin is how long before its expiry a token is replaced.
	tokenMargin = 5 * time.Minute

	// youngFor is how long some of GitHub's servers may not know a new token.
	// Minting another would only start that time again.
	youngFor = 10 * time.Second
)

// whileYoung waits about five seconds in all.
var whileYoung = retry.Policy{First: 100 * time.Millisecond, Max: 1600 * time.Millisecond, Tries: 7}

// Token is an installation's access token.
type Token struct {
	Value       string            `json:"token"`
	ExpiresAt   time.Time         `json:"expires_at"` // by GitHub's clock
	Permissions map[string]string `json:"permissions"`

	Repositories []Repository `json:"repositories"` // if it is narrowed to some
}

// keptToken is a token in use.
type keptToken struct {
	Token
	mintedAt, renewAt time.Time
	worked            atomic.Bool
}

// grants reports whether the token has one of the sets of permissions that
// GitHub accepts for a call, as in "issues=write; pull_requests=write,contents=read".
func (t Token) grants(accepted string) bool {
sets:
	for set := range strings.SplitSeq(accepted, ";") {
		for permission := range strings.SplitSeq(set, ",") {
			name, level, _ := strings.Cut(strings.TrimSpace(permission), "=")
			if has := t.Permissions[name]; has == "" || has == "read" && level != "read" {
				continue sets
			}
		}
		return true
	}
	return false
}

// tokenKeeper keeps one token for its life.
type tokenKeeper struct {
	mint func(context.Context) (*keptToken, error)
	now  func() time.Time

	mu        sync.Mutex // held while minting, so that concurrent calls share one token
	token     *keptToken
	checkedAt time.Time // for new permissions
}

func (k *tokenKeeper) get(ctx context.Context) (_ *keptToken, err error) {
	k.mu.Lock()
	defer k.mu.Unlock()
	if k.token == nil || !k.now().Before(k.token.renewAt) {
		k.token, err = k.mint(ctx)
		k.checkedAt = k.now()
	}
	return k.token, err
}

func (k *tokenKeeper) drop(token *keptToken) {
	k.mu.Lock()
	defer k.mu.Unlock()
	if k.token == token {
		k.token = nil
	}
}

// upgrade reports whether a token with other permissions has replaced this one.
// A token never gains any, but one that is no better would only cost all ETags.
func (k *tokenKeeper) upgrade(ctx context.Context, token *keptToken) bool {
	k.mu.Lock()
	defer k.mu.Unlock()
	if k.token == token && k.now().Sub(k.checkedAt) >= youngFor {
		k.checkedAt = k.now()
		if fresh, err := k.mint(ctx); err == nil && !maps.Equal(fresh.Permissions, token.Permissions) {
			k.token = fresh
		}
	}
	return k.token != token
}

// use makes a call with the token. If that is refused, it waits for a young
// one to become known, and replaces any other once.
func (k *tokenKeeper) use(ctx context.Context, call func(Token) error) error {
	var again, replaced bool
	policy := whileYoung
	policy.Judge = func(error) (retry.Verdict, time.Time) {
		if again {
			return retry.Again, time.Time{}
		}
		return retry.Stop, time.Time{}
	}
	return retry.Do(ctx, policy, func() error {
		again = false
		token, err := k.get(ctx)
		if err != nil {
			return err
		}
		err = call(token.Token)
		young := k.now().Sub(token.mintedAt) < youngFor
		lack, _ := errors.AsType[*PermanentError](err)
		switch {
		case err == nil:
			token.worked.Store(true)
		case errors.Is(err, errUnauthorized) && young && !token.worked.Load():
			again = true
		case errors.Is(err, errUnauthorized):
			k.drop(token)
			again, replaced = !replaced, true
		case CauseOf(err) != MissingPermission:
		case young && token.grants(lack.accepted):
			again, err = true, &TransientError{fmt.Errorf("GitHub does not know a new token yet: %s", lack.Reason)}
		default:
			again = k.upgrade(ctx, token)
		}
		return err
	})
}

type installation struct {
	id       int64
	throttle throttle
	pace     pace
	api      tokenKeeper // with all that the installation grants
	git      sync.Map    // a *tokenKeeper for each Repo

	searchThrottle throttle
}

func (c *Client) installation(id int64) (*installation, error) {
	a, err := c.currentApp()
	if err != nil {
		return nil, err
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.installations[id] == nil {
		a.installations[id] = &installation{id: id, api: tokenKeeper{now: c.now, mint: func(ctx context.Context) (*keptToken, error) {
			return c.mint(ctx, id, tokenScope{})
		}}}
	}
	return a.installations[id], nil
}

// tokenScope narrows a token. The zero value does not.
type tokenScope struct {
	RepositoryIDs []int64           `json:"repository_ids,omitempty"`
	Repositories  []string          `json:"repositories,omitempty"`
	Permissions   map[string]string `json:"permissions,omitempty"`
}

func (c *Client) mint(ctx context.Context, installationID int64, scope tokenScope) (*keptToken, error) {
	token := &keptToken{}
	resp, err := c.asApp(ctx, request{
		method: http.MethodPost, path: fmt.Sprintf("app/installations/%d/access_tokens", installationID), body: scope, into: &token.Token,
	})
	if err != nil {
		return nil, fmt.Errorf("getting a token for installation %d: %w", installationID, orUninstalled(err))
	}
	token.mintedAt = c.now().Round(0) // by the wall clock, which runs while a laptop sleeps
	life := token.ExpiresAt.Sub(serverTime(resp, token.mintedAt))
	token.renewAt = token.mintedAt.Add(life - min(tokenMargin, life/2))
	return token, nil
}

// orUninstalled explains the error of a call about an installation.
func orUninstalled(err error) error {
	if IsNotFound(err) {
		return &PermanentError{Cause: Uninstalled, Reason: "the App has been uninstalled"}
	}
	return err
}
