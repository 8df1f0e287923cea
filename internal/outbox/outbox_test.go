package outbox_test

import (
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/reprise-bot/reprise/internal/githubsim"
	"github.com/reprise-bot/reprise/resume"
	"github.com/reprise-bot/reprise/store"
)

func TestLabelsChangeOnlyWhereTheyDiffer(t *testing.T) {
	w := newWorld(t)
	for _, name := range []string{"bug", "Agent:Review", "AGENT:WORKING", "Need-Input"} {
		w.issue.Label(w.sim.Bot, name)
	}
	w.heard = len(w.sim.Webhooks())
	w.command("start", "")
	w.send()
	equal(t, "writes", w.writes(0), []string{
		"DELETE /issues/1/labels/Need-Input", "DELETE /issues/1/labels/Agent:Review", "POST /labels", "POST /issues/1/comments",
	})

	w.command("stop", "")
	w.command("start", "")
	from := len(w.sim.Requests())
	w.send()
	for _, r := range w.sim.Requests()[from:] {
		if strings.Contains(r.Path, "/labels") && r.Method+r.Path != "GET/repos/acme/app/issues/1/labels" {
			t.Errorf("a move there and back cost %v", r)
		}
	}
}

func TestPullRequest(t *testing.T) {
	w := newWorld(t)
	lease := w.start()
	w.send()
	from := len(w.sim.Requests())
	w.finish(lease, "Fixes #7, @bob. The key is "+secret)
	w.send()
	pull := w.repo.PullRequests()[0]
	equal(t, "pull request", []string{pull.Title(), pull.Head, pull.Base, pull.Body()}, []string{
		"Add login", "agent/1-add-login-pr", githubsim.DefaultBranch,
		resume.Marker("pull:"+w.taskID) + "\nF\u200bixes #7, @\u200bbob. The key is [redacted]\n\nCloses #1",
	})
	wantThread(t, w.issue.BotComments(), "pull request #2")
	equal(t, "edits", strings.Count(strings.Join(w.writes(from), " "), "PATCH"), 1)

	w.command("resume", "More")
	w.finish(w.claim(), "More.")
	w.send()
	equal(t, "pull requests after more work", len(w.repo.PullRequests()), 1)

	pull.Close(w.alice)
	w.hear()
	w.command("resume", "Again")
	w.finish(w.claim(), "Again.")
	w.send()
	wantThread(t, w.issue.BotComments(), "pull request #2", "pull request #2", "pull request #3")
}

func TestPullRequestClosedBeforeTheRetryIsNotOpenedAgain(t *testing.T) {
	w := newWorld(t)
	w.finish(w.start(), "Done.")
	w.sim.Inject(githubsim.Fault{Method: http.MethodPost, Path: "/pulls", AfterApply: true})
	w.send()
	w.repo.PullRequests()[0].Close(w.alice)
	w.sendAfter(time.Minute)
	equal(t, "pull requests, and the task's", []int{len(w.repo.PullRequests()), w.task().Work.PullNumber}, []int{1, 2})
}

func TestPullRequestWaitsForGitHubToSeeItsBranch(t *testing.T) {
	for name, times := range map[string]int{"for a moment": 3, "for good": githubsim.Always} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			w.finish(w.start(), "Done.")
			w.sim.Inject(githubsim.Fault{Method: http.MethodPost, Path: "/pulls", Hiccup: githubsim.HeadInvalid, Times: times})
			for range 8 {
				w.sendAfter(time.Minute)
			}
			if times == githubsim.Always {
				wantThread(t, w.issue.BotComments(), "on branch `agent/1-add-login-pr`", "nothing to merge")
			} else {
				wantThread(t, w.issue.BotComments(), "pull request #2")
			}
		})
	}
}

func TestQuestionOutlastsBeingTooQuick(t *testing.T) {
	w := newWorld(t)
	w.command("block", "Which?")
	w.sim.Inject(githubsim.Fault{Method: http.MethodPost, Path: "/comments", Hiccup: githubsim.Abuse})
	w.send()
	w.sendAfter(time.Minute)
	wantThread(t, w.issue.BotComments(), "Which?")
}

func TestRefusedPullRequestAsksAPerson(t *testing.T) {
	w := newWorld(t)
	w.sim.SetPermission("pull_requests", "read")
	w.finish(w.start(), "Done.")
	w.send()
	wantThread(t, w.issue.BotComments(), "on branch `agent/1-add-login-pr`", "> the App lacks a permission")
	equal(t, "labels", w.issue.Labels(), []string{"agent", "need-input"})
}

func TestNotices(t *testing.T) {
	w := newWorld(t)
	statuses, texts := make(chan int, 3), make(chan string, 4)
	statuses <- http.StatusServiceUnavailable
	statuses <- http.StatusOK
	statuses <- http.StatusNotFound
	receiver := httptest.NewServer(http.HandlerFunc(func(rw http.ResponseWriter, r *http.Request) {
		var message struct{ Text string }
		check(json.NewDecoder(r.Body).Decode(&message))
		texts <- message.Text
		rw.WriteHeader(<-statuses)
	}))
	defer receiver.Close()
	check(w.Store.Update(w.ctx, func(tx *store.Tx) error {
		board := must(tx.CreateLocalBoard(w.ctx, "notes", "WRK", ""))
		w.taskID = must(tx.CreateLocalTask(w.ctx, board.ID, "Tidy", "")).ID
		return nil
	}))
	w.command("block", "Unheard")
	w.send()

	w.Settings.NotifyURL = receiver.URL + "/hush"
	w.command("block", "<!here> "+secret+"?")
	for range 3 {
		w.sendAfter(time.Minute)
	}
	equal(t, "posts", len(texts), 2)
	equal(t, "text", <-texts, "WRK-1 has a question\n> &lt;!here&gt; [redacted]?\nSee `bot show WRK-1`")

	w.command("block", "Refused")
	w.send()
	contains(t, w.log.String(), "given up")
	receiver.Close()
	w.command("block", "Unreachable")
	w.send()
	if log := w.log.String(); strings.Count(log, "put off") != 2 || strings.Contains(log, "hush") {
		t.Errorf("want two notices put off and no address in the log:\n%s", log)
	}
	equal(t, "calls to GitHub", len(w.sim.Requests()), 0)
}
