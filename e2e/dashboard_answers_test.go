package e2e

import (
	"strings"
	"testing"

	"github.com/reprise-bot/reprise/e2e/puppet/wire"
)

// paste puts text into a box whole, as typing cannot do with every character.
func (b *browser) paste(selector, text string) {
	b.t.Helper()
	b.awaitShown(selector)
	b.read(script(`(box => { box.focus(); box.value = %s; box.dispatchEvent(new Event("input", {bubbles: true})) })(document.querySelector(%s))`, text, selector))
}

// freeze keeps the page as it is until it next sends something, as a lost connection would.
func (b *browser) freeze() {
	b.read(`window.realFetch ??= fetch, window.fetch = (url, options) => {
		if (!String(url).startsWith("/api/")) return Promise.reject(new Error("offline"));
		return (window.fetch = realFetch)(url, options);
	}`)
}

func TestAnAnswerArrivesAsItWasGiven(t *testing.T) {
	t.Parallel()
	const answer = "```cs\nTask<List<Comment>> Load(List<Task> jobs)\n```\nمی\u200cخواهم ශ්\u200dරී 👨\u200d👩\u200d👧 ⚠\ufe0f <https://example.test/docs>"
	w := newWorld(t, nil)
	issue, task := w.askingTask("Load the jobs", "Which signature?")
	issue.Comment(w.alice, "@agent\r\n"+strings.ReplaceAll(answer, "\n", "\r\n"))
	turn := w.agent.next()
	contains(t, turn.Prompt, "Answer:\n\n"+answer)
	turn.ask("And the other one?")
	turn.finish("Waiting.")

	b := w.signIn(t, w.bob)
	b.open(w.url + "/tasks/" + task.ID)
	b.paste(".question textarea", answer+" too")
	b.click(".question .primary")
	contains(t, w.agent.next().Prompt, "Answer:\n\n"+answer+" too")

	b.awaitText(".verdict pre", "Task<List<Comment>> Load(List<Task> jobs)")
	b.awaitText(`.verdict a[href="https://example.test/docs"]`, "https://example.test/docs")
	bobs := b.text("#thread > li:last-child")
	contains(t, bobs, "bob", "Answer:")
	lacks(t, bobs, "other one", "```")
	contains(t, b.text("#thread > li:nth-last-child(2)"), "agent", "And the other one?")
	b.inspect("answered")
}

func TestDashboardKeepsOwnWordsAndOptionsApart(t *testing.T) {
	t.Parallel()
	w := newWorld(t, nil)
	body := "<!-- Describe the problem -->\nIt is slow.\n\n<details><summary>Profile</summary>\n\nOf Vec<u8>\n</details>"
	issue := w.repo.OpenIssue(w.alice, "Speed it up", body, "agent")
	ask := func(turn *turn) {
		turn.must(wire.Order{Ask: &wire.Question{Question: "How many?", Options: []wire.Option{
			{Label: "4 workers", Description: "**Safe**, as in `pool.go`"}, {Label: "8 workers"}, {Label: "`16` workers"},
		}}})
		turn.finish("Waiting.")
	}
	ask(w.agent.next())
	task := w.awaitColumn(issue.Ref(), "need_input")
	b := w.signIn(t, w.bob)
	b.open(w.url + "/tasks/" + task.ID)
	b.awaitText(".option small", "Safe, as in pool.go")
	b.awaitText("#resume", "Withdraw the question and resume")
	b.click("#description > summary")
	b.awaitText("#description details summary", "Profile")
	lacks(t, b.text("#description"), "<details>", "Describe the problem")

	b.click(".own-answer summary")
	b.fill(".question textarea", "2")
	b.paste("#composer textarea", "@agent 2\n")
	b.awaitText("#mention-seen", "will answer the question with “8 workers” and resume the agent")
	b.inspect("options")
	b.click(".question .primary")
	turn := w.agent.next()
	contains(t, turn.Prompt, "Answer: 2\n")
	lacks(t, turn.Prompt, "8 workers")
	b.awaitText("#mention-seen", "starts no run")

	ask(turn)
	const open = ".question:not(.settled) "
	b.click(open + "summary")
	b.fill(open+"textarea", "but watch the memory")
	b.click(open + ".option:last-child")
	contains(t, w.agent.next().Prompt, "Answer: `16` workers", "but watch the memory")
	b.awaitText(".verdict", "You answered: 16 workers")
	w.awaitComment(issue, "but watch the memory")
}

