package resume

// WriteKind says what a [Write] brings about.
type WriteKind string

// The kinds of write. Those without text of their own are rendered from the
// task as it stands when they are sent, so repeating one converges.
const (
	WriteReply    WriteKind = "reply"    // a comment: Text, then Quote, then a box labelled Box
	WriteStatus   WriteKind = "status"   // the status comment of run Subject
	WriteQuestion WriteKind = "question" // the comment of question Subject
	WriteReaction WriteKind = "reaction" // eyes on comment Subject, of kind On
	WriteLabels   WriteKind = "labels"   // the labels that mirror the column
	WritePull     WriteKind = "pull"     // an open pull request for the task's work
	WriteAnswer   WriteKind = "answer"   // in a thread on a diff: the agent's Quote, under Text if it is no answer to that thread
	WriteReview   WriteKind = "review"   // the findings of run Subject
	WriteNotice   WriteKind = "notice"   // Text and Quote, to the operator's outgoing webhook
)

// LabelsKey is the key of every task's one label write.
const LabelsKey = "labels"

// Write is something that the outside world is owed. Within a task, a write
// replaces any earlier one with the same key.
type Write struct {
	Key     string      `json:"key"`
	Kind    WriteKind   `json:"kind"`
	Thread  Thread      `json:"thread,omitzero"`
	Subject string      `json:"subject,omitempty"`
	On      CommentKind `json:"on,omitempty"`

	Text  string `json:"text,omitempty"`  // our own Markdown, safe to post as it is
	Quote string `json:"quote,omitempty"` // a user's or agent's text, which the sender must defang
	Box   string `json:"box,omitempty"`

	Resolve bool `json:"resolve,omitempty"` // the thread, once the answer is there

	// Repair asks for the comment to be edited although we have nothing new to
	// say, because someone ticked its boxes or deleted it.
	Repair bool `json:"repair,omitempty"`
}

// StatusWrite returns the write that brings a run's status comment up to date.
func StatusWrite(run Run) Write {
	prefix := "status:"
	if run.Aside != nil {
		prefix = asideKeyPrefix
	}
	return Write{Key: prefix + run.ID, Kind: WriteStatus, Thread: run.Trigger.Thread, Subject: run.ID}
}

func questionWrite(q Question) Write {
	return Write{Key: questionKeyPrefix + q.ID, Kind: WriteQuestion, Thread: q.Thread, Subject: q.ID}
}

const (
	questionKeyPrefix = "question:"
	pullKeyPrefix     = "pull:"
)
