package web

import (
	"errors"
	"slices"
	"strconv"

	"github.com/reprise-bot/reprise/internal/db"
	"github.com/reprise-bot/reprise/internal/forecast"
	"github.com/reprise-bot/reprise/resume"
	"github.com/reprise-bot/reprise/store"
)

const (
	// logPageSize is how many of its latest steps a run's page shows unless asked for all.
	logPageSize = 300

	// firstStepHeader names the first step on a page that asks to be refreshed while its
	// reader has scrolled back. That step stays, however many have come since.
	firstStepHeader = "Reprise-First-Step"
)

type runView struct {
	Run       resume.Run
	Number    int // its place among the task's runs
	Task      item
	Forecast  *forecast.Task // set while the run is live, and can be stopped
	Steps     []store.LogLine
	Hidden    int64 // earlier steps
	Questions []resume.Question
	Cards     []card
	Preview   *previewView
	Next      *resume.Run // the run that came after it
}

func (s *server) run(v *visit) error {
	ctx := v.Context()
	run, err := s.Store.Run(ctx, v.id())
	if err != nil {
		return err
	}
	task, err := s.openTask(v, run.TaskID)
	if err != nil {
		return err
	}
	outlook, outlookErr := s.forecast(v, task)
	runs, runsErr := s.Store.Runs(ctx, task.ID)
	steps, hidden, stepsErr := s.steps(v, run)
	questions, questionsErr := s.Store.Questions(ctx, task.ID)
	cards, cardsErr := s.taskCards(v, task)
	if err := errors.Join(outlookErr, runsErr, stepsErr, questionsErr, cardsErr); err != nil {
		return err
	}
	view := runView{Run: run, Task: task, Steps: steps, Hidden: hidden, Questions: questions}
	if run.Status.Live() && (outlook.Task().LastRunID == run.ID || run.Aside != nil) {
		view.Forecast = &outlook
	}
	view.Cards = slices.DeleteFunc(cards, func(c card) bool { return c.RunID != run.ID })
	if view.Preview, err = s.preview(v, task, view.Cards, false); err != nil {
		return err
	}
	view.Number = 1 + slices.IndexFunc(runs, func(r resume.Run) bool { return r.ID == run.ID })
	if view.Number < len(runs) {
		view.Next = &runs[view.Number]
	}
	return s.show(v, page{
		Template: "run", Title: "Run " + strconv.Itoa(view.Number) + " of " + task.Name(), Section: "boards",
		Events: link("/events", "task", task.ID), View: view,
	})
}

// steps returns the end of a run's log, and how many stored steps come before that.
func (s *server) steps(v *visit, run resume.Run) (steps []store.LogLine, hidden int64, err error) {
	last, err := db.Of(s.Store).LastLogLine(v.Context(), run.ID)
	if err != nil {
		return nil, 0, err
	}
	after, trimmed := last-logPageSize, max(last-store.MaxLogLines, 0)
	if first, err := strconv.ParseInt(v.Header.Get(firstStepHeader), 10, 64); err == nil {
		after = min(after, first-1)
	}
	if v.Form.Has("all") || after < trimmed {
		after = trimmed
	}
	steps, err = s.Store.Log(v.Context(), run.ID, after, store.MaxLogLines)
	return steps, after - trimmed, err
}
