package github

import (
	"errors"
	"net/http"
	"strconv"
	"strings"
	"sync"
	"time"

	gh "github.com/google/go-github/v60/github"
)

const (
	// GitHub asks for a minute's wait, doubling, when a limit names no time.
	firstBackoff = time.Minute
	maxBackoff   = 16 * time.Minute
	minWait      = time.Second
)

// Quota is the state of an installation's primary rate limit.
type Quota struct {
	Limit, Remaining int
	Reset            time.Time
}

// Quotas returns the quota that GitHub last reported, by installation id.
func (c *Client) Quotas() map[int64]Quota {
	quotas := map[int64]Quota{}
	a := c.app.Load()
	if a == nil {
		return quotas
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	for id, inst := range a.installations {
		if quota := inst.throttle.lastQuota(); quota.Limit > 0 {
			quotas[id] = quota
		}
	}
	return quotas
}

// throttle keeps one identity within GitHub's rate limits.
type throttle struct {
	mu      sync.Mutex
	blocked WaitError
	backoff time.Duration
	quota   Quota
}

func (t *throttle) lastQuota() Quota {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.quota
}

// check fails while a limit that GitHub announced is in force.
func (t *throttle) check(now time.Time) error {
	t.mu.Lock()
	defer t.mu.Unlock()
	if now.Before(t.blocked.Until) {
		return new(t.blocked)
	}
	return nil
}

// observe learns from a request's outcome and returns its error, classified.
func (t *throttle) observe(now time.Time, resp *gh.Response, err error) error {
	t.mu.Lock()
	defer t.mu.Unlock()
	if resp != nil && resp.Rate.Limit > 0 && resp.Header.Get("X-RateLimit-Resource") != "graphql" {
		t.quota = Quota{resp.Rate.Limit, resp.Rate.Remaining, resp.Rate.Reset.Time}
	}
	switch {
	case err == nil:
		t.backoff = 0
		return nil
	case resp == nil || !isRateLimit(resp, err):
		return classify(err)
	}
	if until := now.Add(max(t.waitFor(now, resp), minWait)); until.After(t.blocked.Until) {
		t.blocked = WaitError{until, "GitHub is limiting the rate of requests"}
	}
	return new(t.blocked)
}

// isRateLimit reads the response itself, because go-github knows neither a
// 429 nor a secondary limit whose documentation link has changed.
func isRateLimit(resp *gh.Response, err error) bool {
	if resp.StatusCode == http.StatusTooManyRequests || resp.Header.Get("Retry-After") != "" {
		return true
	}
	if resp.StatusCode != http.StatusForbidden {
		return false
	}
	refusal, plain := errors.AsType[*gh.ErrorResponse](err) // the SDK's other types for a 403 are limits
	return !plain || strings.Contains(strings.ToLower(refusal.Message), "rate limit")
}

func (t *throttle) waitFor(now time.Time, resp *gh.Response) time.Duration {
	if seconds, err := strconv.Atoi(resp.Header.Get("Retry-After")); err == nil {
		return time.Duration(seconds) * time.Second
	}
	if resp.Header.Get("X-RateLimit-Remaining") == "0" && !resp.Rate.Reset.IsZero() {
		// The reset time is on GitHub's clock, which may differ from ours.
		return resp.Rate.Reset.Sub(serverTime(resp, now))
	}
	if now.Before(t.blocked.Until) {
		return 0 // a request that was already under way must not double the wait
	}
	t.backoff = min(max(2*t.backoff, firstBackoff), maxBackoff)
	return t.backoff
}

func serverTime(resp *gh.Response, otherwise time.Time) time.Time {
	if date, err := http.ParseTime(resp.Header.Get("Date")); err == nil {
		return date
	}
	return otherwise
}
