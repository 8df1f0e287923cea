package resume

import (
	"fmt"
	"strings"
	"time"
)

// Ask is the [Event] for a running agent's question.
type Ask struct {
	Lease
	Text    string
	Options []Option
	// Host makes it a request to connect to that host. Text is then the reason, and the options are the rules' own.
	Host string
}

func (e Ask) apply(d *decider) {
	run, ok := d.held(e.Lease)
	if !ok {
		return
	}
	if run.Status != Running {
		d.refuse(LeaseLost, "The run has been stopped.")
		return
	}
	if e.Host != "" {
		e.Text, e.Options = hostQuestion(e.Host, e.Text)
	}
	text, options, err := cleanQuestion(e.Text, e.Options)
	if err != nil {
		d.refuse(Invalid, sentence(err.Error()))
		return
	}
	d.cancelQuestion()
	d.Task.Memory.Deferred = nil // an answer to the run's earlier question goes along with this one's
	run.QuestionID = d.ask(Question{Text: text, Options: options, Host: e.Host, RunID: run.ID, Agent: run.Agent, Slot: run.Slot, Thread: run.Trigger.Thread})
	d.putRun(run)
	d.conclude("the agent asked a question")
}

func (d *decider) ask(q Question) (id string) {
	q.ID, q.NotificationID, q.TaskID, q.BoardID = d.NewID(), d.NewID(), d.Task.ID, d.Task.BoardID
	q.Status, q.CreatedAt, q.AskedAt = Pending, d.Now, d.cause.At
	q.AfterSeq = d.Task.Seq
	if d.inThread && d.cause.Seq > 0 {
		q.AfterSeq = d.cause.Seq // its answer may be stored already, and wait behind it
		d.Task.Memory.Given = min(d.Task.Memory.Given, q.AfterSeq)
	}
	q.RemindAt = d.Now.Add(remindAfter)
	if expiry := d.Board.Settings.QuestionExpiry; expiry > 0 {
		q.ExpiresAt = d.Now.Add(expiry)
	}
	d.putQuestion(q)
	d.write(Write{Key: "notice:" + q.ID, Kind: WriteNotice, Subject: q.ID, Text: d.name() + " has a question", Quote: q.Text})
	return q.ID
}

// repairQuestion restores the pending question's comment after someone has changed it.
func (d *decider) repairQuestion() {
	repair := questionWrite(*d.Question)
	repair.Repair = true
	d.write(repair)
}

func (d *decider) cancelQuestion() {
	if d.Question != nil {
		q := *d.Question
		q.Status = QuestionCancelled
		d.putQuestion(q)
	}
}

// dropQuestion cancels a question that the work goes on without, and leaves it
// in the record, where the comments that follow may speak of it.
func (d *decider) dropQuestion() {
	if q := d.Question; q != nil {
		d.note(q.asker(), "This question was asked, and closed without a recorded answer:\n\n"+q.Text, "")
		d.cancelQuestion()
	}
}

// response is an answer as it was given.
type response struct {
	value   string // an option's, or the free text
	literal bool   // it is free text
	number  string // what was typed, if that was read as the option's number
	remark  string // what its author wrote beside it
	offered *offer // the mention that it comes from, if a later resume takes that up
}

// answerCommand answers with a reply that may name an option. Own words never
// do: they are the answer if there is no reply, and otherwise a remark on it.
func (d *decider) answerCommand(reply, ownWords string) {
	switch {
	case reply == "" && ownWords == "":
		d.refuse(Invalid, fmt.Sprintf("The answer is empty. Write it after %s.", d.slash("answer")))
	case d.Question == nil:
		d.refuse(Conflict, d.noQuestionText())
	case d.Question.askedAfter(d.cause):
		d.refuse(Conflict, d.olderThanQuestionText())
	case reply == "":
		d.answer(response{value: ownWords, literal: true})
	default:
		given := d.Question.choose(reply, d.replyKey != "")
		given.remark = ownWords
		d.answer(given)
	}
}

