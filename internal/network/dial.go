package network

import (
	"bufio"
	"cmp"
	"context"
	"crypto/tls"
	"crypto/x509"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"strings"
	"time"

	"golang.org/x/net/http/httpproxy"
	"golang.org/x/net/proxy"

	"github.com/reprise-bot/reprise/internal/environ"
)

const dialTimeout = 30 * time.Second

// ErrPrivate refuses a host that has no address but private ones.
var ErrPrivate = errors.New("it has a private address, which only the operator can allow")

// Dialer connects as the operator's proxy and certificate settings say.
type Dialer struct {
	// Lookup resolves a name.
	Lookup func(ctx context.Context, name string) ([]netip.Addr, error)

	proxyFor func(*url.URL) (*url.URL, error)
	roots    *x509.CertPool // nil for the system's
}

// NewDialer takes its settings from env.
func NewDialer(env []string) *Dialer {
	all := proxyURL(env, "ALL_PROXY")
	settings := httpproxy.Config{
		HTTPSProxy: cmp.Or(proxyURL(env, "HTTPS_PROXY"), all), HTTPProxy: cmp.Or(proxyURL(env, "HTTP_PROXY"), all), NoProxy: inEitherCase(env, "NO_PROXY"),
	}
	d := &Dialer{proxyFor: settings.ProxyFunc(), Lookup: func(ctx context.Context, name string) ([]netip.Addr, error) {
		return net.DefaultResolver.LookupNetIP(ctx, "ip", name)
	}}
	// Agents that called their models themselves were told of an authority in these ways too.
	if own := certificatesIn([]string{environ.Get(env, certFile), environ.Get(env, "NODE_EXTRA_CA_CERTS"), environ.Get(env, "CODEX_CA_CERTIFICATE")}); own != nil {
		system, _ := x509.SystemCertPool() // without those, the operator's alone
		d.roots = cmp.Or(system, x509.NewCertPool())
		d.roots.AppendCertsFromPEM(own)
	}
	return d
}

// Transport is for addresses that the operator chose, and so checks none.
func (d *Dialer) Transport() *http.Transport {
	t := http.DefaultTransport.(*http.Transport).Clone()
	t.Proxy = func(r *http.Request) (*url.URL, error) { return d.proxyFor(r.URL) }
	t.TLSClientConfig, t.MaxIdleConnsPerHost = &tls.Config{RootCAs: d.roots}, t.MaxIdleConns
	t.DisableCompression = true // a compressor holds back the start of a stream
	return t
}

// Route is a checked way to a destination.
type Route struct {
	dialer    *Dialer
	to        Host
	proxy     *url.URL     // the operator's, if the way leads through it
	addresses []netip.Addr // else these, so that the name cannot change its meaning after the check
}

// Route resolves a destination of the scheme http or https. It fails with [ErrPrivate] unless that
// is public or among the named.
func (d *Dialer) Route(ctx context.Context, scheme string, to Host, named []Host) (Route, error) {
	via, err := d.proxyFor(&url.URL{Scheme: scheme, Host: to.String()})
	if err != nil {
		return Route{}, errors.New("the server's proxy setting is not a URL")
	}
	found, err := d.resolve(ctx, to)
	if err != nil && via == nil { // behind a proxy, often that alone knows outside names
		return Route{}, fmt.Errorf("the address of %s was not found", to.Name)
	}
	allowed := slices.DeleteFunc(slices.Clone(found), func(a netip.Addr) bool { return !mayDial(to, a, named) })
	if len(allowed) < len(found) && (len(allowed) == 0 || via != nil) { // a proxy may pick any
		return Route{}, ErrPrivate
	}
	return Route{d, to, via, allowed}, nil
}

// resolve answers for the special names of RFC 6761 itself.
func (d *Dialer) resolve(ctx context.Context, to Host) ([]netip.Addr, error) {
	switch address, err := netip.ParseAddr(to.Name); {
	case err == nil:
		return []netip.Addr{address}, nil
	case to.under("localhost"):
		return []netip.Addr{netip.AddrFrom4([4]byte{127, 0, 0, 1}), netip.IPv6Loopback()}, nil
	case to.under("invalid"):
		return nil, &net.DNSError{Name: to.Name, IsNotFound: true}
	}
	return d.Lookup(ctx, to.Name)
}

