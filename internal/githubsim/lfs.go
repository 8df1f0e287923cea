package githubsim

import (
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"strconv"

	"github.com/gorilla/mux"
)

const (
	lfsMediaType = "application/vnd.git-lfs+json"
	maxLFSBatch  = 100
)

var (
	lfsObjectID = regexp.MustCompile(`^[0-9a-f]{64}$`)
	lfsPointer  = regexp.MustCompile(`^version https://git-lfs.github.com/spec/v1\noid sha256:([0-9a-f]{64})\nsize \d+\n$`)
)

// AddLFSObject stores content in Git LFS, and returns the pointer file to commit for it.
func (r *Repo) AddLFSObject(content string) (pointer string, err error) {
	oid := fmt.Sprintf("%x", sha256.Sum256([]byte(content)))
	return fmt.Sprintf("version https://git-lfs.github.com/spec/v1\noid sha256:%s\nsize %d\n", oid, len(content)), r.storeLFS(oid, []byte(content))
}

// LFSFile is File for one that is committed as a pointer, and whose content has been uploaded.
func (r *Repo) LFSFile(ref, path string) (content string, found bool) {
	pointer, _ := r.File(ref, path)
	match := lfsPointer.FindStringSubmatch(pointer)
	if match == nil {
		return "", false
	}
	data, err := os.ReadFile(r.lfsPath(match[1]))
	return string(data), err == nil
}

func (r *Repo) lfsDir() string { return filepath.Join(r.Dir(), "lfs") }

// lfsPath is also where git-lfs looks, if a test gives it Dir as a remote.
func (r *Repo) lfsPath(oid string) string {
	return filepath.Join(r.lfsDir(), "objects", oid[:2], oid[2:4], oid)
}

func (r *Repo) storeLFS(oid string, data []byte) error {
	if err := os.MkdirAll(filepath.Dir(r.lfsPath(oid)), 0o700); err != nil {
		return err
	}
	partial := filepath.Join(r.lfsDir(), rand.Text())
	if err := os.WriteFile(partial, data, 0o600); err != nil {
		return err
	}
	return os.Rename(partial, r.lfsPath(oid))
}

// shareLFS gives a fork its parent's objects: GitHub keeps one store for a repository and its forks.
func (r *Repo) shareLFS(parent *Repo) error {
	if err := os.MkdirAll(parent.lfsDir(), 0o700); err != nil {
		return err
	}
	return os.Symlink(parent.lfsDir(), r.lfsDir())
}

func (s *Sim) routeLFS(router *mux.Router) {
	const endpoint, object = "/{owner}/{repo}.git/info/lfs", "/lfs-objects/{repo_id:[0-9]+}/{oid:[0-9a-f]{64}}"
	router.Methods(http.MethodPost).Path(endpoint + "/objects/batch").Handler(s.withGitFaults(s.serveLFSBatch))
	router.Methods(http.MethodPost).Path(endpoint + "/locks/verify").Handler(s.withGitFaults(s.serveLFSLocks))
	router.Methods(http.MethodGet, http.MethodPut).Path(object).Handler(s.withGitFaults(s.serveLFSObject))
}

func (s *Sim) withGitFaults(serve http.HandlerFunc) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		fault := s.takeFault(r, true)
		if fault.Status == 0 {
			serve(w, r)
			return
		}
		if fault.AfterApply {
			serve(&heldResponse{header: http.Header{}}, r)
		}
		s.fail(w, r, fault)
	}
}

type lfsObject struct {
	OID     string               `json:"oid"`
	Size    int64                `json:"size"`
	Actions map[string]lfsAction `json:"actions,omitempty"` // by operation; none if an upload is not needed
	Error   *lfsError            `json:"error,omitempty"`
}

type lfsAction struct {
	Href   string            `json:"href"`
	Header map[string]string `json:"header"`
}

type lfsError struct {
	Code    int    `json:"code,omitempty"`
	Message string `json:"message"`
}

func sendLFS(w http.ResponseWriter, status int, body any) {
	w.Header().Set("Content-Type", lfsMediaType)
	if status == http.StatusUnauthorized {
		w.Header().Set("LFS-Authenticate", `Basic realm="GitHub"`)
	}
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(body) // the client may have gone
}

