package workplace

import (
	"context"
	"errors"
	"os"

	"github.com/reprise-bot/reprise/internal/folder"
	"github.com/reprise-bot/reprise/internal/sandbox"
	"github.com/reprise-bot/reprise/internal/worktree"
)

// setUp runs the repository's setup command. That is trusted in a pristine tree with an empty
// home, where nothing in view is an agent's or a fork's. Any other has the agent's reach.
func (m *managed) setUp(ctx context.Context, pristine bool) error {
	trusted := pristine && m.emptyHome
	m.emptyHome = false
	if !trusted {
		return m.runScript(ctx, m.cell, "setup", m.repo.File.Setup)
	}
	return m.run.Network.Trusted(ctx, func(wider *sandbox.Exit) error {
		in := m.cell
		if p := &in.policy; p.Offline {
			p.Exit, p.Scratch, p.Writable = wider, p.Writable, nil // agents write there too
		}
		return m.runScript(ctx, in, "setup", m.repo.File.Setup)
	})
}

// clearHome removes what a setup that never finished has left, and reports whether the home is empty.
func (m *managed) clearHome(ctx context.Context) (empty bool, _ error) {
	entries, err := os.ReadDir(m.run.Home)
	if _, hasSession := m.run.Task.Session(); err != nil || len(entries) == 0 || hasSession {
		return len(entries) == 0, err
	}
	if begun, err := worktree.Begun(ctx, m.places.boardDir(m.run.Board.ID), m.task.Slug, m.shelf()); err != nil || begun {
		return false, err
	}
	return true, errors.Join(folder.RemoveAll(m.run.Home), os.Mkdir(m.run.Home, 0o700))
}