// Transport makes one plain HTTP request along the route.
func (r Route) Transport() *http.Transport {
	t := &http.Transport{DisableKeepAlives: true, DisableCompression: true, Proxy: http.ProxyURL(r.proxy), TLSClientConfig: &tls.Config{RootCAs: r.dialer.roots}}
	if r.proxy == nil {
		t.DialContext = func(ctx context.Context, _, _ string) (net.Conn, error) { return r.Dial(ctx) }
	}
	return t
}

// Dial opens a connection along the route.
func (r Route) Dial(ctx context.Context) (conn net.Conn, err error) {
	ctx, cancel := context.WithTimeout(ctx, dialTimeout)
	defer cancel()
	if r.proxy != nil {
		return r.dialByProxy(ctx)
	}
	err = fmt.Errorf("%s has no address", r.to.Name)
	each := net.Dialer{Timeout: dialTimeout / time.Duration(min(max(len(r.addresses), 1), 6))}
	for _, address := range r.addresses {
		if conn, err = each.DialContext(ctx, "tcp", netip.AddrPortFrom(address, r.to.Port).String()); err == nil {
			break
		}
	}
	return conn, err
}

func (r Route) dialByProxy(ctx context.Context) (net.Conn, error) {
	if strings.HasPrefix(r.proxy.Scheme, "socks") {
		socks, err := proxy.FromURL(r.proxy, proxy.Direct)
		if err != nil {
			return nil, err
		}
		return socks.(proxy.ContextDialer).DialContext(ctx, "tcp", r.to.String())
	}
	dial, port := new(net.Dialer).DialContext, "80"
	if r.proxy.Scheme == "https" {
		dial, port = (&tls.Dialer{Config: &tls.Config{RootCAs: r.dialer.roots}}).DialContext, "443"
	}
	conn, err := dial(ctx, "tcp", net.JoinHostPort(r.proxy.Hostname(), cmp.Or(r.proxy.Port(), port)))
	if err != nil {
		return nil, err
	}
	defer context.AfterFunc(ctx, func() { conn.Close() })()
	if err := Connect(conn, r.to, r.proxy.User); err != nil {
		return nil, errors.Join(err, conn.Close())
	}
	return conn, nil
}

// Connect asks the HTTP proxy at the other end of conn for a tunnel.
func Connect(conn net.Conn, to Host, user *url.Userinfo) error {
	request := &http.Request{Method: http.MethodConnect, URL: &url.URL{Opaque: to.String()}, Host: to.String(), Header: http.Header{}}
	if user != nil {
		password, _ := user.Password()
		request.Header.Set("Proxy-Authorization", "Basic "+base64.StdEncoding.EncodeToString([]byte(user.Username()+":"+password)))
	}
	if err := request.Write(conn); err != nil {
		return err
	}
	response, err := http.ReadResponse(bufio.NewReader(byteByByte{conn}), request) //nolint:bodyclose // its body is the tunnel
	if err == nil && response.StatusCode != http.StatusOK {
		err = fmt.Errorf("the proxy answered %s", response.Status)
	}
	return err
}

// byteByByte keeps a buffer from taking the first bytes of a server that speaks first.
type byteByByte struct{ io.Reader }

func (b byteByByte) Read(p []byte) (int, error) { return b.Reader.Read(p[:min(len(p), 1)]) }

// Join copies between two connections until both directions have ended, and closes them.
func Join(a, b net.Conn) {
	defer a.Close()
	defer b.Close()
	done := make(chan struct{})
	go func() {
		defer close(done)
		pour(a, b)
	}()
	pour(b, a)
	<-done
}

func pour(to, from net.Conn) {
	_, err := io.Copy(to, from)
	if half, ok := to.(interface{ CloseWrite() error }); err != nil || !ok || half.CloseWrite() != nil {
		to.Close()
	}
}
