package web

import (
	"maps"

	"github.com/reprise-bot/reprise/internal/github"
)

const (
	createdPath   = "/setup/created"
	installedPath = "/setup/installed"

	homePage = "https://github.com/reprise-bot/reprise"

	// noWebhookURL stands in an inactive webhook. The App is subscribed to its events
	// all the same, so that moving from polling to webhooks needs only an address and a secret.
	noWebhookURL = "https://example.com/webhook"
)

// A manifest describes the App that GitHub is to create.
type manifest struct {
	Name         string            `json:"name"`
	Description  string            `json:"description"`
	URL          string            `json:"url"`
	Public       bool              `json:"public"`
	Hook         manifestHook      `json:"hook_attributes"`
	RedirectURL  string            `json:"redirect_url"`
	SetupURL     string            `json:"setup_url"`
	CallbackURLs []string          `json:"callback_urls"`
	Permissions  map[string]string `json:"default_permissions"`
	Events       []string          `json:"default_events"`
}

type manifestHook struct {
	URL    string `json:"url"`
	Active bool   `json:"active"`
}

// newManifest describes an App for the server at base. The operator's browser
// comes back to origin, and webhooks go to the form's address unless that is empty.
func newManifest(form appForm, base, origin string) manifest {
	m := manifest{
		Name: form.Name, Public: form.Public, URL: homePage, Description: "Resumes a coding agent's session when you answer its question.",
		Hook:        manifestHook{URL: noWebhookURL},
		RedirectURL: origin + createdPath, SetupURL: base + installedPath, CallbackURLs: []string{base + callbackPath},
		Permissions: github.NeededPermissions(), Events: append(github.NeededEvents(), github.OptionalEvents()...),
	}
	maps.Copy(m.Permissions, github.OptionalPermissions())
	if hookBase := form.Address; hookBase != "" {
		m.Hook = manifestHook{URL: hookBase + "/webhook", Active: true}
		if hookBase != base {
			m.CallbackURLs = append(m.CallbackURLs, hookBase+callbackPath)
		}
	}
	return m
}
