package resume

import (
	"testing"
	"time"

	"pgregory.net/rapid"
)

// The engine drops an activity that needs no decision, and looks up the access
// of a sender only if the activity steers. Neither may change the result.
func TestShortcutsAgreeWithDecide(t *testing.T) {
	checkProperty(t, func(t *rapid.T) {
		w := anyWorld(t)
		for range 20 {
			for range 5 {
				checkShortcuts(t, w, anyActivity(t, w))
			}
			w.do(anyEvent(t, w))
		}
	})
}

func checkShortcuts(t *rapid.T, w *world, a Activity) {
	state := w.State
	state.NewID = func() string { return "id" }
	if !a.Steers(w.Names) {
		unknown := a
		unknown.Sender.Access = NoAccess
		same(t, "what the sender's access changes", effects(Decide(state, unknown)), effects(Decide(state, a)))
	}
	if !a.NeedsDecision(w.Names, false) {
		same(t, "what is lost on a task", Decide(state, a).apartFromWords(), Decision{Task: state.Task}.apartFromWords())
	}

	state.Task, state.Runs, state.Question = Task{ID: "new", Number: 12, Column: Todo}, nil, nil
	a.Item = Item{Number: 12, Closed: oneOf(t, false, true), Labels: oneOf(t, nil, []string{"bug"}, []string{"Need-Input"})}
	if !a.NeedsDecision(w.Names, true) {
		same(t, "what is lost on a new task", Decide(state, a).apartFromWords(), Decision{Task: state.Task}.apartFromWords())
	}
}

// apartFromWords leaves out the outcome, and the time of the last payload that changed nothing.
func (d Decision) apartFromWords() Decision {
	d.Outcome, d.Task.Memory.StateAt = "", time.Time{}
	return d
}

// effects is what a decision does, without the copies of its sender that it keeps.
func effects(d Decision) []any {
	return []any{d.Task.Column, d.Task.Memory.Offer == nil, d.History, d.Writes, d.Mode, d.Handled, len(d.Runs), len(d.Questions)}
}

// anyActivity returns an activity whose payload shows the item as the task knows it.
func anyActivity(t *rapid.T, w *world) Activity {
	anyone := func() Actor { return oneOf(t, alice, bob, stranger, robot, Actor{Login: "ghost", Kind: Ghost}) }
	ours := []string{"- [ ] a\n\n" + Marker("reply:old")}
	if q := w.Question; q != nil {
		ours = append(ours, "- [ ] a\n\n"+Marker(questionWrite(*q).Key))
	}
	if gate := w.Task.Gate; gate != nil {
		ours = append(ours, "- [ ] a\n\n"+Marker(gate.Key))
	}
	anyBody := func() string {
		return oneOf(t, "Thanks", "", "@agent 1", "> @agent 1", "/agent stop", "/agent resume", oneOf(t, ours...), "- [x]"+oneOf(t, ours...)[len("- [ ]"):])
	}
	a := w.activity(oneOf(t, ItemSeen, Labeled, Unlabeled, Commented, CommentEdited, CommentEdited, CommentDeleted), anyone())
	a.Item.Labels = nil
	if w.Task.Column == NeedInput {
		a.Item.Labels = []string{"need-input"}
	}
	if w.Task.Work.PullNumber != 0 && oneOf(t, false, true) {
		a = onPull(a, false)
	}
	switch a.Kind {
	case ItemSeen:
	case Labeled, Unlabeled:
		a.Label = oneOf(t, "need-input", "Agent", "bug")
	default:
		a.Comment = &Comment{
			Kind: IssueComment, ID: "other", Author: oneOf(t, a.Sender, anyone()), Body: anyBody(), Seq: w.Task.Seq + 1,
			ChangesRequested: oneOf(t, false, false, true),
		}
		if offer := w.Task.Memory.Offer; offer != nil && oneOf(t, false, true) {
			a.Comment.ID, a.Comment.Author, a.Comment.Body = offer.Trigger.CommentID, offer.Trigger.By, "@agent 1"
		}
		if a.Kind == CommentEdited {
			a.Previous = oneOf(t, nil, new(anyBody()), new(anyBody()))
		}
	}
	return a
}
