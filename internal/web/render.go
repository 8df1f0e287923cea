package web

import (
	"bytes"
	"crypto/sha256"
	"embed"
	"encoding/hex"
	"errors"
	"fmt"
	"html/template"
	"io/fs"
	"net/http"
	"path"
	"strings"
	"sync"

	"github.com/gorilla/mux"

	"github.com/reprise-bot/reprise/internal/auth"
	"github.com/reprise-bot/reprise/store"
)

//go:embed static templates
var files embed.FS

// pages has a template for each file in templates/pages, by its bare name. Each has
// its own copy of the shared ones, some 300 KB, and so is parsed when it is first shown.
type pages map[string]func() *template.Template

func parsePages(functions template.FuncMap) pages {
	shared := template.Must(template.New("").Funcs(functions).ParseFS(files, "templates/*.html"))
	names, _ := fs.Glob(files, "templates/pages/*.html") // fails only on a bad pattern
	all := pages{}
	for _, name := range names {
		all[strings.TrimSuffix(path.Base(name), ".html")] = sync.OnceValue(func() *template.Template {
			return template.Must(template.Must(shared.Clone()).ParseFS(files, name))
		})
	}
	return all
}

// A page is what a handler wants shown.
type page struct {
	Template string
	Title    string
	Section  string // the entry of the navigation that it belongs to
	Events   string // the stream that keeps it up to date
	Status   int    // default 200
	View     any
}

// frame is what the layout needs around a page.
type frame struct {
	page
	Who     auth.Principal
	Notices notices
}

func (s *server) show(v *visit, p page) error {
	f := frame{page: p, Who: v.who}
	if v.who.Operator {
		f.Notices, _ = s.notices(v.Context()) // a page that says that the database is down must still be shown
	}
	var html bytes.Buffer
	if err := s.pages[p.Template]().ExecuteTemplate(&html, "layout", f); err != nil {
		return fmt.Errorf("rendering a page: %w", err)
	}
	v.w.Header().Set("Content-Type", "text/html; charset=utf-8")
	v.w.WriteHeader(max(p.Status, http.StatusOK))
	_, _ = html.WriteTo(v.w) // the browser may have gone
	return nil
}

// A problem is an error that is fit to show to the visitor.
type problem struct {
	Status        int
	Title, Advice string
}

func (p *problem) Error() string { return p.Title }

func (s *server) fail(v *visit, err error) {
	p, known := errors.AsType[*problem](err)
	switch {
	case known:
	case errors.Is(err, store.ErrNotFound):
		p = &problem{http.StatusNotFound, "Nothing here", "This page does not exist, or it belongs to a repository where you have no write access."}
	case errors.Is(err, auth.ErrUnauthenticated):
		p = &problem{http.StatusUnauthorized, "You are signed out", "Sign in again to carry on."}
	case errors.Is(err, auth.ErrTooManyAttempts):
		p = &problem{http.StatusTooManyRequests, "Too many wrong tokens", tooManyAttempts}
	case errors.Is(err, auth.ErrCSRF):
		p = &problem{http.StatusForbidden, "That came from another site", "Open the dashboard and try again from there."}
	default:
		if v.Context().Err() == nil {
			s.Log.Error("serving a page", "path", v.URL.Path, "error", err)
		}
		p = &problem{http.StatusServiceUnavailable, "Something went wrong", "Try again in a moment. The server's log has the cause."}
	}
	if err := s.show(v, page{Template: "problem", Title: p.Title, Status: p.Status, View: p}); err != nil {
		http.Error(v.w, p.Title, p.Status)
	}
}

func assets() http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Cache-Control", "public, max-age=31536000, immutable")
		http.ServeFileFS(w, r, files, "static/"+mux.Vars(r)["file"])
	})
}

// assetURLs gives each static file an address that changes with its content.
func assetURLs() map[string]string {
	urls := map[string]string{}
	entries, _ := files.ReadDir("static") // embedded, so neither read can fail
	for _, entry := range entries {
		data, _ := files.ReadFile("static/" + entry.Name())
		sum := sha256.Sum256(data)
		urls[entry.Name()] = "/static/" + entry.Name() + "?v=" + hex.EncodeToString(sum[:4])
	}
	return urls
}
