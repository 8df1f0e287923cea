package runner

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/reprise-bot/reprise/internal/agent"
	"github.com/reprise-bot/reprise/internal/worktree"
	"github.com/reprise-bot/reprise/resume"
	"github.com/reprise-bot/reprise/store"
)

// openFolder readies the folder in which the session works.
func (x *execution) openFolder(ctx context.Context) error {
	session := x.task.SessionOf(x.run)
	if !session.Linked() {
		return x.openTree(ctx)
	}
	if session.Host != x.node.Host {
		return errors.New(elsewhereText(x.taskName()))
	}
	if info, err := os.Stat(session.WorkingDir); err != nil || !info.IsDir() {
		folder := session.WorkingDir
		if !x.board.Local() {
			folder = filepath.Base(folder) // the reason is posted in the thread
		}
		return plainError(fmt.Sprintf("the session's working folder %q is missing; bring it back, "+
			"or link the session again with `bot session link %s --working-dir DIR`", folder, x.taskName()))
	}
	x.session = agent.Session{Ref: session.Ref, Dir: session.WorkingDir, Home: filepath.Join(x.taskDir(x.task.ID), "linked"), Linked: true}
	return x.makeHome()
}

// openTree readies the task's own clone, and runs the repository's setup if that is new.
func (x *execution) openTree(ctx context.Context) (err error) {
	// The task's sessions share one home, so that all find what setup installs there.
	x.session = agent.Session{Ref: x.task.SessionOf(x.run).Ref, Home: filepath.Join(x.taskDir(x.task.ID), "home")}
	if err := x.makeHome(); err != nil {
		return err
	}
	if x.branches, err = reach(ctx, func() (worktree.Task, error) { return x.describe(ctx, x.board, x.task) }); err != nil {
		return err
	}
	x.learnSecrets()
	stored, err := insist(ctx, func() (store.Checkpoint, error) { return x.store.Checkpoint(ctx, x.task) })
	if err != nil && !errors.Is(err, store.ErrNotFound) {
		return err
	}
	opts := worktree.OpenOptions{Checkpoint: worktree.Checkpoint(stored)}
	if x.agent != nil {
		x.branches.Hidden, opts.Resolve = x.agent.HiddenPaths(), x.task.Work.Conflict
	}
	if x.branches.ForkPull != 0 {
		if x.branches.ForkCommit, err = x.forkCommit(ctx, opts.Checkpoint); err != nil {
			return err
		}
	}
	if err := os.RemoveAll(x.checkpointFile(x.task.ID)); err != nil {
		return err
	}
	if x.tree, err = reach(ctx, func() (*worktree.Tree, error) { return x.mirror.Open(ctx, x.branches, opts) }); err != nil {
		return err
	}
	x.session.Dir = x.tree.Dir
	if x.tree.CheckpointLost {
		x.journal.notice("The last checkpoint is gone from the repository, so the working tree was made from what is left.")
	}
	if !x.tree.New {
		return nil
	}
	if err := x.runScript(ctx, "setup", x.repoFile.Setup); err != nil {
		return err
	}
	return x.tree.SetupDone()
}

// checkpointFile names a checkpoint that was stored, for as long as the task's tree here holds nothing beyond it.
func (r *Runner) checkpointFile(taskID string) string {
	return filepath.Join(r.taskDir(taskID), "checkpoint")
}

func (x *execution) learnSecrets() {
	for _, a := range x.agents {
		x.secrets.add(a.Secrets()...)
	}
	for name, value := range x.config.Board(x.board.Name).Env {
		x.secrets.addVariable(name, value)
	}
	for _, data := range x.branches.Files {
		x.secrets.addFile(data)
	}
}

// readyApprovedWork is all the work of a run that only publishes. It verifies,
// because work that waited for a stage's approval has not been verified yet.
func (x *execution) readyApprovedWork(ctx context.Context) error {
	if x.mirror == nil {
		return errors.New("a linked session's work is in its own folder, and is never pushed")
	}
	if err := x.openTree(ctx); err != nil {
		return err
	}
	err := x.runScript(ctx, "verify", x.repoFile.Verify)
	x.finished = err == nil
	return err
}

// boardEnv returns the operator's variables for a managed session.
func (x *execution) boardEnv() (env []string) {
	if x.session.Linked {
		return nil
	}
	for name, value := range x.config.Board(x.board.Name).Env {
		env = append(env, name+"="+value)
	}
	return env
}

// doing shows a step of the runner's own in the log and as the run's progress.
func (x *execution) doing(text string) {
	x.journal.add(noticeLine, text)
	x.journal.update(func(p *resume.Progress) { p.Doing = text })
}
