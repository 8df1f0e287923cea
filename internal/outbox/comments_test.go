package outbox_test

import (
	"net/http"
	"testing"
	"time"

	"github.com/reprise-bot/reprise/internal/github"
	"github.com/reprise-bot/reprise/internal/githubsim"
	"github.com/reprise-bot/reprise/internal/thread"
	"github.com/reprise-bot/reprise/resume"
)

func TestAskAnswerAndResumeTakeTwelveWrites(t *testing.T) {
	w := newWorld(t)
	lease := w.start()
	w.send()
	from := len(w.sim.Requests())

	w.ask(lease)
	w.send()
	w.submit(resume.Ended{Lease: lease})
	w.send()
	equal(t, "labels while waiting", w.issue.Labels(), []string{"agent", "need-input"})
	wantThread(t, w.issue.BotComments(), "Paused", "@alice")

	answer := w.issue.Comment(w.alice, "@agent 2")
	w.hear()
	w.send()
	lease = w.claim()
	w.send()
	w.submit(resume.Ended{Lease: lease, Summary: "Used cookies and " + secret, NoChange: true})
	w.send()
	w.hear()
	w.send()

	wantThread(t, w.issue.BotComments(), "Paused", "**Answered** by alice\n\n> Cookies", "Used cookies and [redacted]")
	equal(t, "labels", w.issue.Labels(), []string{"agent", "agent:review"})
	equal(t, "reactions", answer.Reactions(), []string{"eyes"})
	if writes := w.writes(from); len(writes) > 12 {
		t.Errorf("it took %d writes: %q", len(writes), writes)
	}
}

func TestBoxesAreTheOptions(t *testing.T) {
	w := newWorld(t)
	lease := w.start()
	w.ask(lease)
	w.submit(resume.Ended{Lease: lease})
	w.send()
	question := w.issue.BotComment("Which?")
	posted := question.Body()

	check(question.TickBox(w.alice, "JWT"))
	w.heard = len(w.sim.Webhooks()) // the first tick's webhook is lost
	check(question.TickBox(w.alice, "Cookies"))
	w.hear()
	w.send()
	equal(t, "after two ticks", question.Body(), posted)

	check(question.TickBox(w.alice, "Cookies"))
	w.hear()
	w.send()
	contains(t, question.Body(), "by alice\n\n> Cookies")
}

func TestFailedWritesConverge(t *testing.T) {
	faults := map[string]githubsim.Fault{
		"refused":            {Status: http.StatusBadGateway, Chance: 0.4},
		"applied and lost":   {AfterApply: true, Chance: 0.4},
		"tokens revoked":     {RevokeTokens: true, Chance: 0.2},
		"primary limit":      {Limit: githubsim.PrimaryLimit, Chance: 0.2},
		"secondary limit":    {Limit: githubsim.SecondaryLimit, Status: http.StatusTooManyRequests, RetryAfter: 5 * time.Second, Chance: 0.2},
		"every post is lost": {Method: http.MethodPost, Path: "/repos/", AfterApply: true, Times: githubsim.Always},
	}
	for name, fault := range faults {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			faulty := func() {
				w.sim.Inject(fault)
				for range 4 {
					w.sendAfter(time.Minute)
				}
				w.sim.ClearFaults()
			}
			lease := w.start()
			faulty()
			w.ask(lease)
			w.submit(resume.Ended{Lease: lease})
			faulty()
			w.command("answer", "JWT")
			w.finish(w.claim(), "Done.")
			faulty()
			w.sendAfter(time.Minute)

			equal(t, "comments", len(w.issue.BotComments()), 3)
			for _, text := range []string{"Paused", "> JWT", "pull request #2"} {
				if w.issue.BotComment(text) == nil {
					t.Errorf("no comment has %q: %q", text, w.issue.BotComments())
				}
			}
			equal(t, "labels", w.issue.Labels(), []string{"agent", "agent:review"})
			equal(t, "pull requests", len(w.repo.PullRequests()), 1)
		})
	}
}

func TestCrashAfterPostingPostsNothingTwice(t *testing.T) {
	w := newWorld(t)
	w.issue.Comment(w.alice, "/agent help")
	w.hear()
	out := must(w.Store.ClaimWrite(w.ctx, w.taskID, 30*time.Second))
	body := thread.View{Redactor: w.Redactor}.Reply(out.Write)
	w.issue.Comment(w.sim.AddUser("mallory"), body)
	w.issue.Comment(w.sim.Bot, body)

	w.sendAfter(31 * time.Second)
	equal(t, "writes", w.writes(0), nil)
	equal(t, "owed", must(w.Store.Unsent(w.ctx, w.taskID, out.Key)), false)
}

