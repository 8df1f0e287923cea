package e2e

import (
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/reprise-bot/reprise/e2e/puppet/wire"
	"github.com/reprise-bot/reprise/internal/githubsim"
	"github.com/reprise-bot/reprise/internal/modelsim"
)

func (a *turn) describe(title, body, commit string) {
	a.t.Helper()
	a.must(wire.Order{Tool: "describe_change", Arguments: json.RawMessage(fmt.Sprintf(`{"title": %q, "body": %q, "commit_message": %q}`, title, body, commit))})
}

// describes is the move that spares a real CLI the turn with a reminder.
func describes(body string) modelsim.Reply {
	return modelsim.Call("describe_change", fmt.Sprintf(`{"title": "Add login", "body": %q, "commit_message": "Add login"}`, body))
}

func (a *turn) answer(comment *githubsim.Comment, body string, resolved bool) {
	a.t.Helper()
	a.must(wire.Order{Tool: "reply_to_thread", Arguments: json.RawMessage(fmt.Sprintf(`{"comment_id": %d, "body": %q, "resolved": %t}`, comment.ID, body, resolved))})
}

const conventional = `^(feat|fix|docs|test|refactor)(\(.+\))?: `

// strictRepository has every merge rule that Reprise can meet.
var strictRepository = githubsim.Files{
	".github/reprise.yml": "setup: git config core.hooksPath .githooks\nverify: test -f login.txt\n" +
		"pull_request:\n  reviewers: ['@Bob', acme/web]\n  labels: [needs review]\n  sign_off: true\n  signed: true\n",
	".github/PULL_REQUEST_TEMPLATE.md": "## Why\r\n<!-- Say why. -->\r\n\r\n- [ ] Tested\r\n",
	".githooks/commit-msg":             "#!/bin/sh\nhead -1 \"$1\" | grep -Eq '" + conventional + "' || { echo 'not a conventional commit'; exit 1; }\n",
	".githooks/pre-commit":             "#!/bin/sh\nfor f in $(git diff --cached --name-only -- '*.txt'); do tr -d ' ' <$f >$f.new; mv $f.new $f; git add $f; done\n",
	"routes":                           "home\n",
}

func TestAStrictRepositoryMergesTheWorkWithNoCommitByAPerson(t *testing.T) {
	t.Parallel()
	w := prepareWorld(t, githubsim.Options{}, settings{"board_defaults.follow_up": true, "github.catch_up_interval": "300ms"})
	w.settings["agents.puppet"].(map[string]any)["tools"] = []string{"all"}
	start, err := w.repo.Push(w.alice, "main", "feat(ci): require more of commits", strictRepository)
	must(t, err)
	w.repo.RequireToMerge(githubsim.MergeRules{Signatures: true, SignOff: true, Subjects: regexp.MustCompile(conventional), ResolvedThreads: true})
	w.repo.BlockUnsigned("*-pr")
	w.start()

	issue := w.startTask("login is missing??")
	pull := wordsPassTheHooks(w)
	w.awaitLabel(issue, "agent:review")
	threadsGetTheirAnswers(w, pull)
	conflictIsMended(w, pull)

	must(t, pull.Merge(w.alice))
	w.awaitColumn(issue.Ref(), "done")
	bot := w.github.Bot.Login
	if authors := git(t, w.repo.Dir(), "log", "--first-parent", "--format=%an", start+".."+pull.HeadSHA()); authors != strings.TrimSpace(strings.Repeat(bot+"\n", 4)) {
		t.Errorf("the commits are by %q", authors)
	}
	if lent := git(t, w.repo.Dir(), "for-each-ref", "refs/reprise"); lent != "" {
		t.Errorf("left behind: %s", lent)
	}
}

