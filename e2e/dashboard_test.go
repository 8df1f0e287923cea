package e2e

import (
	"encoding/json"
	"net/http"
	"regexp"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/reprise-bot/reprise/e2e/puppet/wire"
	"github.com/reprise-bot/reprise/internal/githubsim"
)

func TestDashboardAnswersBothKindsOfQuestionLive(t *testing.T) {
	t.Parallel()
	w := newWorld(t, nil)
	b := w.signIn(t, w.bob)
	b.awaitText("main", "Nobody is waiting on you")
	stayed := b.stayOnPage()

	w.askingTask("Name the service", "What should it be called?")
	b.fill(".question textarea", "Call it ")

	// A card that arrives takes neither the draft nor the focus.
	login := w.startTask("Add login")
	asking := w.agent.next()
	asking.ask("Sessions or JWT?", "Sessions", "JWT")
	b.awaitText(".question", "Sessions or JWT?")
	asking.finish("Waiting.")
	b.awaitShown(".option:enabled")
	b.do(chromedp.KeyEvent("marzipan"), chromedp.KeyEvent(kb.Enter, chromedp.KeyModifiers(kb.ModifierCtrl)))
	b.awaitText(".verdict", "You answered: Call it marzipan")
	named := w.agent.next()
	contains(t, named.Prompt, "Call it marzipan")
	named.finish("Named.")

	b.click(".option[value=jwt]")
	b.awaitText(".verdict", "You answered: JWT")
	b.awaitGone(".question button:enabled")
	resumed := w.agent.next()
	contains(t, resumed.Prompt, "Sessions or JWT?", "JWT")
	stayed()

	b.click(".question:last-child .verdict a")
	b.awaitText("h1", "Running")
	stayed = b.stayOnPage()
	contains(t, b.text("#questions"), "Answered", "Sessions or JWT?", "bob")
	resumed.must(wire.Order{Print: "signing the tokens\n"})
	b.awaitText("#steps", "signing the tokens")
	resumed.finish("Login uses JWT.")
	b.awaitText("h1", "Completed")
	b.awaitText("#summary", "Login uses JWT.")
	stayed()
	w.awaitLabel(login, "agent:review")
}

func TestDashboardCardSaysWhoAnsweredFirstAndSurvivesAnOutage(t *testing.T) {
	t.Parallel()
	w := newWorld(t, nil)
	issue, _ := w.askingTask("Name the service", "What should it be called?")
	b := w.signIn(t, w.bob)
	stayed := b.stayOnPage()
	b.fill(".question textarea", "nougat")

	w.stop()
	b.click(".question .primary")
	b.awaitText(".question [data-state=error]", "could not be reached")
	b.awaitShown("#offline")
	w.start()
	b.awaitGone("#offline")

	issue.Comment(w.alice, "@agent marzipan")
	b.awaitText(".verdict", "alice answered first: marzipan")
	b.awaitGone(".question button:enabled")
	b.awaitShown(".question textarea")
	if draft := b.value(".question textarea"); draft != "nougat" {
		t.Errorf("the draft is now %q", draft)
	}
	stayed()
}

func TestDashboardIndicatorFollowsTheModeAndTheColumn(t *testing.T) {
	t.Parallel()
	w := newWorld(t, settings{"board_defaults.resume_mode": "command"})
	task := w.show(w.linkedTask("Add login").Ref())
	admin, b := w.signIn(t, w.alice), w.signIn(t, w.bob)
	b.open(w.url + "/tasks/" + task.ID)
	b.awaitText("#mention-rule", "/agent resume")
	b.awaitGone("#auto-resume")
	stayed := b.stayOnPage()

	admin.open(w.url + "/boards/" + task.BoardID + "/settings")
	choose := func(mode string) {
		admin.click("[name=resume_mode][value=" + mode + "]")
		admin.click(".save button")
		admin.awaitText(".save output", "Saved.")
	}
	choose("auto")
	b.awaitShown("#auto-resume")
	choose("manual")
	b.awaitText("#mention-rule", "bot resume acme/shop#1")
	b.awaitGone("#auto-resume")
	admin.fill("[name=budget_usd]", "12.5")
	admin.fill("[name=question_expiry_seconds]", "1.5")
	choose("auto")
	b.awaitShown("#auto-resume")
	b.awaitText("#cost", "of $12.50")
	if hours := admin.value("[name=question_expiry_seconds]"); hours != "1.5" {
		t.Errorf("questions expire after %q hours", hours)
	}

	b.fill("#composer textarea", "@agent")
	b.awaitText("#mention-seen", "will resume")
	b.do(chromedp.KeyEvent("s"))
	b.awaitGone("#mention-seen p")
	b.do(chromedp.KeyEvent(kb.Backspace + " use JWT"))
	b.click("#composer button")
	b.awaitText("#thread mark.mention", "@agent")
	b.awaitGone("#auto-resume")
	turn := w.agent.next()
	contains(t, turn.Prompt, "use JWT")
	if left := b.value("#composer textarea"); left != "" {
		t.Errorf("the composer still holds %q", left)
	}

	b.click("#stop")
	turn.waitGone()
	b.awaitShown("#auto-resume")
	b.click("#resume")
	w.agent.next().finish("Done.")
	b.awaitText("#standing", "Review")
	b.awaitGone("#auto-resume")
	contains(t, b.text("#history"), "Auto resumed", "Stopped", "Resumed", "Completed")
	stayed()
}

