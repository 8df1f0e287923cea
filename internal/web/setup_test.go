package web_test

import (
	"fmt"
	"html"
	"net/http"
	"net/url"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/reprise-bot/reprise/config"
	"github.com/reprise-bot/reprise/internal/githubsim"
	"github.com/reprise-bot/reprise/resume"
	"github.com/reprise-bot/reprise/store"
)

func (r reply) attribute(before string) string {
	return html.UnescapeString(regexp.MustCompile(before + `="([^"]*)"`).FindStringSubmatch(r.body)[1])
}

// beginApp fills in the first step, and returns the address at which GitHub creates the App.
func (v *visitor) beginApp(name string) string {
	page := v.post("/setup/app", url.Values{"name": {name}, "owner": {"organisation"}, "organisation": {"acme"}}).is(v.t, http.StatusOK)
	_, query, _ := strings.Cut(page.attribute("action"), "?")
	return v.github.WebURL + "settings/apps/create?org=acme&" + query + "&manifest=" + url.QueryEscape(page.attribute(`name="manifest" value`))
}

func TestSetUpInTwoTabs(t *testing.T) {
	s := newSite(t, false)
	v := s.operator()
	first, second := v.beginApp("First"), v.beginApp("Second")
	v.get(first).is(t, http.StatusOK, "First is installed on")
	v.get(second).is(t, http.StatusConflict, "<b>Second</b> is left on GitHub", "organizations/acme/settings/apps")
	v.post("/setup/again", url.Values{"app": {"424242"}}).is(t, http.StatusConflict, "This App is in use")

	// Signing in as a member does not cost the operator the page that they were going to.
	v.throughGitHub("/signin/github", "alice")
	page := v.get("/setup?step=1").is(t, http.StatusForbidden, "needs the admin token")
	v.post("/signin", url.Values{"token": {adminToken}, "next": {page.attribute(`name="next" value`)}}).is(t, http.StatusOK, "is installed on")
}

func TestAFailedHandOverSaysWhetherToReload(t *testing.T) {
	s := newSite(t, false)
	v := s.operator()
	s.github.Inject(githubsim.Fault{Path: "/conversions", AfterApply: true})
	page := v.get(v.beginApp("Lost")).is(t, http.StatusBadGateway, "Reload this page")
	v.get(page.url.String()).is(t, http.StatusGone, "Start again", "<b>Lost</b> is left on GitHub").lacks(t, "Reload")

	s.github.Inject(githubsim.Fault{Path: "/conversions"})
	page = v.get(v.beginApp("Kept")).is(t, http.StatusBadGateway)
	for range 2 {
		v.get(page.url.String()).is(t, http.StatusOK, "Kept is installed on")
	}
}

func TestSetUpIsGreenOnlyWhereTheAppWorks(t *testing.T) {
	s := newSite(t, true, func(cfg *config.Config) { cfg.GitHub.AllowedAccounts = []string{"acme"} })
	must(s.github.AddRepo("stranger/app", githubsim.Files{"README.md": "app"}))
	s.shop.Suspend()
	v := s.operator()
	v.get("/setup").is(t, http.StatusOK, "suspended on <b>acme</b>", "<b>stranger</b> has installed it, but").lacks(t, "note green")
	v.get("/boards").is(t, http.StatusOK, "not at work on any repository", "No boards yet")

	s.shop.Unsuspend()
	s.ahead.Add(int64(time.Minute))
	v.get("/boards").is(t, http.StatusOK, "acme/shop", "acme/blog", "You have not chosen how boards resume").lacks(t, "stranger")
	v.get("/setup").is(t, http.StatusOK, "<b>acme</b>, for 2 repositories", `value="auto" checked`, "give <b>Command</b> mode")
	v.post("/setup/defaults", url.Values{"resume_mode": {"auto"}}).is(t, http.StatusOK).lacks(t, "Finish setting up")

	s.shop.Decline("contents")
	v.get("/setup").is(t, http.StatusOK, "lacks <code>contents: write</code>").lacks(t, "note green")

	s.github.Inject(githubsim.Fault{Path: "/app", Times: githubsim.Always})
	v.get("/setup").is(t, http.StatusBadGateway).lacks(t, "Start again")
}

func TestSetUpChoosesAnAllowlistWhereItCanBeEnforced(t *testing.T) {
	s := newSite(t, true)
	v := s.operator()
	confinedBy := func(sandbox string) {
		check(s.store.Update(t.Context(), func(tx *store.Tx) error { return tx.SeeNode(t.Context(), store.Node{Name: "one", Sandbox: sandbox}) }))
	}
	confinedBy("none")
	v.get("/setup").is(t, http.StatusOK).lacks(t, `name="allowlist"`)
	confinedBy("bubblewrap")
	v.get("/setup").is(t, http.StatusOK, `name="allowlist" checked`)
	v.post("/setup/defaults", url.Values{"resume_mode": {"auto"}, "allowlist": {"on"}}).is(t, http.StatusOK)
	v.get("/boards")
	settings := fmt.Sprintf("/boards/%d/settings", s.shop.ID)
	v.get(settings).is(t, http.StatusOK, "Allowed hosts", "None yet")
	v.post("/setup/defaults", url.Values{"resume_mode": {"auto"}}).is(t, http.StatusOK)
	v.get(settings).is(t, http.StatusOK, "Agents can connect anywhere")
	v.get("/setup").is(t, http.StatusOK, `name="allowlist">`)
}

func TestSetUpKeepsTheOperatorsOwnDefaults(t *testing.T) {
	s := newSite(t, true, func(cfg *config.Config) { cfg.BoardDefaults.Mode, cfg.GitHub.AppID = resume.Manual, 424242 })
	v := s.operator()
	v.get("/setup").is(t, http.StatusOK, `value="manual" checked`, "give <b>Manual</b> mode").lacks(t, `name="follow_up" checked`)
	v.get("/").lacks(t, "Finish setting up")

	s.github.DeleteApp()
	v.get("/setup").is(t, http.StatusOK, "no longer accepts", "The settings name this App").lacks(t, "start-again")
	v.post("/setup/again", url.Values{"app": {"424242"}}).is(t, http.StatusConflict)
}
