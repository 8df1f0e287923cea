package githubsim

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"time"
)

// companyHost can never resolve, so only the proxy leads there.
const companyHost = "github.invalid"

// Company is a way to the stand-in as from inside a company: through a proxy,
// and with a certificate from an authority that no system trusts.
type Company struct {
	WebURL   string // ends in a slash
	ProxyURL string
	CA       []byte // PEM

	front, proxy *httptest.Server
}

// BehindCompanyProxy starts that proxy. It goes nowhere else.
func (s *Sim) BehindCompanyProxy() (*Company, error) {
	target, err := url.Parse(s.WebURL)
	if err != nil {
		return nil, err
	}
	certificate, err := selfSigned(companyHost)
	if err != nil {
		return nil, err
	}
	c := &Company{WebURL: "https://" + companyHost + "/", CA: pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certificate.Certificate[0]})}
	c.front = httptest.NewUnstartedServer(httputil.NewSingleHostReverseProxy(target))
	c.front.TLS = &tls.Config{Certificates: []tls.Certificate{certificate}}
	c.front.StartTLS()
	c.proxy = httptest.NewServer(http.HandlerFunc(c.tunnel))
	c.ProxyURL = c.proxy.URL
	return c, nil
}

// Close stops the proxy.
func (c *Company) Close() {
	c.proxy.Close()
	c.front.Close()
}

func (c *Company) tunnel(w http.ResponseWriter, r *http.Request) {
	if r.Method != http.MethodConnect || r.Host != companyHost+":443" {
		http.Error(w, "The company's proxy does not go there.", http.StatusForbidden)
		return
	}
	server, err := net.Dial("tcp", c.front.Listener.Addr().String())
	if err != nil {
		http.Error(w, err.Error(), http.StatusBadGateway)
		return
	}
	defer server.Close()
	client, buffered, err := http.NewResponseController(w).Hijack()
	if err != nil {
		return
	}
	defer client.Close()
	go func() {
		defer server.Close()
		_, _ = io.Copy(server, buffered) // until either side hangs up
	}()
	_, _ = io.WriteString(client, "HTTP/1.1 200 Connection established\r\n\r\n")
	_, _ = io.Copy(client, server)
}

func selfSigned(host string) (tls.Certificate, error) {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return tls.Certificate{}, err
	}
	template := &x509.Certificate{
		Subject: pkix.Name{CommonName: host}, DNSNames: []string{host}, NotBefore: time.Now().Add(-time.Hour), NotAfter: time.Now().Add(24 * time.Hour),
		IsCA: true, BasicConstraintsValid: true, KeyUsage: x509.KeyUsageCertSign | x509.KeyUsageDigitalSignature,
	}
	der, err := x509.CreateCertificate(rand.Reader, template, template, &key.PublicKey, key)
	return tls.Certificate{Certificate: [][]byte{der}, PrivateKey: key}, err
}
