package trial

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/reprise-bot/reprise/internal/api/wire"
	"github.com/reprise-bot/reprise/internal/github"
	"github.com/reprise-bot/reprise/internal/retry"
	"github.com/reprise-bot/reprise/resume"
)

// maxWriteFailures is how often a write may fail before the trial stops waiting for it.
const maxWriteFailures = 4

var (
	errNotYet = errors.New("not yet")

	polling = retry.Policy{First: 50 * time.Millisecond, Max: 2 * time.Second, Tries: 5, Judge: judge}
)

func judge(err error) (retry.Verdict, time.Time) {
	if until, limited := github.WaitUntil(err); limited || errors.Is(err, errNotYet) {
		return retry.Outwait, until
	}
	if github.IsTransient(err) {
		return retry.Again, time.Time{}
	}
	return retry.Stop, time.Time{}
}

// patiently makes a call to GitHub that is safe to repeat.
func patiently[T any](ctx context.Context, call func() (T, error)) (T, error) {
	policy := polling
	policy.First = 500 * time.Millisecond
	return retry.Get(ctx, policy, call)
}

// await refreshes t.task until done holds, or a run or a write has failed.
func (t *trial) await(ctx context.Context, what string, done func() (bool, error)) error {
	err := retry.Do(ctx, polling, func() error {
		task, err := t.api.Task(ctx, t.task.ID)
		if err != nil {
			return err
		}
		t.task = task
		if held, err := done(); held || err != nil {
			return err
		}
		return t.obstacle(ctx)
	})
	if err == nil || ctx.Err() == nil {
		return err
	}
	state := ""
	if run := t.lastRun(); run.Doing+run.Reason != "" {
		state = fmt.Sprintf("; the run is %s: %s", run.Status, strings.TrimSpace(run.Doing+" "+run.Reason))
	}
	return fmt.Errorf("stopped waiting for %s (%w)%s", what, ctx.Err(), state)
}

// obstacle returns errNotYet unless waiting is of no use.
func (t *trial) obstacle(ctx context.Context) error {
	if run := t.lastRun(); run.Status == resume.Failed {
		return fmt.Errorf("the run failed: %s", run.Reason)
	} else if run.Status == resume.Completed && len(t.task.Questions) == 0 {
		return errors.New("the agent ended without its question")
	}
	why, err := t.api.Why(ctx, t.task.ID)
	if err != nil {
		return err
	}
	for _, write := range why.Troubles {
		if write.RetryAt == nil || write.Failures >= maxWriteFailures {
			return fmt.Errorf("GitHub did not take a write: %s", write.Problem)
		}
	}
	return errNotYet
}

func (t *trial) lastRun() (run wire.Run) {
	if n := len(t.task.Runs); n > 0 {
		run = t.task.Runs[n-1]
	}
	return run
}

func (t *trial) awaitComment(ctx context.Context, text string) error {
	return t.await(ctx, "a comment on the issue", func() (bool, error) {
		_, found, err := t.github.FindOwnComment(ctx, t.repo, github.Thread{Number: t.issue.Number}, text)
		return found, err
	})
}

func (t *trial) awaitLabel(ctx context.Context, name string) error {
	return t.await(ctx, "the label "+name, func() (bool, error) {
		labels, err := t.github.Labels(ctx, t.repo, t.issue.Number)
		return slices.ContainsFunc(labels, func(l github.Label) bool { return strings.EqualFold(l.Name, name) }), err
	})
}
