package resume

import (
	"fmt"
	"strings"
	"time"
)

// MarkedTask returns the id of the task for which Reprise opened this pull
// request, or "". It serves until the pull request's number is stored, and only
// where the payload hides the head: another bot may repeat a stranger's text.
func (i Item) MarkedTask() string {
	if id, ok := strings.CutPrefix(markedKey(i.Body), pullKeyPrefix); ok && i.Pull != nil && i.Pull.HeadRef == "" && i.Author.Kind == Bot {
		return id
	}
	return ""
}

func (d *decider) onOurPull(a Activity) {
	work, memory := &d.Task.Work, &d.Task.Memory
	if a.Item.Number > work.PullNumber {
		d.notePull(a.Item.Number)
	}
	if a.Kind != ItemClosed && a.Kind != ItemReopened || a.Item.Number != work.PullNumber {
		return
	}
	merged := a.Kind == ItemClosed && a.Item.Pull != nil && a.Item.Pull.Merged
	if a.At.Before(memory.PullStateAt) {
		return
	}
	wasClosed := work.PullClosed
	work.PullClosed, memory.PullStateAt = a.Kind == ItemClosed, a.At
	switch {
	case merged && work.MergedHead != a.Item.Pull.HeadSHA:
		work.MergedHead, d.Task.Proposal = a.Item.Pull.HeadSHA, Proposal{}
		if d.Task.Column != Done {
			d.halt(Done, "merged", fmt.Sprintf("pull request #%d was merged", work.PullNumber))
		}
	case !merged && work.PullClosed && !wasClosed && d.Task.Column != Done:
		d.halt(Todo, "pull_request_closed", fmt.Sprintf("pull request #%d was closed", work.PullNumber))
	}
}

func (d *decider) notePull(number int) {
	work := &d.Task.Work
	work.PullNumber, work.PullClosed, d.Task.Memory.PullStateAt = number, false, time.Time{}
	d.conclude("pull request #%d belongs to this task", number)
	if d.Task.Column == NeedInput && strings.HasPrefix(d.Task.WaitReason, pullRefused) {
		d.move(Review, "pull_request_opened", d.cause.By, "")
	}
}

// PullOpened is the [Event] for the end of a [WritePull].
type PullOpened struct {
	Number  int
	Failure string // why GitHub refuses to open it
}

const pullRefused = "the pull request could not be opened: "

func (e PullOpened) apply(d *decider) {
	switch {
	case e.Failure != "" && d.Task.Column == Review:
		d.move(NeedInput, "failed", d.cause.By, pullRefused+e.Failure)
		d.announce(Write{Text: d.pullRefusedText(), Quote: e.Failure})
	case e.Number > d.Task.Work.PullNumber:
		d.notePull(e.Number)
	}
}
