package resume

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
)

const (
	rememberedThreads = 200
	maxAnswerLength   = 4000 // in characters
)

// reviewThread is a thread on a diff that an agent has been shown.
type reviewThread struct {
	ID       int64    `json:"id"`       // of its top comment
	Comments []string `json:"comments"` // those that were shown
	Owed     bool     `json:"owed,omitempty"`

	// The answer waits for the push.
	Answer  string `json:"answer,omitempty"`
	Resolve bool   `json:"resolve,omitempty"`
}

func commentIDAttribute(c Comment) string { return fmt.Sprintf(" comment_id=%q", c.ID) }

// Briefed is the [Event] for a prompt that may show comments on a diff, which the agent can then answer.
type Briefed struct {
	Lease
	Prompt string
	Record []Comment // that it was made from
}

func (e Briefed) apply(d *decider) {
	run, ok := d.held(e.Lease)
	if !ok || run.Aside != nil {
		return
	}
	ours := map[int64]bool{} // the reviews that speak to the agent
	for _, c := range e.Record {
		if c.ReviewID != 0 && d.Board.Settings.Trusts(c) && (c.Seq == run.Trigger.Seq || d.Names.Read(c.Body).Addressed()) {
			ours[c.ReviewID] = true
		}
	}
	threads := slices.Clone(d.Task.Memory.Threads)
	for _, c := range e.Record {
		if c.Kind != DiffComment || !strings.Contains(e.Prompt, commentIDAttribute(c)) {
			continue
		}
		i := slices.IndexFunc(threads, func(t reviewThread) bool { return t.ID == c.ThreadID })
		if i < 0 {
			i, threads = len(threads), append(threads, reviewThread{ID: c.ThreadID})
		}
		if t := &threads[i]; !slices.Contains(t.Comments, c.ID) {
			t.Comments = append(slices.Clip(t.Comments), c.ID)
			// On a person's pull request, most threads are between people.
			t.Owed = t.Owed || d.Board.Settings.Trusts(c) && (!d.Task.IsPull || ours[c.ReviewID])
		}
	}
	d.Task.Memory.Threads = threads[max(0, len(threads)-rememberedThreads):]
	d.conclude("the agent is shown review threads")
}

// AnswerThread is the [Event] by which an agent answers a thread on a diff. That is posted once
// its work is published, and replaces an answer that still waits.
type AnswerThread struct {
	Lease
	CommentID string // any of the thread's
	Body      string
	Resolve   bool
}

func (e AnswerThread) apply(d *decider) {
	if _, ok := d.working(e.Lease); !ok {
		return
	}
	threads, id, body := slices.Clone(d.Task.Memory.Threads), strings.TrimSpace(e.CommentID), trimText(plainNewlines.Replace(e.Body))
	i := slices.IndexFunc(threads, func(t reviewThread) bool { return slices.Contains(t.Comments, id) || strconv.FormatInt(t.ID, 10) == id })
	switch problem := tooLong("body", body, maxAnswerLength); {
	case i < 0:
		d.refuse(Invalid, fmt.Sprintf("You were shown no comment on a diff whose comment_id is %.30q. These wait for an answer: %s.", id, cmp.Or(d.Task.Unanswered(), "none")))
	case body == "":
		d.refuse(Invalid, "The body is empty.")
	case problem != "":
		d.refuse(Invalid, problem)
	default:
		threads[i].Answer, threads[i].Resolve = body, e.Resolve
		d.Task.Memory.Threads = threads
		d.conclude("the agent answered a review thread")
	}
}

// Unanswered lists a comment's id from each review thread to which the agent owes an answer, or is empty.
func (t Task) Unanswered() string {
	var ids []string
	for _, thread := range t.Memory.Threads {
		if thread.Owed && thread.Answer == "" {
			ids = append(ids, thread.Comments[len(thread.Comments)-1])
		}
	}
	return strings.Join(ids, ", ")
}

// answerThreads posts the answers that waited for finished work. A thread that is owed one
// and has none gets the run's summary, unless the status comment that holds that is there.
func (d *decider) answerThreads(run Run) {
	threads := slices.Clone(d.Task.Memory.Threads)
	for i, t := range threads {
		w := Write{Key: fmt.Sprintf("answer:%d:%s", t.ID, run.ID), Thread: Thread{Pull: d.Task.Work.PullNumber, ReplyTo: t.ID}}
		switch {
		case t.Answer != "":
			w.Kind, w.Quote, w.Resolve = WriteAnswer, t.Answer, t.Resolve
			d.write(w)
		case t.Owed && t.ID != run.Trigger.Thread.ReplyTo:
			w.Kind, w.Text, w.Quote = WriteAnswer, "The agent has read this, and left no answer of its own here.", d.Task.Work.Summary
			d.write(w)
		}
		threads[i] = reviewThread{ID: t.ID, Comments: t.Comments}
	}
	d.Task.Memory.Threads = threads
}

func (b Briefing) threadAdvice() string {
	tool := b.Tools["reply_to_thread"]
	onDiff := func(c Comment) bool { return c.Kind == DiffComment && b.Board.Settings.Trusts(c) }
	if tool == "" || b.Task.Unanswered() == "" && !slices.ContainsFunc(b.Record, onDiff) {
		return ""
	}
	return fmt.Sprintf("Answer each thread on the diff that is meant for you with the %s tool, by a comment_id from it: say what you changed, or why you did not. "+
		"Mark it resolved only if it is dealt with in full. The answers are posted once your work is pushed.", tool)
}
