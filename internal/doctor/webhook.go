package doctor

import (
	"context"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/reprise-bot/reprise/internal/github"
)

func (e *exam) webhook(ctx context.Context, registration github.App, secret string) {
	const check = "webhook"
	cfg := e.Config
	if cfg.PublicURL == "" && cfg.GitHub.PollInterval > 0 {
		e.ok(check, "there is no public_url, so GitHub is polled every %s", cfg.GitHub.PollInterval)
		return
	}
	if address, err := url.Parse(cfg.PublicURL); err == nil && !e.github.CanReach(address) {
		e.report(check, Fault, "GitHub cannot send webhooks to "+cfg.PublicURL, "set public_url to an address that GitHub can reach, or remove it to use polling")
		return
	}
	hook, err := e.github.HookConfig(ctx)
	want := cfg.PublicURL + "/webhook"
	switch {
	case err != nil:
		e.report(check, Fault, err.Error(), networkFix)
	case cfg.PublicURL == "" && hook.URL == "":
		e.report(check, Fault, "the App has no webhook and polling is off, so nothing arrives", "set public_url, or github.poll_interval")
	case cfg.PublicURL != "" && !strings.EqualFold(hook.URL, want):
		e.report(check, Fault, fmt.Sprintf("the App's webhook URL is %q", hook.URL), "make the webhook active, with the URL "+want+", in the App's settings on GitHub")
	case secret == "":
		e.report(check, Fault, "there is no webhook secret, so every delivery is refused", "set github.webhook_secret, and the same secret in the App's settings on GitHub")
	default:
		e.lastDelivery(ctx, hook.URL)
	}
	e.events(registration)
}

// lastDelivery is the only way to learn whether GitHub reaches us and has our secret.
func (e *exam) lastDelivery(ctx context.Context, address string) {
	const check = "webhook"
	deliveries, _, err := e.github.Deliveries(ctx, "")
	switch {
	case err != nil:
		e.report(check, Hint, err.Error(), networkFix)
	case len(deliveries) == 0:
		e.ok(check, "%s, with no deliveries lately", address)
	case deliveries[0].StatusCode == http.StatusUnauthorized:
		e.report(check, Fault, "the last delivery was refused for its signature",
			"make github.webhook_secret and the App's webhook secret the same, then redeliver it under Advanced in the App's settings")
	case deliveries[0].StatusCode/100 != 2:
		e.report(check, Hint, "the last delivery failed: "+deliveries[0].Status, "check that bot serve is running and that "+address+" reaches it from outside")
	default:
		e.ok(check, "%s took the last delivery", address)
	}
}

func (e *exam) events(registration github.App) {
	const check = "events"
	sent := func(event string) bool { return slices.Contains(registration.Events, event) }
	missing := slices.DeleteFunc(github.NeededEvents(), sent)
	if len(missing) > 0 {
		e.report(check, Fault, "the App is not sent "+strings.Join(missing, ", "), "subscribe under Permissions & events in the App's settings on GitHub")
		return
	}
	e.ok(check, "the App is sent all that it needs")
	if missing := slices.DeleteFunc(github.OptionalEvents(), sent); len(missing) > 0 {
		e.report(check, Hint, "the App is not sent "+strings.Join(missing, ", "), "subscribe under Permissions & events in the App's settings on GitHub")
	}
}
