package gateway

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/http/httputil"
	"os"
	"path/filepath"
	"slices"

	"golang.org/x/net/netutil"

	"github.com/reprise-bot/reprise/internal/network"
	"github.com/reprise-bot/reprise/internal/sandbox"
)

// maxConnections is how many one sandbox may hold open. More wait.
const maxConnections = 512

// ErrNotListed refuses a host that no list has.
var ErrNotListed = errors.New("it is not among the allowed hosts")

// Reach says where a sandbox may connect. Its functions must be safe for concurrent use.
type Reach struct {
	// Named are the operator's hosts, which alone may have private addresses.
	Named []network.Host
	// Allows decides on any other host, before its name is resolved.
	Allows func(context.Context, network.Host) (bool, error)
	// Reached and Refused hear what became of each connection to such a host.
	Reached func(network.Host)
	Refused func(_ network.Host, why error)
	// Advice tells a program that was refused what can be done.
	Advice string
}

// Outlet is a Unix socket for the commands of one sandbox. It leads to the gateway's own routes,
// and as an HTTP proxy to the hosts in its reach. Only that sandbox has it, so the proxy asks for no token.
type Outlet struct {
	sandbox.Exit

	gateway *Gateway
	reach   Reach
	server  *http.Server
	end     context.CancelFunc
}

// Open makes an outlet in dir, which no sandbox may see.
func (g *Gateway) Open(dir string, reach Reach) (*Outlet, error) {
	name := rand.Text()
	listener, err := listenIn(dir, name)
	if err != nil {
		return nil, fmt.Errorf("opening the sandbox's way to the gateway: %w", err)
	}
	o := &Outlet{gateway: g, reach: reach}
	o.Exit = sandbox.Exit{Socket: filepath.Join(dir, name), Address: g.address.String(), Ports: network.LoopbackPorts(reach.Named)}
	lasts, end := context.WithCancel(context.Background())
	o.end, o.server = end, &http.Server{
		Handler: o, ReadHeaderTimeout: readTimeout, MaxHeaderBytes: maxHeaderBytes, ErrorLog: quiet,
		BaseContext: func(net.Listener) context.Context { return lasts },
	}
	go func() { _ = o.server.Serve(netutil.LimitListener(listener, maxConnections)) }() // returns only at Close
	return o, nil
}

// listenIn goes by the folder's descriptor, since a socket's path may have only 107 bytes.
func listenIn(dir, name string) (net.Listener, error) {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, err
	}
	folder, err := os.Open(dir)
	if err != nil {
		return nil, err
	}
	defer folder.Close()
	listener, err := net.ListenUnix("unix", &net.UnixAddr{Name: fmt.Sprintf("/proc/self/fd/%d/%s", folder.Fd(), name)})
	if err != nil {
		return nil, err
	}
	listener.SetUnlinkOnClose(false)
	return listener, nil
}

// Close ends all its connections.
func (o *Outlet) Close() error {
	o.end()
	return errors.Join(o.server.Close(), os.Remove(o.Socket))
}

func (o *Outlet) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	tunnel := r.Method == http.MethodConnect
	if !tunnel && (r.URL.Host == "" || r.URL.Host == o.Address) {
		o.gateway.server.Handler.ServeHTTP(w, r)
		return
	}
	to, err := network.ParseHost(r.URL.Host)
	if to.Port == 0 && !tunnel {
		to.Port = 80
	}
	if err != nil || to.Port == 0 || to.IsPattern() || !tunnel && r.URL.Scheme != "http" {
		http.Error(w, "Reprise's proxy takes CONNECT to host:port, and http:// URLs.", http.StatusBadRequest)
		return
	}
	route, err := o.route(r.Context(), to, tunnel)
	switch {
	case errors.Is(err, ErrNotListed) || errors.Is(err, network.ErrPrivate):
		o.reach.Refused(to, err)
		http.Error(w, fmt.Sprintf("Reprise refuses the connection to %s: %v. %s", to.Entry(), err, o.reach.Advice), http.StatusForbidden)
	case err != nil:
		cannotConnect(w, to, err)
	case tunnel:
		o.tunnel(w, r, to, route)
	default:
		o.forward(w, r, to, route)
	}
}

func (o *Outlet) route(ctx context.Context, to network.Host, tunnel bool) (network.Route, error) {
	// Some programs ask the proxy even for the gateway itself.
	named := append(slices.Clip(o.reach.Named), o.gateway.address)
	if !to.In(named) {
		if to.IsLocal() {
			return network.Route{}, network.ErrPrivate
		}
		if allowed, err := o.reach.Allows(ctx, to); err != nil {
			return network.Route{}, errors.New("the list of allowed hosts cannot be read just now")
		} else if !allowed {
			return network.Route{}, ErrNotListed
		}
	}
	if tunnel {
		return o.gateway.dialer.Route(ctx, "https", to, named)
	}
	return o.gateway.dialer.Route(ctx, "http", to, named)
}

func (o *Outlet) reached(to network.Host) {
	if o.reach.Reached != nil && to != o.gateway.address && !to.In(o.reach.Named) {
		o.reach.Reached(to)
	}
}

func (o *Outlet) tunnel(w http.ResponseWriter, r *http.Request, to network.Host, route network.Route) {
	outside, err := route.Dial(r.Context())
	if err != nil {
		cannotConnect(w, to, err)
		return
	}
	defer outside.Close()
	o.reached(to)
	inside, buffered, err := http.NewResponseController(w).Hijack()
	if err != nil {
		return
	}
	defer inside.Close()
	defer context.AfterFunc(o.server.BaseContext(nil), func() { inside.Close(); outside.Close() })()
	early, _ := buffered.Peek(buffered.Reader.Buffered())
	if _, err := outside.Write(early); err != nil {
		return
	}
	if _, err := inside.Write([]byte("HTTP/1.1 200 Connection established\r\n\r\n")); err == nil {
		network.Join(inside, outside)
	}
}

func (o *Outlet) forward(w http.ResponseWriter, r *http.Request, to network.Host, route network.Route) {
	proxy := httputil.ReverseProxy{
		Transport: route.Transport(), FlushInterval: -1, ErrorLog: quiet,
		Rewrite: func(r *httputil.ProxyRequest) { r.Out.URL.RawQuery = r.In.URL.RawQuery },
		ModifyResponse: func(*http.Response) error {
			o.reached(to)
			return nil
		},
		ErrorHandler: func(w http.ResponseWriter, _ *http.Request, err error) { cannotConnect(w, to, err) },
	}
	proxy.ServeHTTP(w, r)
}

func cannotConnect(w http.ResponseWriter, to network.Host, err error) {
	http.Error(w, fmt.Sprintf("Reprise cannot connect to %s: %v.", to, err), http.StatusBadGateway)
}
