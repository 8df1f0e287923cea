package laptop

import (
	"context"
	"errors"
	"fmt"
	"io/fs"

	"github.com/reprise-bot/reprise/internal/api/wire"
	"github.com/reprise-bot/reprise/internal/checkpoint"
	"github.com/reprise-bot/reprise/internal/git"
)

// fetchCheckpoint brings the task's latest work into the clone, and returns its commit: the tip of
// the task's branch if that is or continues the stored checkpoint, else the stored one.
func (m *Machine) fetchCheckpoint(ctx context.Context, c *checkout, task indexEntry, saved wire.Saved) (string, error) {
	if task.Branch == "" {
		return "", fmt.Errorf("%[1]s has no branch yet: start it with `bot start %[1]s`, or hand it your own session with `bot handoff %[1]s`", task.Name)
	}
	tip, err := c.Fetch(ctx, task.Branch)
	if err != nil && !errors.Is(err, git.ErrNoBranch) {
		return "", fmt.Errorf("reading the branch %s from %s: %w", task.Branch, c.Remote, err)
	}
	if saved.Revision.Commit == "" {
		return c.fetchUnstored(ctx, task, saved, tip)
	}
	if tip != "" {
		if current, err := c.Continues(ctx, tip, saved.Revision.Commit); err != nil || current {
			return tip, err
		}
	}
	stored, err := m.Server.Checkpoint(ctx, task.ID)
	if err != nil {
		return "", fmt.Errorf("fetching the checkpoint from the server: %w", err)
	}
	if err := c.Receive(ctx, checkpoint.Checkpoint(stored)); err != nil {
		return "", fmt.Errorf("%w\nThe branch %s does not hold it either. `bot start %s` has the server carry on with what it has", err, task.Branch, task.Name)
	}
	if tip == "" {
		return stored.Commit, nil
	}
	beside, err := c.Beside(ctx, tip, stored.Commit)
	if beside {
		m.warn("the branch %s has commits that the server's checkpoint lacks, up to %.12s. They are not restored; the server's next run takes them in.", task.Branch, tip)
	}
	return stored.Commit, err
}

// fetchUnstored is fetchCheckpoint for a task of which the server has stored none.
func (c *checkout) fetchUnstored(ctx context.Context, task indexEntry, saved wire.Saved, tip string) (string, error) {
	if tip != "" {
		_, err := c.Phase(ctx, tip)
		if errors.Is(err, fs.ErrNotExist) {
			err = fmt.Errorf("the branch %[1]s has no .reprise/status.md, so it holds no checkpoint: "+
				"have the server write one with `bot start %[2]s`, or take the branch as it is with `git switch %[1]s`", task.Branch, task.Name)
		}
		return tip, err
	}
	if saved.Session == nil || saved.Revision.Transcript == "" || !saved.Session.Managed {
		return "", fmt.Errorf("the branch %s does not exist on %s, and the server has no checkpoint: one is made when a run ends, "+
			"so wait for that or run `bot start %s`", task.Branch, c.Remote, task.Name)
	}
	// The session has changed nothing so far, and continues on the files that it began with.
	if task.pullBranch != "" {
		if tip, err := c.Fetch(ctx, task.pullBranch); !errors.Is(err, git.ErrNoBranch) {
			return tip, err
		}
	}
	return c.Fetch(ctx, saved.Base)
}
