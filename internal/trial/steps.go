package trial

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/reprise-bot/reprise/internal/api/wire"
	"github.com/reprise-bot/reprise/internal/demo"
	"github.com/reprise-bot/reprise/internal/doctor"
	"github.com/reprise-bot/reprise/internal/github"
	"github.com/reprise-bot/reprise/resume"
)

const (
	issueTitle = "Reprise trial"
	issueBody  = "`bot doctor --try` opened this issue to check an install of Reprise. " +
		"A scripted agent asks a question here, is answered, and opens a pull request. Both are closed in a moment, and nobody need do anything."
)

func (t *trial) openIssue(ctx context.Context) (_ string, err error) {
	if t.issue, err = t.github.CreateIssue(ctx, t.repo, issueTitle, issueBody); github.IsTransient(err) {
		return "", failure{error: err, fix: "close the issue \"" + issueTitle + "\" if it was opened all the same, and try again"}
	} else if err != nil {
		return "", err
	}
	return "opened " + t.issueName(), nil
}

func (t *trial) issueName() string { return fmt.Sprintf("%s#%d", t.repo, t.issue.Number) }

// awaitQuestion starts the task as the operator, since an App cannot act as a person.
func (t *trial) awaitQuestion(ctx context.Context) (_ string, err error) {
	if t.task.Task, err = t.api.AdoptTask(ctx, t.issueName()); err != nil {
		return "", err
	}
	if _, err := t.api.Command(ctx, t.task.ID, wire.Command{Verb: "start"}); err != nil {
		return "", err
	}
	label := t.Config.Labels.NeedInput
	if err := t.await(ctx, "the agent's question", func() (bool, error) { return t.task.Column == resume.NeedInput && len(t.task.Questions) > 0, nil }); err != nil {
		return "", err
	}
	if err := t.awaitComment(ctx, t.task.Questions[0].Question); err != nil {
		return "", err
	}
	return "the agent asked, and the issue has its question and the label " + label, t.awaitLabel(ctx, label)
}

func (t *trial) answer(ctx context.Context) (string, error) {
	question := t.task.Questions[0]
	if _, err := t.api.Respond(ctx, question, wire.Response{Response: question.Options[0].Value}); err != nil {
		return "", err
	}
	err := t.await(ctx, "the session to resume", func() (bool, error) {
		return len(t.task.Runs) > 1 && (t.lastRun().Status == resume.Completed || t.lastRun().Status == resume.Failed && t.lastRun().Summary != ""), nil
	})
	if err != nil {
		return "", err
	}
	if summary := t.lastRun().Summary; !strings.Contains(summary, demo.Remembered) || !strings.Contains(summary, question.Options[0].Value) {
		return "", fmt.Errorf("the agent lacked its session or the answer: it said %q", summary)
	}
	return "the same session resumed with the answer", nil
}

func (t *trial) awaitPush(ctx context.Context) (string, error) {
	if err := t.await(ctx, "the branch "+t.task.PullBranch, func() (bool, error) { return t.github.HasBranch(ctx, t.repo, t.task.PullBranch) }); err != nil {
		return "", err
	}
	return "GitHub has the work on " + t.task.PullBranch, nil
}

// showNotes shows what went wrong without failing a run, such as a checkpoint's push.
func (t *trial) showNotes() {
	for _, run := range t.task.Runs {
		for note := range strings.Lines(run.Notes) {
			t.note(doctor.NewFinding("run", doctor.Hint, note, "tasks work without that, but their threads will say the same"))
		}
	}
}

func (t *trial) awaitPullRequest(ctx context.Context) (string, error) {
	if err := t.await(ctx, "the pull request", func() (bool, error) { return t.task.PullNumber != 0, nil }); err != nil {
		return "", err
	}
	err := cmp.Or(t.awaitComment(ctx, demo.Remembered), t.awaitLabel(ctx, t.Config.Labels.Review))
	return fmt.Sprintf("opened %s#%d, and the issue has the summary and the label %s", t.repo, t.task.PullNumber, t.Config.Labels.Review), err
}

// cleanUp does all that it can, and names what is left.
func (t *trial) cleanUp(ctx context.Context) (string, error) {
	var problems []error
	do := func(call func() error) {
		_, err := patiently(ctx, func() (struct{}, error) { return struct{}{}, call() })
		problems = append(problems, err)
	}
	// The task may have been named, and its pull request opened, since it was last seen.
	planned := resume.Task{Number: t.issue.Number, Title: issueTitle}.PlannedWork(t.settings().BranchPrefix)
	branch, pullBranch := cmp.Or(t.task.Branch, planned.Branch), cmp.Or(t.task.PullBranch, planned.PullBranch)
	do(func() error {
		pull, found, err := t.github.FindPullRequest(ctx, t.repo, pullBranch)
		if github.IsNotFound(err) {
			return nil // pull requests are switched off
		} else if !found {
			return err
		}
		return t.github.ClosePullRequest(ctx, t.repo, pull.Number)
	})
	do(func() error { return t.github.DeleteBranch(ctx, t.repo, pullBranch) })
	do(func() error { return t.github.DeleteBranch(ctx, t.repo, branch) })
	do(func() error { return t.github.CloseIssue(ctx, t.repo, t.issue.Number) })
	do(func() error { return t.removeLabels(ctx) })
	if err := errors.Join(problems...); err != nil {
		return "", failure{error: err, fix: "do that by hand on GitHub"}
	}
	return "nothing of the trial's is open, and its branches are gone", nil
}

func (t *trial) removeLabels(ctx context.Context) error {
	labels, err := t.github.Labels(ctx, t.repo, t.issue.Number)
	ours := []string{t.Config.Labels.NeedInput, t.Config.Labels.Working, t.Config.Labels.Review}
	for _, label := range labels {
		if slices.ContainsFunc(ours, func(name string) bool { return strings.EqualFold(name, label.Name) }) {
			err = errors.Join(err, t.github.RemoveLabel(ctx, t.repo, t.issue.Number, label.Name))
		}
	}
	return err
}

func (t *trial) settings() resume.Settings {
	return t.Config.BoardSettings().With(t.Config.Board(t.repo.String()).Settings)
}
