package worktree

import (
	"context"
	"fmt"

	"github.com/reprise-bot/reprise/internal/preview"
	"github.com/reprise-bot/reprise/internal/redact"
)

// preview reads a checkpoint for the dashboard. A failure is shown in its place, and holds up no save.
func (t *Tree) preview(ctx context.Context, commit string) preview.Preview {
	p, err := t.readPreview(ctx, commit)
	if err != nil {
		t.note("the dashboard cannot show the work: %v", err)
		return preview.Unavailable(commit, "The diff could not be made. The run's notes say why.")
	}
	return p
}

func (t *Tree) readPreview(ctx context.Context, commit string) (preview.Preview, error) {
	bases, err := t.repo.Present(ctx, t.ledger.Base.Taken, t.ledger.Base.Seen)
	if err != nil {
		return preview.Preview{}, err
	}
	// The later of the two that the work builds on, so that what the agent merged is not shown as its own.
	base, err := t.repo.ID(ctx, "", append([]string{"merge-base", commit}, bases...)...)
	if err != nil {
		return preview.Preview{}, fmt.Errorf("finding where it left its base: %w", err)
	}
	mask := t.task.Mask
	if mask == nil {
		mask = redact.New(t.secrets()...).String
	}
	return preview.Make(ctx, t.repo, base, commit, mask)
}
