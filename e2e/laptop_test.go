package e2e

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/reprise-bot/reprise/internal/githubsim"
	"github.com/reprise-bot/reprise/internal/modelsim"
)

// laptop is a person's machine, with a home of its own and a clone of the world's repository.
type laptop struct {
	*node
	clone string
}

func newLaptop(w *world) *laptop {
	n := newNode(w.t, settings{"admin_token": nil, "agents.claude": w.settings["agents.claude"]})
	n.env = append(append(gitIdentity(), w.env...), "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC=1", "DISABLE_AUTOUPDATER=1")
	l := &laptop{node: n, clone: filepath.Join(n.home, "src", "shop")}
	// The person's own credentials are the right to write to the repository's folder.
	l.sh(n.home, `git config --global "url.$2.insteadOf" "$1"; git clone -q "$1" src/shop`, w.repo.CloneURL(), w.repo.Dir())
	w.delivered()
	l.inClone("init", "--server", w.url, "--token", adminToken)
	return l
}

func (l *laptop) sh(dir, script string, args ...string) string {
	l.t.Helper()
	cmd := exec.Command("sh", append([]string{"-ec", script, "sh"}, args...)...)
	cmd.Dir, cmd.Env = dir, l.command().Env
	output, err := cmd.CombinedOutput()
	if err != nil {
		l.t.Fatalf("%s: %v\n%s", script, err, output)
	}
	return string(output)
}

func (l *laptop) inClone(args ...string) string {
	l.t.Helper()
	stdout, stderr, code := l.try(l.clone, args...)
	if code != 0 || strings.Contains(stderr, "Warning") {
		l.t.Fatalf("bot %s: exit %d\n%s%s", strings.Join(args, " "), code, stdout, stderr)
	}
	return stdout
}

// background is a command that a test lets run.
type background struct {
	*exec.Cmd
	output lockedBuffer
}

func (l *laptop) prepareExec(task string) *background {
	b := &background{Cmd: l.command("resume", task, "--exec")}
	b.Dir, b.Stdout, b.Stderr = l.clone, &b.output, &b.output
	l.t.Cleanup(func() {
		if b.Process != nil {
			_ = b.Process.Kill()
		}
	})
	return b
}

func (b *background) exitCode() int {
	_ = b.Wait()
	return b.ProcessState.ExitCode()
}

func (w *world) fileOn(branch, name string) string {
	content, _ := w.repo.File(branch, name)
	return content
}

func TestAClaudeSessionGoesToTheServerAndBack(t *testing.T) {
	t.Parallel()
	model := modelsim.New(t, modelsim.Steps(modelsim.Say("Sessions or JWT?")))
	w := prepareWorld(t, githubsim.Options{}, nil)
	cli := w.useCLI("claude", model)
	w.start()
	w.repo.OpenIssue(w.alice, "Bring the board into being", "")
	l := newLaptop(w)
	l.sh(l.clone, `echo draft >login.txt; echo "Plan the login page, code word marzipan." | "$1" -p`, cli.Program)

	contains(t, l.inClone("handoff", "--title", "Add login"), "acme/shop#2", "claude")
	issue := w.repo.Issue(2)
	w.awaitLabel(issue, "need-input")
	contains(t, w.fileOn("agent/2-add-login", ".reprise/status.md"), "phase: need_input")

	model.SetScript(modelsim.Steps(modelsim.Shell("echo server >>login.txt"), modelsim.Ask("Which store?"), modelsim.Say("I will wait.")))
	issue.Comment(w.bob, "@agent use JWT, please")
	contains(t, model.Wait(t, "use JWT, please").Text, "code word marzipan", "Sessions or JWT?")
	w.awaitTask(issue.Ref(), "has paused", func(s shownTask) bool { return len(s.Runs) == 1 && s.Runs[0].Status == "paused" })

	issue.Comment(w.bob, "Redis would do.")
	w.delivered()
	contains(t, l.inClone("restore", issue.Ref()), "Session:  claude")
	model.SetScript(modelsim.Steps(modelsim.Shell("echo laptop >>login.txt"), modelsim.Say("Done on the laptop, code word nougat.")))
	contains(t, l.inClone("resume", issue.Ref(), "--exec"), "code word nougat", "pushed")
	contains(t, model.Wait(t, "Redis would do.").Text, "code word marzipan", "use JWT, please")

	model.SetScript(modelsim.Steps(modelsim.Say("All is done.")))
	issue.Comment(w.bob, "/agent resume wrap it up")
	last := model.Wait(t, "wrap it up")
	contains(t, last.Text, "code word marzipan", "code word nougat")
	lacks(t, last.Prompt, "Redis would do.")
	w.await("a pull request is open", func() bool { return len(w.repo.PullRequests()) == 1 })
	if got := w.fileOn("agent/2-add-login-pr", "login.txt"); got != "draft\nserver\nlaptop\n" {
		t.Errorf("login.txt holds %q", got)
	}
}

