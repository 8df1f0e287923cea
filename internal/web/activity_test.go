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

	"github.com/reprise-bot/reprise/resume"
	"github.com/reprise-bot/reprise/store"
)

// giveUp leaves a task with so many comments that were refused.
func (s *site) giveUp(taskID string, comments int, problem string) {
	ctx := s.t.Context()
	for i := range comments {
		check(s.store.Update(ctx, func(tx *store.Tx) error {
			return tx.Want(ctx, taskID, resume.Write{Key: fmt.Sprint("reply:", i), Kind: resume.WriteReply})
		}))
		out := must(s.store.ClaimWrite(ctx, taskID, time.Minute))
		out.Problem = problem
		check(s.store.Settle(ctx, out))
	}
}

// count adds up how often text occurs on a page and on those that its link leads on to.
func (v *visitor) count(address, linkText, text string) (n int) {
	for {
		page := v.get(address).is(v.t, http.StatusOK)
		n += strings.Count(page.body, text)
		next := regexp.MustCompile(`href="([^"]*)">` + linkText).FindStringSubmatch(page.body)
		if next == nil {
			return n
		}
		address = html.UnescapeString(next[1])
	}
}

func TestActivityIsPagedFilteredAndSearched(t *testing.T) {
	s := newSite(t, true)
	login, post := s.addTask(s.shop, 1, "Über-Login"), s.addTask(s.blog, 7, "New post")
	must(s.engine.Submit(t.Context(), post, resume.PullOpened{Number: 93}))
	s.giveUp(login, 45, "the conversation is locked")
	s.giveUp(post, 2, "the repository is archived")
	check(s.store.Update(t.Context(), func(tx *store.Tx) error {
		check(tx.AddDelivery(t.Context(), store.Delivery{GUID: "0", Event: "issue_comment", BoardID: boardID(s.blog), TaskID: post, Sender: "Carol"}))
		for i := range 1100 {
			check(tx.AddDelivery(t.Context(), store.Delivery{GUID: fmt.Sprint("g", i), Event: "issues", BoardID: boardID(s.shop), TaskID: login}))
		}
		return nil
	}))
	v := s.operator()
	for query, want := range map[string]int{
		"": 47, "task=" + post: 2, "task=" + url.QueryEscape("ACME/blog#7"): 2, "q=ARCHIVED": 2, "q=über+locked": 45, "q=7": 2, "q=%25": 0,
		"q=" + url.QueryEscape("https://github.com/acme/shop/issues/1"): 45, "q=locked&task=" + post: 0,
		"task=7": 2, "q=93": 2, "q=Blog%237": 2, "q=shop%237": 0,
	} {
		if got := v.count("/activity?"+query, "Older writes", `<li id="write-`); got != want {
			t.Errorf("%q shows %d writes, want %d", query, got, want)
		}
	}
	for query, want := range map[string]int{"q=carol": 1, "q=new+post": 1, "q=g10": 111, "task=" + post: 1, "q=nobody": 0} {
		if got := v.count("/activity?"+query, "Older deliveries", `<tr id="delivery-`); got != want {
			t.Errorf("%q shows %d deliveries, want %d", query, got, want)
		}
	}
	v.get("/activity?task=none").is(t, http.StatusNotFound)

	s.member("carol").get("/").is(t, http.StatusOK, "Not delivered", "New post").lacks(t, "Login")
}
