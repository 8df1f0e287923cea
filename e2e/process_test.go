package e2e

import (
	"regexp"
	"slices"
	"testing"

	"github.com/reprise-bot/reprise/internal/githubsim"
)

func TestPlanBuildReview(t *testing.T) {
	t.Parallel()
	w := newWorld(t, nil)
	issue := w.repo.OpenIssue(w.alice, "Add login", "")
	issue.Comment(w.alice, "/agent start plan-build-review")

	planner := w.agent.next()
	contains(t, planner.Prompt, "Stage 1 of 3: plan")
	planner.ask("How big?")
	planner.finish("Waiting.")
	w.awaitLabel(issue, "need-input")
	issue.Comment(w.bob, "@agent small")
	planner = w.agent.next()
	contains(t, planner.Prompt, "Stage 1 of 3: plan", "resuming this stage", "Answer: small")
	planner.shell("mkdir -p .reprise/plan && echo 'one form' > .reprise/plan/plan.md")
	planner.finish("The plan: one form.")

	w.awaitComment(issue, "needs approval")
	issue.Comment(w.bob, "@agent looks good")
	w.awaitComment(issue, "waits for approval")
	issue.Comment(w.bob, "/agent reject add a logout too")
	planner = w.agent.next()
	contains(t, planner.Prompt, "Stage 1 of 3: plan", "add a logout too")
	planner.finish("The plan: a form and a logout.")
	w.await("approval is asked again", func() bool { return issue.BotComment("needs approval").ID > issue.BotComment("waits for approval").ID })
	if process := w.show(issue.Ref()).Process; process.Status != "running" || process.Stage != "plan" {
		t.Errorf("the process is %+v", process)
	}
	must(t, issue.BotComment("needs approval").TickBox(w.bob, "Approve"))

	var reviews []string
	for _, verdict := range []string{"changes", "approve"} {
		builder := w.agent.next()
		contains(t, builder.Prompt, "Stage 2 of 3: build", ".reprise/plan/plan.md")
		contains(t, builder.Prompt, reviews...)
		lacks(t, builder.Earlier, "Stage 1 of 3")
		builder.shell("echo form >> login.txt")
		builder.finish("Built.")

		reviewer := w.agent.next()
		file := regexp.MustCompile(`Write your review to (\S+\.md)`).FindStringSubmatch(reviewer.Prompt)[1]
		reviewer.shell("mkdir -p .reprise/reviews && test ! -e " + file + " && echo seen > " + file)
		reviews = append(reviews, file)
		if len(w.repo.PullRequests()) != 0 {
			t.Error("the pull request came before the last stage")
		}
		reviewer.finish("Reviewed.\n\nVERDICT: " + verdict)
	}
	pull := w.awaitPull(1)
	if files := git(t, w.repo.Dir(), "diff", "--name-only", "main", pull.Head); files != "login.txt" {
		t.Errorf("the pull request changes %q", files)
	}
	contains(t, w.awaitComment(issue, "VERDICT: approve").Body(), "plan", "build", "review")
	if process := w.awaitColumn(issue.Ref(), "review").Process; process.Status != "completed" {
		t.Errorf("the process is %+v", process)
	}
}

const relay = `
processes:
  relay:
    stages:
      - {name: draft, agents: [second], prompt: Draft it.}
      - {name: polish, agents: [puppet, second], prompt: Polish it.}
`

func TestAProcessKilledMidStageContinuesThere(t *testing.T) {
	t.Parallel()
	w := prepareWorld(t, githubsim.Options{}, settings{"runner.lease": "3s", "board_defaults.process": "relay"})
	w.settings = w.settings.with(w.agent.agent("second"))
	w.start()
	w.push(w.alice, "main", githubsim.Files{".github/reprise.yml": relay})
	issue := w.startTask("Add login")
	for _, stage := range []string{"Draft it.", "Polish it."} {
		agent := w.agent.next()
		contains(t, agent.Prompt, stage)
		agent.shell("echo turn >> login.txt")
		agent.finish("Done.")
	}
	killed := w.agent.next()
	killed.shell("echo half >> login.txt")
	w.kill()
	killed.waitGone()

	w.start()
	agent := w.agent.next()
	contains(t, agent.Prompt, "Polish it.", "interrupted")
	if agent.Args[0] != "second" {
		t.Errorf("the turn went to %v", agent.Args)
	}
	agent.finish("Polished.")
	w.awaitFile(w.awaitPull(1).Head, "login.txt", "turn\nturn\nhalf\n")
	if runs := w.awaitColumn(issue.Ref(), "review").Runs; len(runs) != 3 {
		t.Errorf("want a run for each turn, got %+v", runs)
	}
}

func TestAProcessWhoseTemplateIsGoneFallsBackToTheDefaultAgent(t *testing.T) {
	t.Parallel()
	w := prepareWorld(t, githubsim.Options{}, nil)
	w.settings = w.settings.with(w.agent.agent("second"))
	w.start()
	w.push(w.alice, "main", githubsim.Files{".github/reprise.yml": relay})
	issue := w.repo.OpenIssue(w.alice, "Add login", "")
	issue.Comment(w.alice, "/agent start relay")
	agent := w.agent.next()
	agent.ask("How big?")
	agent.finish("Waiting.")
	w.awaitLabel(issue, "need-input")
	status, _ := w.repo.File("agent/1-add-login", ".reprise/status.md")
	contains(t, status, "phase: draft")

	w.push(w.alice, "main", githubsim.Files{".github/reprise.yml": "setup: 'true'\n"})
	issue.Comment(w.bob, "@agent small")
	agent = w.agent.next()
	contains(t, agent.Prompt, "Answer: small")
	lacks(t, agent.Prompt, "Draft it.")
	w.awaitComment(issue, "no longer exists")
	contains(t, w.output.String(), "no longer has a stage")
	if !slices.Equal(agent.Args, []string{"puppet", "start"}) {
		t.Errorf("want a new session of the default agent, got %v", agent.Args)
	}
}
