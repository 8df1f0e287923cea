package gateway

import (
	"errors"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httputil"
	"net/url"
	"strings"
)

// serversPath is below the tools' own, so that it goes wherever they do.
const serversPath = "/servers/"

// Server is one of the operator's MCP servers. The agent gets neither its address nor its headers.
type Server struct {
	URL     string
	Headers map[string]string
	// Failed hears why the server is of no use, which the agents' programs keep to themselves.
	Failed func(error)
}

// ServerURL is where a run's agent reaches one of [Run.Servers].
func (g *Gateway) ServerURL(name string) string { return g.ToolsURL() + serversPath + name }

// withServers passes calls for the operator's servers on, and all others to next.
func withServers(next http.Handler) http.Handler {
	mux := http.NewServeMux()
	mux.Handle("/", next)
	for _, method := range []string{http.MethodPost, http.MethodGet, http.MethodDelete} {
		mux.HandleFunc(method+" /mcp"+serversPath+"{name}", func(w http.ResponseWriter, r *http.Request) {
			server, ok := runOf(r).Servers[r.PathValue("name")]
			if !ok {
				http.Error(w, "this run has no such MCP server", http.StatusNotFound)
				return
			}
			server.pass(w, r)
		})
	}
	return mux
}

// pass sends a call to the server's one address, whatever the agent asks for.
func (s Server) pass(w http.ResponseWriter, r *http.Request) {
	fail := func(w http.ResponseWriter, _ *http.Request, err error) {
		if r.Context().Err() == nil && r.Method == http.MethodPost { // a server need take no other
			s.Failed(err)
		}
		http.Error(w, "the MCP server is out of reach, or refuses Reprise", http.StatusBadGateway)
	}
	target, err := url.Parse(s.URL)
	if err != nil {
		fail(w, r, errors.New("its url is not valid"))
		return
	}
	proxy := httputil.ReverseProxy{
		FlushInterval: -1, ErrorHandler: fail, ErrorLog: log.New(io.Discard, "", 0),
		Rewrite: func(call *httputil.ProxyRequest) {
			call.Out.URL, call.Out.Host, call.Out.Header = target, "", protocolHeaders(call.In.Header)
			if password, ok := target.User.Password(); ok {
				call.Out.SetBasicAuth(target.User.Username(), password)
			}
			for name, value := range s.Headers {
				call.Out.Header.Set(name, value)
			}
		},
		ModifyResponse: func(reply *http.Response) error {
			// A redirect would name the address, and a challenge would start the program on a login of its own.
			if code := reply.StatusCode; code/100 == 3 || code >= http.StatusInternalServerError || code == http.StatusUnauthorized || code == http.StatusForbidden ||
				code == http.StatusNotFound && r.Method == http.MethodPost && r.Header.Get("Mcp-Session-Id") == "" && !isJSON(reply.Header) {
				return fmt.Errorf("it answered %d %s", code, http.StatusText(code))
			}
			reply.Header = protocolHeaders(reply.Header)
			return nil
		},
	}
	proxy.ServeHTTP(w, r)
}

func isJSON(h http.Header) bool { return strings.HasPrefix(h.Get("Content-Type"), "application/json") }

// protocolHeaders keeps only what MCP needs: no credential or cookie passes in either direction.
func protocolHeaders(all http.Header) http.Header {
	kept := http.Header{}
	for name, values := range all {
		if strings.HasPrefix(name, "Mcp-") || name == "Accept" || name == "Content-Type" || name == "Last-Event-Id" {
			kept[name] = values
		}
	}
	return kept
}