func TestResumeSaysWhoseAnswerItSends(t *testing.T) {
	t.Parallel()
	w := newWorld(t, settings{"board_defaults.resume_mode": "command"})
	issue, task := w.askingTask("Tidy the schema", "Drop the legacy table?")
	issue.Comment(w.bob, "@agent Yes")
	b := w.signIn(t, w.alice)
	b.open(w.url + "/tasks/" + task.ID)
	b.fill("#composer textarea", "No, keep it")
	b.click("#composer button")
	b.awaitText("#thread", "No, keep it")
	b.awaitText("#resume", "Resume with bob’s answer “Yes”")
	b.inspect("offered")
	b.click("#resume")

	prompt := w.agent.next().Prompt
	contains(t, prompt, "No, keep it", "<comment from=\"bob\">\nAnswer: Yes")
	b.awaitText(".verdict", "bob answered first: Yes")
	w.awaitComment(issue, "**Answered** by bob")
}

func TestDashboardActsOnlyOnWhatItShowed(t *testing.T) {
	t.Parallel()
	w := newWorld(t, settings{"board_defaults.process": "careful", "processes.careful.stages": []map[string]any{
		{"name": "plan", "prompt": "Plan it.", "approval": true}, {"name": "build", "prompt": "Build it.", "approval": true},
		{"name": "test", "prompt": "Test it.", "approval": true}, {"name": "ship", "prompt": "Ship it."},
	}})
	issue := w.startTask("Add login")
	w.agent.next().finish("A plan.")
	task := w.awaitColumn(issue.Ref(), "need_input")
	b := w.signIn(t, w.bob)
	b.open(w.url + "/tasks/" + task.ID)

	b.fill(".gate textarea", "mind the tests")
	b.freeze()
	issue.Comment(w.alice, "/agent approve")
	w.agent.next().finish("Built.")
	w.awaitColumn(issue.Ref(), "need_input")
	b.click(".gate [value=approve]")
	b.awaitText("#commands output", "has changed since you last saw it")
	b.awaitText(".gate", "Stage build")
	b.await(`document.querySelector("#composer textarea").value === "mind the tests"`)
	b.inspect("stale")

	b.fill(".gate textarea", "and the docs")
	b.click(".gate [value=approve]")
	turn := w.agent.next()
	contains(t, turn.Prompt, "and the docs", "Test it.")

	b.awaitShown("#stop")
	b.freeze()
	turn.finish("Tested.")
	w.awaitColumn(issue.Ref(), "need_input")
	issue.Comment(w.alice, "/agent reject again")
	turn = w.agent.next()
	b.click("#stop")
	b.awaitText("#commands output", "has changed since you last saw it")
	turn.finish("Tested again.")

	b.fill(".gate textarea", "one more thing")
	issue.Comment(w.alice, "/agent approve")
	b.await(`document.querySelector("#composer textarea").value === "mind the tests\n\none more thing"`)
	b.awaitText("#composer output", "kept here")
}

func TestDashboardSendsACommentOnceWhenItsReplyIsLost(t *testing.T) {
	t.Parallel()
	w := newWorld(t, nil)
	issue := w.repo.OpenIssue(w.alice, "Add login", "")
	task := w.awaitColumn(issue.Ref(), "todo")
	b := w.signIn(t, w.bob)
	b.open(w.url + "/tasks/" + task.ID)
	b.read(`window.realFetch = fetch, window.fetch = async (url, options) => {
		const response = await realFetch(url, options);
		if (!String(url).startsWith("/api/")) return response;
		window.fetch = realFetch;
		throw new Error("the reply is lost");
	}`)
	send := func() {
		b.click("#composer button")
		b.await(`!document.querySelector("#composer textarea").value`)
		b.awaitShown("#composer[data-state=done]")
	}
	b.fill("#composer textarea", "Ping")
	b.click("#composer button")
	b.awaitText("#composer output", "could not be reached")
	send()
	if n := len(w.show(issue.Ref()).Comments); n != 1 {
		t.Errorf("the task has %d comments after a repeat", n)
	}
	b.fill("#composer textarea", "Ping")
	send()
	if n := len(w.show(issue.Ref()).Comments); n != 2 {
		t.Errorf("the task has %d comments once the same words are sent on purpose", n)
	}
}

func TestABoxOnGitHubSendsTheAnswerThatItShows(t *testing.T) {
	t.Parallel()
	w := newWorld(t, settings{"board_defaults.resume_mode": "command"})
	issue, _ := w.askingTask("Speed it up", "How many?", "4 workers", "**8** workers", "16 workers")
	issue.Comment(w.alice, "@agent 1")
	older := w.awaitComment(issue, "Resume with this answer by alice")
	issue.Comment(w.bob, "@agent 2")
	newer := w.awaitComment(issue, "Resume with this answer by bob")
	contains(t, newer.Body(), "> **8** workers")

	must(t, older.TickBox(w.alice, "Resume with"))
	w.awaitComment(issue, "That box is out of date")
	must(t, newer.TickBox(w.alice, "Resume with"))
	contains(t, w.agent.next().Prompt, "<comment from=\"bob\">\nAnswer: **8** workers", `as typed was "2"`, "`alice` has now passed it on")
	w.awaitComment(issue, "**Answered** by bob\n\n> **8** workers")
}
