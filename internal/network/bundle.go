package network

import (
	"bytes"
	"encoding/pem"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/reprise-bot/reprise/internal/environ"
)

// systemBundles are where Debian, Fedora, SUSE, and Alpine and macOS keep the public authorities.
var systemBundles = []string{"/etc/ssl/certs/ca-certificates.crt", "/etc/pki/tls/certs/ca-bundle.crt", "/etc/ssl/ca-bundle.pem", "/etc/ssl/cert.pem"}

// Bundle writes all the certificates that Go trusts under env to one file in
// dir, and returns an environment that names it, and its path. It writes
// nothing if env names no certificates, or none can be read.
//
// Go adds SSL_CERT_FILE to the system's authorities, but most programs trust
// that file alone. And where it is, a sandbox may not see it.
func Bundle(env []string, dir string) (_ []string, path string, err error) {
	file, dirs := environ.Get(env, certFile), filepath.SplitList(environ.Get(env, certDir))
	if file == "" && len(dirs) == 0 {
		return env, "", nil
	}
	without := append(slices.Clone(env), certFile+"=")
	var own []string
	if file != "" {
		own = append(own, file)
	}
	for _, dir := range dirs {
		entries, _ := os.ReadDir(dir) // Go passes over a missing one too
		for _, entry := range entries {
			own = append(own, filepath.Join(dir, entry.Name()))
		}
	}
	if len(certificatesIn(own)) == 0 {
		return without, "", errors.New("SSL_CERT_FILE and SSL_CERT_DIR name no certificate that can be read as PEM")
	}
	if file == "" || len(dirs) == 0 { // only both together replace the system's
		own = append(own, systemBundles...)
	}
	path = filepath.Join(dir, "bundle.pem")
	if err = os.MkdirAll(dir, 0o700); err == nil {
		err = os.WriteFile(path, certificatesIn(own), 0o644)
	}
	if err != nil {
		return without, "", fmt.Errorf("gathering the certificates of SSL_CERT_FILE and SSL_CERT_DIR: %w", err)
	}
	return append(without, certFile+"="+path), path, nil
}

// certificatesIn returns each certificate once, and leaves out all else, such as a private key.
func certificatesIn(paths []string) (bundle []byte) {
	seen := map[string]bool{}
	for _, path := range paths {
		data, _ := os.ReadFile(path) // one that cannot be read holds none
		for block, rest := pem.Decode(bytes.TrimPrefix(data, []byte("\ufeff"))); block != nil; block, rest = pem.Decode(rest) {
			if block.Type == "CERTIFICATE" && !seen[string(block.Bytes)] {
				seen[string(block.Bytes)] = true
				bundle = append(bundle, pem.EncodeToMemory(block)...)
			}
		}
	}
	return bundle
}
