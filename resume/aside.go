package resume

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

// An aside is a run that answers a question or reviews a pull request, and changes nothing: not the
// task's column, question, sessions or work. The rules for work do not see it. The two take turns
// at the claim, which waits for any lease on the task.

const (
	maxWaitingAsides = 5
	// maxAsideNote bounds, in bytes, an answer or a review in the task's record.
	maxAsideNote = 32 << 10
)

// Aside is what such a run is asked for.
type Aside struct {
	Text   string `json:"text,omitempty"`
	Review int    `json:"review,omitempty"` // the pull request to review; zero for a question
}

// waitingAside has no run yet, since another is live.
type waitingAside struct {
	Aside
	Trigger Trigger `json:"trigger"`
}

// Findings are an agent's review of one commit.
type Findings struct {
	Commit   string        `json:"commit"`
	Body     string        `json:"body,omitempty"`
	Comments []LineComment `json:"comments,omitempty"`
}

// LineComment is about a line of a file, or about those from StartLine up to it.
type LineComment struct {
	Path      string `json:"path"`
	Line      int    `json:"line"`
	StartLine int    `json:"start_line,omitempty"`
	Body      string `json:"body"`
	Outside   bool   `json:"outside,omitempty"` // of the diff, where GitHub takes no comment
}

// Place is the comment's file and lines, as in "cart.go:3-5".
func (c LineComment) Place() string {
	if c.StartLine != 0 {
		return fmt.Sprintf("%s:%d-%d", c.Path, c.StartLine, c.Line)
	}
	return fmt.Sprintf("%s:%d", c.Path, c.Line)
}

// SeenBy returns the task as a run is to see it. An aside has the text that its asker saw, which is not kept for work.
func (t Task) SeenBy(run Run) Task {
	if brief := run.Trigger.Brief; run.Aside != nil && brief != nil {
		t.Brief, t.Memory.TriggerAt = *brief, run.Trigger.At
	}
	return t
}

func (d *decider) askAside(question string) {
	if question == "" {
		d.refuse(Invalid, fmt.Sprintf("Write your question after %s.", d.slash("ask")))
		return
	}
	d.requestAside(byAsk, "asked", Aside{Text: question})
}

func (d *decider) reviewAside(text string) {
	pull := d.cause.Thread.Pull
	if pull == 0 && d.Task.IsPull {
		pull = d.Task.Number
	}
	if pull = cmp.Or(pull, d.Task.Work.PullNumber); pull == 0 {
		d.refuse(Conflict, fmt.Sprintf("This task has no pull request to review. %s answers a question about it.", d.slash("ask TEXT")))
		return
	}
	d.requestAside(byReviewRequest, "review_requested", Aside{Text: text, Review: pull})
}

func (d *decider) requestAside(kind TriggerKind, action string, aside Aside) {
	memory := &d.Task.Memory
	d.cause.Kind = kind
	switch obstacle := d.asideObstacle(); {
	case !d.hasRepository():
	case obstacle != "":
		d.refuse(Conflict, "The agent cannot take this up, because "+obstacle+"."+d.asideRemedy())
	case len(memory.Asides) == maxWaitingAsides:
		d.refuse(Conflict, fmt.Sprintf("%d questions and reviews wait for their turn already. Write this again once they are done.", maxWaitingAsides))
	default:
		d.record(action, d.cause.By, "", Change{})
		if d.cause.Seq == 0 && !d.inThread { // otherwise people can read it already
			d.remark(aside.Text)
		}
		memory.Asides = append(slices.Clip(memory.Asides), waitingAside{aside, d.cause})
		if len(memory.Asides) > 1 || slices.ContainsFunc(d.Runs, Run.live) {
			d.reply("A task has one agent at a time, so this waits until the present run has ended.")
		}
	}
}

// asideObstacle says why no aside can run now, or is empty.
func (d *decider) asideObstacle() string {
	if d.Board.Status != BoardActive {
		return fmt.Sprintf("the repository is %s", d.Board.Status)
	}
	reason, _ := d.capReached()
	return strings.Replace(reason, budgetOf, "the task's budget of ", 1)
}

