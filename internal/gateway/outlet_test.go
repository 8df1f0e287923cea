package gateway

import (
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"net/url"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/reprise-bot/reprise/internal/network"
)

// Every name resolves to loopback, where the only listeners that are asked for are the test's own.
func TestAnOutletReachesOnlyWhatIsAllowed(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("only bubblewrap uses an outlet")
	}
	hello := http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { fmt.Fprint(w, "hello ", r.Host) })
	named, other := httptest.NewServer(hello), httptest.NewServer(hello)
	defer named.Close()
	defer other.Close()
	port := func(s *httptest.Server) string { return fmt.Sprint(":", s.Listener.Addr().(*net.TCPAddr).Port) }

	var looked, refused []string
	dialer := network.NewDialer(nil)
	dialer.Lookup = func(_ context.Context, name string) ([]netip.Addr, error) {
		looked = append(looked, name)
		return []netip.Addr{netip.MustParseAddr("127.0.0.1")}, nil
	}
	g := listen(t)
	g.dialer = dialer
	outlet, err := g.Open(filepath.Join(t.TempDir(), strings.Repeat("long", 40)), Reach{
		Named:   network.ParseHosts("named.example" + port(named)),
		Allows:  func(_ context.Context, to network.Host) (bool, error) { return to.Name == "granted.example", nil },
		Refused: func(to network.Host, _ error) { refused = append(refused, to.Name) },
	})
	if err != nil {
		t.Fatal(err)
	}
	t.Chdir(filepath.Dir(outlet.Socket))
	dial := func(context.Context, string, string) (net.Conn, error) {
		return net.Dial("unix", filepath.Base(outlet.Socket))
	}
	plain := &http.Client{Transport: &http.Transport{Proxy: http.ProxyURL(&url.URL{Scheme: "http", Host: outlet.Address}), DialContext: dial}}

	var tunnel net.Conn
	for _, c := range []struct {
		to   string
		want int
	}{
		{"named.example" + port(named), 200},
		{"named.example" + port(other), 403}, {"granted.example" + port(other), 403}, {"unlisted.example" + port(other), 403},
		{"127.0.0.1" + port(other), 403}, {"localhost" + port(other), 403},
	} {
		response, err := plain.Get("http://" + c.to + "/")
		if err != nil {
			t.Fatal(err)
		}
		body, _ := io.ReadAll(response.Body)
		response.Body.Close()
		if response.StatusCode != c.want || (string(body) == "hello "+c.to) != (c.want == 200) {
			t.Errorf("GET from %s: %d %s", c.to, response.StatusCode, body)
		}
		conn, _ := dial(t.Context(), "", "")
		defer conn.Close()
		if err := network.Connect(conn, network.ParseHosts(c.to)[0], nil); (err == nil) != (c.want == 200) {
			t.Fatalf("CONNECT %s: %v", c.to, err)
		} else if err == nil {
			tunnel = conn
		}
	}

	fmt.Fprint(tunnel, "GET / HTTP/1.1\r\nHost: x\r\n\r\n")
	status := make([]byte, len("HTTP/1.1 200"))
	if _, err := io.ReadFull(tunnel, status); err != nil || string(status) != "HTTP/1.1 200" {
		t.Errorf("through the tunnel: %q, %v", status, err)
	}
	if err := outlet.Close(); err != nil {
		t.Fatal(err)
	}
	_, _ = io.Copy(io.Discard, tunnel) // returns because Close has ended it
	if got := slices.Compact(looked); !slices.Equal(got, []string{"named.example", "granted.example"}) {
		t.Errorf("names that were resolved, and so left the server: %q", got)
	}
	if got := slices.Compact(refused); len(got) != 5 {
		t.Errorf("refused: %q", got)
	}
}
