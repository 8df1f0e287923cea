package web_test

import (
	"fmt"
	"net/http"
	"net/url"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/reprise-bot/reprise/internal/auth"
)

func TestBoardsAreThereAtOnceAndAfterARename(t *testing.T) {
	s := newSite(t, true)
	bob := s.member("bob")
	bob.get("/boards").is(t, http.StatusOK, "acme/shop").lacks(t, "acme/blog")

	s.github.RenameUser(s.github.AddUser("bob"), "robert")
	s.github.AddUser("bob") // a stranger takes the old login
	s.ahead.Add(int64(2 * time.Minute))
	bob.get("/boards").is(t, http.StatusOK, "acme/shop")
	bob.get("/account").is(t, http.StatusOK, "Account of robert")
}

func TestSigningInFromSeveralTabs(t *testing.T) {
	s := newSite(t, true)
	v := s.visitor()
	var tabs []string
	for i := range 8 {
		tabs = append(tabs, v.get("/signin/github?next="+url.QueryEscape(fmt.Sprint("/boards?tab=", i))).url.String()+"&login=bob")
	}
	if cookies := v.client.Jar.Cookies(must(url.Parse(s.URL))); len(cookies) != 5 {
		t.Errorf("the browser holds %d cookies", len(cookies))
	}
	for _, tab := range []int{5, 7, 3} {
		if got := v.get(tabs[tab]).is(t, http.StatusOK).url.RawQuery; got != fmt.Sprint("tab=", tab) {
			t.Errorf("tab %d came to %q", tab, got)
		}
	}
	v.get(tabs[0]).is(t, http.StatusOK, "Nobody is waiting")
}

func TestATokenIsMadeOnceAndCanBeToldApart(t *testing.T) {
	s := newSite(t, true)
	bob := s.member("bob")
	form := url.Values{"name": {"Laptop"}, "life": {"168h"}, "key": {bob.get("/account").attribute(`name="key" value`)}}
	secret := regexp.MustCompile(`reprise_\w{26}`).FindString(bob.post("/account/tokens", form).is(t, http.StatusCreated).body)
	again := bob.post("/account/tokens", form).is(t, http.StatusOK, "made already", secret[:12]+"…", "never used")
	again.lacks(t, secret)
	if tokens := strings.Count(again.body, "/revoke"); tokens != 1 {
		t.Errorf("there are %d tokens", tokens)
	}

	script := s.visitor()
	script.header.Set("Authorization", "Bearer "+secret)
	script.get("/boards").is(t, http.StatusOK, "acme/shop")
	bob.get("/account/tokens").is(t, http.StatusOK, "last used")
}

func TestAttemptsAtTheAdminTokenAreLimited(t *testing.T) {
	s := newSite(t, true)
	operator, v, script := s.operator(), s.visitor(), s.visitor()
	asScript := func(token string) reply {
		script.header.Set("Authorization", "Bearer "+token)
		return script.post("/mentions", nil)
	}
	for i := range 20 { // neither is a guess
		asScript("an old token").is(t, http.StatusUnauthorized)
		asScript(fmt.Sprint("reprise_expired", i)).is(t, http.StatusUnauthorized)
	}
	for i := range 9 {
		asScript(fmt.Sprint("wrong", i)).is(t, http.StatusUnauthorized)
	}
	asScript(adminToken).is(t, http.StatusTooManyRequests)
	v.post("/signin", url.Values{"token": {adminToken}}).is(t, http.StatusTooManyRequests, "Try again in 30s", "<code>admin-token</code>")
	operator.get("/activity").is(t, http.StatusOK)

	script.header.Set("X-Forwarded-For", "192.0.2.1")
	asScript(adminToken).is(t, http.StatusOK)
	s.ahead.Add(int64(auth.AttemptGap))
	v.post("/signin", url.Values{"token": {adminToken}}).is(t, http.StatusOK, "Inbox")
}

func TestAFormsAddressCanBeOpenedAgain(t *testing.T) {
	v := newSite(t, true).operator()
	for _, path := range []string{"/account/tokens", "/account/tokens/1/revoke", "/signout", "/setup/app", "/setup/again", "/setup/defaults"} {
		v.get(path).is(t, http.StatusOK)
	}
}
