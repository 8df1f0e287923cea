package runner

import (
	"cmp"
	"context"
	"time"

	"github.com/reprise-bot/reprise/resume"
	"github.com/reprise-bot/reprise/store"
)

const (
	maxDiscussionBytes = 512 << 10
	discussionTimeout  = 10 * time.Second
)

// writeState brings .reprise/status.md and discussion.md up to date.
func (x *execution) writeState(ctx context.Context) error {
	task, run := x.lease.latest()
	if discussion, err := x.discussion(ctx, task, run); err != nil {
		x.warn("The discussion on the task's branch stays as it was", err)
	} else if err := x.tree.WriteState("discussion.md", []byte(discussion)); err != nil {
		return err
	}
	// The checkpoint is pushed before the report is in, so the rules are asked in advance.
	foreseen := resume.Decide(resume.State{Now: x.store.Now(), NewID: store.NewID, Board: x.board, Task: task, Runs: []resume.Run{run}}, x.report)
	if foreseen.Refusal != nil {
		return foreseen.Refusal
	}
	task = foreseen.Task
	status := "# " + x.taskName() + "\n" // not the title, which a stranger may have written
	if task.WaitReason != "" {
		status += "\nWaiting: " + task.WaitReason + "\n"
	}
	if summary := cmp.Or(x.report.Summary, task.Work.Summary); summary != "" {
		status += "\n## The agent's last message\n\n" + summary + "\n"
	}
	return x.tree.WriteStatus(task.Phase(), x.secrets.mask(status))
}

// discussion renders the task's whole record.
func (x *execution) discussion(ctx context.Context, task resume.Task, run resume.Run) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, discussionTimeout)
	defer cancel()
	task.Sessions, run.Through = nil, task.Seq
	briefing, err := x.engine.Briefing(ctx, task, run)
	if err != nil {
		return "", err
	}
	return "# Discussion\n" + clipStart(x.secrets.mask(briefing.Discussion()), maxDiscussionBytes), nil
}
