package web

import (
	"encoding/json"
	"html/template"

	"github.com/reprise-bot/reprise/internal/forecast"
	"github.com/reprise-bot/reprise/internal/markdown"
)

// forecast tries events on a task in the visitor's name.
func (s *server) forecast(v *visit, task item) (forecast.Task, error) {
	visitor, err := s.Auth.Actor(v.Context(), v.who, task.Board)
	if err != nil {
		return forecast.Task{}, s.accessUnknown(v, err)
	}
	outlook, err := s.Engine.Forecast(v.Context(), task.ID)
	return outlook.For(visitor), err
}

// draftReading is what the composer is told of a comment that is being typed.
type draftReading struct {
	Mention bool          `json:"mention"`
	Hint    template.HTML `json:"hint,omitempty"` // what it would do, if it addresses the bot and a task is named
}

func (s *server) readDraft(v *visit) error {
	draft, taskID := v.PostForm.Get("body"), v.PostForm.Get("task")
	message := s.Engine.Names().Read(draft)
	reading := draftReading{Mention: message.Mention}
	if message.Addressed() && taskID != "" {
		task, err := s.openTask(v, taskID)
		if err != nil {
			return err
		}
		outlook, err := s.forecast(v, task)
		if err != nil {
			return err
		}
		effect := outlook.Comment(draft)
		reading.Hint = markdown.HTML(effect.Summary())
		if reply := effect.Reply(); reply != "" {
			reading.Hint += "<blockquote><b>Reprise will reply</b>" + markdown.HTML(reply) + "</blockquote>"
		}
	}
	v.w.Header().Set("Content-Type", "application/json")
	return json.NewEncoder(v.w).Encode(reading)
}
