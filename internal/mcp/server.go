// Package mcp serves agents the tool with which they ask a person.
//
// It listens on loopback, apart from the API, so a run's token opens nothing
// but that run's own tool.
package mcp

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

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
)

const (
	maxRequestBytes = 512 << 10
	maxHeaderBytes  = 16 << 10
	readTimeout     = 30 * time.Second
)

// Server is safe for concurrent use.
type Server struct {
	url     string
	http    *http.Server
	handler http.Handler

	mu    sync.Mutex
	tools map[[sha256.Size]byte]Tool // by the token's hash, so that a look-up's timing tells nothing
}

type toolKey struct{}

// Listen serves on a free loopback port until Close.
func Listen(ctx context.Context) (*Server, error) {
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", "127.0.0.1:0")
	if err != nil {
		return nil, fmt.Errorf("listening for agents' questions: %w", err)
	}
	s := &Server{url: "http://" + listener.Addr().String() + "/mcp", tools: map[[sha256.Size]byte]Tool{}}
	s.handler = sdk.NewStreamableHTTPHandler(s.serverFor, &sdk.StreamableHTTPOptions{
		Stateless: true, JSONResponse: true, MaxRequestBodyBytes: maxRequestBytes,
	})
	s.http = &http.Server{Handler: http.HandlerFunc(s.authorize), ReadTimeout: readTimeout, MaxHeaderBytes: maxHeaderBytes}
	go func() { _ = s.http.Serve(listener) }() // returns only at Close
	return s, nil
}

// URL is the streamable HTTP endpoint.
func (s *Server) URL() string { return s.url }

// Close stops listening and ends all requests.
func (s *Server) Close() error { return s.http.Close() }

// NewToken returns a random bearer token, for [Server.Grant].
func NewToken() string { return "reprise_run_" + rand.Text() }

// Grant lets the bearer of token call tool until revoke is called.
func (s *Server) Grant(token string, tool Tool) (revoke func()) {
	key := sha256.Sum256([]byte(token))
	s.mu.Lock()
	defer s.mu.Unlock()
	s.tools[key] = tool
	return func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		delete(s.tools, key)
	}
}

func (s *Server) authorize(w http.ResponseWriter, r *http.Request) {
	scheme, token, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	s.mu.Lock()
	tool, granted := s.tools[sha256.Sum256([]byte(strings.TrimSpace(token)))]
	s.mu.Unlock()
	if !granted || !strings.EqualFold(scheme, "Bearer") {
		w.Header().Set("WWW-Authenticate", "Bearer")
		http.Error(w, "send the token of a run that is under way, as in Authorization: Bearer $REPRISE_RUN_TOKEN", http.StatusUnauthorized)
		return
	}
	s.handler.ServeHTTP(w, r.WithContext(context.WithValue(r.Context(), toolKey{}, tool)))
}

func (s *Server) serverFor(r *http.Request) *sdk.Server {
	server := sdk.NewServer(&sdk.Implementation{Name: "reprise", Version: "1"}, &sdk.ServerOptions{
		Capabilities: &sdk.ServerCapabilities{Tools: &sdk.ToolCapabilities{}},
	})
	if tool, _ := r.Context().Value(toolKey{}).(Tool); tool.Name != "" {
		tool.addTo(server)
	}
	return server
}
