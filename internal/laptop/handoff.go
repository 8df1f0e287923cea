package laptop

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/reprise-bot/reprise/internal/api/wire"
	"github.com/reprise-bot/reprise/internal/clone"
	"github.com/reprise-bot/reprise/resume"
)

// HandoffOptions narrow down what Handoff would find by itself. All are optional.
type HandoffOptions struct {
	Task, Board string
	Title       string // of a new task
	Tool, Ref   string
	StateDir    string // a custom agent's
	Replace     bool   // even if the task has saved work that this folder has not seen
}

// HandedOff is a session that the server now manages.
type HandedOff struct {
	Task    wire.Task `json:"task"`
	Created bool      `json:"created"`
	Pushed  bool      `json:"pushed"`
	LeftOut []string  `json:"left_out,omitempty"` // what stays on this machine
}

// Handoff gives the folder's latest session and working tree to the server. It
// changes none of the person's branches or files, nor their index.
func (m *Machine) Handoff(ctx context.Context, opts HandoffOptions) (HandedOff, error) {
	c, err := openClone(ctx, m.Dir)
	if err != nil {
		return HandedOff{}, err
	}
	board, task, err := m.namedTask(ctx, c, opts)
	if err != nil {
		return HandedOff{}, err
	}
	if err := c.needRemote(ctx, board); err != nil {
		return HandedOff{}, err
	}
	handoff, err := m.packSession(ctx, c, task, opts)
	if err != nil {
		return HandedOff{}, err
	}
	if task == nil {
		if task, err = m.taskOfSession(ctx, board, handoff.Ref); err != nil {
			return HandedOff{}, err
		}
	}
	var pullBranch string
	if task != nil {
		pullBranch = task.PullBranch
		if handoff.Replaces, err = m.replaceable(ctx, c, *task, opts.Replace); err != nil {
			return HandedOff{}, err
		}
	}
	made, err := c.checkpointWithStatus(ctx, handoff.Tool, pullBranch)
	if err != nil {
		return HandedOff{}, fmt.Errorf("%w\nNothing was handed over, and your files are as they were", err)
	}
	handoff.Checkpoint = new(wire.Checkpoint(made.Checkpoint))

	created := task == nil
	if created {
		if task, err = m.addTask(ctx, c, board, opts.Title, handoff.Tool); err != nil {
			return HandedOff{}, err
		}
	}
	receipt, err := m.Server.Handoff(ctx, task.ID, handoff)
	if err != nil && created {
		err = fmt.Errorf("%w\nThe task was made all the same: try again with `bot handoff %s`", err, task.Name)
	}
	if err != nil {
		return HandedOff{}, err
	}
	return HandedOff{Task: receipt.Task, Created: created, Pushed: m.settle(ctx, c, receipt, made), LeftOut: made.LeftOut}, nil
}

// namedTask returns the board, and the task if the person named one or stands in its worktree.
func (m *Machine) namedTask(ctx context.Context, c *checkout, opts HandoffOptions) (wire.Board, *wire.Task, error) {
	if opts.Task != "" {
		task, err := m.Server.AdoptTask(ctx, opts.Task)
		if err != nil {
			return wire.Board{}, nil, err
		}
		board, err := m.Server.FindBoard(ctx, task.BoardID)
		return board, &task, err
	}
	board, err := m.findBoard(ctx, c, opts.Board)
	if err != nil {
		return board, nil, err
	}
	branch, err := c.branch(ctx)
	if err != nil {
		return board, nil, err
	}
	task, err := m.openTask(ctx, board, func(t wire.Task) bool { return t.Branch != "" && clone.Worktree{Branch: branch}.IsFor(t.Branch) })
	return board, task, err
}

// taskOfSession returns the task that a session was linked or handed to before, if any.
func (m *Machine) taskOfSession(ctx context.Context, board wire.Board, ref string) (*wire.Task, error) {
	return m.openTask(ctx, board, func(t wire.Task) bool { return t.Session != nil && strings.EqualFold(t.Session.Ref, ref) })
}

func (m *Machine) openTask(ctx context.Context, board wire.Board, match func(wire.Task) bool) (*wire.Task, error) {
	tasks, err := m.Server.Tasks(ctx, board.ID, "")
	if i := slices.IndexFunc(tasks, func(t wire.Task) bool { return t.Column != resume.Done && match(t) }); i >= 0 {
		return &tasks[i], err
	}
	return nil, err
}

// replaceable returns the task's saved work, if this folder continues it or the person asked to replace it.
func (m *Machine) replaceable(ctx context.Context, c *checkout, task wire.Task, replace bool) (wire.Revision, error) {
	saved, err := m.Server.Saved(ctx, task.ID)
	if err != nil || replace || saved.Session != nil && !saved.Session.Managed && saved.Revision.Commit == "" {
		return saved.Revision, err
	}
	current, err := c.holds(ctx, saved.Revision)
	if err == nil && (!current || c.sessionVersion(ctx, task.ID) != saved.Revision.Transcript) {
		err = fmt.Errorf("%[1]s has saved work that this folder has not seen: fetch it with `bot restore %[1]s`, "+
			"or put your session and files in its place with --replace", task.Name)
	}
	return saved.Revision, err
}

func (m *Machine) addTask(ctx context.Context, c *checkout, board wire.Board, title, tool string) (*wire.Task, error) {
	branch, err := c.branch(ctx)
	if err != nil {
		return nil, err
	}
	title = cmp.Or(title, "Continue the work on "+cmp.Or(branch, "a detached HEAD"))
	task, err := m.Server.AddHandoffTask(ctx, board.ID, wire.HandoffTask{Title: title, Tool: tool})
	return &task, err
}

// checkpointWithStatus saves the working tree with a status file, which is there only for the moment.
func (c *checkout) checkpointWithStatus(ctx context.Context, tool, pullBranch string) (_ clone.Made, err error) {
	dir := filepath.Join(c.Dir, ".reprise")
	if !exists(dir) {
		defer os.Remove(dir)
	}
	if status := filepath.Join(dir, "status.md"); !exists(status) {
		if err := c.WriteStatus(string(resume.NeedInput), fmt.Sprintf("A %s session was handed over with these files.\n", tool)); err != nil {
			return clone.Made{}, err
		}
		defer func() { err = errors.Join(err, os.Remove(status)) }()
	}
	return c.Checkpoint(ctx, pullBranch)
}

// settle follows the server's receipt for a checkpoint, and reports whether that was pushed.
// Nothing here can fail the command, since the server has all that it needs.
func (m *Machine) settle(ctx context.Context, c *checkout, receipt wire.Receipt, made clone.Made) (pushed bool) {
	if receipt.Reply != "" {
		m.warn("%s", receipt.Reply)
	}
	if version := receipt.Revision.Transcript; version != "" {
		if err := c.setSessionVersion(ctx, receipt.Task.ID, version); err != nil {
			m.warn("the session's version was not noted: %v", err)
		}
	}
	for _, what := range made.LeftOut {
		m.warn("not sent, and only in %s: %s", c.Dir, what)
	}
	if receipt.NoPush {
		return false
	}
	err := c.Push(ctx, receipt.Task.Branch, made.Checkpoint)
	if err != nil {
		m.warn("%v\nThe server has your work all the same, and `bot restore` fetches it from there.", err)
	}
	return err == nil
}