func TestEditThatMayHaveLandedIsNotTakenForUndone(t *testing.T) {
	w := newWorld(t)
	lease := w.start()
	w.send()
	w.sim.Inject(githubsim.Fault{Method: http.MethodPatch, AfterApply: true})
	w.submit(resume.Ended{Lease: lease, Failure: resume.Shutdown})
	w.send()
	wantThread(t, w.issue.BotComments(), "queued again")
	w.claim()
	w.send()
	wantThread(t, w.issue.BotComments(), "In progress")
}

func TestWritesWaitAsLongAsAsked(t *testing.T) {
	tests := map[string]struct {
		fault githubsim.Fault
		wait  time.Duration
	}{
		"primary":            {githubsim.Fault{Limit: githubsim.PrimaryLimit, ResetAfter: 10 * time.Minute}, 10 * time.Minute},
		"secondary":          {githubsim.Fault{Limit: githubsim.SecondaryLimit}, time.Minute},
		"429 with its delay": {githubsim.Fault{Limit: githubsim.SecondaryLimit, Status: 429, RetryAfter: 5 * time.Minute}, 5 * time.Minute},
	}
	for name, test := range tests {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			w.command("block", "Which?")
			test.fault.Path = "/repos/"
			w.sim.Inject(test.fault)
			w.send()
			calls := len(w.sim.Requests())
			w.sendAfter(test.wait / 2)
			equal(t, "calls during the wait", len(w.sim.Requests()), calls)
			w.sendAfter(test.wait)
			wantThread(t, w.issue.BotComments(), "Which?")
		})
	}
}

func TestQuestionGoesAheadOfProgress(t *testing.T) {
	w := newWorld(t, func(o *github.Options) { o.WritesPerHour = 10 })
	lease := w.start()
	w.send() // four labels made, one added, one comment
	w.progress(lease, "Reading a.go")
	w.send()
	w.ask(lease)
	w.send()
	wantThread(t, w.issue.BotComments(), "This comment will show the result", "Which?")
}

func TestLockedThreadIsGivenUpWithoutHoldingUpLabels(t *testing.T) {
	w := newWorld(t)
	w.issue.Lock(w.alice)
	w.command("block", "Which?")
	w.send()
	equal(t, "labels", w.issue.Labels(), []string{"need-input"})
	contains(t, w.log.String(), "a write is given up")
	contains(t, w.log.String(), "the conversation is locked")
	calls := len(w.sim.Requests())
	w.sendAfter(time.Hour)
	equal(t, "later calls", len(w.sim.Requests()), calls)

	w.issue.Unlock(w.alice)
	w.command("answer", "This")
	w.send()
	contains(t, w.issue.BotComments()[0].Body(), "**Answered** by operator")
}

func TestDeletedComments(t *testing.T) {
	w := newWorld(t)
	deleteAll := func() {
		w.send()
		for _, comment := range w.issue.BotComments() {
			comment.Delete(w.alice)
		}
	}
	lease := w.start()
	deleteAll()
	w.progress(lease, "Reading a.go")
	w.send()
	wantThread(t, w.issue.BotComments(), "Reading a.go")

	w.ask(lease)
	w.submit(resume.Ended{Lease: lease})
	deleteAll()
	w.command("mode", "command")
	w.send()
	wantThread(t, w.issue.BotComments(), "/agent answer")

	deleteAll()
	w.command("stop", "")
	w.send()
	wantThread(t, w.issue.BotComments())
}

func TestRepliesGoWhereTheTriggerWas(t *testing.T) {
	w := newWorld(t)
	w.finish(w.start(), "Done.")
	w.send()
	pull := w.repo.PullRequests()[0]
	top := pull.Review(w.alice, githubsim.Commented, "", githubsim.DiffComment{Path: "a.go", Line: 1, Body: "/agent resume"}).Comments[0]
	w.hear()
	w.send()
	wantThread(t, top.Replies(), "In progress")
	equal(t, "reactions", top.Reactions(), []string{"eyes"})
	equal(t, "labels of the issue and the pull request", append(w.issue.Labels(), pull.Labels()...), []string{"agent", "agent:working"})

	lease := w.claim()
	top.Delete(w.alice)
	w.ask(lease)
	w.submit(resume.Ended{Lease: lease})
	w.send()
	wantThread(t, pull.BotComments(), "Which?")
	w.command("stop", "")
	w.send()
	wantThread(t, pull.BotComments(), "Withdrawn")
}
