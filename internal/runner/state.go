package runner

import (
	"cmp"
	"context"
	"time"

	"github.com/reprise-bot/reprise/internal/clip"
	"github.com/reprise-bot/reprise/internal/retry"
	"github.com/reprise-bot/reprise/internal/workplace"
	"github.com/reprise-bot/reprise/resume"
)

const (
	maxDiscussionBytes = 512 << 10
	discussionTimeout  = 10 * time.Second
)

// state describes the task for .reprise/. The checkpoint is made before the report is in, so the rules are asked in advance.
func (x *execution) state(ctx context.Context) (state workplace.State, err error) {
	task, run := x.lease.Latest()
	foreseen, err := retry.Get(ctx, x.lease.retries(ctx), func() (resume.Decision, error) { return x.lease.engine.DryRun(ctx, task.ID, x.report.Ended) })
	if err != nil {
		return state, err
	}
	if state.Discussion, err = x.discussion(ctx, task, run); err != nil {
		x.report.log("The discussion on the task's branch stays as it was", err)
	}
	task = foreseen.Task
	status := "# " + x.board.TaskName(task.Number) + "\n" // not the title, which a stranger may have written
	if task.WaitReason != "" {
		status += "\nWaiting: " + task.WaitReason + "\n"
	}
	if summary := cmp.Or(x.report.Summary, task.Work.Summary); summary != "" {
		status += "\n## The agent's last message\n\n" + summary + "\n"
	}
	state.Phase, state.Status = task.Phase(), x.secrets.Mask(status)
	return state, nil
}

// discussion renders the task's whole record.
func (x *execution) discussion(ctx context.Context, task resume.Task, run resume.Run) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, discussionTimeout)
	defer cancel()
	task.Sessions, run.Through = nil, task.Seq
	briefing, err := x.lease.engine.Briefing(ctx, task, run)
	if err != nil {
		return "", err
	}
	return "# Discussion\n" + clip.Tail(x.secrets.Mask(briefing.Discussion()), maxDiscussionBytes), nil
}
