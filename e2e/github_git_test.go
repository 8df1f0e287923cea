package e2e

import (
	"testing"
	"time"

	"github.com/reprise-bot/reprise/internal/githubsim"
)

const workflow = ".github/workflows/ci.yml"

func TestARunOutlastsYoungTokensARenameAndAFailedPush(t *testing.T) {
	t.Parallel()
	w := prepareWorld(t, githubsim.Options{TokenLag: time.Second}, nil)
	w.repo.SetPrivate(w.alice)
	w.start()
	issue := w.startTask("Add login")
	agent := w.agent.next()
	agent.shell("echo form > login.txt")
	w.repo.Rename(w.alice, "store")
	_, err := w.github.AddRepo("acme/shop", githubsim.Files{"README.md": "# Another shop\n"})
	must(t, err)
	w.delivered()
	w.github.Inject(githubsim.Fault{PushSays: githubsim.PushServerError})
	agent.finish("Added the form.")
	w.awaitFile(w.awaitPull(1).Head, "login.txt", "form\n")
	w.awaitLabel(issue, "agent:review")
	if minted := w.github.TokensMinted(); minted != 3 {
		t.Errorf("%d tokens were minted; want one for the API, and one for git under each name", minted)
	}
}

func TestAWorkflowChangeOnTheBaseIsBroughtIn(t *testing.T) {
	t.Parallel()
	w := newWorld(t, nil)
	bump := func(version string) {
		_, err := w.repo.Push(w.alice, githubsim.DefaultBranch, "Bump an action", githubsim.Files{workflow: version})
		must(t, err)
	}
	bump("v1")
	issue := w.startTask("Add login")
	agent := w.agent.next()
	agent.shell("echo form > login.txt")
	bump("v2")
	agent.finish("Added the form.")
	pull := w.awaitPull(1)
	w.awaitFile(pull.Head, "login.txt", "form\n")
	w.awaitFile(pull.Head, workflow, "v2")
	w.awaitLabel(issue, "agent:review")
	for _, comment := range issue.BotComments() {
		lacks(t, comment.Body(), "changes a workflow")
	}
}

func TestAGrantedWorkflowsPermissionIsHonoured(t *testing.T) {
	t.Parallel()
	w := newWorld(t, nil)
	w.github.SetPermission("workflows", "write")
	w.startTask("Add CI")
	agent := w.agent.next()
	agent.shell("mkdir -p .github/workflows && echo 'on: push' > " + workflow)
	agent.finish("Added CI.")
	w.awaitFile(w.awaitPull(1).Head, workflow, "on: push\n")
}
