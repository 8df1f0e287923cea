package resume

// RemoteSeen is the [Event] by which a runner says what it found on the remote,
// before it readies a managed tree. The task's [Work] then says what to build on.
type RemoteSeen struct {
	Lease
	Base     string // of the task's pull request, if it has one
	Unpushed bool   // neither of the task's branches exists

	// For a fork's pull request.
	ForkHead    string
	ForkDropped bool // ForkHead lacks Work.Fork in its history
	Begun       bool // there is a tree or a save, which holds Work.Fork
}

func (e RemoteSeen) apply(d *decider) {
	run, ok := d.held(e.Lease)
	work := &d.Task.Work
	if !ok || work.Slug == "" { // the task has been transferred
		return
	}
	if e.Base != "" {
		if work.Base != "" && work.Base != e.Base {
			run.Notes = withLines(run.Notes, "The work was for the branch "+work.Base+", and is now for "+e.Base+".")
			d.putRun(run)
		}
		work.Base = e.Base
	}
	if e.Unpushed { // so a new prefix frees a task whose names the remote refuses
		work.nameBranches(d.Board.Settings.BranchPrefix)
	}
	d.conclude("the remote is known")

	// Approving the fork's commit must cover all that the work has from the fork.
	switch holds := e.Begun && work.Fork != ""; {
	case holds && run.Trigger.Kind == ByPublish:
	case holds && e.ForkDropped && work.UnapprovedFork() != "":
		run.Notes = withLines(run.Notes, "The fork's history was rewritten. The work stays on its commit "+work.Fork+" until that is approved.")
		d.putRun(run)
	default:
		work.Fork = e.ForkHead
	}
}

// UnapprovedFork returns the fork's commit that forbids any push, or "".
func (w Work) UnapprovedFork() string {
	if w.Fork == w.Approved {
		return ""
	}
	return w.Fork
}
