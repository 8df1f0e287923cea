package resume

import (
	"slices"
	"time"
)

// openingSpan is how long after an item's opening GitHub may date the labels that it was opened with.
const openingSpan = 5 * time.Second

// onOpening acts, once, on what the description of a new item says to the bot.
func (d *decider) onOpening(a Activity) {
	message, memory := a.message(d.Names), &d.Task.Memory
	switch {
	case !message.Addressed():
	case !a.Sender.steers():
		d.conclude("%s has no write access", a.Sender.Login)
	case !memory.OpenedAt.IsZero():
		d.conclude("the description was dealt with before")
	case len(message.Commands) == 0 && a.Item.hasLabel(d.Names.StartLabel):
		memory.OpenedAt = a.At
		d.conclude("the label starts the task")
	default:
		memory.OpenedAt, d.goesOn = a.At, a.Item.hasLabel(d.Names.StartLabel)
		d.onMessage(a, message)
	}
}

// startedByOpening reports whether the start label came with a description that has asked for a start itself.
func (d *decider) startedByOpening(a Activity) bool {
	opened := d.Task.Memory.OpenedAt
	return !opened.IsZero() && a.At.Sub(opened) <= openingSpan &&
		(d.Task.Column == InProgress || slices.ContainsFunc(d.Names.Read(a.Item.Body).Commands, isVerb("start")))
}
