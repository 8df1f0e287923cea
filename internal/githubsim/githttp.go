package githubsim

import (
	"bytes"
	_ "embed"
	"errors"
	"io"
	"net/http"
	"net/http/cgi"
	"os"
	"os/exec"
	"path/filepath"

	"github.com/gorilla/mux"
)

const maxPushSize = 256 << 20

//go:embed pre-receive.sh
var preReceiveHook []byte

// makeGitRoot makes the folder that holds the bare repositories and their one hook.
func makeGitRoot() (string, error) {
	dir, err := os.MkdirTemp("", "githubsim-")
	if err != nil {
		return "", err
	}
	if err := os.WriteFile(filepath.Join(dir, "pre-receive"), preReceiveHook, 0o700); err != nil {
		return "", errors.Join(err, os.RemoveAll(dir))
	}
	return dir, nil
}

// CloneURL returns the repository's git remote.
func (r *Repo) CloneURL() string { return r.sim.WebURL + r.FullName() + ".git" }

func (s *Sim) serveGit(w http.ResponseWriter, r *http.Request) {
	fault := s.takeFault(r, true)
	if fault.replacesRequest() {
		s.fail(w, r, fault)
		return
	}
	action := mux.Vars(r)["action"]
	pushing := action == "git-receive-pack"
	access, refusal := s.authorizeGit(r, pushing || r.URL.Query().Get("service") == "git-receive-pack")
	if refusal != nil {
		w.Header().Set("WWW-Authenticate", `Basic realm="GitHub"`)
		http.Error(w, refusal.message, refusal.status)
		return
	}
	repo := access.repo
	if access.renamed {
		http.Redirect(w, r, repo.CloneURL()+"/"+action+"?"+r.URL.RawQuery, http.StatusMovedPermanently)
		return
	}
	git, lookErr := exec.LookPath("git")
	body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, maxPushSize))
	if err := errors.Join(lookErr, err); err != nil {
		http.Error(w, err.Error(), http.StatusInternalServerError)
		return
	}
	// CGI takes no chunked body, and git sends large pushes so.
	r.Body, r.ContentLength, r.TransferEncoding = io.NopCloser(bytes.NewReader(body)), int64(len(body)), nil
	r.URL.Path = "/" + filepath.Base(repo.Dir()) + "/" + action
	backend := cgi.Handler{
		Path: git, Dir: s.dir, Stderr: io.Discard,
		Args: []string{"-c", "core.hooksPath=" + s.dir, "-c", "http.receivepack=true", "-c", "receive.autogc=false", "-c", "uploadpack.allowAnySHA1InWant=true", "-c", "uploadpack.allowFilter=true", "http-backend"},
		Env:  append(access.env, "GIT_PROJECT_ROOT="+s.dir, "GIT_HTTP_EXPORT_ALL=1", "FAIL_WITH="+fault.PushSays),
	}
	// The reply is held back until the push has had all its effects.
	reply := &heldResponse{header: http.Header{}}
	backend.ServeHTTP(reply, r)
	if pushing {
		unlock := s.change()
		err = repo.pushed(access.by)
		unlock()
	}
	switch {
	case err != nil:
		http.Error(w, err.Error(), http.StatusInternalServerError)
	case fault.AfterApply:
		s.fail(w, r, fault)
	default:
		reply.sendTo(w)
	}
}
