package web

import (
	"errors"
	"slices"
	"strconv"

	"github.com/reprise-bot/reprise/internal/forecast"
	"github.com/reprise-bot/reprise/resume"
	"github.com/reprise-bot/reprise/store"
)

// logPageSize is how many of its latest steps a run's page shows unless asked for all.
const logPageSize = 300

type runView struct {
	Run       resume.Run
	Number    int // its place among the task's runs
	Task      item
	Forecast  *forecast.Task // set while the run is live, and can be stopped
	Steps     []store.LogLine
	Hidden    int // earlier steps
	Questions []resume.Question
	Cards     []card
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
	steps, stepsErr := s.Store.Log(ctx, run.ID, 0, store.MaxLogLines)
	questions, questionsErr := s.Store.Questions(ctx, task.ID)
	cards, cardsErr := s.taskCards(v, task)
	if err := errors.Join(outlookErr, runsErr, stepsErr, questionsErr, cardsErr); err != nil {
		return err
	}
	view := runView{Run: run, Task: task, Steps: steps, Questions: questions}
	if run.Status.Live() && outlook.Task().LastRunID == run.ID {
		view.Forecast = &outlook
	}
	view.Cards = slices.DeleteFunc(cards, func(c card) bool { return c.RunID != run.ID })
	view.Number = 1 + slices.IndexFunc(runs, func(r resume.Run) bool { return r.ID == run.ID })
	if view.Number < len(runs) {
		view.Next = &runs[view.Number]
	}
	if !v.Form.Has("all") {
		view.Hidden = max(len(steps)-logPageSize, 0)
		view.Steps = steps[view.Hidden:]
	}
	return s.show(v, page{
		Template: "run", Title: "Run " + strconv.Itoa(view.Number) + " of " + task.Name(), Section: "boards",
		Events: link("/events", "task", task.ID), View: view,
	})
}
