package e2e

import (
	"bytes"
	"slices"
	"strings"
	"testing"

	"github.com/reprise-bot/reprise/config"
	"github.com/reprise-bot/reprise/internal/githubsim"
)

func (w *world) wantNothingLeftOfTrial() {
	w.t.Helper()
	branches, err := w.repo.Branches()
	must(w.t, err)
	issue := w.repo.Issue(1)
	if !slices.Equal(branches, []string{"main"}) || issue.IsOpen() || len(issue.Labels()) > 0 ||
		slices.ContainsFunc(w.repo.PullRequests(), func(p *githubsim.PullRequest) bool { return p.IsOpen() }) {
		w.t.Errorf("the trial left something open: branches %q, labels %q", branches, issue.Labels())
	}
}

func TestTrialBesideARunningServer(t *testing.T) {
	t.Parallel()
	w := newWorld(t, settings{"board_defaults.resume_mode": "manual", "board_defaults.agent": "claude", "board_defaults.process": "plan-build-review"})

	_, asked, code := w.try("", "doctor", "--try", "acme/shop")
	contains(t, asked, "opens an issue in acme/shop", "Go on? [y/N]", "nothing was written")
	if code != 1 || w.repo.Issue(1) != nil {
		t.Fatalf("without a yes: exit %d, issue %v", code, w.repo.Issue(1))
	}

	var report, progress bytes.Buffer
	cmd := w.command("doctor", "--try", " https://github.com/ACME/shop.git")
	cmd.Stdin, cmd.Stdout, cmd.Stderr = strings.NewReader(" Yes\r\n"), &report, &progress
	if err := cmd.Run(); err != nil {
		t.Fatalf("%v\n%s", err, &progress)
	}
	contains(t, progress.String(), "opened acme/shop#1", "the server answered 202", "opened acme/shop#2")
	contains(t, strings.Join(strings.Fields(report.String()), " "),
		"ok git access", "ok rules", "ok issue", "ok delivery", "ok question", "ok answer", "ok push", "ok pull request", "ok clean-up")
	lacks(t, report.String(), "acme", "shop", "127.0.0.1")
	w.wantNothingLeftOfTrial()

	w.delivered()
	if task := w.peek("acme/shop#1"); len(task.Runs) > 0 {
		t.Errorf("the install's own server ran an agent on the trial's issue: %+v", task.Runs)
	}
}

func TestTrialSaysWhatGitHubRefused(t *testing.T) {
	t.Parallel()
	w := prepareWorld(t, githubsim.Options{}, nil)
	_, progress, _ := w.try("", "doctor", "--try", "acme/other", "--yes")
	contains(t, progress, "the App is not installed on acme/other")

	w.repo.BlockForcePushes("*")
	w.repo.SwitchOffPullRequests()
	// The work goes back to the agent once.
	_, err := w.repo.Push(w.alice, githubsim.DefaultBranch, "Verify", githubsim.Files{config.RepoFilePath: "verify: test $(grep -c JWT login.md) = 2\n"})
	must(t, err)
	report, _, code := w.try("", "doctor", "--try", "acme/shop", "--yes")

	contains(t, strings.Join(strings.Fields(report), " "),
		"hint rules ruleset 42 of OWNER/REPO refuses the force-push",
		"fault delivery GitHub sent the issue's webhook, and says:", "check that bot serve is running",
		"ok answer", "fault pull request", "OWNER/REPO has pull requests switched off", "hint run", "GH013", "ok clean-up")
	lacks(t, report, "acme", "shop", "127.0.0.1", w.home)
	if code != 1 {
		t.Errorf("exit %d", code)
	}
	w.wantNothingLeftOfTrial()
}
