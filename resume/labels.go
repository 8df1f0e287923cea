package resume

import (
	"strings"
	"time"
)

const labelledReason = "a person added the label"

// followLabels applies what people did to the item's labels. Deliveries come
// late, twice and out of order, and our own label writes lag.
func (d *decider) followLabels(a Activity) {
	byPerson := a.Sender.Kind == Human
	switch {
	case (a.Kind == Labeled || a.Kind == Unlabeled) && strings.EqualFold(a.Label, d.Names.NeedInputLabel):
		if byPerson {
			d.onNeedInputLabel(a)
		}
	case a.handsOver(d.Names):
		d.onStartLabel(a)
	case d.showsNewLabel(a):
		// This payload has overtaken the labeled event.
		d.stopRun(labelledReason)
		d.cancelQuestion()
		d.move(NeedInput, "blocked", system("label"), labelledReason)
	}
}

// outdateLabels moves a mark up to the event's time, so that label changes from
// before it count no more.
func (d *decider) outdateLabels(mark *time.Time) {
	at := d.cause.At
	if at.Nanosecond() != 0 {
		// Our own clock's time. GitHub rounds down to the second, so a label
		// changed just afterwards must still count as newer.
		at = at.Truncate(time.Second).Add(-time.Nanosecond)
	}
	if at.After(*mark) {
		*mark = at
	}
}

func (d *decider) showsNewLabel(a Activity) bool {
	memory := d.Task.Memory
	switch {
	case !a.Item.hasLabel(d.Names.NeedInputLabel), d.Task.Column == NeedInput, d.Task.Column == Done:
		return false
	case a.At.Before(memory.LabelAt), a.At.Before(memory.TriggerAt):
		return false
	default:
		return !memory.LabelDropped || a.LabelConfirmed
	}
}

func (d *decider) onNeedInputLabel(a Activity) {
	memory := &d.Task.Memory
	repeat := a.At.Equal(memory.LabelAt) && (a.Kind == Labeled) == memory.LabelAdded
	if repeat || a.At.Before(memory.LabelAt) || !a.At.After(memory.TriggerAt) {
		d.conclude("the label change is no newer than what has happened since")
		if (a.Kind == Labeled) != (d.Task.Column == NeedInput) {
			d.syncLabels()
		}
		return
	}
	memory.LabelAt, memory.LabelAdded = a.At, a.Kind == Labeled
	switch column := d.Task.Column; {
	case a.Kind == Unlabeled && column == NeedInput:
		d.halt(Todo, "unblocked", "a person removed the label")
	case a.Kind == Labeled && column == Done:
		d.conclude("the task is done")
		d.syncLabels()
	case a.Kind == Labeled && column != NeedInput:
		overtaker := memory.Offer
		d.halt(NeedInput, "blocked", labelledReason)
		if overtaker != nil && overtaker.SawLabel && !overtaker.Trigger.At.Before(a.At) && d.Board.Settings.Mode == Auto {
			d.actFor(overtaker.Trigger, func() { d.onMention(overtaker.Text, true) }) // its payload was right after all
		}
	}
}

func (d *decider) onStartLabel(a Activity) {
	switch memory := &d.Task.Memory; {
	case a.Sender.Kind == Bot && !d.Board.Settings.trustsBot(a.Sender):
		d.conclude("%s added the label, but is not among the board's trusted_bots", a.Sender.Login)
	case a.Sender.Kind == Bot && d.Task.Column != Todo:
		d.conclude("a bot's label starts only a task in todo")
	case a.Sender.Kind != Bot && !a.Sender.steers():
		d.conclude("%s added the label, but has no write access", a.Sender.Login)
	case !a.At.After(memory.StartLabelAt), a.At.Before(memory.TriggerAt):
		d.conclude("the label is no newer than the last start")
	case d.startedByOpening(a):
		memory.StartLabelAt = a.At
		d.conclude("the description has said how to start")
	default:
		memory.StartLabelAt = a.At
		d.start("", "")
	}
}
