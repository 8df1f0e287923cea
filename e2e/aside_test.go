package e2e

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/reprise-bot/reprise/internal/githubsim"
	"github.com/reprise-bot/reprise/internal/modelsim"
	"github.com/reprise-bot/reprise/internal/testenv"
)

func (w *world) awaitReview(pull *githubsim.PullRequest, count int) (*githubsim.Review, string) {
	w.t.Helper()
	ours := func() []*githubsim.Review {
		return slices.DeleteFunc(pull.Reviews(), func(r *githubsim.Review) bool { return r.Author != w.github.Bot })
	}
	w.await("there is a review", func() bool { return len(ours()) >= count })
	review := ours()[count-1]
	verdict, body := review.Text()
	if verdict != githubsim.Commented {
		w.t.Errorf("the review's verdict is %s", verdict)
	}
	return review, body
}

func TestAQuestionDisturbsNothing(t *testing.T) {
	t.Parallel()
	w := withAllTools(t, nil)
	issue := w.startTask("Add login")
	worker := w.agent.next()
	worker.shell("echo draft >login.go")
	issue.Comment(w.bob, "/agent ask what is in login.go?")
	w.awaitComment(issue, "one agent at a time")
	worker.ask("Which auth?", "JWT", "Cookies")
	worker.finish("Asked.")

	agent := w.agent.next()
	contains(t, agent.Prompt, "Add login", "what is in login.go?")
	lacks(t, agent.Prompt+agent.Earlier, "ask_user", "describe_change", "Do the task")
	contains(t, agent.shell("cat login.go; echo scratch >login.go; git add -A; git commit -qm Scratch"), "draft")
	for _, tool := range []string{"ask_user", "describe_change", "submit_review"} {
		agent.isRefused(tool, `{"question": "May I?", "title": "Mine", "body": "Mine"}`)
	}
	w.awaitLabel(issue, "need-input")
	issue.Comment(w.alice, "@agent 1")
	w.awaitColumn(issue.Ref(), "in_progress")
	agent.finish("A draft, in " + agent.Dir + "/login.go.")
	contains(t, w.awaitComment(issue, "A draft, in ./login.go.").Body(), "**Answered**")

	worker = w.agent.next()
	contains(t, worker.Earlier, "Do the task")
	contains(t, worker.Prompt, "JWT", "A draft", `role="agent" trust="untrusted"`)
	lacks(t, worker.shell("cat login.go; git log --all --oneline"), "cratch")
	if _, err := os.Stat(agent.Dir); err == nil {
		t.Error("the throw-away tree is still there")
	}
}