func (d *decider) asideRemedy() string {
	if d.Task.OverBudget(d.Board.Settings, Usage{}) == "" {
		return ""
	}
	return fmt.Sprintf(" An admin can raise it with %s.", d.slash("budget USD"))
}

// nextAside gives the oldest aside that waits its run, if the task has no live one. It follows every event.
func (d *decider) nextAside() {
	waiting := d.Task.Memory.Asides
	if len(waiting) == 0 || slices.ContainsFunc(d.Runs, Run.live) {
		return
	}
	agent := d.defaultAgent()
	if session, ok := d.Task.sessionIn(""); ok && d.knowsAgent(session.Tool) {
		agent = session.Tool
	}
	d.Task.Memory.Asides = waiting[1:]
	d.putRun(Run{
		ID: d.NewID(), TaskID: d.Task.ID, BoardID: d.Task.BoardID, Status: Queued, CreatedAt: d.Now,
		Agent: agent, Trigger: waiting[0].Trigger, Through: d.Task.Seq, Aside: new(waiting[0].Aside),
	})
}

func (s State) liveAside() (Run, bool) {
	return s.findRun(func(r Run) bool { return r.live() && r.Aside != nil })
}

// stopAsides cancels the live one, and tells those who wait. It reports whether there was any.
func (d *decider) stopAsides(reason string) bool {
	run, live := d.liveAside()
	if live {
		d.end(run, Cancelled, reason)
	}
	waiting := d.Task.Memory.Asides
	for _, aside := range waiting {
		what := "question"
		if aside.Review != 0 {
			what = "request for a review"
		}
		d.write(Write{Key: "reply:" + d.NewID(), Kind: WriteReply, Thread: aside.Trigger.Thread, Quote: aside.Text,
			Text: fmt.Sprintf("The %s by %s was dropped before its turn came.", what, code(aside.Trigger.By.Login))})
	}
	d.Task.Memory.Asides = nil
	return live || len(waiting) > 0
}

// admitAside is admit for a run that may not move its task.
func (d *decider) admitAside(run Run, node string) {
	if obstacle := d.asideObstacle(); obstacle != "" {
		d.end(run, Cancelled, obstacle)
		d.conclude("%s", obstacle)
		return
	}
	d.lease(run, node)
}

// completeAside posts what the agent has said, and leaves it in the record for later runs.
func (d *decider) completeAside(run Run, e Ended) {
	asker := run.Trigger.By.Login
	switch {
	case e.Findings != nil:
		if e.Failure != "" {
			run.Notes = withLines(run.Notes, "The review was submitted before the run broke off: "+strings.Join(strings.Fields(e.Reason), " "))
		}
		text := paragraphs(fmt.Sprintf("A review of #%d at commit %.7s, which %s asked for:", run.Aside.Review, e.Findings.Commit, asker), e.Findings.Body)
		for _, c := range e.Findings.Comments {
			text = paragraphs(text, captioned(c.Place(), c.Body))
		}
		d.noteAside(text)
		run.Findings = e.Findings
		d.write(Write{Key: asideKeyPrefix + "review:" + run.ID, Kind: WriteReview, Subject: run.ID})
	case e.Summary != "":
		d.noteAside(paragraphs(fmt.Sprintf("An answer to the question by %s, for which nothing was changed:", asker), e.Summary))
	default:
		d.fail(run, "the agent ended without a word")
		return
	}
	d.end(run, Completed, "")
	d.joinQueuedRun() // which would otherwise see the request without its reply
	d.conclude("the agent has replied")
}

// noteAside marks its note, since the agent may have read a fork's code, and later runs have the board's secrets.
func (d *decider) noteAside(text string) {
	d.note(d.cause.By, clip(text, maxAsideNote), "")
	d.out.Notes[len(d.out.Notes)-1].Untrusted = true
}

const asideKeyPrefix = "aside:"
