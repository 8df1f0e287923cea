package github_test

import (
	"bytes"
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"testing"

	"github.com/getkin/kin-openapi/openapi3"
	"github.com/getkin/kin-openapi/openapi3filter"
	"github.com/getkin/kin-openapi/routers"
	"github.com/gorilla/mux"

	"github.com/reprise-bot/reprise/internal/github"
	"github.com/reprise-bot/reprise/internal/githubsim"
	"github.com/reprise-bot/reprise/internal/testenv"
)

// operations lists all that the client calls, fixed paths before those that could match them too.
var operations = strings.Split(strings.ReplaceAll(`GET /app
GET /app/hook/config
GET /app/hook/deliveries
GET /app/hook/deliveries/{delivery_id}
GET /app/installations
GET /app/installations/{installation_id}
POST /app/installations/{installation_id}/access_tokens
POST /app-manifests/{code}/conversions
GET /installation/repositories
GET /users/{username}
GET /user
GET /user/installations
GET /user/installations/{installation_id}/repositories
GET /user/{account_id}
GET ~
GET ~/collaborators/{username}/permission
GET ~/contents/{path}
GET ~/check-runs/{check_run_id}/annotations
GET ~/commits/{ref}/check-runs
GET ~/commits/{ref}/status
GET ~/actions/jobs/{job_id}
GET ~/actions/jobs/{job_id}/logs
GET /search/issues
GET ~/installation
POST ~/git/commits
GET ~/git/ref/{ref}
DELETE ~/git/refs/{ref}
GET ~/rules/branches/{branch}
GET ~/labels
POST ~/labels
GET ~/issues
POST ~/issues
GET ~/issues/events
GET ~/issues/comments
GET ~/issues/comments/{comment_id}
PATCH ~/issues/comments/{comment_id}
POST ~/issues/comments/{comment_id}/reactions
GET ~/issues/{issue_number}
PATCH ~/issues/{issue_number}
GET ~/issues/{issue_number}/comments
POST ~/issues/{issue_number}/comments
GET ~/issues/{issue_number}/labels
POST ~/issues/{issue_number}/labels
DELETE ~/issues/{issue_number}/labels/{name}
GET ~/pulls
POST ~/pulls
GET ~/pulls/comments
GET ~/pulls/comments/{comment_id}
PATCH ~/pulls/comments/{comment_id}
POST ~/pulls/comments/{comment_id}/reactions
GET ~/pulls/{pull_number}
PATCH ~/pulls/{pull_number}
POST ~/pulls/{pull_number}/requested_reviewers
GET ~/pulls/{pull_number}/comments
POST ~/pulls/{pull_number}/comments/{comment_id}/replies
GET ~/pulls/{pull_number}/reviews
POST ~/pulls/{pull_number}/reviews
GET ~/pulls/{pull_number}/reviews/{review_id}`, "~", "/repos/{owner}/{repo}"), "\n")

func TestTrafficMatchesGitHubsDescription(t *testing.T) {
	doc := loadDescription(t)
	var succeeded sync.Map
	t.Cleanup(func() {
		for _, operation := range operations {
			if _, ok := succeeded.Load(operation); !ok {
				t.Errorf("no scenario saw %s succeed", operation)
			}
		}
	})
	for name, scenario := range scenarios {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, githubsim.Options{MaxPageSize: 2}, github.Options{})
			proxy := httptest.NewServer(checkingProxy(t, doc, w.sim.APIURL, &succeeded))
			defer proxy.Close()
			app := w.sim.App
			w.Client = must(github.New(github.Options{
				APIURL: proxy.URL, WebURL: w.sim.WebURL,
				Credentials: github.Credentials{AppID: app.ID, PrivateKey: app.PrivateKey, ClientID: app.ClientID, ClientSecret: app.ClientSecret},
			}))
			scenario(t, w)
		})
	}
}

func checkingProxy(t *testing.T, doc *openapi3.T, target string, succeeded *sync.Map) http.Handler {
	router := mux.NewRouter().UseEncodedPath()
	router.NotFoundHandler = http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) { t.Errorf("unlisted call: %s %s", r.Method, r.URL) })
	router.MethodNotAllowedHandler = router.NotFoundHandler
	for _, operation := range operations {
		method, path, _ := strings.Cut(operation, " ")
		item := doc.Paths.Value(path)
		route := &routers.Route{Spec: doc, Path: path, PathItem: item, Method: method, Operation: item.GetOperation(method)}
		slashed := strings.Replace(path, "/{ref}", "/{ref:.+}", 1) // the description marks it x-multi-segment
		router.Methods(method).Path(slashed).HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			input := &openapi3filter.RequestValidationInput{
				Request: r, PathParams: mux.Vars(r), Route: route, Options: &openapi3filter.Options{SkipSettingDefaults: true},
			}
			if err := openapi3filter.ValidateRequest(r.Context(), input); err != nil {
				t.Errorf("request %s: %.600s", operation, err)
			}
			for name := range r.URL.Query() {
				if route.Operation.Parameters.GetByInAndName("query", name) == nil {
					t.Errorf("request %s: unknown parameter %s", operation, name)
				}
			}
			proxy := httputil.NewSingleHostReverseProxy(must(url.Parse(target)))
			proxy.ModifyResponse = func(resp *http.Response) error {
				body, err := io.ReadAll(resp.Body)
				resp.Body = io.NopCloser(bytes.NewReader(body))
				success := resp.StatusCode < http.StatusMultipleChoices || resp.StatusCode == http.StatusFound
				output := &openapi3filter.ResponseValidationInput{
					RequestValidationInput: input, Status: resp.StatusCode, Header: resp.Header,
					Options: &openapi3filter.Options{IncludeResponseStatus: success}, // the description omits many refusals
				}
				if err := openapi3filter.ValidateResponse(r.Context(), output.SetBodyBytes(body)); err != nil {
					t.Errorf("reply %d to %s: %.600s", resp.StatusCode, operation, err)
				}
				if success {
					succeeded.Store(operation, true)
				}
				return err
			}
			proxy.ServeHTTP(w, r)
		})
	}
	return router
}

// loadDescription keeps only our operations and what they refer to, as resolving all 13 MB is slow.
func loadDescription(t *testing.T) *openapi3.T {
	type section = map[string]map[string]json.RawMessage
	var whole struct{ Paths, Components section }
	file := filepath.Join(testenv.NodePackage(t, "@octokit/openapi"), "generated", "api.github.com.json")
	check(json.Unmarshal(must(os.ReadFile(file)), &whole))

	paths, components := section{}, section{}
	reference := regexp.MustCompile(`"#/components/(\w+)/([^"/]+)`)
	var keep func(into, from section, group, name string)
	keep = func(into, from section, group, name string) {
		if into[group] == nil {
			into[group] = map[string]json.RawMessage{}
		}
		if into[group][name] == nil {
			into[group][name] = from[group][name]
			for _, match := range reference.FindAllSubmatch(from[group][name], -1) {
				keep(components, whole.Components, string(match[1]), string(match[2]))
			}
		}
	}
	for _, operation := range operations {
		method, path, _ := strings.Cut(operation, " ")
		keep(paths, whole.Paths, path, strings.ToLower(method))
	}
	// In this one listing the description makes an account both a user and an
	// enterprise. Everywhere else it is one or the other.
	listing := paths["/app/installations"]
	listing["get"] = bytes.Replace(listing["get"], []byte(`"allOf"`), []byte(`"anyOf"`), 1)
	return must(openapi3.NewLoader().LoadFromData(must(json.Marshal(map[string]any{"openapi": "3.0.3", "paths": paths, "components": components}))))
}