func TestAReviewChangesNothing(t *testing.T) {
	t.Parallel()
	secret := filepath.Join(t.TempDir(), "env")
	must(t, os.WriteFile(secret, []byte("board-file"), 0o600))
	w := withAllTools(t, settings{"boards": map[string]any{"acme/shop": map[string]any{
		"env": map[string]string{"SHOP": "board-variable"}, "files": map[string]string{".env": secret}, "read_repos": []string{"acme/docs"},
	}}})
	docs, err := w.github.AddRepo("acme/docs", nil)
	must(t, err)
	docs.OpenIssue(w.alice, "Caching", "")
	w.push(w.alice, "main", githubsim.Files{".github/reprise.yml": "setup: echo set-up >ready; test ! -e cache.go\n"})
	const look = `cat .env ready 2>/dev/null; echo "$SHOP"`

	pull := w.theirPull(w.bob, "cache", githubsim.Files{"cache.go": "package cache\n\nvar m map[string]int\n"})
	head := pull.HeadSHA()
	pull.Comment(w.alice, "/agent review mind the locking")
	agent := w.agent.next()
	contains(t, agent.Prompt, "review pull request acme/shop#1", "mind the locking", "submit_review", "Dependencies may be missing")
	contains(t, agent.shell(look+"; echo x >scratch; git add scratch; git commit -qm Scratch"), "board-file", "board-variable", "set-up")
	agent.reads("read_item", `{"number": 1, "repo": "acme/docs"}`)
	contains(t, agent.isRefused("submit_review", `{"body": "Hm.", "comments": [{"path": "cache.go", "body": "No line."}]}`), "needs a line")
	contains(t, agent.reads("submit_review", `{"body": "Two faults.", "event": "APPROVE", "comments": [
		{"path": "cache.go", "line": "3", "start_line": null, "body": "Not locked. @agent mend it"}, {"path": "README.md", "line": 1, "body": "Not documented."}]}`), "README.md:1")
	w.github.Inject(githubsim.Fault{Method: http.MethodPost, Path: "/pulls/1/reviews", Status: http.StatusBadGateway, AfterApply: true})
	agent.finish("Reviewed it.")
	review, body := w.awaitReview(pull, 1)
	contains(t, body, "Two faults.", "README.md:1", "Not documented.")
	if path, line := review.Comments[0].Place(); len(review.Comments) != 1 || fmt.Sprint(path, line) != "cache.go3" {
		t.Errorf("the first of %d comments is at %s:%d", len(review.Comments), path, line)
	}
	contains(t, w.awaitComment(pull.Issue, "**Reviewed**").Body(), "setup command failed")
	if branches, _ := w.repo.Branches(); len(branches) != 2 || pull.HeadSHA() != head || w.show(pull.Ref()).Column != "todo" {
		t.Errorf("the review moved something; the branches are %v", branches)
	}

	// Once it is merged, and by an agent that does not call the tool.
	must(t, pull.Merge(w.alice))
	pull.Comment(w.alice, "/agent review")
	agent = w.agent.next()
	contains(t, agent.Prompt, "cache.go:3: Not locked.")
	lacks(t, agent.Prompt, "git diff "+head)
	agent.finish("Still not locked.")
	_, body = w.awaitReview(pull, 2)
	contains(t, body, "Still not locked.")

	// From a fork, whose history changes meanwhile.
	fork, err := w.repo.Fork(w.mallory)
	must(t, err)
	_, err = fork.Push(w.mallory, "fast", "Go fast", githubsim.Files{"fast.go": "package fast\n"})
	must(t, err)
	pull, err = w.repo.OpenPullRequest(w.mallory, githubsim.NewPullRequest{Title: "Go fast", Head: "fast", HeadRepo: fork})
	must(t, err)
	pull.Comment(w.bob, "/agent review")
	agent = w.agent.next()
	lacks(t, agent.shell("ls fast.go; "+look), "board-", "set-up")
	agent.isRefused("read_item", `{"number": 1, "repo": "acme/docs"}`)
	agent.reads("submit_review", `{"body": "One fault.", "comments": [{"path": "fast.go", "line": 1, "body": "It is empty."}]}`)
	w.github.Inject(githubsim.Fault{Method: http.MethodPost, Path: "/pulls/2/reviews", Status: http.StatusUnprocessableEntity})
	agent.finish("Reviewed it.")
	_, body = w.awaitReview(pull, 1)
	contains(t, body, "One fault.", "fast.go:1", "It is empty.")
}

func TestAReviewKeepsToTheNetworkAndTheBudget(t *testing.T) {
	t.Parallel()
	testenv.Program(t, "bwrap")
	testenv.Program(t, "curl")
	model := modelsim.New(t, modelsim.Steps(
		modelsim.Shell(`cat cache.go; curl -s http://unlisted.invalid`),
		modelsim.Call("submit_review", `{"body": "One fault.", "comments": [{"path": "cache.go", "line": 1, "body": "It is empty."}]}`),
		modelsim.Say("Reviewed it."),
	))
	w := prepareWorld(t, githubsim.Options{}, settings{"runner.sandbox": "required", "runner.network": "allowlist"})
	w.useCLI("claude", model)
	w.start()
	pull := w.theirPull(w.bob, "cache", githubsim.Files{"cache.go": "package marzipan\n"})
	pull.Comment(w.bob, "/agent review")
	if review, _ := w.awaitReview(pull, 1); len(review.Comments) != 1 {
		t.Errorf("the review has %d comments", len(review.Comments))
	}
	model.Wait(t, "package marzipan", "refuses the connection to unlisted.invalid")
	contains(t, w.awaitComment(pull.Issue, "**Reviewed**").Body(), "unlisted.invalid")

	pull.Comment(w.alice, "/agent budget 0.00001\n/agent ask why?")
	contains(t, w.awaitComment(pull.Issue, "cannot take this up").Body(), "is used up")
}
