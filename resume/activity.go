package resume

import (
	"cmp"
	"fmt"
	"strings"
)

// NeedsDecision reports whether [Decide] could do anything with the activity.
// Most comments need only be stored. newTask says that the activity made its
// task: an older one hears of its item's state and labels by events of their own.
func (a Activity) NeedsDecision(n Names, newTask bool) bool {
	if newTask && (a.Item.Closed || a.Item.hasLabel(n.NeedInputLabel)) {
		return true
	}
	switch a.Kind {
	case ItemSeen:
		return a.Steers(n)
	case CommentDeleted:
		return a.revises(n) || a.Comment.Ours() && strings.HasPrefix(markedKey(a.Comment.Body), questionKeyPrefix)
	case Labeled, Unlabeled:
		return a.Sender.Kind == Human && strings.EqualFold(a.Label, n.NeedInputLabel) || a.handsOver(n)
	case Commented, CommentEdited:
		return a.Steers(n) || a.revises(n)
	default:
		return true
	}
}

// Steers reports whether the activity would direct an agent if its sender had
// write access, which the engine must therefore look up.
func (a Activity) Steers(n Names) bool {
	if a.Sender.Kind != Human {
		return false
	}
	return a.handsOver(n) || len(a.ticks()) > 0 || a.requestsChanges() || a.message(n).Addressed()
}

// DoubtsLabel reports whether the payload shows need-input on a task from which
// we have removed it. Only GitHub can say if a person has added it again.
func (a Activity) DoubtsLabel(n Names, t Task) bool {
	return t.Memory.LabelDropped && !a.onPullOf(t) && a.Item.hasLabel(n.NeedInputLabel)
}

// onPullOf tells the task's pull request from its own item, which may go by the
// number that it had before a transfer.
func (a Activity) onPullOf(t Task) bool { return a.Item.Pull != nil && a.Item.Number != t.Number }

func (a Activity) handsOver(n Names) bool {
	return a.Kind == Labeled && strings.EqualFold(a.Label, n.StartLabel)
}

func (a Activity) requestsChanges() bool {
	return a.Kind == Commented && a.Comment.ChangesRequested
}

func (a Activity) apply(d *decider) {
	if d.Task.Memory.Deleted {
		d.conclude("the issue has been deleted")
		return
	}
	if d.changedSince(a.Seen) && a.message(d.Names).Addressed() {
		d.refuse(Conflict, changedText)
		return
	}
	d.hear(a)
	if a.onPullOf(d.Task) {
		d.onOurPull(a)
	} else if !d.onOwnItem(a) {
		return
	}
	if a.revises(d.Names) {
		d.reviseOffer(a)
	}
	switch a.Kind {
	case Commented, CommentEdited:
		d.onComment(a)
	case CommentDeleted:
		if q := d.Question; q != nil && a.Comment.Ours() && markedKey(a.Comment.Body) == questionWrite(*q).Key {
			d.repairQuestion()
			d.conclude("the question is still pending, so it is posted again")
		}
	case CheckFailed:
		d.onFailedCheck(a)
	}
}

// hear makes the activity the cause of what follows.
func (d *decider) hear(a Activity) {
	d.cause, d.startFacts = Trigger{By: a.Sender, At: a.At}, a.StartFacts
	d.inThread = a.Item.Number != 0
	d.replyKey = fmt.Sprintf("reply:%s:%d", a.Kind, a.At.Unix())
	switch {
	case !d.inThread:
		d.hearDirect(a.Sender)
	case a.onPullOf(d.Task):
		d.cause.Thread.Pull = a.Item.Number
	default:
		d.cause.Brief = &Brief{Title: a.Item.Title, Body: a.Item.Body}
	}
	if c := a.Comment; c != nil {
		d.cause.CommentID, d.cause.Seq, d.cause.Thread.ReplyTo = c.ID, c.Seq, c.ThreadID
		d.replyKey = "reply:" + c.Key()
	}
	d.replyThread = d.cause.Thread
}

// hearDirect is hear for what comes through the API.
func (d *decider) hearDirect(by Actor) {
	d.cause = Trigger{By: by, At: d.Now, Brief: &Brief{Title: d.Task.Title, Body: d.Task.Body}}
}

// onOwnItem follows the item's state and labels, and reports whether there may
// be more to the activity.
func (d *decider) onOwnItem(a Activity) (more bool) {
	switch a.Kind {
	case BoardLost:
		if d.Task.Column == InProgress && d.Board.Status != BoardActive {
			d.halt(NeedInput, "stopped", fmt.Sprintf("the repository is %s", d.Board.Status))
		}
	case ItemDeleted:
		d.Task.Memory.Closed, d.Task.Memory.Deleted = true, true
		d.stopAsides("the issue was deleted")
		d.halt(Done, "deleted", "the issue was deleted")
		d.out.Writes = nil // there is no thread left
	case ItemTransferred:
		d.transfer(*a.MovedTo)
	case CheckFailed:
		return true
	default:
		if d.inThread {
			d.followState(a)
			if a.Opened {
				d.onOpening(a)
			}
			d.followLabels(a)
		}
		return true
	}
	return false
}

// followState closes or reopens the task. Any payload tells the item's state,
// but only the event itself wins a tie with what we know.
func (d *decider) followState(a Activity) {
	memory := &d.Task.Memory
	memory.Merged = memory.Merged || a.Item.Pull != nil && a.Item.Pull.Merged
	closed, at := a.Item.Closed, cmp.Or(a.Item.UpdatedAt, a.At)
	announced := a.Kind == ItemClosed || a.Kind == ItemReopened
	if announced {
		closed = a.Kind == ItemClosed
	}
	known := closed == memory.Closed
	if at.Before(memory.StateAt) || at.Equal(memory.StateAt) && (known || !announced) {
		return
	}
	if known && !announced && d.Task.Column == Done {
		return // a merge made it done, and a late reopening must still count
	}
	memory.Closed, memory.StateAt = closed, at
	by := a.Sender
	if !announced {
		by = system("github")
	}
	switch {
	case closed && d.Task.Column != Done:
		d.stopRun("the item was closed")
		d.cancelQuestion()
		d.move(Done, "closed", by, "")
	case !closed && d.Task.Column == Done:
		d.move(Todo, "reopened", by, "")
	}
}