func TestDashboardApprovesAndRejectsAStage(t *testing.T) {
	t.Parallel()
	w := newWorld(t, settings{"board_defaults.process": "careful", "processes.careful.stages": []map[string]any{
		{"name": "plan", "prompt": "Plan it.", "approval": true}, {"name": "build", "prompt": "Build it."},
	}})
	issue := w.repo.OpenIssue(w.alice, "Add login", "")
	task := w.awaitColumn(issue.Ref(), "todo")
	b := w.signIn(t, w.bob)
	b.open(w.url + "/tasks/" + task.ID)
	b.click("#start")
	w.agent.next().finish("A plan.")

	b.fill(".gate textarea", "too vague")
	b.click(".gate [value=reject]")
	again := w.agent.next()
	contains(t, again.Prompt, "too vague")
	b.awaitGone(".gate")
	again.finish("A better plan.")
	b.click(".gate [value=approve]")
	contains(t, w.agent.next().Prompt, "Build it.")
	b.awaitText("#process .current", "build")
}

func TestDashboardShowsMarkupAsText(t *testing.T) {
	t.Parallel()
	const markup = `<img id=planted src=x onerror=planted=1>"'></textarea><script>planted=1</script>`
	const option = `<b id=planted>"yes"</b>`
	w := newWorld(t, nil)
	issue := w.startTask(markup)
	turn := w.agent.next()
	turn.must(wire.Order{Print: markup + "\n"})
	turn.ask(markup+" [link](javascript:planted=1)", option, "No")
	turn.finish(markup)
	issue.Comment(w.mallory, markup)
	task := w.awaitTask(issue.Ref(), "waits and has the comment", func(s shownTask) bool { return s.Column == "need_input" && len(s.Comments) > 0 })

	b := newBrowser(t)
	b.open(w.operatorLink())
	check := func(selector, text string) {
		t.Helper()
		b.awaitText(selector, text)
		if found := b.read(`window.planted ?? document.querySelector("main :is(img, script, [onerror], [href^=javascript])")`); found != "null" {
			t.Errorf("markup came to life on %s: %s", b.read("location"), found)
		}
	}
	check(".question .title", markup)
	check(".option", option)
	b.open(w.url + "/boards/" + task.BoardID)
	check(".tile", markup)
	b.open(w.url + "/runs/" + task.Runs[0].ID)
	check("#steps", markup)
	b.open(w.url + "/tasks/" + task.ID)
	check("h1", markup)
	check("#thread", "<script>planted=1</script>")
	b.click(".option")
	check(".verdict", option)
	b.open(w.url + "/activity")
	check("#runs", markup)
}

func TestDashboardKeepsOneRepositoryFromAnother(t *testing.T) {
	t.Parallel()
	w := newWorld(t, nil)
	other, err := w.github.AddRepo("acme/blog", githubsim.Files{"README.md": "# Blog\n"})
	must(t, err)
	carol := other.AddMember("carol", githubsim.Write)
	w.repo.AddMember("carol", githubsim.Read)
	other.OpenIssue(carol, "Write a post", "")
	_, secret := w.askingTask("Secret plan", "Which secret?")
	var questions []struct{ ID string }
	must(t, json.Unmarshal([]byte(w.bot("questions", "--json")), &questions))

	b := w.signIn(t, carol)
	b.awaitText("main", "Nobody is waiting on you")
	b.open(w.url + "/boards")
	b.awaitText("main", "acme/blog")
	lacks(t, b.text("main"), "acme/shop")

	b.open(w.url + "/account")
	b.fill("[name=name]", "laptop")
	b.click("#create-token")
	b.awaitShown("#new-token")
	token := regexp.MustCompile(`reprise_\w+`).FindString(b.text("#new-token"))

	for _, path := range []string{
		"/boards/" + secret.BoardID, "/boards/" + secret.BoardID + "/settings", "/tasks/" + secret.ID, "/runs/" + secret.Runs[0].ID,
		"/agents/questions/" + questions[0].ID, "/events?task=" + secret.ID, "/events?board=" + secret.BoardID,
		"/api/tasks/" + secret.ID, "/api/projects/" + secret.BoardID + "/agent-questions",
	} {
		byCookie, err := inBrowser(b, chromedp.Evaluate[int](script(`fetch(%s).then(r => r.status)`, path), chromedp.EvalAwaitPromise))
		must(t, err)
		byToken, reply := w.call(http.MethodGet, path, token, nil)
		if byCookie != http.StatusNotFound || byToken != http.StatusNotFound {
			t.Errorf("%s gives %d to her browser and %d to her token", path, byCookie, byToken)
		}
		lacks(t, string(reply), "Secret plan", "Which secret?", "acme/shop")
	}
	contains(t, w.bot("board", "list", "--token", token), "acme/blog")
	lacks(t, w.bot("board", "list", "--token", token), "acme/shop")

	b.click("#tokens button")
	b.awaitGone("#tokens li")
	if status, _ := w.call(http.MethodGet, "/api/notifications", token, nil); status != http.StatusUnauthorized {
		t.Errorf("a revoked token gets %d", status)
	}
	b.click("#sign-out")
	b.awaitShown("#with-github")
}
