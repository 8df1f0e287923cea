package web

import (
	"cmp"
	"errors"
	"slices"
	"strconv"
	"strings"

	"github.com/reprise-bot/reprise/internal/engine"
	"github.com/reprise-bot/reprise/internal/forecast"
	"github.com/reprise-bot/reprise/resume"
	"github.com/reprise-bot/reprise/store"
)

const (
	commentsPageSize = 50
	taskDeliveries   = 10
	taskRuns         = 20
	taskHistory      = 100
)

type taskView struct {
	Task     item
	Forecast forecast.Task
	Session  *resume.Session
	Cards    []card
	Preview  *previewView
	Live     *resume.Run
	Runs     []resume.Run          // the latest first
	History  []resume.HistoryEntry // likewise
	Comments []resume.Comment
	Earlier  string // a link to the comments before these
	Past     bool   // the comments are not the latest

	Unsent       []engine.GivenUpWrite
	Deliveries   []store.Delivery
	Spent        resume.Usage
	BudgetUSD    float64
	BudgetTokens int64
}

func (s *server) task(v *visit) error {
	task, err := s.openTask(v, v.id())
	if err != nil {
		return err
	}
	// The forecast comes first, so that a button never stands for more than the page shows.
	outlook, err := s.forecast(v, task)
	if err != nil {
		return err
	}
	task.Task = outlook.Task()
	ctx := v.Context()
	runs, runsErr := s.Store.Runs(ctx, task.ID)
	history, historyErr := s.Store.History(ctx, task.ID)
	deliveries, deliveriesErr := s.Store.DeliveryLog(ctx, task.ID, store.Position{}, taskDeliveries)
	cards, cardsErr := s.taskCards(v, task)
	if err := errors.Join(runsErr, historyErr, deliveriesErr, cardsErr); err != nil {
		return err
	}
	view := taskView{
		Task: task, Forecast: outlook, Cards: cards, Deliveries: deliveries, Spent: task.Spent,
		Runs: latestFirst(runs, taskRuns), History: latestFirst(history, taskHistory),
	}
	view.BudgetUSD, view.BudgetTokens = task.Budget(task.Board.Settings)
	if session, ok := task.Session(); ok {
		view.Session = &session
	}
	if len(view.Runs) > 0 && view.Runs[0].Status.Live() {
		view.Live = &view.Runs[0]
		if view.Live.Status == resume.Running {
			view.Spent = view.Spent.Plus(view.Live.Progress.Usage)
		}
	}
	if view.Unsent, err = engine.GivenUpWrites(ctx, s.Store, task.ID); err != nil {
		return err
	}
	if view.Preview, err = s.preview(v, task, cards, task.Gate != nil); err != nil {
		return err
	}
	if err := s.loadComments(v, &view); err != nil {
		return err
	}
	return s.show(v, page{Template: "task", Title: task.Title + " · " + task.Name(), Section: "boards", Events: link("/events", "task", task.ID), View: view})
}

func latestFirst[T any](list []T, most int) []T {
	slices.Reverse(list)
	return list[:min(len(list), most)]
}

func (s *server) taskCards(v *visit, task item) (cards []card, err error) {
	questions, err := s.Store.Questions(v.Context(), task.ID)
	if err != nil {
		return nil, err
	}
	shown := shownQuestions(v)
	for _, q := range questions {
		if q.Status != resume.Pending && !slices.Contains(shown, q.ID) {
			continue
		}
		c, err := s.card(v, q, task)
		if err != nil {
			return nil, err
		}
		c.OnTask = true
		cards = append(cards, c)
	}
	return cards, nil
}

func (s *server) loadComments(v *visit, view *taskView) (err error) {
	task, through := view.Task, view.Task.Seq
	if text := v.Form.Get("through"); text != "" {
		if through, err = strconv.ParseInt(text, 10, 64); err != nil {
			return errBadPage
		}
	}
	comments, err := s.Store.Record(v.Context(), task.ID, 0, through, commentsPageSize+1)
	if err != nil {
		return err
	}
	if len(comments) > commentsPageSize {
		view.Earlier = link("/tasks/"+task.ID, "through", strconv.FormatInt(comments[0].Seq, 10)) + "#comments"
		comments = comments[1:]
	}
	// The record puts an edited comment last; a reader expects it where it was.
	slices.SortStableFunc(comments, func(a, b resume.Comment) int { return cmp.Compare(a.CreatedAt.Unix(), b.CreatedAt.Unix()) })
	questions, err := s.Store.Questions(v.Context(), task.ID)
	for _, comment := range comments {
		view.Comments = append(view.Comments, partAnswer(comment, questions)...)
	}
	view.Past = through < task.Seq
	return err
}

// partAnswer gives the question back to its agent in a note of the first
// release, which held both it and the answer under the answerer's name.
func partAnswer(note resume.Comment, questions []resume.Question) []resume.Comment {
	for _, q := range questions {
		answer, joined := strings.CutPrefix(note.Body, "Question: "+q.Text+"\n\nAnswer: ")
		if joined && note.Kind == resume.Note && note.Author.Kind == resume.Human {
			question := note
			question.Author, question.Body, question.Seq = resume.Actor{Kind: resume.Agent, Login: cmp.Or(q.Agent, "reprise")}, "Question:\n\n"+q.Text, -note.Seq
			note.Body = "Answer:\n\n" + answer
			return []resume.Comment{question, note}
		}
	}
	return []resume.Comment{note}
}

// CanReject reports whether what waits for approval can be sent back.
func (t taskView) CanReject() bool { return !t.Forecast.Command("reject", "a reason").Refused() }

// AwaitsMention reports whether the task waits for input, and a mention would resume it.
func (t taskView) AwaitsMention() bool {
	way, _ := t.Forecast.Way()
	return way == forecast.ByMention && t.Task.Column == resume.NeedInput
}

type stageView struct {
	resume.Stage
	State string // finished, current or ahead
}

// Stages returns the task's way through its process.
func (t taskView) Stages() (stages []stageView) {
	process := t.Task.Process
	at := slices.IndexFunc(process.Stages, func(s resume.Stage) bool { return s.Name == process.Stage })
	for i, stage := range process.Stages {
		state := "ahead"
		if i < at || process.Status == resume.ProcessCompleted {
			state = "finished"
		} else if i == at {
			state = "current"
		}
		stages = append(stages, stageView{stage, state})
	}
	return stages
}
