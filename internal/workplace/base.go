package workplace

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/reprise-bot/reprise/internal/folder"
	"github.com/reprise-bot/reprise/internal/setting"
)

// BaseFailsError is a failure of verify that the work's base has too.
type BaseFailsError struct {
	Why string // in sentences: which commit fails, and where the work is
	err error
}

func (e *BaseFailsError) Error() string { return e.err.Error() }

// blame returns the last failure of a check, with where the work is and whether its base fails too.
func (m *managed) blame(ctx context.Context, failed *scriptError) error {
	where := "The work is on branch " + m.task.Branch + "."
	if m.task.Unapproved || !setting.PushCheckpoints.Of(m.run.Board.Settings) {
		where = "The work is saved, and `bot restore` gets it."
	}
	if failed.name == verifyCommand {
		commit, err := m.verifyBase(ctx)
		if base, ok := errors.AsType[*scriptError](err); ok && base.name == verifyCommand {
			why := fmt.Sprintf("The verify command also fails without this work, on commit %.12s. %s", commit, where)
			return &BaseFailsError{Why: why, err: fmt.Errorf("%w\n\nThe base fails too", failed)}
		}
		if err != nil && ctx.Err() == nil {
			m.note("Whether verify also fails on the base is not known", err)
		}
	}
	return fmt.Errorf("%w\n\n%s", failed, where)
}

// verifyBase runs setup and verify on the commit that the work builds on, in a tree and a home that the agent never saw.
func (m *managed) verifyBase(ctx context.Context) (commit string, err error) {
	m.run.Log.Notice("The verify command is tried on the base, without the work.")
	base := *m
	base.run.Home, base.task.Slug = filepath.Join(filepath.Dir(m.run.Home), "base"), ".base-"+m.task.Slug
	base.cell = m.places.treeCell(m.run.Board.ID, base.task.Slug, base.run.Home, m.run.Network)
	base.task.Exec, base.task.Env = base.cell.runGit, base.scriptEnv()
	tree, err := m.tree.Start(ctx, base.task)
	if err != nil {
		return "", err
	}
	defer func() {
		if err := errors.Join(tree.Remove(), folder.RemoveAll(base.run.Home)); err != nil {
			m.note("The tree in which the base was tried could not be removed", err)
		}
	}()
	if err := errors.Join(folder.RemoveAll(base.run.Home), os.MkdirAll(base.run.Home, 0o700)); err != nil {
		return "", err
	}
	if m.task.Setup == nil {
		err = tree.CheckOut(ctx)
	} else {
		err = base.newSetup().Prepare(ctx, tree)
	}
	if err != nil {
		return "", err
	}
	return tree.Commit, base.runScript(ctx, verifyCommand, m.repo.File.Verify)
}
