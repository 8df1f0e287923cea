package resume

import (
	"fmt"
	"slices"
)

const transferReason = "the issue was transferred to another repository"

// transfer moves the task to another board. Its branches stay behind, so a
// managed session continues in a fresh tree.
func (d *decider) transfer(to Place) {
	boardID, name := fmt.Sprint(to.Repo.ID), fmt.Sprintf("%s#%d", to.Repo.Name, to.Number)
	if boardID == d.Task.BoardID && to.Number == d.Task.Number {
		return
	}
	d.stopAsides(transferReason)
	if d.PlaceTaken {
		d.stayBehind(name)
		return
	}
	if session, _ := d.Task.Session(); d.Task.Column == InProgress && !session.Linked() {
		d.halt(NeedInput, "stopped", transferReason)
	}
	entry := d.record("transferred", d.cause.By, "name", Change{From: d.name(), To: name})
	if branch := d.Task.Work.Branch; branch != "" {
		entry.Metadata.Reason = fmt.Sprintf("its work so far stays on branch %s of %s", branch, d.Board.Name)
		d.announce(Write{Text: d.transferText()})
		d.note(system("reprise"), "This issue moved to "+to.Repo.Name+". Your working tree is now a fresh clone of that repository.", "")
	}
	d.Task.BoardID, d.Task.Number, d.Task.Work = boardID, to.Number, Work{}
	d.Task.Proposal, d.Task.Memory.Described, d.Task.Memory.Threads = Proposal{}, description{}, nil
	if d.Names.Label(d.Task.Column) != "" {
		d.syncLabels()
	}
}

// stayBehind deals with a transfer that events at the new place have overtaken.
// The task there keeps the issue. This one keeps its session and work, and
// stops, so that the issue does not have two agents.
func (d *decider) stayBehind(newName string) {
	reason := fmt.Sprintf("the issue is now %s, where other work had begun", newName)
	if d.Task.Column == InProgress || d.Question != nil {
		d.halt(NeedInput, "stopped", reason)
	}
	d.record("left_behind", d.cause.By, "", Change{}).Metadata.Reason = reason
	d.conclude("%s", reason)
	// GitHub passes writes on to the moved issue, whose labels are the other task's.
	d.out.Writes = slices.DeleteFunc(d.out.Writes, func(w Write) bool { return w.Key == LabelsKey })
	if _, hasSession := d.Task.Session(); hasSession {
		d.announce(Write{Key: "left-behind", Text: d.leftBehindText()})
	}
}
