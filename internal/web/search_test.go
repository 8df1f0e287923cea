package web_test

import (
	"fmt"
	"net/http"
	"net/url"
	"regexp"
	"testing"

	"github.com/reprise-bot/reprise/resume"
)

func TestSearchFindsATaskByAnyOfItsNames(t *testing.T) {
	s := newSite(t, true)
	seventh := s.addTask(s.shop, 7, "Über die Straße")
	must(s.engine.Submit(t.Context(), seventh, resume.PullOpened{Number: 93}))
	s.addTask(s.shop, 8, "ПОИСК")
	s.addTask(s.blog, 7, "A post")
	for n := 20; n < 30; n++ {
		s.addTask(s.shop, n, fmt.Sprint("Port to Windows 7, part ", n))
	}
	bob, issue := s.member("bob"), s.github.WebURL+"acme/shop/issues/7"
	first := func(path, search string) string {
		body := bob.get(path+"?q="+url.QueryEscape(search)).is(t, http.StatusOK).body
		if tile := regexp.MustCompile(`class="tile panel"[^>]*>\s*<b>([^<]*)`).FindStringSubmatch(body); tile != nil {
			return tile[1]
		}
		return ""
	}
	const wanted = "Über die Straße"
	for search, want := range map[string]string{
		"7": wanted, "#7": wanted, "shop#7": wanted, "ACME/shop #7": wanted, "93": wanted, "#93": wanted,
		issue: wanted, issue + "#issuecomment-1": wanted, "github.com/acme/shop/pull/93/files": wanted,
		"über": wanted, "U\u0308BER": wanted, "strasse": wanted, "поиск": "ПОИСК", "straße  über": wanted, "über windows": "",
		"acme/blog#7": "", s.github.WebURL + "acme/blog/issues/7": "", "99999999999999999999": "",
	} {
		if got := first("/boards/"+boardID(s.shop), search); got != want {
			t.Errorf("%q finds %q first, want %q", search, got, want)
		}
	}
	if got := first("/boards", issue); got != wanted {
		t.Errorf("among the boards, its URL finds %q", got)
	}
	bob.get("/boards?q="+url.QueryEscape("https://github.com/ACME/shop.git")).is(t, http.StatusOK, `id="board-`+boardID(s.shop))
	bob.get("/boards?q="+url.QueryEscape("acme/blog#7")).is(t, http.StatusOK, "No board matches")
}
