package e2e

import (
	"testing"

	"github.com/reprise-bot/reprise/internal/githubsim"
)

func TestStartingAsPeopleTypeIt(t *testing.T) {
	t.Parallel()
	w := newWorld(t, nil)
	w.push(w.alice, "release/1.x", githubsim.Files{"VERSION": "1.9\n"})
	w.push(w.alice, "main", githubsim.Files{".github/reprise.yml": "processes:\n  hotfix:\n    stages:\n      - {name: mend, prompt: Change little.}\n"})

	issue := w.repo.OpenIssue(w.bob, "Add login", "It is needed.\r\n\r\n/agent start hotfx")
	contains(t, w.awaitComment(issue, "no process").Body(), "Did you mean `hotfix`?")
	issue.Comment(w.bob, "/agent start --base release/2.x")
	w.awaitComment(issue, "no branch `release/2.x`")
	if task := w.show(issue.Ref()); task.Column != "todo" || len(task.Runs) > 0 {
		t.Fatalf("mistakes left the task in %s with %d runs", task.Column, len(task.Runs))
	}

	issue.Comment(w.bob, "/agent start hotfix --base release/1.x and keep the old form working")
	agent := w.agent.next()
	contains(t, agent.Prompt, "keep the old form working", "Change little.")
	agent.shell("grep 1.9 VERSION && echo login >login.go")
	agent.finish("Added it.")
	w.awaitComment(issue, "in pull request #2")
	pull := w.repo.PullRequests()[0]
	if pull.Base != "release/1.x" {
		t.Errorf("the pull request is for %s", pull.Base)
	}

	pull.Comment(w.bob, "/agent resume rename it")
	agent = w.agent.next()
	agent.shell("git mv login.go signin.go")
	agent.finish("Renamed it.")
	contains(t, w.awaitComment(pull.Issue, "Renamed it.").Body(), "pushed to this pull request")
}

func TestACustomAgentIsToldItsModel(t *testing.T) {
	t.Parallel()
	w := prepareWorld(t, githubsim.Options{}, nil)
	w.env = append(w.env, "REPRISE_AGENTS_PUPPET_MODEL=in-house")
	w.start()
	w.startTask("Add login")
	if model := w.agent.next().getenv("REPRISE_MODEL"); model != "in-house" {
		t.Errorf("REPRISE_MODEL is %q", model)
	}
}
