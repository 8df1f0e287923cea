package agent

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/reprise-bot/reprise/internal/provider"
)

// openCodeProvider is an entry under provider in OpenCode's settings.
type openCodeProvider struct {
	Package string   `json:"npm"`
	API     string   `json:"api"`
	Env     []string `json:"env"`
	Options struct {
		BaseURL string `json:"baseURL"`
		Key     string `json:"apiKey"`
	} `json:"options"`
	Models map[string]struct {
		ID   string `json:"id"`
		Cost struct {
			Input      float64 `json:"input"`
			Output     float64 `json:"output"`
			CacheRead  float64 `json:"cache_read"`
			CacheWrite float64 `json:"cache_write"`
		} `json:"cost"`
	} `json:"models"`
}

// openCodeOwn are the providers that OpenCode finds by their key variables.
var openCodeOwn = map[string]struct {
	api                 provider.API // empty: it speaks several
	key, urlFrom, usual string
}{
	"anthropic":  {provider.Anthropic, "ANTHROPIC_API_KEY", "ANTHROPIC_BASE_URL", "https://api.anthropic.com/v1"},
	"openai":     {provider.OpenAI, "OPENAI_API_KEY", "OPENAI_BASE_URL", "https://api.openai.com/v1"},
	"google":     {provider.Gemini, "GOOGLE_GENERATIVE_AI_API_KEY", "", "https://generativelanguage.googleapis.com/v1beta"},
	"openrouter": {provider.OpenAI, "OPENROUTER_API_KEY", "", "https://openrouter.ai/api/v1"},
	"opencode":   {key: "OPENCODE_API_KEY"},
}

var (
	openCodePackages = map[string]provider.API{
		"@ai-sdk/anthropic": provider.Anthropic, "@ai-sdk/google": provider.Gemini,
		"@ai-sdk/openai": provider.OpenAI, "@ai-sdk/openai-compatible": provider.OpenAI, "@openrouter/ai-sdk-provider": provider.OpenAI,
	}
	openCodeVariable = regexp.MustCompile(`\{env:([^}]+)\}`)
)

// openCodeRoutes needs to know the provider of the chosen model, or with no choice all that are set up.
func openCodeRoutes(spec Spec, env environment) (routes Routes, _ error) {
	var settings struct {
		Model     string                      `json:"model"`
		Providers map[string]openCodeProvider `json:"provider"`
	}
	own := cmp.Or(strings.TrimSpace(env[openCodeSettings]), "{}")
	if !decode([]byte(own), &settings) || env["OPENCODE_CONFIG"]+env["OPENCODE_CONFIG_DIR"] != "" {
		return nil, errors.New("it has settings that Reprise cannot read")
	}
	names := slices.Collect(maps.Keys(settings.Providers))
	for name, p := range openCodeOwn {
		if env[p.key] != "" {
			names = append(names, name)
		}
	}
	chosen, _, _ := strings.Cut(cmp.Or(modelIn(spec.Args), spec.Model, env.expand(settings.Model)), "/")
	if chosen != "" {
		names = append(names, chosen)
	}
	slices.Sort(names)
	for _, name := range slices.Compact(names) {
		route, err := settings.Providers[name].route(name, env)
		if err == nil {
			routes = append(routes, route)
		} else if chosen == "" || chosen == name {
			return nil, err
		}
	}
	if len(routes) == 0 {
		return nil, errNoKey
	}
	return routes, nil
}

func modelIn(args []string) (model string) {
	for i, arg := range args {
		if value, ok := strings.CutPrefix(arg, "--model="); ok {
			model = value
		} else if i > 0 && (args[i-1] == "--model" || args[i-1] == "-m") {
			model = arg
		}
	}
	return model
}

// expand fills in OpenCode's {env:NAME}.
func (e environment) expand(text string) string {
	return openCodeVariable.ReplaceAllStringFunc(text, func(match string) string { return e[match[len("{env:"):len(match)-1]] })
}

func (p openCodeProvider) route(name string, env environment) (route, error) {
	own := openCodeOwn[name]
	api, base := own.api, cmp.Or(env.expand(p.Options.BaseURL), env.expand(p.API), env[own.urlFrom], own.usual)
	if p.Package != "" {
		api = openCodePackages[p.Package]
	}
	key := env.expand(p.Options.Key)
	for _, variable := range append(p.Env, own.key) {
		key = cmp.Or(key, env[variable])
	}
	switch {
	case api == "" || base == "" || strings.Contains(base+key, "{file:"):
		return route{}, fmt.Errorf("its provider %q is not one that Reprise knows", name)
	case key == "" && base == own.usual:
		return route{}, errNoKey
	}
	found, err := newProvider(name, api, base, key)
	found.Prices = map[string]provider.Price{}
	for model, m := range p.Models {
		if c := m.Cost; c.Input+c.Output > 0 {
			found.Prices[cmp.Or(m.ID, model)] = provider.Price{Input: c.Input, Output: c.Output, CacheRead: c.CacheRead, CacheWrite: c.CacheWrite}
		}
	}
	return route{found, func(env environment, address, token string) {
		for option, value := range map[string]string{"baseURL": address, "apiKey": token} {
			text, _ := json.Marshal(value)
			if merged, err := setField([]byte(env[openCodeSettings]), text, "provider", name, "options", option); err == nil { // else OpenCode refuses them too
				env[openCodeSettings] = string(merged)
			}
		}
	}}, err
}
