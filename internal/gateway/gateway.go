// Package gateway is what an agent reaches outside its sandbox, behind one token for its run.
//
// It listens on loopback, apart from the API, so a token opens nothing but its own run's
// tools. Each tool is one file, tool_NAME.go, which calls define.
package gateway

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"fmt"
	"net"
	"net/http"
	"strings"
	"sync"
	"time"

	"github.com/reprise-bot/reprise/resume"
)

const (
	maxHeaderBytes = 16 << 10
	readTimeout    = 30 * time.Second
)

// Run is all that tools know of the run which calls them. Its functions must be safe for concurrent use.
type Run struct {
	Lease   resume.Lease
	Tools   []Offer
	Servers map[string]Server // by name

	// Submit has the rules decide an event. An error other than a *resume.Refusal is not for the agent.
	Submit func(context.Context, resume.Event) (resume.Decision, error)
	Reader Reader
	// Mask hides secrets in the agent's words.
	Mask func(string) string
	// EndTurn says that the agent has been told to stop, and has done well however it ends.
	EndTurn func()
}

// Gateway is safe for concurrent use.
type Gateway struct {
	url    string
	server *http.Server

	mu   sync.Mutex
	runs map[[sha256.Size]byte]*Run // by the token's hash, so that a look-up's timing tells nothing
}

// Listen serves on a free loopback port until Close.
func Listen(ctx context.Context) (*Gateway, error) {
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", "127.0.0.1:0")
	if err != nil {
		return nil, fmt.Errorf("listening for agents' tool calls: %w", err)
	}
	g := &Gateway{url: "http://" + listener.Addr().String(), runs: map[[sha256.Size]byte]*Run{}}
	g.server = &http.Server{Handler: g.authorize(withServers(toolHandler())), ReadTimeout: readTimeout, MaxHeaderBytes: maxHeaderBytes}
	go func() { _ = g.server.Serve(listener) }() // returns only at Close
	return g, nil
}

// ToolsURL is the MCP server's streamable HTTP endpoint.
func (g *Gateway) ToolsURL() string { return g.url + "/mcp" }

// Close stops listening and ends all requests.
func (g *Gateway) Close() error { return g.server.Close() }

// Admit returns a new bearer token, which stands for the run until revoke is called.
func (g *Gateway) Admit(run Run) (token string, revoke func()) {
	token = "reprise_run_" + rand.Text()
	key := sha256.Sum256([]byte(token))
	g.mu.Lock()
	defer g.mu.Unlock()
	g.runs[key] = &run
	return token, func() {
		g.mu.Lock()
		defer g.mu.Unlock()
		delete(g.runs, key)
	}
}

type runKey struct{}

func (g *Gateway) authorize(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		scheme, token, _ := strings.Cut(r.Header.Get("Authorization"), " ")
		g.mu.Lock()
		run := g.runs[sha256.Sum256([]byte(strings.TrimSpace(token)))]
		g.mu.Unlock()
		if run == nil || !strings.EqualFold(scheme, "Bearer") {
			w.Header().Set("WWW-Authenticate", "Bearer")
			http.Error(w, "send the token of a run that is under way, as in Authorization: Bearer $REPRISE_RUN_TOKEN", http.StatusUnauthorized)
			return
		}
		next.ServeHTTP(w, r.WithContext(context.WithValue(r.Context(), runKey{}, run)))
	})
}

// runOf returns the run that an authorized request is from.
func runOf(r *http.Request) *Run { return r.Context().Value(runKey{}).(*Run) }
