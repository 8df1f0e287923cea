package workplace

import (
	"context"
	"errors"
	"path/filepath"
	"time"

	"github.com/reprise-bot/reprise/internal/git"
	"github.com/reprise-bot/reprise/internal/retry"
	"github.com/reprise-bot/reprise/internal/worktree"
	"github.com/reprise-bot/reprise/resume"
)

// Remove deletes a done task's tree and branches, except what holds work that exists nowhere
// else. It calls stillDone before each deletion, and stops at its error.
func (p *Places) Remove(ctx context.Context, board Board, task resume.Task, stillDone func(context.Context) error) ([]worktree.Kept, error) {
	mirror, err := p.openMirror(ctx, board.Board)
	if err != nil {
		return nil, err
	}
	defer mirror.Close()
	origin, err := p.findOrigin(ctx, board.Board, task)
	if err != nil {
		return nil, err
	}
	branches := origin.branches(task.Work)
	branches.Shelf, branches.Files = shelf{saves: p.Saves, task: task}, board.Files
	offline := Network{Offline: p.Sandbox.CheckOffline() == nil} // git only looks
	branches.Sandbox = worktree.Sandbox{Exec: p.treeCell(board.ID, task.Work.Slug, "", offline).runGit, Env: git.CleanEnv()}
	branches.Guard = func(ctx context.Context, _ string) error { return stillDone(ctx) }
	return retry.Get(ctx, remoteRetries, func() ([]worktree.Kept, error) { return mirror.Remove(ctx, branches) })
}

// RemoveIdle deletes a task's tree if all of it is saved, and it has not been used for that long.
// It reports whether this runner is now without one.
func (p *Places) RemoveIdle(ctx context.Context, task resume.Task, idle time.Duration) (gone bool, err error) {
	dir := p.boardDir(task.BoardID)
	local, err := worktree.LookAtTree(ctx, dir, task.Work.Slug, shelf{saves: p.Saves, task: task})
	if err != nil || !local.Exists || !local.Spare || time.Since(local.LastUsed) < idle {
		return false, err
	}
	return true, worktree.RemoveTree(dir, task.Work.Slug)
}

// Tidy packs and prunes every mirror for which that is due, and holds the caches to their limit.
func (p *Places) Tidy(ctx context.Context) error {
	err := p.Caches.Trim()
	boards, _ := filepath.Glob(p.boardDir("*"))
	for _, dir := range boards {
		err = errors.Join(err, worktree.Tidy(ctx, dir))
	}
	return err
}
