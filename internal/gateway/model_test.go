package gateway

import (
	"bufio"
	"context"
	"encoding/pem"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/reprise-bot/reprise/internal/network"
	"github.com/reprise-bot/reprise/internal/provider"
)

const (
	realKey    = "made-up-real-key"
	firstEvent = `data: {"type":"message_start","message":{"usage":{"input_tokens":10,"output_tokens":1}}}` + "\n\n"
	lastEvent  = `data: {"type":"message_delta","usage":{"output_tokens":40}}` + "\n\n"
)

// tally is a meter for one call at a time.
type tally struct {
	mu    sync.Mutex
	spent string
	used  provider.Used
	done  chan struct{}
}

func (m *tally) Limit(context.Context) (string, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.spent, nil
}

func (m *tally) Open(string) (func(provider.Used), func()) {
	return func(u provider.Used) {
		m.mu.Lock()
		defer m.mu.Unlock()
		m.used = u
	}, func() { m.done <- struct{}{} }
}

// modelRun is a run under an allowlist whose provider is a handler of the test's.
type modelRun struct {
	*tally
	t          *testing.T
	url, token string
	revoke     func()
	answers    chan string
}

func admitWithModel(t *testing.T, model http.HandlerFunc) modelRun {
	upstream := httptest.NewServer(model)
	t.Cleanup(upstream.Close)
	base, _ := url.Parse(upstream.URL + "/company/v1/?api-version=7")
	p := provider.Provider{Name: "p", API: provider.Anthropic, URL: base, Key: realKey, Bearer: realKey + "-login"}
	g := listen(t)
	r := modelRun{tally: &tally{done: make(chan struct{}, 100)}, t: t, url: g.ModelURL(p)}
	r.answers = make(chan string, 100)
	r.token, r.revoke = g.Admit(Run{Providers: []provider.Provider{p}, Meter: r.tally, Offline: true, Answered: func(status int, body []byte, wait time.Duration) {
		r.answers <- fmt.Sprintf("%d %s %s", status, body, wait)
	}})
	return r
}

func (r modelRun) post(path, header, body string) *http.Response {
	request, _ := http.NewRequestWithContext(r.t.Context(), http.MethodPost, r.url+path, strings.NewReader(body))
	name, value, _ := strings.Cut(header, ": ")
	request.Header = http.Header{name: {value}, "Anthropic-Beta": {"oauth"}, "Accept-Encoding": {"br"}}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		r.t.Fatal(err)
	}
	return response
}

func TestWhatReachesTheProvider(t *testing.T) {
	seen := make(chan string, 1)
	r := admitWithModel(t, func(w http.ResponseWriter, r *http.Request) {
		h := r.Header
		seen <- fmt.Sprint(r.URL, " ", h["X-Api-Key"], h["Authorization"], h["Anthropic-Beta"], h["Accept-Encoding"])
		if strings.Contains(r.URL.Path, "count_tokens") {
			http.Error(w, "I do not know the key "+h.Get("X-Api-Key"), http.StatusUnauthorized)
		}
	})
	key := "X-Api-Key: " + r.token
	try := func(path, header, body string, wantStatus int, wantSeen string) {
		t.Helper()
		response := r.post(path, header, body)
		defer response.Body.Close()
		reply, _ := io.ReadAll(response.Body)
		var got string
		select {
		case got = <-seen:
		default:
		}
		if response.StatusCode != wantStatus || got != wantSeen || strings.Contains(string(reply), realKey) {
			t.Errorf("%s %.40s: status %d, %s; the provider saw %q", path, body, response.StatusCode, reply, got)
		}
	}
	try("/messages?beta=true&fields=id", key, "{}", 200, "/company/v1/messages?api-version=7&beta=true [made-up-real-key] [] [oauth] []")
	try("/messages", "Authorization: bearer "+r.token, "{}", 200, "/company/v1/messages?api-version=7 [] [Bearer made-up-real-key-login] [oauth] []")
	try("/messages/count_tokens", key, "{}", 401, "/company/v1/messages/count_tokens?api-version=7 [made-up-real-key] [] [oauth] []")
	try("/messages", "X-Api-Key: "+realKey, "{}", 401, "")
	try("/files", key, "{}", 404, "")
	try("/messages%2F..%2Ffiles", key, "{}", 404, "")
	try("/messages", key, `{"tools":[{"type":"web_search_20250305"}]}`, 400, "")
	try("/messages", key, strings.Repeat(" ", maxModelBytes)+"{}", 413, "")
	r.mu.Lock()
	r.spent = "the budget is used up"
	r.mu.Unlock()
	try("/messages", key, "{}", 402, "")
	r.revoke()
	try("/messages", key, "{}", 401, "")
}