// answer settles the pending question, whichever way the response came. The
// answer is its author's, and the run that follows is the event's sender's.
func (d *decider) answer(given response) {
	q, author := *d.Question, d.cause
	if given.offered != nil {
		author = given.offered.Trigger
	}
	if !d.mayAnswer(q, author.By) {
		return
	}
	q.Status, q.Response, q.Literal, q.RespondedBy, q.RespondedAt = Answered, given.value, given.literal, author.By, d.Now
	d.putQuestion(q)
	d.actFor(author, func() { d.record("answered", author.By, "", Change{}) })

	d.note(q.asker(), captioned("Question", q.Text), "")
	d.cause.Kind, d.cause.Slot = ByAnswer, q.Slot
	d.cause.Seq = d.note(author.By, captioned("Answer", given.text(q)), "")
	if given.offered != nil && author.By.ID != d.cause.By.ID {
		d.note(system("reprise"), fmt.Sprintf("%s wrote that answer in an earlier comment, and %s has now passed it on. Comments since then may disagree with it.",
			code(author.By.Login), code(d.cause.By.Login)), "")
	}
	d.settleHost(q)
	if !d.inThread {
		d.cause.Thread = q.Thread
	}
	d.remark(given.remark)
	if d.Task.Column == InProgress {
		answered := d.cause
		d.Task.Memory.Deferred = &answered
		d.conclude("the answer waits for the run to pause")
		return
	}
	d.resumeWithAnswer()
}

// text is the answer for the agent: an option with its value, and whatever was typed to pick it.
func (r response) text(q Question) string {
	text := q.Answer()
	if text != r.value {
		text += " (" + r.value + ")"
	}
	if r.number != "" {
		text += fmt.Sprintf(". The reply as typed was %q, which was read as the number of this option.", r.number)
	}
	return text
}

// captioned gives a text of several lines a paragraph of its own, since a code
// fence or a list counts only at the start of a line.
func captioned(caption, text string) string {
	if strings.Contains(text, "\n") {
		return caption + ":\n\n" + text
	}
	return caption + ": " + text
}

// remark puts what someone wrote beside a request into the record and the thread, as a comment would be.
func (d *decider) remark(text string) {
	if text != "" {
		d.note(d.cause.By, text, "")
		d.write(Write{Key: "remark:" + d.NewID(), Kind: WriteReply, Thread: d.cause.Thread, Text: d.mirrorText(d.cause.By), Quote: text})
	}
}

func (d *decider) resumeWithAnswer() {
	d.Task.WaitReason = "the question is answered"
	switch _, hasSession := d.Task.Session(); {
	case !hasSession:
		d.reply("The answer is recorded. " + d.noSessionText())
	case d.Board.Settings.Mode == Manual:
		d.reply("The answer is recorded. " + d.manualText())
	default:
		d.launch()
	}
}

// Due is the [Event] for a question's [Question.DueAt] having passed.
type Due struct{}

func (Due) apply(d *decider) {
	if d.Question == nil {
		return
	}
	q := *d.Question
	d.cause.Thread = q.Thread
	switch {
	case !q.ExpiresAt.IsZero() && !d.Now.Before(q.ExpiresAt):
		q.Status = Expired
		d.putQuestion(q)
		d.record("question_expired", d.cause.By, "", Change{})
		d.note(q.asker(), "I asked this, and it expired unanswered:\n\n"+q.Text, "")
		if d.Task.Column == NeedInput {
			d.Task.WaitReason = "the question expired"
		}
	case !q.RemindAt.IsZero() && !d.Now.Before(q.RemindAt):
		q.RemindAt = time.Time{}
		d.putQuestion(q)
		d.announce(Write{Key: "reminder:" + q.ID, Text: d.reminderText()})
		d.write(Write{Key: "notice:reminder:" + q.ID, Kind: WriteNotice, Subject: q.ID, Text: d.name() + " still waits for an answer", Quote: q.Text})
		d.conclude("a reminder was sent")
	}
}
