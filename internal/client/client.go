// Package client calls Reprise's HTTP API. An answer that is not a success is
// returned as an *wire.Problem.
package client

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/reprise-bot/reprise/internal/api/wire"
	"github.com/reprise-bot/reprise/internal/retry"
)

const (
	answerTimeout   = 2 * time.Minute // until a reply begins; a stream may go on for ever
	maxProblemBytes = 64 << 10

	// A request that was refused for its rate did nothing, so it is safe to repeat.
	maxRetries = 5
	retryWait  = time.Second
)

// Client is safe for concurrent use.
type Client struct {
	server string
	token  string
	http   *http.Client
}

// New returns a client of the server at a URL, which has no final slash.
func New(server, token string) *Client {
	transport := http.DefaultTransport.(*http.Transport).Clone()
	transport.ResponseHeaderTimeout = answerTimeout
	return newClient(server, token, transport)
}

func newClient(server, token string, transport http.RoundTripper) *Client {
	// A redirect would turn a POST into a GET, and might take the token elsewhere.
	stay := func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	return &Client{server: server, token: token, http: &http.Client{Transport: transport, CheckRedirect: stay}}
}

// Close releases the client's idle connections.
func (c *Client) Close() { c.http.CloseIdleConnections() }

// send returns a successful response, whose body the caller must close.
func (c *Client) send(ctx context.Context, method, path string, body any) (*http.Response, error) {
	var payload []byte
	if body != nil {
		var err error
		if payload, err = json.Marshal(body); err != nil {
			return nil, fmt.Errorf("writing the request: %w", err)
		}
	}
	return retry.Get(ctx, whileLimited, func() (*http.Response, error) { return c.sendOnce(ctx, method, path, payload) })
}

var whileLimited = retry.Policy{First: retryWait, Tries: maxRetries + 1, Judge: func(err error) (retry.Verdict, time.Time) {
	if problem, ok := errors.AsType[*wire.Problem](err); ok && problem.Status == http.StatusTooManyRequests {
		return retry.Again, time.Time{}
	}
	return retry.Stop, time.Time{}
}}

func (c *Client) sendOnce(ctx context.Context, method, path string, payload []byte) (*http.Response, error) {
	request, err := http.NewRequestWithContext(ctx, method, c.server+path, bytes.NewReader(payload))
	if err != nil {
		return nil, err
	}
	request.Header.Set("Authorization", "Bearer "+c.token)
	if payload != nil {
		request.Header.Set("Content-Type", "application/json")
	}
	response, err := c.http.Do(request)
	if err != nil {
		return nil, fmt.Errorf("calling %s: %w; check the address, and that `bot serve` runs there", c.server, errors.Unwrap(err))
	}
	if response.StatusCode < http.StatusMultipleChoices {
		return response, nil
	}
	defer response.Body.Close()
	var problem wire.Problem
	if json.NewDecoder(io.LimitReader(response.Body, maxProblemBytes)).Decode(&problem) != nil || problem.Detail == "" {
		problem.Detail = fmt.Sprintf("%s answered %s. Check that it is the address of a Reprise server.", c.server, response.Status)
	}
	problem.Status = response.StatusCode
	return nil, &problem
}

func exchange[T any](ctx context.Context, c *Client, method, path string, body any) (reply T, header http.Header, err error) {
	response, err := c.send(ctx, method, path, body)
	if err != nil {
		return reply, nil, err
	}
	defer response.Body.Close()
	if err := json.NewDecoder(response.Body).Decode(&reply); err != nil {
		return reply, nil, fmt.Errorf("reading the answer of %s: %w; check that it is a Reprise server", c.server, err)
	}
	return reply, response.Header, nil
}

// call sends body, unless it is nil, and decodes the reply.
func call[T any](ctx context.Context, c *Client, method, path string, body any) (T, error) {
	reply, _, err := exchange[T](ctx, c, method, path, body)
	return reply, err
}

var nextPage = regexp.MustCompile(`<(/api/[^>]*)>; rel="next"`)

// list returns every page of a list. It is never nil without an error.
func list[T any](ctx context.Context, c *Client, path string, query url.Values) ([]T, error) {
	query.Set("limit", strconv.Itoa(wire.MaxPageSize))
	all := []T{}
	for path += "?" + query.Encode(); ; {
		page, header, err := exchange[[]T](ctx, c, http.MethodGet, path, nil)
		if err != nil {
			return nil, err
		}
		all = append(all, page...)
		next := nextPage.FindStringSubmatch(header.Get("Link"))
		if next == nil {
			return all, nil
		}
		path = next[1]
	}
}

// route joins segments into a path under /api.
func route(segments ...string) string {
	var path strings.Builder
	path.WriteString("/api")
	for _, segment := range segments {
		path.WriteString("/" + url.PathEscape(segment))
	}
	return path.String()
}
