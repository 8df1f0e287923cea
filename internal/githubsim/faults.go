package githubsim

import (
	"cmp"
	"encoding/json"
	"net/http"
	"strconv"
	"strings"
	"time"
)

// Always, as a fault's Times, keeps it until ClearFaults.
const Always = -1

// Limit is a kind of rate limit.
type Limit int

const (
	PrimaryLimit   Limit = iota + 1 // no quota remains until the reset time
	SecondaryLimit                  // quota remains, and only the message tells
)

// Hiccup is a passing failure that looks like a final one.
type Hiccup int

const (
	Abuse          Hiccup = iota + 1 // 422 with the code "abuse", for writes in quick succession
	TooQuick                         // 422 "was submitted too quickly", for the same
	NotAccessible                    // 403 as for a missing permission, from a replica that does not know the token yet
	HeadInvalid                      // 422 for a pull request from a branch that was only just pushed
	GraphQLTimeout                   // 200, with an error that has no type
)

// What a push is told when it fails in passing, for [Fault.PushSays].
const (
	PushServerError     = "Internal Server Error"
	PushCommitRefsError = "fatal error in commit_refs"
	PushWorkflowTimeout = "Unable to determine if workflow can be created or updated due to timeout; `workflows` scope may be required."
)

func (h Hiccup) reply(header http.Header) reply {
	switch h {
	case Abuse:
		return invalid(detail{Code: "abuse", Field: "base"})
	case TooQuick:
		return invalid(detail{Code: "unprocessable", Field: "data", Message: "was submitted too quickly"})
	case NotAccessible:
		header.Set("X-Accepted-GitHub-Permissions", "issues=write; pull_requests=write")
		return forbidden("Resource not accessible by integration")
	case HeadInvalid:
		return invalid(detail{Code: "invalid", Field: "head"})
	default:
		return ok(json.RawMessage(`{"data":null,"errors":[{"message":"Something went wrong while executing your query. This may be the result of a timeout."}]}`))
	}
}

// Fault makes matching requests go wrong.
type Fault struct {
	Method string // "" matches any
	Path   string // a part of the path, such as "/comments"; "" matches any
	Git    bool   // match git's requests in place of the API's

	Times  int     // how often it strikes; default once, or Always when there is a Chance
	Chance float64 // that a matching request is struck; default 1

	Status       int           // default 500, or 403 for a Limit
	AfterApply   bool          // carry the request out first
	Hang         bool          // answer nothing until the client gives up
	RevokeTokens bool          // revoke every installation token, then handle the request
	Limit        Limit         // answer as this rate limit does
	Hiccup       Hiccup        // answer so, whatever the Status
	PushSays     string        // have a push rejected in these words, whatever the Status
	RetryAfter   time.Duration // send Retry-After
	ResetAfter   time.Duration // when a PrimaryLimit ends; default a second
}

// Inject adds faults. A request suffers the first that strikes.
func (s *Sim) Inject(faults ...Fault) {
	defer s.lock()()
	for _, f := range faults {
		if f.Chance > 0 {
			f.Times = cmp.Or(f.Times, Always)
		}
		f.Times, f.Chance = cmp.Or(f.Times, 1), cmp.Or(f.Chance, 1)
		if f.Limit != 0 {
			f.Status = cmp.Or(f.Status, http.StatusForbidden)
		}
		if f.PushSays != "" {
			f.Git, f.Path = true, "git-receive-pack"
		}
		f.Status = cmp.Or(f.Status, http.StatusInternalServerError)
		s.faults = append(s.faults, &f)
	}
}

// ClearFaults ends all faults, of requests and of webhooks.
func (s *Sim) ClearFaults() {
	defer s.change()()
	s.faults, s.hooks.faults = nil, WebhookFaults{}
}

// takeFault returns the fault that strikes a request, or the zero Fault.
func (s *Sim) takeFault(r *http.Request, git bool) Fault {
	defer s.lock()()
	for _, f := range s.faults {
		matches := f.Git == git && (f.Method == "" || f.Method == r.Method) && strings.Contains(r.URL.Path, f.Path)
		if !matches || f.Times == 0 || s.random.Float64() >= f.Chance {
			continue
		}
		if f.Times > 0 {
			f.Times--
		}
		if f.RevokeTokens {
			clear(s.tokens)
			return Fault{}
		}
		return *f
	}
	return Fault{}
}

func (f Fault) replacesRequest() bool { return f.Status != 0 && !f.AfterApply && f.PushSays == "" }

func (s *Sim) fail(w http.ResponseWriter, r *http.Request, f Fault) {
	if f.Hang {
		<-r.Context().Done()
		panic(http.ErrAbortHandler)
	}
	unlock := s.lock()
	now := s.now()
	unlock()
	w.Header().Set("Date", now.Format(http.TimeFormat))
	if f.RetryAfter > 0 {
		w.Header().Set("Retry-After", strconv.Itoa(int((f.RetryAfter+time.Second-1)/time.Second)))
	}
	if f.Hiccup != 0 {
		f.Hiccup.reply(w.Header()).sendTo(w)
		return
	}
	message := http.StatusText(f.Status)
	switch f.Limit {
	case PrimaryLimit:
		message = primaryLimitMessage
		setRateHeaders(w.Header(), s.opts.RateLimit, s.opts.RateLimit, now.Add(cmp.Or(f.ResetAfter, time.Second)))
	case SecondaryLimit:
		message = "You have exceeded a secondary rate limit. Please wait a few minutes before you try again."
	}
	(&refusal{status: f.Status, message: message}).sendTo(w)
}

// Request is one call of the REST API.
type Request struct {
	Method string
	Path   string // without the API's prefix
	Status int    // of its handling, so a write that failed after applying shows its success
}

// Requests returns the API calls so far, oldest first.
func (s *Sim) Requests() []Request {
	defer s.lock()()
	return append([]Request(nil), s.requests...)
}

// Reads counts the API's GET requests so far.
func (s *Sim) Reads() int {
	return len(filter(s.Requests(), func(r Request) bool { return r.Method == http.MethodGet }))
}

// Writes counts the API's other requests so far, apart from those for tokens and GraphQL queries.
func (s *Sim) Writes() int {
	return len(filter(s.Requests(), func(r Request) bool {
		return r.Method != http.MethodGet && !strings.HasSuffix(r.Path, "/access_tokens") && r.Path != graphQLPath
	}))
}
