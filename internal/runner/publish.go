package runner

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"regexp"
	"strings"

	"github.com/reprise-bot/reprise/internal/agent"
	"github.com/reprise-bot/reprise/internal/worktree"
	"github.com/reprise-bot/reprise/resume"
)

const (
	maxSubjectBytes = 100
	maxBodyBytes    = 4 << 10
)

// saveTree offers finished work for review, and keeps any other on the task's branch.
func (x *execution) saveTree(ctx, working context.Context) {
	if x.finished {
		err := x.offer(ctx, working)
		if err == nil {
			return
		}
		if errors.Is(context.Cause(working), errShutdown) {
			err = errShutdown // there was no time to try again
		}
		x.fail(err)
	}
	if _, err := x.checkpoint(ctx); err != nil {
		x.warn("The working tree stays on this runner alone", err)
		if x.unstored.tree.Commit == "" && x.unstored.transcript != nil {
			// So does the session: elsewhere it would remember edits that the files lack.
			x.unstored.transcript, x.report.Read = nil, false
		}
		if x.report.Failure == "" {
			x.fail(err)
		}
		return
	}
	x.pushCheckpoint(ctx, working)
}

// offer commits the work and pushes it to the pull request's branch, unless it
// is empty or holds a fork's commit that nobody has approved.
func (x *execution) offer(ctx, working context.Context) error {
	changed, err := x.tree.Commit(ctx, x.commitMessage())
	if err != nil {
		return err
	}
	if x.agent != nil && len(x.tree.Nested) > 0 { // first, since a reviewer's verdict has to stay last
		x.report.Summary = strings.TrimSpace(x.nestedText() + "\n\n" + x.report.Summary)
	}
	if changed {
		x.report.Unapproved = x.unapproved()
	}
	saved, err := x.checkpoint(ctx)
	if err != nil || x.report.Unapproved != "" {
		return err
	}
	work := x.task.Work
	ownPull := !x.board.Local() && x.branches.PullBranch == ""
	underReview := work.PullNumber != 0 && !work.PullClosed && work.MergedHead == ""
	// Commits that are under review can be undone; those whose pull request is gone are offered anew.
	x.report.NoChange = !changed && (!underReview || x.unapproved() != "") || saved.Head == work.Head && (underReview || !ownPull)
	if x.report.NoChange {
		x.pushCheckpoint(ctx, working)
		return nil
	}
	branch := x.branches.PullRequestBranch()
	x.doing("Pushing to " + branch)
	if err := x.publish(ctx, working, true); err != nil {
		return err
	}
	x.report.Pushed = &resume.Pushed{Branch: branch, Head: x.unstored.tree.Head, NeedsPull: ownPull}
	return nil
}

// checkpoint stores the tree, as it will stand once the report is in, with the transcript.
func (x *execution) checkpoint(ctx context.Context) (saved worktree.Checkpoint, err error) {
	if err := x.lease.confirm(ctx, nil); err != nil {
		return saved, err
	}
	if err := x.writeState(ctx); err != nil {
		return saved, err
	}
	if saved, err = x.tree.Checkpoint(ctx); err != nil {
		return saved, err
	}
	if len(x.tree.Nested) > 0 {
		x.journal.notice("%s", x.nestedText())
	}
	x.unstored.tree = saved
	return saved, x.storeCheckpoint(ctx)
}

func (x *execution) nestedText() string {
	return x.secrets.mask(agent.Printable(fmt.Sprintf("Reprise has neither committed nor saved %s: git leaves out a folder that is a repository of its own. "+
		"To include one, have the agent delete the .git in it.", worktree.NameFiles(x.tree.Nested))))
}

// pushCheckpoint may fail, since the database holds the work until a later run pushes it.
func (x *execution) pushCheckpoint(ctx, working context.Context) {
	if task, _ := x.lease.latest(); x.unapproved() != "" || x.superseded(task) {
		return
	}
	if err := x.publish(ctx, working, false); err != nil {
		x.warn("The checkpoint is saved, but was not pushed", err)
	}
}

// publish pushes the checkpoint just made. It tries an unreachable remote again
// only while the run has not been stopped.
func (x *execution) publish(ctx, working context.Context, pullRequest bool) error {
	opts := worktree.PublishOptions{PullRequest: pullRequest, Untouched: true, Secrets: x.secrets.unpushable(), Guard: func(ctx context.Context) error {
		if err := x.lease.confirm(ctx, nil); err != nil {
			return err
		}
		if _, run := x.lease.latest(); pullRequest && run.Status != resume.Running {
			return errCancelled
		}
		return nil
	}}
	attempt := func() (worktree.Checkpoint, error) {
		saved, err := x.tree.Publish(ctx, opts)
		if saved.Commit != "" {
			x.unstored.tree = saved
		}
		return saved, err
	}
	if !pullRequest {
		// Someone may be waiting to answer, and this push is only a copy.
		var cancel context.CancelFunc
		working, cancel = context.WithTimeout(working, 4*firstRetryWait)
		defer cancel()
	}
	_, err := reach(working, attempt)
	return err
}

// commitMessage is the task's title over the agent's account of its work.
func (x *execution) commitMessage() string {
	subject := strings.Join(strings.Fields(x.task.Brief.Title), " ")
	subject = clip(x.secrets.mask(cmp.Or(subject, "Work on "+x.taskName())), maxSubjectBytes)
	message := fmt.Sprintf("%s\n\n%s", subject, clip(strings.TrimSpace(cmp.Or(x.report.Summary, x.task.Work.Summary)), maxBodyBytes))
	return inert(strings.TrimSpace(message)) + "\n"
}

// inert keeps a stranger's title or an agent's words from acting in a commit
// message, where GitHub would ping people, close issues or skip the checks.
func inert(message string) string {
	return liveInCommit.ReplaceAllStringFunc(strings.ReplaceAll(message, "\x00", ""), func(match string) string {
		return match[:len(match)-1] + "\u2060" + match[len(match)-1:]
	})
}

var liveInCommit = regexp.MustCompile(`(?i)\B@\w|\b(?:close[sd]?|fix(?:e[sd])?|resolve[sd]?)\b:?\s+(?:[\w./-]*#\d|gh-\d|https?:)|` +
	`\[(?:skip (?:ci|actions)|(?:ci|actions) skip|no ci)\]|skip-checks:`)