func TestAStreamIsPassedOnAtOnceAndCountedThoughAbandoned(t *testing.T) {
	abandoned := make(chan struct{})
	r := admitWithModel(t, func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "text/event-stream")
		fmt.Fprint(w, firstEvent)
		w.(http.Flusher).Flush()
		<-abandoned
		fmt.Fprint(w, strings.Repeat("data: {}\n\n", 1e6), lastEvent)
	})
	response := r.post("/messages", "X-Api-Key: "+r.token, `{"stream":true}`)
	if line, err := bufio.NewReader(response.Body).ReadString('\n'); err != nil || !strings.Contains(line, "message_start") {
		t.Errorf("first line: %q, %v", line, err)
	}
	response.Body.Close()
	close(abandoned)
	<-r.done
	if want := (provider.Used{Tokens: provider.Tokens{Input: 10, Output: 40}}); r.used != want {
		t.Errorf("counted %+v, want %+v", r.used, want)
	}
}

func TestARunsEndCutsOffItsCalls(t *testing.T) {
	t.Parallel()
	r := admitWithModel(t, func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body)
		w.Header().Set("Content-Type", "text/event-stream")
		fmt.Fprint(w, firstEvent, "data: {}\n\n")
		w.(http.Flusher).Flush()
		<-r.Context().Done()
	})
	response := r.post("/messages", "X-Api-Key: "+r.token, `{"stream":true}`)
	defer response.Body.Close()
	r.revoke()
	if want := (provider.Used{Tokens: provider.Tokens{Input: 10, Output: 2}, Estimated: true}); r.used != want {
		t.Errorf("counted %+v, want %+v", r.used, want)
	}
	if _, err := io.ReadAll(response.Body); err == nil {
		t.Error("a reply that was cut off looks whole")
	}
}

func TestARunHearsOfRefusalsButNotOfSideCalls(t *testing.T) {
	r := admitWithModel(t, func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Retry-After", "3600")
		w.WriteHeader(http.StatusTooManyRequests)
		fmt.Fprint(w, "slow down")
	})
	for _, body := range []string{`{"model":"for a title"}`, `{"tools":[]}`, `{"tools":[{"name":"shell"}]}`} {
		r.post("/messages", "X-Api-Key: "+r.token, body).Body.Close()
	}
	if n := len(r.answers); n != 1 {
		t.Fatalf("the run heard %d answers, want 1", n)
	}
	if got := <-r.answers; got != "429 slow down 1h0m0s" {
		t.Errorf("the run heard %q", got)
	}
}

// The provider's name resolves nowhere, so only the operator's proxy leads there.
func TestACallGoesThroughTheOperatorsProxyAndAuthority(t *testing.T) {
	upstream := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { fmt.Fprint(w, "at ", r.Host) }))
	defer upstream.Close()
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		outside, _ := net.Dial("tcp", upstream.Listener.Addr().String())
		inside, _, _ := http.NewResponseController(w).Hijack()
		fmt.Fprint(inside, "HTTP/1.1 200 OK\r\n\r\n")
		network.Join(inside, outside)
	}))
	defer proxy.Close()
	authority := filepath.Join(t.TempDir(), "ca.pem")
	if err := os.WriteFile(authority, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: upstream.Certificate().Raw}), 0o600); err != nil {
		t.Fatal(err)
	}
	g := listen(t)
	g.models = network.NewDialer([]string{"HTTPS_PROXY=" + proxy.URL, "NODE_EXTRA_CA_CERTS=" + authority}).Transport()
	g.models.TLSClientConfig.ServerName = upstream.Certificate().DNSNames[0]
	p := provider.Provider{Name: "p", API: provider.Anthropic, URL: &url.URL{Scheme: "https", Host: "models.invalid"}}
	token, _ := g.Admit(Run{Providers: []provider.Provider{p}})
	response := modelRun{t: t, url: g.ModelURL(p)}.post("/v1/messages/count_tokens", "X-Api-Key: "+token, "{}")
	defer response.Body.Close()
	if reply, _ := io.ReadAll(response.Body); string(reply) != "at models.invalid" {
		t.Errorf("got %s", reply)
	}
}