func (s *Sim) serveLFSBatch(w http.ResponseWriter, r *http.Request) {
	var batch struct {
		Operation string      `json:"operation"`
		Objects   []lfsObject `json:"objects"`
	}
	err := json.NewDecoder(http.MaxBytesReader(w, r.Body, maxRequestSize)).Decode(&batch)
	switch access, refused := s.authorizeGit(r, batch.Operation == "upload"); {
	case refused != nil:
		sendLFS(w, refused.status, lfsError{Message: refused.message})
	case err != nil || (batch.Operation != "upload" && batch.Operation != "download"):
		sendLFS(w, http.StatusUnprocessableEntity, lfsError{Message: "Invalid batch request"})
	case len(batch.Objects) > maxLFSBatch:
		sendLFS(w, http.StatusRequestEntityTooLarge, lfsError{Message: "More than 100 objects specified."})
	default:
		sendLFS(w, http.StatusOK, struct {
			Objects []lfsObject `json:"objects"`
		}{each(batch.Objects, func(o lfsObject) lfsObject { return access.repo.answerLFS(batch.Operation, o.OID, o.Size) })})
	}
}

func (r *Repo) answerLFS(operation, oid string, size int64) lfsObject {
	o := lfsObject{OID: oid, Size: size}
	if !lfsObjectID.MatchString(oid) || size < 0 {
		o.Error = &lfsError{http.StatusUnprocessableEntity, "Invalid object"}
		return o
	}
	switch _, err := os.Stat(r.lfsPath(oid)); {
	case operation == "download" && err != nil:
		o.Error = &lfsError{http.StatusNotFound, "Object does not exist on the server"}
	case operation == "download":
		o.Actions = map[string]lfsAction{operation: r.lfsAction(http.MethodGet, oid)}
	case err != nil:
		o.Actions = map[string]lfsAction{operation: r.lfsAction(http.MethodPut, oid)}
	}
	return o
}

// lfsAction carries a credential for this one transfer. Like GitHub's object storage, the address takes no other.
func (r *Repo) lfsAction(method, oid string) lfsAction {
	href := fmt.Sprintf("%slfs-objects/%d/%s", r.sim.WebURL, r.ID, oid)
	signature := hmac.New(sha256.New, r.sim.App.PrivateKey)
	signature.Write([]byte(method + " " + href))
	return lfsAction{href, map[string]string{"Authorization": fmt.Sprintf("RemoteAuth %x", signature.Sum(nil))}}
}

func (s *Sim) serveLFSObject(w http.ResponseWriter, r *http.Request) {
	oid := mux.Vars(r)["oid"]
	unlock := s.lock()
	repo := find(s.repos, func(repo *Repo) bool { return strconv.FormatInt(repo.ID, 10) == mux.Vars(r)["repo_id"] })
	unlock()
	offered := r.Header.Values("Authorization")
	if repo == nil || len(offered) != 1 || offered[0] != repo.lfsAction(r.Method, oid).Header["Authorization"] {
		http.Error(w, "Access denied", http.StatusForbidden)
		return
	}
	if r.Method == http.MethodGet {
		http.ServeFile(w, r, repo.lfsPath(oid))
		return
	}
	data, err := io.ReadAll(http.MaxBytesReader(w, r.Body, maxPushSize))
	if err != nil || fmt.Sprintf("%x", sha256.Sum256(data)) != oid {
		http.Error(w, "The content does not match its id", http.StatusBadRequest)
	} else if err := repo.storeLFS(oid, data); err != nil {
		http.Error(w, err.Error(), http.StatusInternalServerError)
	}
}

// serveLFSLocks answers what git-lfs asks before a push. Nobody holds a lock.
func (s *Sim) serveLFSLocks(w http.ResponseWriter, r *http.Request) {
	if _, refused := s.authorizeGit(r, true); refused != nil {
		sendLFS(w, refused.status, lfsError{Message: refused.message})
		return
	}
	sendLFS(w, http.StatusOK, json.RawMessage(`{"ours": [], "theirs": []}`))
}
