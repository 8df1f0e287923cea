package resume

// offer is a trusted mention that started nothing. An explicit resume takes it up.
type offer struct {
	Trigger  Trigger `json:"trigger"`
	Text     string  `json:"text,omitempty"`
	BoxKey   string  `json:"box_key,omitempty"`   // the reply whose box resumes with it
	SawLabel bool    `json:"saw_label,omitempty"` // its payload showed need-input
}

// hint tells a trusted person why their mention started nothing, once until
// the task changes. An API caller is told each time, since nobody else sees it.
func (d *decider) hint(mention offer, reason, text string) (posted bool) {
	memory := &d.Task.Memory
	if memory.Offer != nil && d.Question == nil { // a box that answers does so with one comment alone
		mention.BoxKey = memory.Offer.BoxKey
	}
	memory.Offer = &mention
	d.conclude("%s", reason)
	if d.inThread && memory.Hinted == reason {
		return false
	}
	d.reply(text)
	if d.inThread {
		memory.Hinted = reason
	}
	return d.inThread
}

// offerResume posts a box that resumes with the mention. While a question waits,
// each mention has its own, which says what it will do to the question.
func (d *decider) offerResume(mention offer) {
	if d.Question != nil {
		d.Task.Memory.Hinted = ""
	}
	if d.hint(mention, "the resume mode is command", d.commandModeText()) {
		d.Task.Memory.Offer.BoxKey = d.replyKey
		d.writeBox(*d.Task.Memory.Offer)
	}
}

func (d *decider) writeBox(o offer) {
	box := Write{Key: o.BoxKey, Kind: WriteReply, Thread: o.Trigger.Thread, Text: d.commandModeText(), Box: "Resume with this comment"}
	switch {
	case d.Question == nil:
	case o.Text == "":
		box.Box = "Withdraw the question and resume"
	default:
		read := *d.Question
		given := read.choose(o.Text, true)
		read.Response, read.Literal = given.value, given.literal
		box.Quote, box.Box = read.Answer(), "Resume with this answer by "+o.Trigger.By.Login
	}
	d.write(box)
}

// revises reports whether a mention was deleted, or reworded by its author.
func (a Activity) revises(n Names) bool {
	switch {
	case a.Comment == nil || a.Comment.Author.Kind != Human:
		return false
	case a.Kind == CommentEdited:
		return a.Previous != nil && a.Sender.ID == a.Comment.Author.ID && n.Read(*a.Previous).Mention
	default:
		return a.Kind == CommentDeleted && n.Read(a.Comment.Body).Mention
	}
}

// reviseOffer keeps a resume from answering with words that were taken back.
func (d *decider) reviseOffer(a Activity) {
	memory := &d.Task.Memory
	if memory.Offer == nil || memory.Offer.Trigger.CommentID != a.Comment.ID || memory.Offer.Trigger.By.ID != a.Comment.Author.ID {
		return
	}
	if message := d.Names.Read(a.Comment.Body); a.Kind == CommentEdited && message.Mention {
		revised := *memory.Offer
		revised.Text = message.Text
		memory.Offer = &revised
		if revised.BoxKey != "" && d.Question != nil {
			d.writeBox(revised)
		}
		d.conclude("a resume will use the comment's new words")
		return
	}
	memory.Offer, memory.Hinted = nil, ""
	d.conclude("the mention was taken back")
}
