// Package modelsim is a scripted model server on loopback, for tests only.
//
// It speaks the wire formats of Anthropic, OpenAI (Responses and Chat
// Completions) and Gemini, so that the real agent CLIs run without a provider.
// It refuses what they refuse, such as a tool call that has no result.
package modelsim

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"
)

// Every answer reports this usage.
const (
	InputTokens  = 1000
	OutputTokens = 100
)

// Key is the made-up key that the server accepts; any other gets a 401.
const Key = "modelsim-made-up-key"

const waitTimeout = 3 * time.Minute

// Server answers model requests from a script.
type Server struct {
	URL string

	tb     testing.TB
	closed chan struct{}

	mu       sync.Mutex
	script   Script
	tooLong  string
	cached   int
	served   int
	logins   logins
	requests []Request
	arrived  chan struct{} // closed and replaced at each request
}

// format is one provider's wire format.
type format interface {
	parse(body []byte, into *Request) error
	// check returns the provider's reason to refuse a request as invalid.
	check(body []byte, parsed Request) error
	refuse(http.ResponseWriter, refusal)
	// answer streams a reply that is a text or a tool call.
	answer(events eventWriter, to Request, reply Reply)
}

// New starts a server that stops with the test.
func New(tb testing.TB, script Script) *Server {
	tb.Helper()
	s := &Server{tb: tb, script: script, closed: make(chan struct{}), arrived: make(chan struct{})}
	s.logins = logins{access: map[string]time.Time{}, refresh: map[string]bool{}}
	mux := http.NewServeMux()
	mux.HandleFunc("POST /oauth/token", s.renewLogin)
	mux.Handle("POST /v1/messages", s.handler(anthropic{}))
	mux.Handle("POST /v1/responses", s.handler(responses{}))
	mux.Handle("POST /v1/chat/completions", s.handler(chat{}))
	mux.Handle("POST /v1beta/models/{call}", s.handler(gemini{}))
	server := httptest.NewServer(mux)
	s.URL = server.URL
	tb.Cleanup(func() {
		close(s.closed)
		server.Close()
	})
	return s
}

// SetScript replaces the script for later requests.
func (s *Server) SetScript(script Script) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.script = script
}

// RefuseAsTooLong refuses every later request that holds text, also one to summarise it.
func (s *Server) RefuseAsTooLong(text string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.tooLong = text
}

// ReportCached has every later answer report so many tokens from the cache, beside InputTokens.
func (s *Server) ReportCached(tokens int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.cached = tokens
}

// Served counts the answers so far, also to side requests.
func (s *Server) Served() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.served
}

// Requests returns what the script has been asked so far, oldest first.
func (s *Server) Requests() []Request {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.requests)
}

// Wait returns the first request, past or future, whose Text has every one of texts.
func (s *Server) Wait(tb testing.TB, texts ...string) Request {
	tb.Helper()
	timeout := time.After(waitTimeout)
	for {
		s.mu.Lock()
		requests, arrived := s.requests, s.arrived
		s.mu.Unlock()
		if i := slices.IndexFunc(requests, func(r Request) bool { return r.Saw(texts...) }); i >= 0 {
			return requests[i]
		}
		select {
		case <-arrived:
		case <-timeout:
			tb.Fatalf("none of the model's %d requests held %q", len(requests), texts)
		}
	}
}

func (s *Server) handler(f format) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		body, err := io.ReadAll(r.Body)
		if err != nil {
			return // the agent was stopped
		}
		images, imageErr := imagesIn(body)
		req := Request{Text: allText(body), Images: images}
		if err := f.parse(body, &req); err != nil {
			s.tb.Errorf("modelsim: reading a request to %s: %v", r.URL.Path, err)
			f.refuse(w, *badRequest(err).refusal)
			return
		}
		reply := s.decide(req)
		if err := cmp.Or(imageErr, f.check(body, req)); err != nil {
			s.tb.Logf("modelsim: refusing a request to %s: %v", r.URL.Path, err)
			reply = badRequest(err)
		}
		if !s.admits(r.Header) {
			reply = Fail(http.StatusUnauthorized)
		}
		if reply.held {
			select {
			case <-reply.release:
			case <-r.Context().Done():
				return
			case <-s.closed:
				return
			}
		}
		if reply.refusal != nil {
			f.refuse(w, *reply.refusal)
			return
		}
		if reply.ask != nil && req.AskTool() == "" {
			s.tb.Errorf("modelsim: the script asks a question, but the agent offers only %q", req.Tools)
		}
		if reply.tool != "" && req.Tool(reply.tool) == "" {
			s.tb.Errorf("modelsim: the script calls %s, but the agent offers only %q", reply.tool, req.Tools)
		}
		w.Header().Set("Content-Type", "text/event-stream")
		s.mu.Lock()
		s.served++
		events := eventWriter{w, s.cached}
		s.mu.Unlock()
		f.answer(events, req, reply)
	}
}

// decide keeps a CLI's side requests, such as for a title, away from the
// script. They are the ones that offer no tools.
func (s *Server) decide(req Request) Reply {
	s.mu.Lock()
	script, overlong := s.script, s.tooLong
	if len(req.Tools) == 0 {
		script = Steps(Say("OK"))
	} else {
		s.requests = append(s.requests, req)
		close(s.arrived)
		s.arrived = make(chan struct{})
	}
	s.mu.Unlock()
	if overlong != "" && req.Saw(overlong) {
		return TooLong()
	}
	return script(req)
}

func (s *Server) admits(h http.Header) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	token := strings.TrimPrefix(h.Get("Authorization"), "Bearer ")
	return h.Get("X-Api-Key") == Key || h.Get("X-Goog-Api-Key") == Key || token == Key || time.Now().Before(s.logins.access[token])
}

// eventWriter writes server-sent events.
type eventWriter struct {
	io.Writer
	cached int // tokens
}

// figures are the input, its cached part, the output and their total, as all but Anthropic count them.
func (w eventWriter) figures() []any {
	return []any{InputTokens + w.cached, w.cached, OutputTokens, InputTokens + w.cached + OutputTokens}
}

// send fills a JSON template, whose %s verbs take the values as JSON.
func (w eventWriter) send(template string, values ...any) {
	data := fill(template, values...)
	var head struct {
		Type string `json:"type"`
	}
	if json.Unmarshal(data, &head) == nil && head.Type != "" {
		fmt.Fprintf(w, "event: %s\n", head.Type)
	}
	fmt.Fprintf(w, "data: %s\n\n", data)
}

func fill(template string, values ...any) json.RawMessage {
	encoded := make([]any, len(values))
	for i, value := range values {
		encoded[i], _ = json.Marshal(value)
	}
	return fmt.Appendf(nil, template, encoded...)
}

// allText joins every string in a JSON document, in order.
func allText(document []byte) string {
	var text strings.Builder
	for tokens := json.NewDecoder(strings.NewReader(string(document))); ; {
		token, err := tokens.Token()
		if err != nil {
			return text.String()
		}
		if s, ok := token.(string); ok {
			text.WriteString(s + "\n")
		}
	}
}
