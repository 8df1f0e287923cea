// Package github is Reprise's client for GitHub's REST API.
//
// It sleeps and retries only when a token is refused, for a few seconds at most.
// Callers sort its other errors with [WaitUntil], [Permanent] and [IsTransient], and
// schedule the next attempt themselves.
package github

import (
	"cmp"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/bradleyfalzon/ghinstallation/v2"
)

// Credentials identify a GitHub App.
type Credentials struct {
	AppID      int64
	PrivateKey []byte // PEM

	// ClientID and ClientSecret are needed only to sign people in.
	ClientID     string
	ClientSecret string

	// AllowedAccounts, in lower case, stands in for github.allowed_accounts while that is not set.
	AllowedAccounts []string
}

// Options configure a Client. The zero value talks to github.com and has no App yet.
type Options struct {
	Credentials

	APIURL string // used as given, so Enterprise Server's includes /api/v3
	WebURL string

	// WritesPerMinute and WritesPerHour pace each installation's content
	// writes. The defaults stay under GitHub's 80 and 500.
	WritesPerMinute int
	WritesPerHour   int
	WriteLog        WriteLog // default: this client's own, in memory

	Timeout time.Duration    // for one request; default 30s
	Now     func() time.Time // default time.Now
}

// Client calls GitHub as an App. It is safe for concurrent use.
type Client struct {
	apiURL, webURL *url.URL
	limits         []writeLimit
	writes         WriteLog
	timeout        time.Duration
	now            func() time.Time

	app atomic.Pointer[app] // nil until there are credentials
}

// app holds everything that new credentials make stale.
type app struct {
	Credentials
	signer   http.RoundTripper
	throttle throttle // of calls signed by the App itself
	bot      atomic.Pointer[User]

	mu            sync.Mutex
	installations map[int64]*installation
}

// New returns a client. Without an AppID, its calls give [ErrNoApp] until [Client.SetCredentials].
func New(opts Options) (*Client, error) {
	c := &Client{
		timeout: cmp.Or(opts.Timeout, defaultTimeout),
		now:     opts.Now,
		writes:  cmp.Or[WriteLog](opts.WriteLog, &ownWrites{times: map[int64][]time.Time{}}),
		limits: []writeLimit{
			{time.Minute, cmp.Or(opts.WritesPerMinute, defaultWritesPerMinute)},
			{time.Hour, cmp.Or(opts.WritesPerHour, defaultWritesPerHour)},
		},
	}
	if c.now == nil {
		c.now = time.Now
	}
	var err error
	if c.apiURL, err = parseBaseURL(cmp.Or(opts.APIURL, "https://api.github.com/")); err != nil {
		return nil, fmt.Errorf("reading GitHub's API URL: %w", err)
	}
	if c.webURL, err = parseBaseURL(cmp.Or(opts.WebURL, "https://github.com/")); err != nil {
		return nil, fmt.Errorf("reading GitHub's web URL: %w", err)
	}
	if opts.AppID != 0 {
		if err := c.SetCredentials(opts.Credentials); err != nil {
			return nil, err
		}
	}
	return c, nil
}

func parseBaseURL(raw string) (*url.URL, error) {
	u, err := url.Parse(strings.TrimRight(strings.TrimSpace(raw), "/") + "/")
	if err != nil {
		return nil, err
	}
	if (u.Scheme != "http" && u.Scheme != "https") || u.Host == "" {
		return nil, fmt.Errorf("%q is not an http or https address", raw)
	}
	return u, nil
}

// SetCredentials makes later calls act as the given App. After an error the earlier App stays in use.
func (c *Client) SetCredentials(creds Credentials) error {
	signer, err := ghinstallation.NewAppsTransport(http.DefaultTransport, creds.AppID, creds.PrivateKey)
	if err != nil {
		return fmt.Errorf("loading the key of GitHub App %d: %w", creds.AppID, err)
	}
	c.app.Store(&app{Credentials: creds, signer: signer, installations: map[int64]*installation{}})
	return nil
}

// ClearCredentials leaves the client without an App.
func (c *Client) ClearCredentials() { c.app.Store(nil) }

// AppID returns the App's id, or 0 while there is none.
func (c *Client) AppID() int64 {
	if a := c.app.Load(); a != nil {
		return a.AppID
	}
	return 0
}

// Serves reports whether an account's installation may use this server. While
// allowed, which is github.allowed_accounts, is empty, the App's [Credentials] decide.
func (c *Client) Serves(account string, allowed []string) bool {
	if a := c.app.Load(); a != nil && len(allowed) == 0 {
		allowed = a.AllowedAccounts
	}
	return len(allowed) == 0 || slices.Contains(allowed, strings.ToLower(account))
}

func (c *Client) currentApp() (*app, error) {
	if a := c.app.Load(); a != nil {
		return a, nil
	}
	return nil, ErrNoApp
}
