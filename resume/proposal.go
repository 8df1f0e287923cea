package resume

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"
	"unicode/utf8"
)

// Limits on a description, in characters. The first is GitHub's.
const (
	maxTitleLength  = 256
	maxBodyLength   = 60_000
	maxCommitLength = 10_000
)

// maxAskers bounds how many people one push credits.
const maxAskers = 10

// Proposal is what a task's pull request is to be.
type Proposal struct {
	Title      string `json:"title,omitempty"`
	Body       string `json:"body,omitempty"`
	Unverified bool   `json:"unverified,omitempty"` // it was approved although verify fails

	// These count only when it is opened.
	Draft     bool     `json:"draft,omitempty"`
	Reviewers []string `json:"reviewers,omitempty"` // logins, and teams as org/team
	Labels    []string `json:"labels,omitempty"`
}

// Describe is the [Event] by which an agent words its work. That takes effect when the work
// is published. An empty field leaves what was said before.
type Describe struct {
	Lease
	Title, Body, Commit string
}

// description is what agents have said of the work that is not published yet.
type description struct {
	Title  string    `json:"title,omitempty"`
	Body   string    `json:"body,omitempty"`
	Commit string    `json:"commit,omitempty"`
	RunAt  time.Time `json:"run_at"` // when the run that last said so was made
}

func (e Describe) apply(d *decider) {
	run, ok := d.working(e.Lease)
	if !ok {
		return
	}
	clean := func(text string) string { return trimText(plainNewlines.Replace(strings.TrimPrefix(text, "\ufeff"))) }
	title, body, commit := strings.Join(strings.Fields(clean(e.Title)), " "), clean(e.Body), clean(e.Commit)
	problem := cmp.Or(tooLong("title", title, maxTitleLength), tooLong("body", body, maxBodyLength), tooLong("commit_message", commit, maxCommitLength))
	if title+body+commit == "" {
		problem = "Give title, body and commit_message."
	}
	if problem != "" {
		d.refuse(Invalid, problem)
		return
	}
	said := &d.Task.Memory.Described
	*said = description{Title: cmp.Or(title, said.Title), Body: cmp.Or(body, said.Body), Commit: cmp.Or(commit, said.Commit), RunAt: run.CreatedAt}
	d.conclude("the agent described its work")
}

// working is held for an agent's wish, which a stopped run may not leave behind.
func (d *decider) working(lease Lease) (Run, bool) {
	run, ok := d.held(lease)
	if ok && run.Status != Running {
		d.refuse(LeaseLost, "The run has been stopped.")
		return run, false
	}
	return run, ok
}

func tooLong(field, text string, limit int) string {
	if length := utf8.RuneCountInString(text); length > limit {
		return fmt.Sprintf("The %s has %d characters, and may have %d.", field, length, limit)
	}
	return ""
}

// noteAsker remembers whom the next push credits. Answering or approving is not asking.
func (d *decider) noteAsker(trigger Trigger) {
	askers, by := d.Task.Memory.Askers, trigger.By
	asks := slices.Contains([]TriggerKind{ByStart, ByResume, ByMention, ByReview}, trigger.Kind)
	known := slices.ContainsFunc(askers, func(a Actor) bool { return a.ID == by.ID })
	if asks && by.Kind == Human && by.ID != 0 && !known && len(askers) < maxAskers {
		d.Task.Memory.Askers = append(slices.Clip(askers), Actor{ID: by.ID, Login: by.Login})
	}
}

// offerWork owes GitHub what finished work comes to: its pull request, or new words for that.
func (d *decider) offerWork(run Run, e Ended) {
	if e.Proposal != nil {
		d.Task.Proposal = *e.Proposal
	}
	if e.Proposal != nil || e.Pushed != nil && e.Pushed.NeedsPull {
		d.write(Write{Key: pullKeyPrefix + d.Task.ID, Kind: WritePull, Subject: run.ID})
	}
	if e.Pushed != nil || e.NoChange {
		memory := &d.Task.Memory
		memory.Described, memory.Askers, memory.BaseFails = description{}, nil, false
	}
}

// PullConflicts is the [Event] for GitHub saying that the task's pull request cannot be merged into its base.
type PullConflicts struct {
	Number        int
	Base          string // the branch
	Head, BaseTip string // commits
}

func (e PullConflicts) apply(d *decider) {
	d.cause.By, d.cause.Thread.Pull = checksActor, e.Number
	memory := &d.Task.Memory
	switch conflict := e.Head + " " + e.BaseTip; {
	case !d.followsOurPull():
	case d.Task.Column != Review:
		d.conclude("the task is in %s, and its next run hears of its base", d.Task.Column)
	case memory.Conflict == conflict:
		d.conclude("the conflict was dealt with before")
	default:
		memory.Conflict, memory.BlindCheck = conflict, "" // this run has something to go on
		d.cause.Seq = d.note(d.cause.By, fmt.Sprintf("Pull request #%d now conflicts with its base. "+
			"Merge origin/%s into your branch, resolve the conflicts so that both sides keep their meaning, and commit the merge.", e.Number, e.Base), "")
		if memory.CheckTries < maxCheckTries {
			d.followUp(ByCheck)
		} else {
			d.block(fmt.Sprintf("The pull request conflicts with %s, and has had %d runs to mend conflicts and checks. How should I go on?", code(e.Base), maxCheckTries))
		}
	}
}
