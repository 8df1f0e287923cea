package web_test

import (
	"encoding/json"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"testing"
)

func TestEveryPageNeedsASignIn(t *testing.T) {
	s := newSite(t, true)
	task := s.addTask(s.shop, 1, "Secret plan")
	v := s.visitor()
	for _, path := range []string{"/", "/boards", "/boards/" + boardID(s.shop), "/tasks/" + task, "/runs/x", "/agents/questions/x", "/activity", "/account", "/setup"} {
		page := v.get(path).is(t, http.StatusOK, "Sign in to Reprise")
		if next := page.url.Query().Get("next"); next != path {
			t.Errorf("after signing in from %s comes %s", path, next)
		}
		if policy := page.header.Get("Content-Security-Policy"); !strings.Contains(policy, "default-src 'self'") || strings.Contains(policy, "unsafe") {
			t.Errorf("the policy is %q", policy)
		}
	}
	v.get("/events").is(t, http.StatusUnauthorized)
	v.post("/account/tokens", nil).is(t, http.StatusUnauthorized)
	v.post("/signin", url.Values{"token": {"wrong"}}).is(t, http.StatusUnauthorized, "not this server")
}

func TestSigningInLeadsOnlyToOurOwnPages(t *testing.T) {
	s := newSite(t, true)
	elsewhere := strings.TrimPrefix(s.github.WebURL, "http://")
	for next, want := range map[string]string{
		"/boards?q=a+b": "/boards?q=a+b", "": "/", "http://" + elsewhere: "/", "//" + elsewhere: "/", `/\` + elsewhere: "/", "/\t/" + elsewhere: "/",
		"/%2F" + elsewhere + "/a b": "/", "/%2f" + elsewhere + "/é": "/", "/%5C" + elsewhere + "/a b": "/",
	} {
		v := s.visitor()
		page := v.throughGitHub("/signin/github?next="+url.QueryEscape(next), "bob").is(t, http.StatusOK)
		if got := page.url.String(); got != s.URL+want {
			t.Errorf("next=%q led to %s", next, got)
		}
		if got := v.get("/signin?next=" + url.QueryEscape(next)).url.String(); got != s.URL+want {
			t.Errorf("once signed in, next=%q led to %s", next, got)
		}
	}
}

func TestGitHubSignInIsTiedToItsBrowser(t *testing.T) {
	s := newSite(t, true)
	begun := s.visitor().get("/signin/github").url
	if begun.Query().Get("code_challenge") == "" {
		t.Errorf("%s has no PKCE challenge", begun)
	}
	other := s.visitor()
	other.get(begun.String()+"&login=bob").is(t, http.StatusBadRequest, "another browser")
	other.get("/signin/github")
	other.get(begun.String()+"&login=bob").is(t, http.StatusBadRequest, "another browser")

	s.github.AddUser("mallory")
	other.throughGitHub("/signin/github", "mallory").is(t, http.StatusForbidden, "mallory has no write access")
	other.get("/").is(t, http.StatusOK, "Sign in to Reprise")
}

func TestFormsFromOtherSitesAreRefused(t *testing.T) {
	s := newSite(t, false)
	v := s.operator()
	for _, header := range []http.Header{{}, {"Origin": {strings.TrimSuffix(s.github.WebURL, "/")}}, {"Sec-Fetch-Site": {"same-site"}}} {
		v.header = header
		for _, path := range []string{"/signin", "/signin/link", "/signout", "/account/tokens", "/account/tokens/x/revoke", "/setup/app", "/setup/defaults"} {
			v.post(path, nil).is(t, http.StatusForbidden, "another site")
		}
	}
}

func TestSigningOutEverywhere(t *testing.T) {
	s := newSite(t, true)
	laptop, phone, tablet, alice := s.member("bob"), s.member("bob"), s.member("bob"), s.member("alice")
	tablet.post("/signout", nil).is(t, http.StatusOK, "Sign in to Reprise")
	phone.get("/").is(t, http.StatusOK, "Nobody is waiting")
	laptop.post("/signout", url.Values{"everywhere": {""}})
	phone.get("/").is(t, http.StatusOK, "Sign in to Reprise")
	alice.get("/").is(t, http.StatusOK, "Nobody is waiting")
}

func TestSetUpChecksItsFormAndItsState(t *testing.T) {
	s := newSite(t, false)
	v := s.operator()
	v.get("/").is(t, http.StatusOK, "Connect to GitHub", "There is no sandbox.")
	for complaint, form := range map[string]url.Values{
		"name of 1 to 34":                   {"name": {strings.Repeat("x", 35)}},
		"as it stands":                      {"name": {"Bot"}, "owner": {"organisation"}, "organisation": {"../acme"}},
		"Webhooks need the":                 {"name": {"Bot"}, "delivery": {"webhooks"}, "address": {"bot.example.com"}},
		"cannot send webhooks to LocalHost": {"name": {"Bot"}, "delivery": {"webhooks"}, "address": {"http://LocalHost:8080"}},
	} {
		v.post("/setup/app", form).is(t, http.StatusBadRequest, complaint)
	}

	page := v.post("/setup/app", url.Values{"name": {`"Bot"`}, "delivery": {"webhooks"}, "address": {" " + s.URL + "/webhook/ "}}).is(t, http.StatusOK)
	var manifest struct {
		Name        string
		Public      bool
		Events      []string             `json:"default_events"`
		Permissions map[string]string    `json:"default_permissions"`
		Hook        struct{ URL string } `json:"hook_attributes"`
	}
	description := page.attribute(`name="manifest" value`)
	check(json.Unmarshal([]byte(description), &manifest))
	if manifest.Name != `"Bot"` || manifest.Hook.URL != s.URL+"/webhook" || manifest.Public || !slices.Contains(manifest.Events, "status") ||
		manifest.Permissions["actions"] != "read" || manifest.Permissions["statuses"] != "read" || manifest.Permissions["workflows"] != "" {
		t.Errorf("the manifest is %s", description)
	}

	create := strings.Replace(page.attribute("action"), "/new?", "/create?manifest="+url.QueryEscape(description)+"&", 1)
	s.operator().get(create).is(t, http.StatusBadRequest, "did not begin here")
	v.get(create).is(t, http.StatusOK, "is installed on")
	v.post("/setup/app", url.Values{"name": {"Another"}}).is(t, http.StatusConflict)

	v.post("/setup/defaults", url.Values{"resume_mode": {"manual"}})
	v.get("/setup").is(t, http.StatusOK, `value="manual" checked`)
}
