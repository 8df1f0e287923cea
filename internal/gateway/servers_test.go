package gateway

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
)

func TestAnOperatorsServerIsReachedWithoutItsHeaders(t *testing.T) {
	upstream := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Set-Cookie", "login=1")
		switch {
		case r.URL.Path == "/moved":
			http.Redirect(w, r, "/mcp?key=1", http.StatusTemporaryRedirect)
		case r.Header.Get("X-Key") != "secret":
			http.Error(w, "wrong key", http.StatusUnauthorized)
		default:
			fmt.Fprintf(w, "%s [%s%s] %s", r.URL, r.Header.Get("Authorization"), r.Header.Get("X-User"), r.Header.Get("Mcp-Session-Id"))
		}
	}))
	defer upstream.Close()
	failures := make(chan error, 1)
	server := func(path, key string) Server {
		return Server{URL: upstream.URL + path, Headers: map[string]string{"x-key": key}, Failed: func(err error) { failures <- err }}
	}
	g := listen(t)
	token, _ := g.Admit(Run{Servers: map[string]Server{"docs": server("/mcp?v=1", "secret"), "stale": server("/mcp", "old"), "moved": server("/moved", "secret")}})
	other, _ := g.Admit(Run{})
	for _, c := range []struct{ token, name, want, failure string }{
		{token, "docs?path=/admin", "200 /mcp?v=1 [] 7", ""},
		{token, "stale", "502", "it answered 401 Unauthorized"},
		{token, "moved", "502", "it answered 307 Temporary Redirect"},
		{other, "docs", "404", ""},
		{"made-up", "docs", "401", ""},
	} {
		req, _ := http.NewRequestWithContext(t.Context(), http.MethodPost, g.ServerURL(c.name), nil)
		req.Header = http.Header{"Mcp-Session-Id": {"7"}, "X-User": {"admin"}, "X-Key": {"mine"}}
		resp, err := bearer(t, c.token).Do(req)
		if err != nil {
			t.Fatal(err)
		}
		body, _ := io.ReadAll(resp.Body)
		resp.Body.Close()
		var failure string
		if len(failures) > 0 {
			failure = (<-failures).Error()
		}
		if got := fmt.Sprint(resp.StatusCode, " ", string(body)); !strings.HasPrefix(got, c.want) || failure != c.failure || len(resp.Cookies()) > 0 {
			t.Errorf("%s: %q with failure %q and cookies %v; want %q and %q", c.name, got, failure, resp.Cookies(), c.want, c.failure)
		}
	}
}
