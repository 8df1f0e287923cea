// Package forecast says what a comment or a command would do to a task. It
// knows no rule: it tries the event on [resume.Decide], and puts the result
// into words. It does no I/O.
package forecast

import (
	"slices"

	"github.com/reprise-bot/reprise/resume"
)

// Task is a task as it stands, on which events can be tried.
type Task struct {
	state resume.State
	by    resume.Actor
}

// Of returns the forecast for any person with write access.
func Of(state resume.State) Task {
	// What is tried comes after what was asked, even if GitHub's clock is ahead of ours.
	if q := state.Question; q != nil && q.AskedAt.After(state.Now) {
		state.Now = q.AskedAt
	}
	state.NewID = func() string { return "forecast" }
	return Task{state: state, by: resume.Actor{ID: -1, Login: "you", Kind: resume.Human, Access: resume.WriteAccess}}
}

// For returns the forecast for one person.
func (t Task) For(by resume.Actor) Task {
	t.by = by
	return t
}

// Task returns the task that is forecast.
func (t Task) Task() resume.Task { return t.state.Task }

// Board returns the task's board.
func (t Task) Board() resume.Board { return t.state.Board }

// Standing is what a request carries to count only for the task as it is forecast.
func (t Task) Standing() string { return t.state.Standing() }

// Comment tries a new comment.
func (t Task) Comment(body string) Effect {
	t.state.Task.Seq++
	now := t.state.Now
	return t.try(resume.Activity{Kind: resume.Commented, At: now, Sender: t.by, Comment: &resume.Comment{
		Kind: resume.LocalComment, ID: "forecast", Author: t.by, Body: body, CreatedAt: now, UpdatedAt: now, Seq: t.state.Task.Seq,
	}})
}

// Command tries a request through the API.
func (t Task) Command(verb, args string) Effect {
	return t.try(resume.Request{By: t.by, Command: resume.Command{Verb: verb, Args: args}})
}

// Mention tries a comment that has the bot's handle and some words.
func (t Task) Mention() Effect { return t.Comment("@" + t.state.Names.Handle + " " + someWords) }

// Answer tries an answer to the pending question.
func (t Task) Answer() Effect { return t.Command("answer", someWords) }

const someWords = "some words"

func (t Task) try(event resume.Event) Effect {
	return Effect{before: t.state, decision: resume.Decide(t.state, event)}
}

// Paused returns the task as it will be once an agent that has asked a question has exited.
func (t Task) Paused() Task {
	i := slices.IndexFunc(t.state.Runs, func(r resume.Run) bool { return r.Status == resume.Running && r.QuestionID != "" })
	if i < 0 || t.state.Question == nil {
		return t
	}
	if ended := resume.Decide(t.state, resume.Ended{Lease: t.state.Runs[i].Lease()}); ended.Refusal == nil {
		t.state.Task, t.state.Runs = ended.Task, nil
	}
	return t
}
