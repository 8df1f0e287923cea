package githubsim

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/url"
	"strconv"
	"strings"

	"github.com/gorilla/mux"
)

const (
	defaultPageSize = 30
	maxRequestSize  = 1 << 20
)

// call is one API request, handled with the stand-in locked.
type call struct {
	*http.Request
	sim    *Sim
	body   []byte
	header http.Header // of the reply

	unmetered bool // it does not count against the hourly limit

	// Set by the route's guard.
	token   *token
	user    *User
	repo    *Repo
	issue   *Issue
	comment *Comment
}

// reply is a result or a *refusal.
type reply interface{ sendTo(http.ResponseWriter) }

type result struct {
	status int
	body   any
}

func ok(body any) reply      { return result{http.StatusOK, body} }
func created(body any) reply { return result{http.StatusCreated, body} }

func (r result) sendTo(w http.ResponseWriter) {
	w.Header().Set("Content-Type", "application/json; charset=utf-8")
	w.WriteHeader(r.status)
	_, _ = w.Write(encode(r.body)) // the client may have gone
}

type refusal struct {
	status  int
	message string
	details []detail
}

type detail struct {
	Code    string `json:"code"`
	Field   string `json:"field,omitempty"`
	Message string `json:"message,omitempty"`
}

func (r *refusal) sendTo(w http.ResponseWriter) {
	result{r.status, struct {
		Message string   `json:"message"`
		Errors  []detail `json:"errors,omitempty"`
		Docs    string   `json:"documentation_url"`
		Status  string   `json:"status"`
	}{r.message, r.details, "https://docs.github.com/rest", strconv.Itoa(r.status)}}.sendTo(w)
}

func notFound() *refusal  { return &refusal{status: http.StatusNotFound, message: "Not Found"} }
func suspended() *refusal { return forbidden("This installation has been suspended") }

func forbidden(message string) *refusal {
	return &refusal{status: http.StatusForbidden, message: message}
}

func invalid(d detail) *refusal {
	return &refusal{http.StatusUnprocessableEntity, "Validation Failed", []detail{d}}
}

// heldResponse is a reply that is not sent yet, and may never be.
type heldResponse struct {
	bytes.Buffer
	header http.Header
	status int
}

func (h *heldResponse) Header() http.Header    { return h.header }
func (h *heldResponse) WriteHeader(status int) { h.status = status }

func (h *heldResponse) sendTo(w http.ResponseWriter) {
	maps.Copy(w.Header(), h.header)
	w.WriteHeader(cmp.Or(h.status, http.StatusOK))
	_, _ = h.WriteTo(w) // the client may have gone
}

func (s *Sim) serveAPI(rt route) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, maxRequestSize))
		if err != nil {
			(&refusal{status: http.StatusBadRequest, message: err.Error()}).sendTo(w)
			return
		}
		fault := s.takeFault(r, false)
		response := &heldResponse{header: http.Header{}, status: fault.Status}
		func() {
			defer s.change()()
			if !fault.replacesRequest() {
				s.handle(rt, &call{Request: r, sim: s, body: body, header: response.header}, response)
			}
			s.requests = append(s.requests, Request{r.Method, strings.TrimPrefix(r.URL.Path, apiPrefix), response.status})
		}()
		if fault.Status != 0 {
			s.fail(w, r, fault)
			return
		}
		response.sendTo(w)
	}
}

func (s *Sim) handle(rt route, c *call, response *heldResponse) {
	if refused := rt.guard(c); refused != nil {
		refused.sendTo(response)
	} else {
		rt.handle(c).sendTo(response)
	}
	c.header.Set("Date", s.now().Format(http.TimeFormat))
	if c.Method == http.MethodGet && response.status == http.StatusOK {
		etag := fmt.Sprintf(`W/"%x"`, sha256.Sum256(append([]byte(c.bearer()), response.Bytes()...))) // it belongs to one token
		c.header.Set("ETag", etag)
		if c.Header.Get("If-None-Match") == etag {
			response.status = http.StatusNotModified
			response.Reset()
		}
	}
	if c.token != nil && !c.unmetered {
		inst := c.token.installation
		if response.status != http.StatusNotModified {
			inst.used = min(inst.used+1, s.opts.RateLimit)
		}
		setRateHeaders(c.header, s.opts.RateLimit, inst.used, inst.resetAt)
	}
}

// text returns a part of the path.
func (c *call) text(name string) string {
	value, _ := url.PathUnescape(mux.Vars(c.Request)[name]) // net/http has refused bad escapes
	return value
}

// id returns a number in the path, or 0, which names nothing.
func (c *call) id(name string) int64 {
	id, _ := strconv.ParseInt(c.text(name), 10, 64)
	return id
}

func (c *call) query(name string) string { return c.URL.Query().Get(name) }

func (c *call) decode(into any) *refusal {
	if len(c.body) > 0 && json.Unmarshal(c.body, into) != nil {
		return &refusal{status: http.StatusBadRequest, message: "Problems parsing JSON"}
	}
	return nil
}

// pathInRepo returns the escaped path that follows the repository's.
func (c *call) pathInRepo() string {
	vars := mux.Vars(c.Request)
	repo := "/repos/" + vars["owner"] + "/" + vars["repo"]
	if id := vars["repo_id"]; id != "" {
		repo = "/repositories/" + id
	}
	return strings.TrimPrefix(c.URL.EscapedPath(), apiPrefix+repo)
}

func (c *call) underPulls() bool { return strings.HasPrefix(c.pathInRepo(), "/pulls") }

// moved answers 301 to writes too, as GitHub's description says it may.
func (c *call) moved(to *Repo, path string) *refusal {
	location := fmt.Sprintf("%srepositories/%d%s?%s", c.sim.APIURL, to.ID, path, c.URL.RawQuery)
	c.header.Set("Location", strings.TrimSuffix(location, "?"))
	return &refusal{status: http.StatusMovedPermanently, message: "Moved Permanently"}
}

func (c *call) positive(name string, otherwise int) int {
	if n, err := strconv.ParseInt(c.query(name), 10, 32); err == nil && n > 0 {
		return int(n)
	}
	return otherwise
}

func (c *call) pageSize() int {
	return min(c.positive("per_page", defaultPageSize), c.sim.opts.MaxPageSize)
}

// link returns one entry of a Link header: this request with some parameters changed.
func (c *call) link(rel string, changed url.Values) string {
	query := c.URL.Query()
	maps.Copy(query, changed)
	return fmt.Sprintf(`<%s%s?%s>; rel=%q`, c.sim.WebURL, c.URL.EscapedPath()[1:], query.Encode(), rel)
}

// page renders the page that the request asks for, and links to the next.
func page[T, J any](c *call, all []T, render func(T) J) []J {
	size, number := c.pageSize(), c.positive("page", 1)
	if last := (len(all) + size - 1) / size; number < last {
		numbered := func(n int) url.Values { return url.Values{"page": {strconv.Itoa(n)}} }
		c.header.Set("Link", c.link("next", numbered(number+1))+", "+c.link("last", numbered(last)))
	}
	return each(all[min((number-1)*size, len(all)):min(number*size, len(all))], render)
}
