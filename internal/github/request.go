package github

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"net/url"
	"regexp"
	"strconv"
	"time"

	gh "github.com/google/go-github/v60/github"
)

const (
	defaultTimeout = 30 * time.Second
	maxRedirects   = 5
	pageSize       = 100
	maxPages       = 200
)

// request is one REST call. Replies are decoded straight into our own types,
// because the SDK's lack fields that decide who is trusted.
type request struct {
	method   string // default GET
	path     string
	query    url.Values
	etag     string
	accept   string // default plain JSON
	body     any
	into     any
	priority Priority
	readOnly bool // a POST that makes no content, and so is not paced
	search   bool // it has a rate limit of its own, which must hold up nothing else
}

// sender makes a request as some identity.
type sender func(context.Context, request) (*gh.Response, error)

// sdk returns a new SDK client each time: one that lived on would keep its
// own, incomplete, memory of rate limits beside the throttle's.
func (c *Client) sdk(transport http.RoundTripper) *gh.Client {
	sdk := gh.NewClient(&http.Client{Transport: transport, Timeout: c.timeout, CheckRedirect: repeatRequest})
	sdk.BaseURL = c.apiURL
	sdk.UserAgent = "reprise"
	return sdk
}

// repeatRequest follows a moved repository or issue with the same method and
// body. Left alone, net/http turns a write into a GET and reports success.
func repeatRequest(req *http.Request, via []*http.Request) (err error) {
	first := via[0]
	if len(via) > maxRedirects || req.URL.Scheme != first.URL.Scheme || req.URL.Host != first.URL.Host {
		return http.ErrUseLastResponse
	}
	req.Method = first.Method
	if first.GetBody != nil {
		req.Header.Set("Content-Type", first.Header.Get("Content-Type"))
		req.ContentLength = first.ContentLength
		req.Body, err = first.GetBody()
	}
	return err
}

func (c *Client) send(ctx context.Context, sdk *gh.Client, t *throttle, r request) (*gh.Response, error) {
	if err := t.check(c.now()); err != nil {
		return nil, err
	}
	req, err := sdk.NewRequest(r.method, r.path, r.body)
	if err != nil {
		return nil, err
	}
	req.URL.RawQuery = r.query.Encode()
	if r.etag != "" {
		req.Header.Set("If-None-Match", r.etag)
	}
	if r.accept != "" {
		req.Header.Set("Accept", r.accept)
	}
	resp, err := sdk.Do(ctx, req, r.into)
	// The SDK reports these two successes as errors.
	if resp != nil && (resp.StatusCode == http.StatusNotModified || resp.StatusCode == http.StatusAccepted) {
		err = nil
	}
	return resp, t.observe(c.now(), resp, err)
}

// asApp is the sender that signs with the App's key.
func (c *Client) asApp(ctx context.Context, r request) (*gh.Response, error) {
	a, err := c.currentApp()
	if err != nil {
		return nil, err
	}
	return c.send(ctx, c.sdk(a.signer), &a.throttle, r)
}

func (c *Client) asUser(token string) sender {
	return func(ctx context.Context, r request) (*gh.Response, error) {
		return c.send(ctx, c.sdk(http.DefaultTransport).WithAuthToken(token), &throttle{}, r)
	}
}

// as returns the sender for an installation. It paces writes, and sees to the token.
func (c *Client) as(installationID int64) sender {
	return func(ctx context.Context, r request) (resp *gh.Response, err error) {
		inst, err := c.installation(installationID)
		if err != nil {
			return nil, err
		}
		throttle := &inst.throttle
		if r.search {
			throttle = &inst.searchThrottle
		}
		if err := cmp.Or(throttle.check(c.now()), spendAllowance(ctx)); err != nil {
			return nil, err
		}
		write, counted := r.method != "" && !r.readOnly, false
		err = inst.api.use(ctx, func(token Token) (err error) {
			if write && !counted {
				if err := c.reserveWrite(ctx, inst, r.priority); err != nil {
					return err
				}
				counted = true
			}
			resp, err = c.send(ctx, c.sdk(http.DefaultTransport).WithAuthToken(token.Value), throttle, r)
			return err
		})
		if write {
			err = inst.pace.observe(c.now(), err)
		}
		return resp, err
	}
}

// fetch makes a request and decodes its reply. An error begins with the activity.
func fetch[T any](ctx context.Context, send sender, activity string, r request) (T, error) {
	var reply T
	r.into = &reply
	_, err := send(ctx, r)
	return reply, during(activity, err)
}

func during(activity string, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%s: %w", activity, err)
}

// eachPage gives visit one page of a listing after another, until it returns
// false. Only the first request is conditional.
func eachPage[P any](ctx context.Context, send sender, r request, visit func(P, *gh.Response) bool) error {
	if r.query == nil {
		r.query = url.Values{}
	}
	r.query.Set("per_page", strconv.Itoa(pageSize))
	for range maxPages {
		var page P
		r.into = &page
		resp, err := send(ctx, r)
		if err != nil {
			return err
		}
		next := nextPage(resp)
		if !visit(page, resp) || next == nil {
			return nil
		}
		r.etag, r.query = "", next
	}
	return &PermanentError{Cause: TooLarge, Reason: fmt.Sprintf("the list is longer than %d items", maxPages*pageSize)}
}

var nextLink = regexp.MustCompile(`<[^>?]*\?([^>]*)>\s*;\s*rel="next"`)

// nextPage returns the whole query of the link to the next page, or nil. Long
// lists refuse a page's number without the cursor that comes with it.
func nextPage(resp *gh.Response) url.Values {
	link := nextLink.FindStringSubmatch(resp.Header.Get("Link"))
	if link == nil {
		return nil
	}
	query, _ := url.ParseQuery(link[1]) // what is left of a flawed one is still the best guess
	return query
}

// list reads every page of a listing.
func list[T any](ctx context.Context, send sender, activity string, r request) ([]T, error) {
	var all []T
	err := eachPage(ctx, send, r, func(page []T, _ *gh.Response) bool {
		all = append(all, page...)
		return true
	})
	if err != nil {
		return nil, during(activity, err)
	}
	return all, nil
}
