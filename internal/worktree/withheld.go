package worktree

import (
	"context"
	"maps"
	"slices"

	"github.com/reprise-bot/reprise/internal/git"
)

// What a push has left uncommitted is withheld from later ones too, until the agent changes or commits it.
// Otherwise a scratch file would go out with the next change that is described.

// Withheld lists the paths that the last push left uncommitted.
func (t *Tree) Withheld() []string { return slices.Sorted(maps.Keys(t.ledger.Withheld)) }

// withhold enters how the working files differ from a head that is published.
func (t *Tree) withhold(ctx context.Context, head, files string) error {
	changes, err := t.repo.Diff(ctx, head, files)
	if err != nil {
		return err
	}
	t.ledger.Withheld = nil
	if len(changes) > 0 {
		t.ledger.Withheld = map[string]string{}
	}
	for _, c := range changes {
		t.ledger.Withheld[c.Path] = c.ID
	}
	return nil
}

// uncommitted sorts the paths in which the working files differ from head.
func (t *Tree) uncommitted(ctx context.Context, head, files string) (fresh, withheld []string, err error) {
	changes, err := t.repo.Diff(ctx, head, files)
	for _, c := range changes {
		if id, known := t.ledger.Withheld[c.Path]; known && id == c.ID {
			withheld = append(withheld, c.Path)
		} else {
			fresh = append(fresh, c.Path)
		}
	}
	return git.Distinct(fresh...), git.Distinct(withheld...), err
}

// filesToCommit is the working files, less what is withheld.
func (t *Tree) filesToCommit(ctx context.Context, head, files string) (string, error) {
	if len(t.ledger.Withheld) == 0 {
		return files, nil
	}
	_, withheld, err := t.uncommitted(ctx, head, files)
	if err != nil || len(withheld) == 0 {
		return files, err
	}
	return t.withPathsOf(ctx, files, head, withheld)
}
