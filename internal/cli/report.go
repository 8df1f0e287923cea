package cli

import (
	"fmt"
	"strings"

	"github.com/reprise-bot/reprise/internal/api/wire"
	"github.com/reprise-bot/reprise/resume"
)

// report says what a request did to a task.
func (e *env) report(result wire.Result) error {
	if result.Run != nil {
		defer e.noteIfStranded(*result.Run)
	}
	return e.print(result, func(s *sheet) {
		s.row(headline(result))
		if result.Reply != "" {
			s.lines(result.Reply)
		}
	})
}

// headline puts a result into a sentence.
func headline(result wire.Result) string {
	task := result.Task
	switch action := result.Action; {
	case action == "" && result.Comment != nil:
		return fmt.Sprintf("The comment is on %s, and moves nothing: %s.", task.Name, result.Outcome)
	case action == "":
		return fmt.Sprintf("%s is unchanged: %s.", task.Name, result.Outcome)
	case action == "session_linked" && task.Session != nil:
		return fmt.Sprintf("%s is linked to your %s session.", task.Name, task.Session.Tool)
	case action == "blocked":
		return task.Name + " now waits for an answer."
	case action == "started":
		return task.Name + " is handed to the agent."
	case action == "resumed", action == "auto_resumed":
		return task.Name + " resumes its session."
	case action == "stopped":
		return task.Name + " is stopped, and waits for input."
	case action == "held":
		return fmt.Sprintf("%s cannot run yet: %s.", task.Name, task.WaitReason)
	default:
		return fmt.Sprintf("Recorded on %s: %s. It is in %s.", task.Name, strings.ReplaceAll(action, "_", " "), task.Column)
	}
}

// noteIfStranded says so when nothing here will start a queued run.
func (e *env) noteIfStranded(run wire.Run) {
	if e.opened != nil && run.Status == resume.Queued {
		e.notef("The run is queued. No server is running here, so it waits for `bot serve`.")
	}
}
