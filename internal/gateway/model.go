package gateway

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"log"
	"maps"
	"mime"
	"net/http"
	"net/http/httputil"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/reprise-bot/reprise/internal/provider"
	"github.com/reprise-bot/reprise/internal/redact"
)

const (
	modelPrefix = "/model/"

	maxModelBytes = 50 << 20 // of a request, and of a reply that is not streamed
	// maxModelCalls is how many calls a run may have in flight, and so bounds what it can spend past a cap. More wait.
	maxModelCalls = 16
)

// Meter keeps a run's account. It must be safe for concurrent use.
type Meter interface {
	// Limit says at which limit no more may be spent, in words for the agent, or returns "".
	Limit(context.Context) (string, error)
	// Open begins a call of a model. count is given all that the call has used, whenever that
	// changes and before the agent hears of it. done follows the last count.
	Open(model string) (count func(provider.Used), done func())
}

// ModelURL is what an agent is given in place of a provider's own address.
func (g *Gateway) ModelURL(p provider.Provider) string {
	_, version := p.Split()
	return g.url + modelPrefix + url.PathEscape(p.Name) + version
}

// modelCall is one request on its way to a provider. Nothing of it is kept.
type modelCall struct {
	run      *admitted
	token    string
	provider provider.Provider
	path     string // from the provider's root
	request  provider.Request
	count    func(provider.Used)
}

func (g *Gateway) serveModel(w http.ResponseWriter, r *http.Request) {
	c := modelCall{path: "/" + r.PathValue("path"), token: modelToken(r)}
	if c.run = g.enter(c.token); c.run == nil {
		provider.Refuse(w, http.StatusUnauthorized, "the key is not the token of a run that is under way")
		return
	}
	defer c.run.calls.Done()
	route, err := c.findRoute(r)
	if err != nil {
		provider.Refuse(w, http.StatusNotFound, err.Error())
		return
	}
	select {
	case c.run.slots <- struct{}{}:
		defer func() { <-c.run.slots }()
	case <-r.Context().Done():
		return
	}
	// The provider bills a reply that the caller abandons, so the call ends only with the run.
	ctx, cancel := context.WithCancel(context.WithoutCancel(r.Context()))
	defer cancel()
	defer context.AfterFunc(c.run.lasts, func() {
		cancel()
		control := http.NewResponseController(w)
		_, _ = control.SetReadDeadline(time.Now()), control.SetWriteDeadline(time.Now()) // for a caller that has stalled
	})()
	if status, err := c.admit(w, r, route); err != nil {
		provider.Refuse(w, status, "Reprise refuses this call: "+err.Error())
		return
	}
	if route.Billed {
		var done func()
		c.count, done = c.run.Meter.Open(c.request.Model)
		defer done()
	}
	proxy := httputil.ReverseProxy{
		Transport: g.models, FlushInterval: -1, Rewrite: c.rewrite, ModifyResponse: c.follow, ErrorHandler: c.unreachable, ErrorLog: quiet,
	}
	proxy.ServeHTTP(w, r.WithContext(ctx))
}

var quiet = log.New(io.Discard, "", 0)

// keyHeaders are where the APIs and their copies take a key, beside Authorization.
var keyHeaders = []string{"X-Api-Key", "X-Goog-Api-Key", "Api-Key"}

func modelToken(r *http.Request) string {
	given := []string{bearerToken(r), r.URL.Query().Get("key")}
	for _, name := range keyHeaders {
		given = append(given, r.Header.Get(name))
	}
	if i := slices.IndexFunc(given, func(token string) bool { return strings.HasPrefix(token, tokenPrefix) }); i >= 0 {
		return given[i]
	}
	return ""
}

func (c *modelCall) findRoute(r *http.Request) (provider.Route, error) {
	i := slices.IndexFunc(c.run.Providers, func(p provider.Provider) bool { return p.Name == r.PathValue("provider") })
	if i < 0 {
		return provider.Route{}, errors.New("this run has no such provider")
	}
	c.provider = c.run.Providers[i]
	route, ok := c.provider.API.Route(r.Method, c.path)
	if !ok {
		return route, fmt.Errorf("%s %.100s is not a route that Reprise passes on to a model", r.Method, c.path)
	}
	return route, nil
}

// admit reads the request, and says with which status it is refused.
func (c *modelCall) admit(w http.ResponseWriter, r *http.Request, route provider.Route) (status int, err error) {
	if r.Method == http.MethodGet {
		return 0, nil
	}
	var limit string
	var meter errgroup.Group
	if route.Billed { // beside the reading, since it asks the database
		meter.Go(func() (err error) {
			limit, err = c.run.Meter.Limit(r.Context())
			return err
		})
	}
	status, err = c.read(w, r, route)
	if meter.Wait() != nil {
		return http.StatusServiceUnavailable, errors.New("the task's budget cannot be read just now")
	}
	if limit != "" {
		return route.API.SpentStatus(), errors.New(limit)
	}
	return status, err
}

func (c *modelCall) read(w http.ResponseWriter, r *http.Request, route provider.Route) (status int, err error) {
	body, err := readAll(http.MaxBytesReader(w, r.Body, maxModelBytes), r.ContentLength)
	if _, tooLarge := errors.AsType[*http.MaxBytesError](err); tooLarge {
		return http.StatusRequestEntityTooLarge, fmt.Errorf("request_too_large: it has more than %d MiB", maxModelBytes>>20)
	}
	if err == nil {
		c.request, err = route.Read(body)
	}
	if err == nil && c.run.Offline && c.request.Reaches != "" {
		err = fmt.Errorf("with %s the provider would go round the list of allowed hosts", c.request.Reaches)
	}
	return http.StatusBadRequest, err
}

