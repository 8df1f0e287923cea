package network

import (
	"encoding/pem"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/reprise-bot/reprise/internal/environ"
)

func TestEnv(t *testing.T) {
	if env := Env([]string{"PATH=/bin", "NO_PROXY=a"}); env != nil {
		t.Errorf("with no settings, got %q", env)
	}
	given := []string{"HTTP_PROXY=me:a-password@proxy:3128", "https_proxy=http://proxy:3129", "no_proxy=.corp", "SSL_CERT_FILE=/ca.pem", "GIT_SSL_CAINFO=/git.pem"}
	for name, want := range map[string]string{
		"http_proxy": "http://me:a-password@proxy:3128", "HTTPS_PROXY": "http://proxy:3129", "NO_PROXY": ".corp," + loopback,
		"GIT_SSL_CAINFO": "/ca.pem", "NODE_EXTRA_CA_CERTS": "/ca.pem",
	} {
		if got := environ.Get(Env(given), name); got != want {
			t.Errorf("%s = %q, want %q", name, got, want)
		}
	}
	if got := environ.Get(GitEnv(given), "GIT_SSL_CAINFO"); got != "/git.pem" {
		t.Errorf("git's own variable became %q", got)
	}
	if got := Secrets(given); !slices.Equal(got, []string{"a-password"}) {
		t.Errorf("the secrets are %q", got)
	}
}

func TestBundle(t *testing.T) {
	dir := t.TempDir()
	block := func(kind, content string) string {
		return string(pem.EncodeToMemory(&pem.Block{Type: kind, Bytes: []byte(content)}))
	}
	company := block("CERTIFICATE", "company")
	file := filepath.Join(dir, "ca.pem")
	if err := os.WriteFile(file, []byte("\ufeff"+strings.ReplaceAll(company+block("PRIVATE KEY", "secret")+company, "\n", "\r\n")), 0o600); err != nil {
		t.Fatal(err)
	}
	for _, setting := range []string{"SSL_CERT_FILE=" + file, "SSL_CERT_DIR=" + dir} {
		env, path, err := Bundle([]string{setting}, t.TempDir())
		data, _ := os.ReadFile(path)
		if err != nil || environ.Get(env, certFile) != path || string(data) != company+string(certificatesIn(systemBundles)) {
			t.Errorf("%s: got %q, error %v, and a bundle that begins %.200q", setting, env, err, data)
		}
	}
	if env, _, err := Bundle([]string{"SSL_CERT_FILE=" + file + ".gone"}, t.TempDir()); err == nil || Env(env) != nil {
		t.Errorf("with a missing file, got %q and error %v", Env(env), err)
	}
}
