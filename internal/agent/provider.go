package agent

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/reprise-bot/reprise/internal/provider"
	"github.com/reprise-bot/reprise/internal/redact"
)

// ProviderSpec is a provider as the settings describe one, for a program whose own we do not know.
type ProviderSpec struct {
	API, URL string
	// KeyFrom is the server's variable with the key. URLIn and KeyIn are the program's.
	KeyFrom, URLIn, KeyIn string
}

// route is a provider, and how the program is told to call another address in its place.
type route struct {
	provider.Provider
	point func(env environment, address, token string)
}

// Routes are an agent's ways to its models.
type Routes []route

// Providers lists where they lead.
func (r Routes) Providers() (providers []provider.Provider) {
	for _, route := range r {
		providers = append(providers, route.Provider)
	}
	return providers
}

// Routes finds the providers that the agent would call with these further variables.
// Its error says why the calls cannot go through a gateway.
func (a *Agent) Routes(extraEnv []string) (Routes, error) {
	env := a.inheritedEnv()
	maps.Copy(env, parseEnvironment(extraEnv))
	switch cloud := a.cloudLogin(env); {
	case a.spec.Provider.API != "":
		p := a.spec.Provider
		return simpleRoute(provider.API(p.API), p.URL, env[p.KeyIn], p.URLIn, p.KeyIn)
	case a.spec.LoginFile != "":
		return nil, errors.New("it logs in with a file")
	case cloud != "":
		return nil, errors.New("it uses " + cloud)
	case usualRoutes[a.spec.Kind] == nil:
		return nil, fmt.Errorf("agents.%s.provider does not say which provider it calls", a.spec.Name)
	}
	return usualRoutes[a.spec.Kind](a.spec, env)
}

var (
	usualRoutes = map[string]func(Spec, environment) (Routes, error){Claude: claudeRoutes, Codex: codexRoutes, OpenCode: openCodeRoutes, Gemini: geminiRoutes}

	errNoKey = errors.New("it has no key that Reprise knows")
)

func newProvider(name string, api provider.API, base, key string) (provider.Provider, error) {
	address, err := url.Parse(strings.TrimSpace(base))
	if err != nil || address.Host == "" || address.Scheme != "http" && address.Scheme != "https" {
		return provider.Provider{}, errors.New("its provider's address is not an http or https URL")
	}
	return provider.Provider{Name: name, API: api, URL: address, Key: strings.TrimSpace(key)}, nil
}

// simpleRoute is for a program that takes its provider's address and its key from variables.
func simpleRoute(api provider.API, base, key, urlIn string, keysIn ...string) (Routes, error) {
	p, err := newProvider(string(api), api, base, key)
	if err != nil {
		return nil, err
	}
	return Routes{{p, func(env environment, address, token string) {
		env[urlIn] = address
		for _, name := range keysIn {
			env[name] = token
		}
	}}}, nil
}

// claudeRoutes leaves the choice between several credentials to the program: each has its own header.
func claudeRoutes(_ Spec, env environment) (Routes, error) {
	const base, key, token, login = "ANTHROPIC_BASE_URL", "ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN", "CLAUDE_CODE_OAUTH_TOKEN"
	given := slices.Collect(maps.Keys(env.only(key, token, login)))
	switch {
	case len(given) == 0:
		return nil, errNoKey
	case env["CLAUDE_CODE_CLIENT_CERT"] != "":
		return nil, errors.New("it logs in with a client certificate")
	}
	routes, err := simpleRoute(provider.Anthropic, cmp.Or(env[base], "https://api.anthropic.com"), cmp.Or(env[key], env[token], env[login]), base, given...)
	if err == nil {
		routes[0].Bearer = strings.TrimSpace(cmp.Or(env[token], env[login]))
	}
	return routes, err
}

var codexOwnProvider = regexp.MustCompile(`model_provider|_base_url|^(--oss|--profile|-p$)`)

func codexRoutes(spec Spec, env environment) (Routes, error) {
	const base = "OPENAI_BASE_URL"
	key := cmp.Or(env["CODEX_API_KEY"], env["OPENAI_API_KEY"])
	switch {
	case slices.ContainsFunc(spec.Args, codexOwnProvider.MatchString):
		return nil, errors.New("its args choose a provider")
	case key == "" && env[base] == "":
		return nil, errNoKey
	}
	return simpleRoute(provider.OpenAI, cmp.Or(env[base], "https://api.openai.com/v1"), key, base, "CODEX_API_KEY")
}

func geminiRoutes(_ Spec, env environment) (Routes, error) {
	const base, key = "GOOGLE_GEMINI_BASE_URL", "GEMINI_API_KEY"
	switch {
	case env[key] == "" && env["GOOGLE_API_KEY"] != "":
		return nil, errors.New("it uses Vertex AI")
	case env[key] == "":
		return nil, errNoKey
	}
	return simpleRoute(provider.Gemini, cmp.Or(env[base], "https://generativelanguage.googleapis.com"), env[key], base, key)
}

// Through returns the agent as it runs behind a gateway, which serves each provider at the address
// that at gives. None of its commands has the keys: it holds the token in their place.
func (a *Agent) Through(routes Routes, at func(provider.Provider) string, token string) *Agent {
	behind := *a
	behind.withhold = func(env environment) {
		for _, name := range a.keys {
			delete(env, name)
		}
		for _, route := range routes {
			for name, value := range env { // the operator may have passed a key under more names
				for _, key := range []string{route.Key, route.Bearer} {
					if len(key) >= redact.MinLength {
						value = strings.ReplaceAll(value, key, token)
					}
				}
				env[name] = value
			}
			route.point(env, at(route.Provider), token)
		}
	}
	return &behind
}

// Offline returns the agent with its provider's own web tools switched off.
func (a *Agent) Offline() *Agent {
	offline := *a
	offline.offline = true
	return &offline
}

// Exposed names the credentials that the agent's shell can read.
func (a *Agent) Exposed() (names []string) {
	env := a.inheritedEnv()
	if a.withhold != nil {
		a.withhold(env)
	}
	secrets := a.Secrets()
	for _, name := range slices.Sorted(maps.Keys(env)) {
		if slices.ContainsFunc(secrets, func(secret string) bool { return strings.Contains(env[name], secret) }) {
			names = append(names, name)
		}
	}
	if cloud := a.cloudLogin(env); cloud != "" {
		names = append(names, "its credentials for "+cloud)
	}
	if a.spec.LoginFile != "" {
		names = append(names, "a copy of "+a.spec.LoginFile)
	}
	return names
}