func wordsPassTheHooks(w *world) *githubsim.PullRequest {
	t, agent := w.t, w.agent.next()
	contains(t, agent.Prompt, "describe_change", "- [ ] Tested", "feat(ci): require more of commits", "Co-authored-by: alice <")
	agent.shell("echo login >>routes && git commit -qam 'feat: route login' && echo 'a form' >login.txt")
	agent.finish("Added the form. Let me know if you'd like anything else!")

	agent = w.agent.next()
	contains(t, agent.Prompt, "has not been described")
	agent.describe("feat: add login", "## Why\n<!-- Say why. -->\nPeople need accounts.\n\n- [x] Tested", "Add the form")
	agent.finish("Described.")

	agent = w.agent.next()
	contains(t, agent.Prompt, "not a conventional commit", "Add the form")
	agent.describe("", "", "feat: add the form\n\nIt posts to /login.")
	agent.finish("Added the form.")

	pull := w.awaitPull(1)
	w.await("reviews are requested", func() bool { return slices.Equal(pull.RequestedReviewers(), []string{"bob", "web"}) })
	contains(t, pull.Title()+"\n"+pull.Body(), "feat: add login\n", "## Why\nPeople need accounts.\n\n- [x] Tested\n\nCloses #1")
	contains(t, strings.Join(pull.Labels(), ","), "needs review")
	contains(t, git(t, w.repo.Dir(), "log", "-1", "--format=%B", pull.Head), "feat: add the form\n\nIt posts to /login.\n\nCo-authored-by: alice <")
	w.awaitFile(pull.Head, "login.txt", "aform\n")
	return pull
}

func threadsGetTheirAnswers(w *world, pull *githubsim.PullRequest) {
	t, reviewed := w.t, pull.HeadSHA()
	pull.Edit(w.bob, "feat(auth): add login", pull.Body())
	threads := pull.Review(w.bob, githubsim.ChangesRequested, "Nearly.",
		githubsim.DiffComment{Path: "login.txt", Line: 1, Body: "Add a limit."},
		githubsim.DiffComment{Path: "login.txt", Line: 1, Body: "And a captcha."},
		githubsim.DiffComment{Path: "routes", Line: 2, Body: "Why not /signin?"}).Comments
	agent := w.agent.next()
	agent.shell("printf 'limit\\ncaptcha\\n' >>login.txt")
	agent.describe("feat: add login with a limit", "## Why\nPeople need accounts, and bots do not.", "fix: limit tries")
	agent.answer(threads[0], "Five tries.", true)
	agent.answer(threads[1], "Added.", true)
	agent.finish("Added a limit and a captcha.")

	agent = w.agent.next()
	contains(t, agent.Prompt, fmt.Sprintf("each comment_id: %d.", threads[2].ID))
	if len(threads[0].Replies()) > 0 {
		t.Error("a thread was answered before the push")
	}
	agent.answer(threads[2], "The docs say /login.", false)
	agent.finish("Answered.")

	w.await("every thread has its answer", func() bool { return threads[0].Resolved() && threads[1].Resolved() && len(threads[2].Replies()) > 0 })
	contains(t, fmt.Sprint(threads[0].Replies(), threads[1].Replies(), threads[2].Replies()), "Five tries.", "Added.", "The docs say /login.")
	w.awaitComment(pull.Issue, "Added a limit and a captcha.")
	contains(t, w.awaitComment(pull.Issue, "title alone").Body(), "feat: add login with a limit")
	contains(t, pull.Title()+"\n"+pull.Body(), "feat(auth): add login\n", "and bots do not")
	contains(t, git(t, w.repo.Dir(), "log", "-1", "--format=%P %B", pull.Head), reviewed+" fix: limit tries\n\nCo-authored-by: bob <")
	contains(t, fmt.Sprint(pull.Merge(w.alice)), fmt.Sprintf("comment %d is not resolved", threads[2].ID))
	threads[2].Resolve()
}

func conflictIsMended(w *world, pull *githubsim.PullRequest) {
	w.push(w.alice, "main", githubsim.Files{"routes": "home\ncart\n"})
	agent := w.agent.next()
	contains(w.t, agent.Prompt, "now conflicts with its base", "The base has moved", "conflicts with your commits in routes")
	agent.shell("git merge origin/main; printf 'home\\ncart\\nlogin\\n' >routes && git commit -qam 'fix: merge main'")
	agent.finish("Merged main.")
	w.awaitComment(pull.Issue, "Merged main.")
	lacks(w.t, pull.Body(), "Merged main.")
}
