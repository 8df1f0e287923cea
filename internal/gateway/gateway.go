// Package gateway is what an agent reaches outside its sandbox, behind one token for its run:
// its tools, its model (model.go) and, under an allowlist, other hosts (outlet.go).
//
// It listens on loopback, apart from the API, so a token opens nothing but its own run's
// routes. Each tool is one file, tool_NAME.go, which calls define.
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

	"github.com/reprise-bot/reprise/internal/network"
	"github.com/reprise-bot/reprise/internal/provider"
	"github.com/reprise-bot/reprise/resume"
)

const (
	maxHeaderBytes = 16 << 10
	readTimeout    = 30 * time.Second
	tokenPrefix    = "reprise_run_"
	// lastCallsWait is how long a run's end waits for the usage of calls that its agent has abandoned.
	lastCallsWait = 2 * time.Second
)

// Run is all that the gateway knows of a run. Its functions must be safe for concurrent use.
type Run struct {
	Lease   resume.Lease
	Tools   []Offer
	Servers map[string]Server // by name

	// Submit has the rules decide an event. An error other than a *resume.Refusal is not for the agent.
	Submit func(context.Context, resume.Event) (resume.Decision, error)
	Reader Reader
	// Review takes the review of a run that has submit_review. Its reply and its error are for the agent.
	Review func(context.Context, resume.Findings) (string, error)
	// Mask hides secrets in the agent's words.
	Mask func(string) string
	// EndTurn says that the agent has been told to stop, and has done well however it ends.
	EndTurn func()

	// Providers are those that its model calls may go to. Meter counts them.
	Providers []provider.Provider
	Meter     Meter
	// Answered, if set, hears how a provider answers each call that offers tools, before the agent does.
	// A refusal comes with its body, and with the wait that it names.
	Answered func(status int, body []byte, wait time.Duration)
	// Offline says that it is under an allowlist, and AllowsHost whether that has a host.
	Offline    bool
	AllowsHost func(context.Context, network.Host) (bool, error)
}

// admitted is a run that has a token.
type admitted struct {
	Run
	lasts context.Context // ends soon after the token
	calls sync.WaitGroup  // of a model
	slots chan struct{}   // one for each that is in flight
}

// Gateway is safe for concurrent use.
type Gateway struct {
	address network.Host
	url     string
	server  *http.Server
	dialer  *network.Dialer
	models  *http.Transport

	mu   sync.Mutex
	runs map[[sha256.Size]byte]*admitted // by the token's hash, so that a look-up's timing tells nothing
}

// Listen serves on a free loopback port until Close.
func Listen(ctx context.Context, dialer *network.Dialer) (*Gateway, error) {
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", "127.0.0.1:0")
	if err != nil {
		return nil, fmt.Errorf("listening for agents' tool calls: %w", err)
	}
	g := &Gateway{url: "http://" + listener.Addr().String(), runs: map[[sha256.Size]byte]*admitted{}}
	g.address, g.dialer, g.models = network.ParseHosts(listener.Addr().String())[0], dialer, dialer.Transport()
	routes := http.NewServeMux()
	routes.Handle("/", g.authorize(withServers(toolHandler())))
	routes.HandleFunc(modelPrefix+"{provider}/{path...}", g.serveModel)
	g.server = &http.Server{Handler: routes, ReadHeaderTimeout: readTimeout, MaxHeaderBytes: maxHeaderBytes}
	go func() { _ = g.server.Serve(listener) }() // returns only at Close
	return g, nil
}

// ToolsURL is the MCP server's streamable HTTP endpoint.
func (g *Gateway) ToolsURL() string { return g.url + "/mcp" }

// Close stops listening and ends all requests.
func (g *Gateway) Close() error {
	defer g.models.CloseIdleConnections()
	return g.server.Close()
}

// Admit returns a new token, which stands for the run until revoke is called. Once that
// returns, the run's meter has counted every call.
func (g *Gateway) Admit(run Run) (token string, revoke func()) {
	token = tokenPrefix + rand.Text()
	key := sha256.Sum256([]byte(token))
	lasts, end := context.WithCancel(context.Background())
	a := &admitted{Run: run, lasts: lasts, slots: make(chan struct{}, maxModelCalls)}
	g.mu.Lock()
	defer g.mu.Unlock()
	g.runs[key] = a
	return token, func() {
		g.mu.Lock()
		delete(g.runs, key)
		g.mu.Unlock()
		defer time.AfterFunc(lastCallsWait, end).Stop()
		a.calls.Wait()
		end()
	}
}

// enter returns the run of a token, or nil. The run's end waits for its calls.Done.
func (g *Gateway) enter(token string) *admitted {
	g.mu.Lock()
	defer g.mu.Unlock()
	run := g.runs[sha256.Sum256([]byte(token))]
	if run != nil {
		run.calls.Add(1)
	}
	return run
}

func bearerToken(r *http.Request) string {
	if scheme, token, _ := strings.Cut(r.Header.Get("Authorization"), " "); strings.EqualFold(scheme, "Bearer") {
		return strings.TrimSpace(token)
	}
	return ""
}

type runKey struct{}

func (g *Gateway) authorize(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		g.mu.Lock()
		run := g.runs[sha256.Sum256([]byte(bearerToken(r)))]
		g.mu.Unlock()
		if run == nil {
			w.Header().Set("WWW-Authenticate", "Bearer")
			http.Error(w, "send the token of a run that is under way, as in Authorization: Bearer $REPRISE_RUN_TOKEN", http.StatusUnauthorized)
			return
		}
		next.ServeHTTP(w, r.WithContext(context.WithValue(r.Context(), runKey{}, &run.Run)))
	})
}

// runOf returns the run that an authorized request is from.
func runOf(r *http.Request) *Run { return r.Context().Value(runKey{}).(*Run) }
