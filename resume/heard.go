package resume

import "fmt"

// Heard is the [Event] for a running agent having been handed the task's record up to
// Through. It only tells people: what counts as read is settled by [Ended].
type Heard struct {
	Lease
	Through int64
}

func (e Heard) apply(d *decider) {
	if _, ok := d.held(e.Lease); !ok {
		return
	}
	memory := &d.Task.Memory
	reply := Write{Key: fmt.Sprintf("heard:%s:%d", e.RunID, e.Through), Kind: WriteReply, Thread: d.cause.Thread, Text: heardText}
	if hint := memory.WaitingHint; hint != nil && hint.Seq <= e.Through {
		reply.Key, reply.Thread = hint.Key, hint.Thread
		memory.WaitingHint, memory.Hinted = nil, ""
	} else if memory.Waiting != nil {
		reply.Thread = memory.Waiting.Thread
	}
	d.write(reply)
	d.conclude("the running agent has the comment")
}

const heardText = "Your comment has reached the agent in the middle of its run."

// waitingHint is our reply that a mention waits, to be reworded once it has arrived.
type waitingHint struct {
	Key    string `json:"key"`
	Thread Thread `json:"thread,omitzero"`
	Seq    int64  `json:"seq"` // the mention's
}

// countHeard adds to a run what its saved session took in on the way, so that no further run is owed for that.
func (d *decider) countHeard(run *Run, e Ended) {
	if e.Read && e.Heard > run.Through {
		run.Through, d.Task.Memory.Given = e.Heard, max(d.Task.Memory.Given, e.Heard)
	}
}

// Interjection is [Briefing.Prompt] for an agent that is at work: the record alone. It is empty if that has nothing to show.
func (b Briefing) Interjection() (text string, leftOut int) {
	tags := b.boundaries()
	record, leftOut := b.record(b.Task.SessionOf(b.Run), tags)
	if record == "" {
		return "", leftOut
	}
	return paragraphs(paragraphs("This was written while you worked. Take it into account before you go on.", tags.explanation()), paragraphs(record, b.threadAdvice())) + "\n", leftOut
}
