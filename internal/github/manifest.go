package github

import (
	"context"
	"maps"
	"net/http"
	"net/netip"
	"net/url"
	"regexp"
	"slices"
	"strings"
)

// NeededPermissions returns the level that the App needs of each permission.
func NeededPermissions() map[string]string {
	return map[string]string{"metadata": "read", "contents": "write", "issues": "write", "pull_requests": "write", "checks": "read"}
}

// OptionalPermissions returns what a new App asks for besides. An installation
// may lack them, and then does without what [OptionalUse] says.
func OptionalPermissions() map[string]string {
	return map[string]string{"actions": "read", "statuses": "read"}
}

// OptionalUse says what an optional permission is for.
func OptionalUse(permission string) string {
	return map[string]string{"actions": "the logs of failed Actions jobs", "statuses": "commit statuses from other CI services"}[permission]
}

// Lacking lists the needed permissions that are not granted.
func Lacking(granted, needed map[string]string) string {
	levels := []string{"read", "write", "admin"}
	var missing []string
	for _, name := range slices.Sorted(maps.Keys(needed)) {
		if slices.Index(levels, granted[name]) < slices.Index(levels, needed[name]) {
			missing = append(missing, name+": "+needed[name])
		}
	}
	return strings.Join(missing, ", ")
}

// OptionalEvents returns the events that go with [OptionalPermissions].
func OptionalEvents() []string { return []string{"status"} }

// NeededEvents returns the events that the App must subscribe to. Those about
// installations are sent to every App.
func NeededEvents() []string {
	return []string{"issues", "issue_comment", "pull_request", "pull_request_review", "pull_request_review_comment", "check_run", "repository"}
}

// CanReach reports whether GitHub could deliver webhooks to an address, as far as that alone tells.
func (c *Client) CanReach(address *url.URL) bool {
	host, own := strings.TrimSuffix(strings.ToLower(address.Hostname()), "."), c.webURL.Hostname()
	if host == "localhost" || strings.HasSuffix(host, ".localhost") {
		return false
	}
	hosted := own == "github.com" || strings.HasSuffix(own, ".ghe.com") // Enterprise Server may share a network with us
	ip, err := netip.ParseAddr(host)
	if err != nil {
		return !hosted || !privateName.MatchString(host)
	}
	ip = ip.Unmap()
	return host == own || ip.IsGlobalUnicast() && (!hosted || !ip.IsPrivate() && !sharedAddresses.Contains(ip))
}

var (
	privateName     = regexp.MustCompile(`^[^.]*$|\.(local|internal|lan|home\.arpa)$`)
	sharedAddresses = netip.MustParsePrefix("100.64.0.0/10") // of carriers' networks and VPNs such as Tailscale
)

// AppsURL returns the page that lists an organisation's Apps, or the person's own if org is "".
func (c *Client) AppsURL(org string) string {
	u := c.webURL
	if org != "" {
		u = u.JoinPath("organizations", url.PathEscape(org))
	}
	return u.JoinPath("settings/apps").String()
}

// ManifestURL returns where a browser posts a manifest to add an App to that list.
func (c *Client) ManifestURL(org, state string) string {
	return c.AppsURL(org) + "/new?" + url.Values{"state": {state}}.Encode()
}

// InstallURL returns the page on which people install the App.
func (a App) InstallURL() string { return a.HTMLURL + "/installations/new" }

// CreatedApp is a new App with its secrets, which GitHub shows only once.
type CreatedApp struct {
	App
	PEM           string `json:"pem"`
	ClientID      string `json:"client_id"`
	ClientSecret  string `json:"client_secret"`
	WebhookSecret string `json:"webhook_secret"` // "" if the App has no webhook

	Public bool `json:"-"` // as the manifest asked; GitHub's reply does not say
}

// Credentials returns what [Client.SetCredentials] needs to act as the new App.
func (a CreatedApp) Credentials() Credentials {
	credentials := Credentials{AppID: a.ID, PrivateKey: []byte(a.PEM), ClientID: a.ClientID, ClientSecret: a.ClientSecret}
	if a.Public { // anyone can install it, and would spend the operator's budget
		credentials.AllowedAccounts = []string{strings.ToLower(a.Owner.Login)}
	}
	return credentials
}

// ConvertManifest finishes the manifest flow. It needs no credentials.
func (c *Client) ConvertManifest(ctx context.Context, code string) (CreatedApp, error) {
	var created CreatedApp
	_, err := c.send(ctx, c.sdk(http.DefaultTransport), &throttle{},
		request{method: http.MethodPost, path: "app-manifests/" + url.PathEscape(code) + "/conversions", into: &created})
	if IsNotFound(err) {
		err = &PermanentError{Cause: NotFound, Reason: "the code has been used or is over an hour old"}
	}
	return created, during("creating the App from its manifest", err)
}
