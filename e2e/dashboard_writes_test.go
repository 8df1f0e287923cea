package e2e

import (
	"fmt"
	"net/http"
	"regexp"
	"testing"

	"github.com/reprise-bot/reprise/internal/githubsim"
)

// askWhileLocked leaves a task whose question and status comment were given up.
func (w *world) askWhileLocked(title string) (*githubsim.Issue, shownTask) {
	issue := w.repo.OpenIssue(w.alice, title, "")
	issue.Lock(w.alice)
	issue.Comment(w.alice, "/agent start")
	turn := w.agent.next()
	turn.ask("JWT or sessions?")
	turn.finish("I am waiting for an answer.")
	w.awaitLabel(issue, "need-input")
	return issue, w.awaitColumn(issue.Ref(), "need_input")
}

func (w *world) awaitQuestionGivenUp(issue *githubsim.Issue) {
	line := regexp.MustCompile(`question +given up`)
	eventually(w.t, "the question is given up", func() bool { return line.MatchString(w.bot("why", issue.Ref())) })
}

func TestWritesThatWereGivenUpAreShownAndSentAgain(t *testing.T) {
	t.Parallel()
	w := newWorld(t, settings{"github.catch_up_interval": "0s"})
	issue, task := w.askWhileLocked("Add login")
	b := newBrowser(t)
	b.open(w.operatorLink())
	b.awaitText("#unsent", "Status comment, Question")
	b.inspect("inbox-unsent")
	b.click("#unsent a")
	b.awaitText("#unsent", "the conversation is locked")
	b.inspect("task-unsent")
	b.click(`[id^="write-status"] [value=dismiss]`)
	b.awaitGone(`[id^="write-status"]`)

	contains(t, w.bot("retry"), "acme/shop#1", "question", "the conversation is locked")
	w.awaitQuestionGivenUp(issue)
	if status, _ := w.call(http.MethodPost, "/webhook", "", "{}"); status != http.StatusUnauthorized {
		t.Errorf("an unsigned delivery gets %d", status)
	}
	eventually(t, "the refusal is shown", func() bool {
		b.open(w.url + "/activity")
		return b.text(".refused") != "undefined"
	})
	contains(t, b.text(".refused"), "1 delivery was refused for its signature")
	b.inspect("activity-unsent")
	b.fill("[name=q]", "ALICE issue_comment\r")
	b.await(`document.querySelectorAll("#deliveries tbody tr").length === 1`)
	contains(t, b.read(`document.querySelector(".comment").href`), fmt.Sprintf("/acme/shop/issues/1#issuecomment-%d", issue.Comments()[0].ID))

	// The server does not hear of this unlocking, so a person must retry.
	w.github.Hold()
	issue.Unlock(w.alice)
	b.open(w.url + "/tasks/" + task.ID)
	b.click("#unsent [value=retry]")
	b.awaitGone("#unsent")
	w.awaitComment(issue, "JWT or sessions?")
	if comments := issue.BotComments(); len(comments) != 1 {
		t.Errorf("the bot wrote %q", comments)
	}
	contains(t, w.bot("retry", issue.Ref()), "No write is given up")
}

func TestPollingHearsOfAnUnlocking(t *testing.T) {
	t.Parallel()
	w := prepareWorld(t, githubsim.Options{}, settings{"public_url": nil, "github.poll_interval": "200ms"})
	w.github.SetWebhookURL("")
	w.start()
	eventually(t, "the board is found", func() bool { return w.bot("board", "list", "--json") != "[]\n" })
	w.github.Tick()
	issue, _ := w.askWhileLocked("Add login")
	w.awaitQuestionGivenUp(issue)
	issue.Unlock(w.alice)
	w.awaitComment(issue, "JWT or sessions?")
}
