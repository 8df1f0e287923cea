package e2e

import (
	"fmt"
	"strings"
	"testing"

	"github.com/reprise-bot/reprise/e2e/puppet/wire"
	"github.com/reprise-bot/reprise/internal/githubsim"
	"github.com/reprise-bot/reprise/internal/modelsim"
)

func TestRunShowsWhatItsCommandsPrinted(t *testing.T) {
	t.Parallel()
	const token = "ghp_0123456789abcdefghijklmnopqrstuvwxyzAB"
	w := prepareWorld(t, githubsim.Options{}, nil)
	w.useCLI("claude", modelsim.New(t, modelsim.Steps(
		modelsim.Shell(fmt.Sprintf(`echo "<b>token" %s''%s; seq 1001 1500; exit 3`, token[:10], token[10:])), modelsim.Ask("Go on?"), modelsim.Say("Waiting."),
	)))
	w.start()
	issue := w.startTask("Count")
	run := w.url + "/runs/" + w.awaitColumn(issue.Ref(), "need_input").Runs[0].ID
	status := w.awaitComment(issue, "**Paused**").Body()
	contains(t, status, "[View the run]("+run+")")

	b := w.signIn(t, w.bob)
	b.open(run)
	for _, log := range []string{b.text(".step-command + .step-output"), w.bot("logs", issue.Ref())} {
		contains(t, log, "Exit code 3", "<b>token [redacted]", "1001\n", "bytes left out", "1500")
		lacks(t, log, token, "1250\n")
	}
	b.inspect("output")
}

func TestRunsLogKeepsTheReadersPlace(t *testing.T) {
	t.Parallel()
	w := newWorld(t, nil)
	issue := w.startTask("Count")
	turn, printed := w.agent.next(), 0
	b := w.signIn(t, w.bob)
	b.open(w.url + "/runs/" + w.show(issue.Ref()).Runs[0].ID)
	printMore := func(n int) {
		var text strings.Builder
		for range n {
			printed++
			fmt.Fprintf(&text, "line %d.\n", printed)
		}
		turn.must(wire.Order{Print: text.String()})
		b.awaitText("#steps", fmt.Sprintf("line %d.", printed))
	}
	const (
		atTop = `[...steps.children].find(step => step.getBoundingClientRect().bottom > steps.getBoundingClientRect().top + 5).querySelector(".text").innerText`
		atEnd = `steps.scrollHeight - steps.scrollTop - steps.clientHeight < 2`
	)
	printMore(350)
	b.await(atEnd)

	b.read(`steps.scrollTop = 500`)
	place := b.read(atTop)
	printMore(400) // more than a page holds
	contains(t, b.read(atTop), place)

	b.read(`steps.scrollTop = steps.scrollHeight`)
	printMore(10)
	b.await(atEnd + ` && steps.children.length <= 301`)

	first := b.text("#steps .text")
	b.click("#all-steps")
	b.awaitText("#steps", "line 1.")
	contains(t, b.read(atTop), first)
}

func TestDecidingHasTheWorkInView(t *testing.T) {
	t.Parallel()
	const token = "ghp_0123456789abcdefghijklmnopqrstuvwxyzAB"
	w := newWorld(t, settings{"board_defaults.process": "plan-build-review"})
	w.push(w.alice, "main", githubsim.Files{
		".gitattributes":      "*.secret filter=rot13\n",
		".github/reprise.yml": "setup: git config filter.rot13.clean 'tr a-z n-za-m' && git config filter.rot13.smudge 'tr a-z n-za-m'\n",
	})
	issue := w.startTask("Add login")
	turn := w.agent.next()
	turn.shell(`mkdir -p .reprise/plan; echo '# Use **JWT**' > .reprise/plan/plan.md; echo 'Sign in' >> README.md; git commit -qam Readme
		echo 'var token = "` + token + `" // <b>' > login.go; echo password > db.secret`)
	turn.ask("Is that right?")
	turn.finish("Waiting.")
	task := w.awaitColumn(issue.Ref(), "need_input")
	link := "[See the work so far](" + w.url + "/tasks/" + task.ID + ")"
	contains(t, w.awaitComment(issue, "Is that right?").Body(), link)

	b := w.signIn(t, w.bob)
	b.awaitText(".work-link", "3 files changed")
	b.click(".work-link a")
	b.awaitText("#work .plan h1", "Use JWT")
	contains(t, b.text("#work"), "+Sign in", `+var token = "[redacted]" // <b>`, "+cnffjbeq")
	lacks(t, b.text("#work"), token, "password", "status.md")
	b.inspect("question")

	w.push(w.alice, "main", githubsim.Files{"upstream.txt": "Not the agent's.\n"})
	b.open(w.url + "/tasks/" + task.ID)
	b.fill(".question textarea", "Use cookies")
	b.click(".question .primary")
	turn = w.agent.next()
	b.awaitGone("#work")
	turn.shell(`git merge -q --no-edit origin/main; test -f upstream.txt; echo '# Use cookies' > .reprise/plan/plan.md; rm login.go`)
	turn.finish("Planned.")
	b.awaitText(".gate + #work .plan", "Use cookies")
	contains(t, b.text("#work"), "2 files changed")
	lacks(t, b.text("#work"), "login.go", "upstream.txt")
	contains(t, w.awaitComment(issue, "Approve this stage").Body(), link)
	b.inspect("approval")

	// A file whose filter is gone would be stored in the clear, so there is no checkpoint.
	b.click(".gate [value=approve]")
	turn = w.agent.next()
	turn.shell(`echo '*.key filter=missing' >> .gitattributes; echo clear > api.key`)
	turn.ask("And now?")
	turn.finish("Waiting.")
	b.awaitText("#work", "has no checkpoint to show")
	lacks(t, b.text("#work"), "clear", "cookies")
}
