package web_test

import (
	"net/http"
	"net/url"
	"testing"

	"github.com/reprise-bot/reprise/resume"
)

func TestUsageAndAuditPagesShowOnlyOwnBoards(t *testing.T) {
	s := newSite(t, true)
	task := s.addTask(s.shop, 1, "Secret plan")
	submit := func(event resume.Event) resume.Decision { return must(s.engine.Submit(t.Context(), task, event)) }
	by := resume.Actor{Login: "<alice>", Kind: resume.Human, Access: resume.AdminAccess}
	submit(resume.Request{By: by, Command: resume.Command{Verb: "use", Args: "claude"}})
	queued := submit(resume.Request{By: by, Command: resume.Command{Verb: "start"}}).Runs[0]
	submit(resume.Ended{Lease: submit(resume.Claim{RunID: queued.ID}).Runs[0].Lease(), Usage: resume.Usage{CostUSD: 12.5}})

	bob, carol := s.member("bob"), s.member("carol")
	bob.get("/usage").is(t, http.StatusOK, "$12.50", "<rect", "acme/shop", "&lt;alice&gt;")
	bob.get("/usage?since=2020-01&until=2020-02").is(t, http.StatusOK, "No run ended")
	bob.get("/usage?since=soon").is(t, http.StatusBadRequest, "not a date")
	bob.get("/audit").is(t, http.StatusOK, "acme/shop#1", "&lt;alice&gt;", "Signed in").lacks(t, "carol")
	operator := s.operator()
	operator.post("/setup/defaults", url.Values{"resume_mode": {"auto"}})
	operator.get("/audit").is(t, http.StatusOK, "resume_mode: command -&gt; auto", "with the admin token", "carol")
	for _, path := range []string{"/usage", "/audit"} {
		carol.get(path).is(t, http.StatusOK).lacks(t, "alice")
		carol.get(path+"?board="+boardID(s.shop)).is(t, http.StatusNotFound)
	}
}
