// Package provider knows the model providers' APIs, as far as the gateway has to: their routes,
// what a request asks for (request.go), and what a reply says that it used (usage.go).
package provider

import (
	"encoding/json"
	"net/http"
	"net/url"
	"regexp"
	"strings"
)

// API is a wire format.
type API string

// The APIs, as settings spell them.
const (
	Anthropic API = "anthropic"
	OpenAI    API = "openai" // Responses and Chat Completions
	Gemini    API = "gemini"
)

// Provider is where an agent's model calls go.
type Provider struct {
	Name string // tells it from the agent's others
	API  API
	URL  *url.URL // the base, as the agent would be given it
	// Key takes the place of the run's token. Bearer, if set, does so in an Authorization header.
	Key, Bearer string
	// Prices holds those that the agent's own settings give, by model.
	Prices map[string]Price
}

const version = `(/v\d+(?:alpha|beta)?\d*)?`

var endsInVersion = regexp.MustCompile(version + `/*$`)

// Split cuts the base's path before its version, if it ends in one. The gateway's address
// keeps that ending, since programs add one where it is missing.
func (p Provider) Split() (root, version string) {
	match := endsInVersion.FindStringSubmatch(p.URL.Path)
	return strings.TrimSuffix(p.URL.Path, match[0]), match[1]
}

// Route is one of an API's routes that agents use.
type Route struct {
	API    API
	Billed bool
	Model  string // if the path names it
	chat   bool   // Chat Completions, whose streams tell their usage only if asked
}

const modelInPath = `([\w][\w.@-]*)`

var routes = []struct {
	Route
	pattern *regexp.Regexp
}{
	{Route{API: Anthropic, Billed: true}, route(`POST`, `/messages`)},
	{Route{API: Anthropic}, route(`POST`, `/messages/count_tokens`)},
	{Route{API: OpenAI, Billed: true}, route(`POST`, `/responses(?:/compact)?`)},
	{Route{API: OpenAI, Billed: true, chat: true}, route(`POST`, `/chat/completions`)},
	{Route{API: OpenAI}, route(`POST`, `/responses/input_tokens`)},
	{Route{API: Gemini, Billed: true}, route(`POST`, `/models/`+modelInPath+`:(?:generateContent|streamGenerateContent)`)},
	{Route{API: Gemini}, route(`POST`, `/models/`+modelInPath+`:countTokens`)},
	{Route{}, route(`GET`, `/models(?:/`+modelInPath+`)?`)},
}

func route(method, path string) *regexp.Regexp {
	return regexp.MustCompile(`^` + method + ` ` + version + path + `()$`)
}

// Route finds the route of a request, whose path starts at the provider's root.
func (a API) Route(method, path string) (_ Route, ok bool) {
	for _, r := range routes {
		if r.API != a && r.API != "" {
			continue
		}
		if match := r.pattern.FindStringSubmatch(method + " " + path); match != nil {
			r.API, r.Model = a, match[2]
			return r.Route, true
		}
	}
	return Route{}, false
}

// SpentStatus refuses a call for want of money, in a way that the API's programs do not retry.
func (a API) SpentStatus() int {
	if a == OpenAI {
		return http.StatusBadRequest
	}
	return http.StatusPaymentRequired
}

// Refuse answers with an error that each API's programs can read.
func Refuse(w http.ResponseWriter, status int, message string) {
	type detail struct {
		Type    string `json:"type"`
		Message string `json:"message"`
	}
	kind := "invalid_request_error"
	switch {
	case status == http.StatusPaymentRequired:
		kind = "billing_error"
	case status >= http.StatusInternalServerError:
		kind = "api_error"
	}
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(struct { // the caller may have gone
		Type  string `json:"type"`
		Error detail `json:"error"`
	}{"error", detail{kind, message}})
}
