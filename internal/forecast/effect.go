package forecast

import (
	"fmt"
	"slices"
	"strings"

	"github.com/reprise-bot/reprise/internal/markdown"
	"github.com/reprise-bot/reprise/resume"
)

// Effect is what one event would do.
type Effect struct {
	before   resume.State
	decision resume.Decision
}

// Refused reports whether a request would be turned down.
func (e Effect) Refused() bool { return e.decision.Refusal != nil }

// Reply is what the sender would be told, in Markdown.
func (e Effect) Reply() string {
	if e.Refused() {
		return e.decision.Refusal.Message
	}
	return e.decision.Reply
}

// Runs reports whether a new run would be queued to work, and stay so.
func (e Effect) Runs() bool {
	return slices.ContainsFunc(e.decision.Runs, func(run resume.Run) bool { return run.Status == resume.Queued && run.Aside == nil && !e.knew(run) })
}

func (e Effect) knew(run resume.Run) bool {
	return slices.ContainsFunc(e.before.Runs, func(old resume.Run) bool { return old.ID == run.ID })
}

// Held reports whether the event would be accepted, but its run held back by a limit.
func (e Effect) Held() bool {
	task := e.decision.Task
	return task.Column == resume.NeedInput && task.Memory.Deferred != nil && task.Memory.Deferred != e.before.Task.Memory.Deferred
}

// Answered returns the pending question with the answer that it would get, or nil.
func (e Effect) Answered() *resume.Question { return e.settled(resume.Answered) }

// Withdraws reports whether the pending question would be closed with no answer.
func (e Effect) Withdraws() bool { return e.settled(resume.QuestionCancelled) != nil }

func (e Effect) settled(status resume.QuestionStatus) *resume.Question {
	for _, q := range e.decision.Questions {
		if q.Status == status && e.before.Question != nil && q.ID == e.before.Question.ID {
			return &q
		}
	}
	return nil
}

// why is the reason that an event starts no run, in lower case.
func (e Effect) why() string {
	if e.Held() {
		return e.decision.Task.WaitReason
	}
	return e.decision.Outcome
}

func (e Effect) records(action string) bool {
	return slices.ContainsFunc(e.decision.History, func(entry resume.HistoryEntry) bool { return entry.Action == action })
}

// Summary says in Markdown what a comment would do. [Effect.Reply] is not part of it.
func (e Effect) Summary() string {
	steps := e.steps()
	switch n := len(steps); {
	case n == 0:
		return "This comment starts no run."
	case n > 1:
		steps = []string{strings.Join(steps[:n-1], ", ") + " and " + steps[n-1]}
	}
	if e.Held() {
		return "This comment will " + steps[0] + ", but no run will start."
	}
	return "This comment will " + steps[0] + "."
}

// maxQuoted bounds, in characters, how much of an answer a summary repeats.
const maxQuoted = 60

func (e Effect) steps() (steps []string) {
	if q := e.Answered(); q != nil {
		steps = append(steps, "answer the question with “"+markdown.Inline(markdown.Shorten(q.Answer(), maxQuoted))+"”")
	} else if e.Withdraws() {
		steps = append(steps, "withdraw the question")
	}
	for _, entry := range e.decision.History {
		if step := stepOf(entry); step != "" {
			steps = append(steps, step)
		}
	}
	if mode := e.decision.Mode; mode != "" {
		steps = append(steps, fmt.Sprintf("set the resume mode to `%s`", mode))
	}
	for _, run := range e.decision.Runs {
		if run.Status == resume.Queued && e.knew(run) {
			steps = append(steps, "go to the run that is queued")
		} else if run.Status == resume.Cancelled {
			steps = append(steps, "stop the run")
		}
	}
	switch {
	case !e.Runs():
	case e.records("started"):
		steps = append(steps, "start the agent")
	default:
		steps = append(steps, "resume the agent")
	}
	return steps
}

// stepOf words the changes that neither a question nor a run shows.
func stepOf(entry resume.HistoryEntry) string {
	switch entry.Action {
	case "blocked":
		return "ask a question"
	case "asked":
		return "get an answer from the agent"
	case "review_requested":
		return "get a review from the agent"
	case "base_changed":
		return "choose the branch " + markdown.Code(entry.Changes["base"].To)
	case "approved":
		return "approve the work"
	case "rejected":
		return "send the stage back"
	case "agent_changed":
		return "hand the task to " + markdown.Code(entry.Changes["agent"].To)
	case "budget_changed":
		return "set the budget"
	case "process_paused":
		return "pause the process"
	case "process_continued":
		return "continue the process"
	default:
		return ""
	}
}
