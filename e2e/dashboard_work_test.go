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