// restoredTask is a waiting task of the puppet's, in a worktree on a laptop.
func restoredTask(t *testing.T, own settings) (*world, *laptop, *githubsim.Issue) {
	w := newWorld(t, own)
	issue := w.startTask("Add login")
	w.agent.next().exit(1, "")
	w.awaitColumn(issue.Ref(), "need_input")
	l := newLaptop(w)
	l.inClone("restore", issue.Ref())
	return w, l, issue
}

func TestARunThatIsCutShortAtALaptopIsSaved(t *testing.T) {
	t.Parallel()
	w, l, issue := restoredTask(t, nil)
	for _, ending := range []struct {
		name, status string
		cut          func(*os.Process)
	}{
		{"ctrl-c", "failed", func(p *os.Process) { must(t, p.Signal(os.Interrupt)) }},
		{"hangup", "failed", func(p *os.Process) { must(t, p.Signal(syscall.SIGHUP)) }},
		{"stop", "cancelled", func(*os.Process) { w.bot("stop", issue.Ref()) }},
	} {
		run := l.prepareExec(issue.Ref())
		must(t, run.Start())
		agent := w.agent.next()
		agent.shell("echo " + ending.name + ` | tee -a edits >>"$REPRISE_STATE_DIR/memory"`)
		if _, stderr, code := w.try("", "start", issue.Ref()); code == 0 {
			t.Fatalf("the server started a second run: %s", stderr)
		}
		ending.cut(run.Process)
		agent.waitGone()
		if code := run.exitCode(); code != 1 {
			t.Errorf("%s: exit %d\n%s", ending.name, code, &run.output)
		}
		contains(t, w.fileOn("agent/1-add-login", "edits"), ending.name)
		if task := w.show(issue.Ref()); task.Column != "need_input" || task.Runs[len(task.Runs)-1].Status != ending.status {
			t.Errorf("%s: got %+v", ending.name, task)
		}
	}
	w.bot("start", issue.Ref())
	agent := w.agent.next()
	contains(t, agent.Earlier, "ctrl-c", "hangup", "stop")
	contains(t, agent.shell("cat edits"), "ctrl-c\nhangup\nstop\n")
}

func TestALaptopThatLosesItsLeaseSavesNothing(t *testing.T) {
	t.Parallel()
	w, l, issue := restoredTask(t, settings{"runner.lease": "5s"})
	run := l.prepareExec(issue.Ref())
	must(t, run.Start())
	agent := w.agent.next()
	agent.shell("echo late >edits")

	must(t, run.Process.Signal(syscall.SIGSTOP))
	w.awaitColumn(issue.Ref(), "need_input")
	must(t, run.Process.Signal(syscall.SIGCONT))
	agent.waitGone()
	if code := run.exitCode(); code != 1 || w.fileOn("agent/1-add-login", "edits") != "" {
		t.Errorf("exit %d, or the work was pushed", code)
	}
	contains(t, run.output.String(), "lease is lost", "bot handoff")

	l.clone = agent.Dir
	l.inClone("handoff")
	contains(t, w.fileOn("agent/1-add-login", "edits"), "late")
}
