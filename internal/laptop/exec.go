package laptop

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"

	"github.com/reprise-bot/reprise/internal/agent"
	"github.com/reprise-bot/reprise/internal/api/wire"
	"github.com/reprise-bot/reprise/internal/clone"
	"github.com/reprise-bot/reprise/resume"
)

// Executed is a run at this machine that the server has recorded.
type Executed struct {
	Task    wire.Task `json:"task"`
	Failure string    `json:"failure"` // empty after a success
	Saved   bool      `json:"saved"`   // the server has the working tree
	Pushed  bool      `json:"pushed"`
	LeftOut []string  `json:"left_out,omitempty"` // what stays on this machine
}

// foreground is one run of a task's session on this machine.
type foreground struct {
	*Machine
	task    wire.Task
	tree    *checkout // nil for a linked session, which runs in its own folder
	scratch string    // lasts as long as the run
	lease   wire.Lease
	session session
}

// Exec runs a task's session here, holding its lease, and gives the result back
// to the server however the agent ends.
func (m *Machine) Exec(ctx context.Context, task wire.Task) (Executed, error) {
	scratch, err := os.MkdirTemp("", "reprise-exec-")
	if err != nil {
		return Executed{}, err
	}
	defer os.RemoveAll(scratch)
	f := &foreground{Machine: m, task: task, scratch: scratch}

	// Taking the lease cancels a pending question, so all that can be checked comes first.
	saved, err := m.Server.Saved(ctx, task.ID)
	if err != nil {
		return Executed{}, err
	}
	if saved.Session == nil {
		return Executed{}, fmt.Errorf("%[1]s has no agent session to resume: start one with `bot start %[1]s`, or link your own with `bot session link %[1]s`", task.Name)
	}
	if task.Column == resume.InProgress {
		return Executed{}, fmt.Errorf("%[1]s is already in progress: wait for its run, or end it with `bot stop %[1]s`", task.Name)
	}
	if err := f.prepare(ctx, saved); err != nil {
		return Executed{}, err
	}
	host, err := os.Hostname()
	if err != nil {
		return Executed{}, fmt.Errorf("finding this machine's name: %w", err)
	}

	// From here on the run has to be ended properly, so signals end the agent alone.
	working, stopWork := context.WithCancelCause(context.WithoutCancel(ctx))
	defer stopWork(nil)
	interruptible := ctx
	ctx = context.WithoutCancel(ctx)
	defer catchSignals(stopWork)()
	if f.lease, err = m.Server.TakeOver(ctx, task.ID, wire.TakeOver{Host: host}); err != nil {
		return Executed{}, err
	}
	held := f.holdLease(ctx, stopWork)
	defer held.release()

	var ending wire.Ending
	if err := f.catchUp(working, saved); err != nil {
		_, endErr := f.end(ctx, wire.Ending{Failure: "the session could not be prepared at the person's terminal"})
		return Executed{}, errors.Join(err, endErr)
	}
	if f.hasTerminal() && f.session.agent.HasTerminalUI() {
		ending = f.runAtTerminal(working, interruptible)
	} else {
		defer context.AfterFunc(interruptible, func() { stopWork(errInterrupted) })()
		ending = f.runHeadless(working)
	}
	if err := held.lost(); err != nil {
		return Executed{}, f.unsaved(err)
	}
	return f.finish(ctx, ending)
}

// prepare readies the session and its folder as the server has them.
func (f *foreground) prepare(ctx context.Context, saved wire.Saved) (err error) {
	if saved.Session.Managed {
		err = f.prepareManaged(ctx, saved)
	} else {
		err = f.prepareLinked(ctx, saved)
	}
	if err != nil {
		return err
	}
	if err := f.session.agent.CheckProgram(f.session.Session); err != nil {
		return err
	}
	return f.session.agent.CheckRef(f.session.Ref)
}

// catchUp prepares again if the task moved on just before the lease was taken, or
// if the run is for another session than the last.
func (f *foreground) catchUp(ctx context.Context, prepared wire.Saved) error {
	now := f.lease.Saved
	if a, b := now.Session, prepared.Session; now.Revision == prepared.Revision && a.Ref == b.Ref && a.LinkedAt.Equal(b.LinkedAt) {
		return nil
	}
	return f.prepare(ctx, now)
}