func readAll(r io.Reader, size int64) ([]byte, error) {
	buffer := bytes.NewBuffer(make([]byte, 0, min(max(size, 0), maxModelBytes)+bytes.MinRead))
	_, err := buffer.ReadFrom(r)
	return buffer.Bytes(), err
}

// droppedHeaders would hide the reply's usage, or make another request of this one.
var droppedHeaders = []string{
	"Accept-Encoding", "Content-Encoding", "Connection", "Upgrade", "Expect", "Range", "Cookie",
	"X-Goog-Fieldmask", "X-Http-Method-Override", "X-Http-Method", "X-Method-Override",
}

func (c *modelCall) rewrite(r *httputil.ProxyRequest) {
	p, out := c.provider, r.Out
	root, _ := p.Split()
	out.URL, out.Host = &url.URL{Scheme: p.URL.Scheme, Host: p.URL.Host, Path: root + c.path, RawQuery: c.query(r.In.URL.Query())}, ""
	for _, name := range slices.Concat(droppedHeaders, keyHeaders, []string{"Authorization"}) {
		out.Header.Del(name)
	}
	for _, name := range keyHeaders {
		if r.In.Header.Get(name) == c.token && p.Key != "" {
			out.Header.Set(name, p.Key)
		}
	}
	if password, _ := p.URL.User.Password(); p.URL.User != nil {
		out.SetBasicAuth(p.URL.User.Username(), password)
	}
	if key := cmp.Or(p.Bearer, p.Key); bearerToken(r.In) == c.token && key != "" {
		out.Header.Set("Authorization", "Bearer "+key)
	}
	if r.In.URL.Query().Get("key") == c.token {
		out.Header.Set("X-Goog-Api-Key", p.Key)
	}
	body := c.request.Body
	out.GetBody = func() (io.ReadCloser, error) { return io.NopCloser(bytes.NewReader(body)), nil }
	out.Body, out.ContentLength, out.TransferEncoding = nil, int64(len(body)), nil
	if len(body) > 0 {
		out.Body, _ = out.GetBody()
		out.Header.Set("Content-Type", "application/json") // as it was read
	}
}

// query keeps the parameters that agents use. Others can leave usage out of the reply.
func (c *modelCall) query(asked url.Values) string {
	maps.DeleteFunc(asked, func(name string, values []string) bool {
		return !slices.Contains([]string{"beta", "api-version", "client_version"}, name) && (name != "alt" || !slices.Equal(values, []string{"sse"}))
	})
	maps.Copy(asked, c.provider.URL.Query())
	return asked.Encode()
}

// follow has the reply counted on its way, or keeps the key out of a refusal.
func (c *modelCall) follow(response *http.Response) error {
	succeeded := response.StatusCode/100 == 2
	if succeeded {
		c.answered(response.StatusCode, nil, nil)
	}
	if succeeded && c.count == nil {
		return nil
	}
	reply := c.request.Follow(c.count)
	kind, _, _ := mime.ParseMediaType(response.Header.Get("Content-Type"))
	if succeeded && (kind == "text/event-stream" || c.request.Streams && kind != "application/json") {
		response.Body = countedStream{io.TeeReader(response.Body, reply), response.Body, reply}
		return nil
	}
	body, err := readAll(io.LimitReader(response.Body, maxModelBytes), response.ContentLength)
	response.Body.Close()
	if succeeded {
		reply.Whole(body)
		reply.End()
	} else {
		body = []byte(c.withoutKey(string(body)))
		c.answered(response.StatusCode, body, response.Header)
	}
	response.Body, response.ContentLength = io.NopCloser(bytes.NewReader(body)), int64(len(body))
	response.Header.Set("Content-Length", strconv.Itoa(len(body)))
	return err
}

func (c *modelCall) withoutKey(text string) string {
	for _, key := range []string{c.provider.Key, c.provider.Bearer} {
		if len(key) >= redact.MinLength {
			text = strings.ReplaceAll(text, key, redact.Mask)
		}
	}
	return text
}

func (c *modelCall) unreachable(w http.ResponseWriter, _ *http.Request, err error) {
	message := "Reprise cannot connect to the model's provider: " + c.withoutKey(err.Error())
	c.answered(http.StatusBadGateway, []byte(message), nil)
	provider.Refuse(w, http.StatusBadGateway, message)
}

func (c *modelCall) answered(status int, body []byte, header http.Header) {
	if c.run.Answered == nil || c.count == nil || !c.request.OffersTools {
		return
	}
	wait, _ := time.ParseDuration(header.Get("Retry-After") + "s")
	if at, err := http.ParseTime(header.Get("Retry-After")); err == nil {
		wait = time.Until(at)
	}
	c.run.Answered(status, body, max(0, wait))
}

// countedStream reads on, when it is closed early, to where the usage stands.
type countedStream struct {
	io.Reader
	body  io.Closer
	reply *provider.Reply
}

func (s countedStream) Close() error {
	_, _ = io.Copy(io.Discard, s.Reader) // what a broken stream lacks is estimated
	s.reply.End()
	return s.body.Close()
}
