// Package network knows the way out of the server: the operator's proxy and certificate
// settings, which it passes on to the programs that Reprise starts, and which hosts and
// addresses an allowlist covers.
//
// The settings are those that Go obeys: HTTPS_PROXY, HTTP_PROXY, NO_PROXY,
// SSL_CERT_FILE and SSL_CERT_DIR. Other programs each read their own.
package network

import (
	"cmp"
	"slices"
	"strings"

	"github.com/reprise-bot/reprise/internal/environ"
	"github.com/reprise-bot/reprise/internal/redact"
)

const (
	certFile = "SSL_CERT_FILE"
	certDir  = "SSL_CERT_DIR"

	// loopback is never proxied by Go, and is where an agent finds its tools.
	loopback = "localhost,127.0.0.1,::1"
)

var (
	proxyVariables = []string{"HTTPS_PROXY", "HTTP_PROXY", "ALL_PROXY"}

	// certFileVariables name a file of certificates to git, curl, Node, Python, Cargo and the AWS tools.
	certFileVariables = []string{
		certFile, "GIT_SSL_CAINFO", "CURL_CA_BUNDLE", "NODE_EXTRA_CA_CERTS", "REQUESTS_CA_BUNDLE", "CARGO_HTTP_CAINFO", "AWS_CA_BUNDLE",
	}
)

// Env returns the variables that take other programs the way that a Go program goes with env.
func Env(env []string) []string {
	entries := proxyEnv(env)
	if file := environ.Get(env, certFile); file != "" {
		for _, name := range certFileVariables {
			entries = append(entries, name+"="+file)
		}
	}
	return entries
}

// GitEnv is [Env] for the server's own git, which can see folders of
// certificates too, and for which git's own variables win.
func GitEnv(env []string) []string {
	entries := proxyEnv(env)
	for _, names := range [][2]string{{certFile, "GIT_SSL_CAINFO"}, {certDir, "GIT_SSL_CAPATH"}} {
		if path := cmp.Or(environ.Get(env, names[1]), environ.Get(env, names[0])); path != "" {
			entries = append(entries, names[0]+"="+path, names[1]+"="+path)
		}
	}
	return entries
}

// WithProxy returns env with this proxy in place of the operator's, whose address may hold a password.
// With "" it names none.
func WithProxy(env []string, address string) []string {
	env = slices.DeleteFunc(slices.Clone(env), func(entry string) bool {
		name, _, _ := strings.Cut(strings.ToUpper(entry), "=")
		return name == "NO_PROXY" || name == "NODE_USE_ENV_PROXY" || slices.Contains(proxyVariables, name)
	})
	return append(env, proxyEnv([]string{"HTTPS_PROXY=" + address, "HTTP_PROXY=" + address})...)
}

// Secrets returns the proxies' passwords, for masking.
func Secrets(env []string) (passwords []string) {
	for _, name := range proxyVariables {
		if password := redact.URLPassword(proxyURL(env, name)); password != "" {
			passwords = append(passwords, password)
		}
	}
	return passwords
}

// proxyEnv gives each variable in both letter cases, since curl and git ignore HTTP_PROXY.
func proxyEnv(env []string) (entries []string) {
	set := func(name, value string) { entries = append(entries, name+"="+value, strings.ToLower(name)+"="+value) }
	for _, name := range proxyVariables {
		if address := proxyURL(env, name); address != "" {
			set(name, address)
		}
	}
	if len(entries) == 0 {
		return nil
	}
	direct := inEitherCase(env, "NO_PROXY")
	if direct != "*" { // which curl knows only alone
		direct = strings.TrimPrefix(direct+","+loopback, ",")
	}
	set("NO_PROXY", direct)
	return append(entries, "NODE_USE_ENV_PROXY=1")
}

func proxyURL(env []string, name string) string {
	address := inEitherCase(env, name)
	if address != "" && !strings.Contains(address, "://") {
		return "http://" + address
	}
	return address
}

func inEitherCase(env []string, name string) string {
	return strings.TrimSpace(cmp.Or(environ.Get(env, name), environ.Get(env, strings.ToLower(name))))
}
