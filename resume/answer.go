package resume

import (
	"cmp"
	"fmt"
	"time"
)

// Ask is the [Event] for a running agent's question.
type Ask struct {
	Lease
	Text    string
	Options []Option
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
	text, options, err := cleanQuestion(e.Text, e.Options)
	if err != nil {
		d.refuse(Invalid, sentence(err.Error()))
		return
	}
	d.cancelQuestion()
	d.Task.Memory.Deferred = nil // an answer to the run's earlier question goes along with this one's
	run.QuestionID = d.ask(Question{Text: text, Options: options, RunID: run.ID, Agent: run.Agent, Slot: run.Slot, Thread: run.Trigger.Thread})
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
		d.note(Actor{Kind: Agent, Login: cmp.Or(q.Agent, "reprise")}, "This question was asked, and closed without a recorded answer:\n\n"+q.Text, "")
		d.cancelQuestion()
	}
}

func (d *decider) answerCommand(text string) {
	switch {
	case text == "":
		d.refuse(Invalid, fmt.Sprintf("The answer is empty. Write it after %s.", d.slash("answer")))
	case d.Question == nil:
		d.refuse(Conflict, d.noQuestionText())
	case d.Question.askedAfter(d.cause):
		d.refuse(Conflict, d.olderThanQuestionText())
	default:
		d.answer(d.Question.choose(text, d.replyKey != ""))
	}
}

// answer settles the pending question, whichever way the response came.
func (d *decider) answer(response string) {
	q := *d.Question
	q.Status, q.Response, q.RespondedBy, q.RespondedAt = Answered, response, d.cause.By, d.Now
	d.putQuestion(q)
	d.record("answered", d.cause.By, "", Change{})

	answer := q.Answer()
	if answer != response {
		answer = fmt.Sprintf("%s (%s)", answer, response)
	}
	d.cause.Kind, d.cause.Slot = ByAnswer, q.Slot
	d.cause.Seq = d.note(d.cause.By, fmt.Sprintf("Question: %s\n\nAnswer: %s", q.Text, answer), "")
	if !d.inThread {
		d.cause.Thread = q.Thread
	}
	if d.Task.Column == InProgress {
		answered := d.cause
		d.Task.Memory.Deferred = &answered
		d.conclude("the answer waits for the run to pause")
		return
	}
	d.resumeWithAnswer()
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
		d.note(Actor{Kind: Agent, Login: q.Agent}, "I asked this, and it expired unanswered:\n\n"+q.Text, "")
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