func (f *foreground) prepareManaged(ctx context.Context, saved wire.Saved) error {
	c, err := openClone(ctx, f.Dir)
	if err == nil {
		f.tree, err = c.worktreeFor(ctx, f.task.Branch)
	}
	if errors.As(err, new(noCloneError)) || errors.Is(err, errNoWorktree) {
		return fmt.Errorf("%[1]s has no worktree here: run `bot restore %[1]s` in a clone of its repository first", f.task.Name)
	}
	if err != nil {
		return err
	}
	board, err := f.Server.FindBoard(ctx, f.task.BoardID)
	if err != nil {
		return err
	}
	if err := f.tree.needRemote(ctx, board); err != nil {
		return err
	}
	if current, err := f.tree.holds(ctx, saved.Revision); err != nil {
		return err
	} else if !current {
		return fmt.Errorf("the worktree %s is behind the task's saved checkpoint: bring it up to date with `bot restore %s`", f.tree.Dir, f.task.Name)
	}
	if err := f.tree.CheckFilters(ctx); err != nil {
		return fmt.Errorf("the work in %s could not be saved, so no run was begun: %w", f.tree.Dir, err)
	}
	if f.session, err = f.sessionIn(f.tree, saved); err != nil {
		return err
	}
	return f.freshen(ctx, f.tree, f.task.ID, f.session, saved.Revision.Transcript)
}

func (f *foreground) prepareLinked(ctx context.Context, saved wire.Saved) error {
	link := saved.Session
	if info, err := os.Stat(link.WorkingDir); err != nil || !info.IsDir() {
		return fmt.Errorf("the session's folder %s is not on this machine: run this on %s, or link the session again with `bot session link %s`",
			link.WorkingDir, link.Host, f.task.Name)
	}
	a, err := f.newAgent(link.Tool, saved.Agent)
	if err != nil {
		return err
	}
	f.tree, f.session = nil, session{a, agent.Session{Ref: link.Ref, Dir: link.WorkingDir, Home: f.scratch, Linked: true}}
	if !a.NeedsSaving(f.session.Session) || saved.Revision.Transcript == "" {
		return nil
	}
	transcript, err := f.Server.Transcript(ctx, f.task.ID, link.Ref)
	if err != nil {
		return err
	}
	return a.Restore(ctx, execute, f.session.Session, transcript.Data)
}

// finish stores the session and the working tree together with the run's end, then pushes.
func (f *foreground) finish(ctx context.Context, ending wire.Ending) (Executed, error) {
	made, packErr := f.pack(ctx, &ending)
	if packErr != nil {
		ending = wire.Ending{Failure: cmp.Or(ending.Failure, "the work could not be saved, and stays on the person's machine")}
	}
	receipt, err := f.end(ctx, ending)
	if err := errors.Join(packErr, err); err != nil {
		return Executed{}, f.unsaved(err)
	}
	done := Executed{Task: receipt.Task, Failure: ending.Failure, Saved: f.tree != nil}
	if f.tree != nil {
		done.Pushed, done.LeftOut = f.settle(ctx, f.tree, receipt, made), made.LeftOut
	}
	return done, nil
}

func (f *foreground) pack(ctx context.Context, ending *wire.Ending) (made clone.Made, err error) {
	if f.tree != nil || f.session.agent.NeedsSaving(f.session.Session) {
		if ending.Transcript, err = f.session.save(ctx); err != nil {
			return made, err
		}
	}
	if f.tree == nil {
		return made, nil
	}
	phase, status := resume.Review, fmt.Sprintf("# %s: %s\n\nThe last run was at a person's terminal.\n", f.task.Name, f.task.Title)
	if ending.Failure != "" {
		phase = resume.NeedInput
	}
	if err := f.tree.WriteStatus(cmp.Or(f.lease.Run.Stage, string(phase)), status); err != nil {
		return made, err
	}
	made, err = f.tree.Checkpoint(ctx, f.task.PullBranch)
	ending.Checkpoint = new(wire.Checkpoint(made.Checkpoint))
	return made, err
}

func (f *foreground) unsaved(cause error) error {
	if f.tree == nil {
		return cause
	}
	return fmt.Errorf("%w\nNothing was saved on the server. Your work is still in %s, and `bot handoff` there sends it", cause, f.tree.Dir)
}
