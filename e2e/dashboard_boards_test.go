package e2e

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/reprise-bot/reprise/internal/githubsim"
	"github.com/reprise-bot/reprise/internal/modelsim"
)

// localRepository makes a git repository whose one file says its name.
func localRepository(t *testing.T, name string) string {
	dir := filepath.Join(t.TempDir(), name)
	cmd := exec.Command("sh", "-ec", `git init -q -b main "$0"; cd "$0"; echo "$1" >NAME; git add .; git commit -qm Start`, dir, name)
	cmd.Env = append(gitIdentity(), "PATH="+os.Getenv("PATH"))
	if output, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("making a repository: %v\n%s", err, output)
	}
	return dir
}

func (b *browser) save(says string) {
	b.t.Helper()
	b.click(".save button")
	b.awaitText(".save output", says)
}

func TestDashboardWorksWithNoApp(t *testing.T) {
	t.Parallel()
	w := worldWithoutApp(t, nil)
	b := newBrowser(t)
	b.open(w.operatorLink())
	b.click(`main [href="/boards"]`)
	b.fill("#new-board [name=name]", "a/b")
	b.click("#create-board")
	b.awaitText("#new-board output", "letters, digits")
	b.inspect("new-board")
	b.fill("#new-board [name=name]", "notes")
	b.click("#create-board")
	b.awaitText("h1", "notes")
	board := b.read("location.href")
	b.click("#new-task summary")
	b.inspect("local-board")

	b.click("#no-repository a")
	b.fill("[name=repo]", filepath.Join(w.home, "mistyped"))
	b.save("cannot see the folder")
	b.fill("[name=repo]", localRepository(t, "first"))
	b.click(".save button")
	b.awaitShown("#settings[data-state=done]")

	b.open(board)
	b.click("#new-task summary")
	b.fill("[name=title]", "Add login")
	b.fill("[name=body]", "With JWT")
	b.click("#create-task")
	b.awaitText("h1", "Add login")
	b.click("#commands [value=start]")
	turn := w.agent.next()
	contains(t, turn.shell("cat NAME"), "first")
	second := localRepository(t, "second")
	_, refusal, _ := w.try("", "board", "update", "notes", "--repo", second)
	contains(t, refusal, "An agent is working")
	turn.finish("Done.")
	w.awaitColumn("WRK-1", "review")
	b.awaitText("#cost", "Not reported")
	lacks(t, b.text("#cost"), "$0.00")
	b.click("#runs a")
	b.awaitText("#usage", "Not reported")

	w.bot("board", "update", "notes", "--repo", second)
	w.bot("add", "Add logout", "--board", "notes")
	w.bot("start", "WRK-2")
	contains(t, w.agent.next().shell("cat NAME"), "second")
}

func TestDashboardSettingsKeepEditsAndFollowDefaults(t *testing.T) {
	t.Parallel()
	w := prepareWorld(t, githubsim.Options{}, settings{
		"board_defaults.resume_mode": "command", "board_defaults.agent": "coder", "agents.absent.start": []string{"no-such-program"},
	})
	w.settings = w.settings.with(w.agent.agent("coder"))
	w.start()
	task := w.show(w.linkedTask("Add login").Ref())
	b := w.signIn(t, w.alice)
	b.open(w.url + "/boards/" + task.BoardID + "/settings")
	b.awaitText("[name=agent]", "Default (coder)")
	b.save("Nothing has been changed")
	choose := func(agent string) { b.read(script(`document.querySelector("[name=agent]").value = %s`, agent)) }

	b.click("[name=resume_mode][value=auto]")
	choose("absent")
	b.fill("[name=process]", "karefull")
	b.fill("[name=question_expiry_seconds]", "1.1")
	b.click("[name=follow_up]")
	b.click("[name=follow_up]") // touched, but not changed
	w.bot("board", "update", "acme/shop", "--resume-mode", "manual", "--agent", "puppet", "--process", "plan-build-review", "--follow-up", "--daily-budget", "5")
	b.await(`document.querySelector("[name=daily_usd]").value === "5"`)
	b.awaitShown("[name=follow_up]:checked")
	b.save("No runner has absent installed")
	contains(t, b.text(".save output"), "Saved.", `No process "karefull"`)
	contains(t, w.bot("board", "show", "acme/shop", "--json"),
		`"resume_mode": "auto"`, `"agent": "absent"`, `"process": "karefull"`, `"follow_up": true`, `"question_expiry_seconds": 3960`)
	if hours := b.value("[name=question_expiry_seconds]"); hours != "1.1" {
		t.Errorf("questions expire after %q hours", hours)
	}
	b.inspect("own-settings")

	b.fill("[name=daily_usd]", "0")
	b.save("Only the operator can raise “Dollars a day” above $5.00")
	b.fill("[name=daily_usd]", "5")
	choose("")
	for _, name := range []string{"resume_mode", "process", "question_expiry_seconds"} {
		b.click("[name=reset][value=" + name + "]")
	}
	b.click(".save button")
	b.awaitShown("#settings[data-state=done]")
	b.awaitShown("[name=resume_mode][value=command]:checked")
	contains(t, w.bot("board", "show", "acme/shop", "--json"), `"resume_mode": "command"`, `"agent": "coder"`, `"process": ""`, `"question_expiry_seconds": 0`)
	b.save("Nothing has been changed")
}

func TestRaisingABoardsBudgetFreesItsTasks(t *testing.T) {
	t.Parallel()
	model := modelsim.New(t, modelsim.Steps(modelsim.Say("Looked around.")))
	w := prepareWorld(t, githubsim.Options{}, settings{"board_defaults.budget_tokens": modelsim.InputTokens})
	w.useUnpricedCLI(model)
	w.start()
	hold := func(title, word string) {
		issue := w.startTask(title)
		w.awaitTask(issue.Ref(), "has ended its run", func(s shownTask) bool { return len(s.Runs) == 1 && s.Column != "in_progress" })
		issue.Comment(w.bob, "/agent resume code word "+word)
		w.awaitComment(issue, "waits because its budget")
	}
	hold("Add login", "nougat")
	w.bot("board", "update", "acme/shop", "--budget-tokens", "0")
	model.Wait(t, "code word nougat")

	w.bot("board", "update", "acme/shop", "--reset", "budget-tokens")
	hold("Add logout", "praline")
	w.stop()
	w.settings["board_defaults.budget_tokens"] = 0
	w.start()
	model.Wait(t, "code word praline")
}
