package main

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"compress/gzip"
	"crypto/sha512"
	"encoding/base64"
	"encoding/pem"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing/fstest"

	"golang.org/x/mod/sumdb/dirhash"

	"github.com/reprise-bot/reprise/internal/githubsim"
)

const registryToken = "made-up-registry-token"

// The sizes of the made-up projects.
const (
	npmPackages, filesInPackage = 400, 25
	goModules, functionsInFile  = 30, 600
)

// A registry is a private npm registry and Go module proxy.
type registry struct {
	*httptest.Server
	caFile    string
	files     map[string][]byte // by path
	downloads atomic.Int64
}

func (r *rig) addRegistry() (*registry, error) {
	dir, err := r.folder()
	if err != nil {
		return nil, err
	}
	g := &registry{caFile: filepath.Join(dir, "ca.pem"), files: map[string][]byte{}}
	g.Server = httptest.NewTLSServer(g) // Go sends no login over plain HTTP
	r.atClose(g.Close)
	return g, os.WriteFile(g.caFile, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: g.Certificate().Raw}), 0o600)
}

func (g *registry) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	switch _, password, _ := r.BasicAuth(); {
	case password != registryToken && r.Header.Get("Authorization") != "Bearer "+registryToken:
		http.Error(w, "authentication required", http.StatusUnauthorized)
	case g.files[r.URL.Path] == nil:
		http.NotFound(w, r)
	default:
		g.downloads.Add(1)
		_, _ = w.Write(g.files[r.URL.Path])
	}
}

func (g *registry) host() string { return g.Listener.Addr().String() }

// npmWorkspace publishes packages, and returns a workspace that depends on them.
func (g *registry) npmWorkspace() (githubsim.Files, error) {
	var wanted, locked []string
	for i := range npmPackages {
		name := fmt.Sprintf("@acme/part%d", i)
		files := fstest.MapFS{"package/package.json": {Data: fmt.Appendf(nil, `{"name":%q,"version":"1.0.0"}`, name), Mode: 0o644}}
		for j := range filesInPackage {
			files[fmt.Sprintf("package/lib/%d.js", j)] = &fstest.MapFile{Data: functions("export function f%d(x) { return x * %d }\n", 200, i*j), Mode: 0o644}
		}
		var packed bytes.Buffer
		zipped := gzip.NewWriter(&packed)
		archive := tar.NewWriter(zipped)
		if err := errors.Join(archive.AddFS(files), archive.Close(), zipped.Close()); err != nil {
			return nil, err
		}
		path, sum := fmt.Sprintf("/%s/-/part%d-1.0.0.tgz", name, i), sha512.Sum512(packed.Bytes())
		g.files[path] = packed.Bytes()
		wanted = append(wanted, fmt.Sprintf(`%q:"1.0.0"`, name))
		locked = append(locked, fmt.Sprintf(`"node_modules/%s":{"version":"1.0.0","resolved":%q,"integrity":"sha512-%s"}`, name, g.URL+path, base64.StdEncoding.EncodeToString(sum[:])))
	}
	const top = `{"name":"shop","workspaces":["web"]}`
	web := `{"name":"web","version":"1.0.0","dependencies":{` + strings.Join(wanted, ",") + `}}`
	return githubsim.Files{
		"package.json": top, "web/package.json": web, ".gitignore": "node_modules\n",
		"package-lock.json": `{"name":"shop","lockfileVersion":3,"packages":{"":` + top + `,"web":` + web + `,"node_modules/web":{"resolved":"web","link":true},` + strings.Join(locked, ",") + `}}`,
		// With no other registry named, nothing leaves loopback.
		".npmrc": "registry=" + g.URL + "\naudit=false\ncafile=${SSL_CERT_FILE}\n//" + g.host() + "/:_authToken=${NPM_TOKEN}\n",
	}, nil
}

// goModule publishes modules, and returns one that imports them.
func (g *registry) goModule() (githubsim.Files, error) {
	project := githubsim.Files{"go.mod": "module example.com/acme/shop\n\ngo 1.22\n", "shop.go": "package shop\n\nimport _ \"encoding/json\"\n"}
	for i := range goModules {
		name := fmt.Sprintf("example.com/acme/part%d", i)
		mod := []byte("module " + name + "\n\ngo 1.22\n")
		files := map[string][]byte{
			name + "@v1.0.0/go.mod":  mod,
			name + "@v1.0.0/part.go": append([]byte("package part\n"), functions("func F%d(x []int) (y int) { for _, v := range x { y += v * %d }; return }\n", functionsInFile, i)...),
		}
		var packed bytes.Buffer
		archive := zip.NewWriter(&packed)
		for path, data := range files {
			w, err := archive.Create(path)
			if err != nil {
				return nil, err
			}
			_, _ = w.Write(data) // to memory
		}
		sum, sumErr := goSum(files)
		modSum, modErr := goSum(map[string][]byte{"go.mod": mod})
		if err := errors.Join(archive.Close(), sumErr, modErr); err != nil {
			return nil, err
		}
		at := "/" + name + "/@v/v1.0.0"
		g.files[at+".zip"], g.files[at+".mod"], g.files[at+".info"] = packed.Bytes(), mod, []byte(`{"Version":"v1.0.0"}`)
		project["go.mod"] += "require " + name + " v1.0.0\n"
		project["go.sum"] += fmt.Sprintf("%s v1.0.0 %s\n%[1]s v1.0.0/go.mod %[3]s\n", name, sum, modSum)
		project["shop.go"] += fmt.Sprintf("import _ %q\n", name)
	}
	return project, nil
}

func goSum(files map[string][]byte) (string, error) {
	return dirhash.Hash1(slices.Collect(maps.Keys(files)), func(name string) (io.ReadCloser, error) { return io.NopCloser(bytes.NewReader(files[name])), nil })
}

// functions repeats a format that takes a function's number and a constant.
func functions(format string, n, seed int) (source []byte) {
	for i := range n {
		source = fmt.Appendf(source, format, i, seed*n+i)
	}
	return source
}
