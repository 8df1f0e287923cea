package doctor

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/reprise-bot/reprise/internal/github"
)

// Leases are compared across nodes' clocks, and GitHub refuses the App's
// signature from a clock that is further out.
const (
	noticeableSkew = 5 * time.Second
	harmfulSkew    = 30 * time.Second
)

const (
	keyFix     = "set github.app_id to the App's id, and github.private_key_file to a private key from its settings page"
	networkFix = "check github.api_url and this machine's network, then try again"
)

func (e *exam) githubApp(ctx context.Context) {
	const check = "app key"
	credentials, secret, err := e.Credentials(e.Config)
	if err == nil && credentials.AppID == 0 {
		e.report(check, Hint, "no GitHub App is set up, so only local boards work", e.inSetup("create one"))
		for _, check := range []string{"permissions", "webhook", "clock"} {
			e.report(check, Skipped, "it needs a GitHub App", "")
		}
		return
	}
	var client *github.Client
	if err == nil {
		client, err = github.New(github.Options{Credentials: credentials, APIURL: e.Config.GitHub.APIURL, WebURL: e.Config.GitHub.WebURL})
	}
	if err != nil {
		e.report(check, Fault, err.Error(), keyFix)
		return
	}
	asked := time.Now()
	registration, err := client.App(ctx)
	defer e.clock(registration.ServerTime, asked, time.Now())
	if err != nil {
		fix := keyFix
		switch _, limited := github.WaitUntil(err); {
		case limited || registration.ServerTime.IsZero():
			fix = networkFix
		case github.IsNotFound(err):
			fix = "check github.api_url; if the App has been deleted, " + e.inSetup("start again")
		}
		e.report(check, Fault, err.Error(), fix)
		return
	}
	e.github = client
	e.ok(check, "GitHub knows it as %s (App %d)", registration.Slug, registration.ID)
	if credentials.ClientID == "" || credentials.ClientSecret == "" {
		e.report("sign-in", Hint, "only the operator can sign in to the dashboard", "set github.client_id and github.client_secret")
	}
	e.permissions(registration)
	e.installations(ctx, registration)
	e.webhook(ctx, registration, secret)
}

// inSetup does not mention the link that bot serve prints, which works only once.
func (e *exam) inSetup(action string) string {
	return fmt.Sprintf("%s at %s/setup while bot serve runs, signing in with the admin token from %s", action, cmp.Or(e.Config.PublicURL, "http://"+e.Config.Listen), e.AdminTokenPlace)
}

// clock compares ours with GitHub's, which was read between asked and answered
// and is cut to whole seconds.
func (e *exam) clock(theirs, asked, answered time.Time) {
	const check, fix = "clock", "turn on time synchronisation, for example with: timedatectl set-ntp true"
	if theirs.IsZero() {
		e.report(check, Skipped, "GitHub did not tell its time", "")
		return
	}
	skew, way := asked.Sub(theirs.Add(time.Second)), "ahead of"
	if skew < 0 {
		skew, way = theirs.Sub(answered), "behind"
	}
	detail := fmt.Sprintf("%s %s GitHub's", skew.Round(time.Second), way)
	switch {
	case skew >= harmfulSkew:
		e.report(check, Fault, detail, fix)
	case skew >= noticeableSkew:
		e.report(check, Hint, detail, fix)
	default:
		e.ok(check, "agrees with GitHub's")
	}
}

func (e *exam) permissions(registration github.App) {
	const check = "permissions"
	if missing := github.Lacking(registration.Permissions, github.NeededPermissions()); missing != "" {
		e.report(check, Fault, "the App lacks "+missing, "grant it under Permissions & events in the App's settings on GitHub")
		return
	}
	e.ok(check, "the App has all that it needs")
	if missing := lackingOptional(registration.Permissions, github.OptionalPermissions()); missing != "" {
		e.report(check, Hint, "the App lacks "+missing, "grant it under Permissions & events in the App's settings on GitHub")
	}
}

// lackingOptional lists the wanted permissions that are not granted, with what each is for.
func lackingOptional(granted, wanted map[string]string) string {
	var missing []string
	for _, name := range slices.Sorted(maps.Keys(wanted)) {
		if lack := github.Lacking(granted, map[string]string{name: wanted[name]}); lack != "" {
			missing = append(missing, lack+" (for "+github.OptionalUse(name)+")")
		}
	}
	return strings.Join(missing, ", ")
}

func (e *exam) installations(ctx context.Context, registration github.App) {
	const check = "installations"
	installations, err := e.github.Installations(ctx)
	if err != nil {
		e.report(check, Fault, err.Error(), networkFix)
		return
	}
	// An account can accept only what the App asks for.
	asked, optional := github.NeededPermissions(), github.OptionalPermissions()
	unasked := func(name, level string) bool {
		return github.Lacking(registration.Permissions, map[string]string{name: level}) != ""
	}
	maps.DeleteFunc(asked, unasked)
	maps.DeleteFunc(optional, unasked)
	before := len(e.findings)
	for _, installation := range installations {
		account, declined := installation.Account.Login, lackingOptional(installation.Permissions, optional)
		switch missing := github.Lacking(installation.Permissions, asked); {
		case !e.github.Serves(account, e.Config.GitHub.AllowedAccounts):
			e.report(check, Hint, account+" has installed the App, and is ignored", "add it to github.allowed_accounts if it should be served")
		case !installation.SuspendedAt.IsZero():
			e.report(check, Fault, "the App is suspended on "+account, "lift the suspension at "+installation.HTMLURL)
		case missing != "":
			e.report(check, Fault, account+" has not accepted "+missing, "have an owner accept the new permissions at "+installation.HTMLURL)
		case declined != "":
			e.report(check, Hint, account+" has not accepted "+declined, "have an owner accept the new permissions at "+installation.HTMLURL)
		}
	}
	switch {
	case len(installations) == 0:
		e.report(check, Hint, "the App is installed nowhere", "install it at "+registration.InstallURL())
	case len(e.findings) == before:
		e.ok(check, "%d, all in order", len(installations))
	}
}
