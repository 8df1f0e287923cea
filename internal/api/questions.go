package api

import (
	"net/http"
	"strings"

	"github.com/reprise-bot/reprise/internal/api/wire"
	"github.com/reprise-bot/reprise/resume"
	"github.com/reprise-bot/reprise/store"
)

func questionJSON(q resume.Question, taskName string) wire.Question {
	return wire.Question{
		ID: q.ID, RunID: optional(q.RunID), AgentID: q.Agent, BoardID: q.BoardID, TaskID: q.TaskID, Task: taskName,
		Question: q.Text, Options: convert(q.Options, func(o resume.Option) wire.Option { return wire.Option(o) }),
		Response: optional(q.Response), RespondedBy: optional(q.RespondedBy.Login), RespondedAt: optionalTime(q.RespondedAt),
		Status: q.Status, StruckBy: q.StruckBy, NotificationID: q.NotificationID, CreatedAt: q.CreatedAt.UTC(), UpdatedAt: q.UpdatedAt.UTC(),
	}
}

func (s *server) questionRoutes() []route {
	return []route{
		{http.MethodGet, "/api/agent-questions", s.listQuestions},
		{http.MethodGet, "/api/agent-questions/{question}", s.showQuestion},
		{http.MethodGet, "/api/projects/{board}/agent-questions", s.onBoard(s.listBoardQuestions)},
		{http.MethodPost, "/api/projects/{board}/agent-questions/{question}/respond", s.onBoard(s.respond)},
		{http.MethodPost, "/api/projects/{board}/agent-questions/{question}/strike", s.onBoard(s.setStruck(true))},
		{http.MethodPost, "/api/projects/{board}/agent-questions/{question}/restore", s.onBoard(s.setStruck(false))},
		{http.MethodGet, "/api/projects/{board}/agent-runs/{run}/questions", s.onRun(s.listRunQuestions)},
		{http.MethodGet, "/api/notifications", s.listNotifications},
	}
}

func (s *server) listQuestions(c *call) error {
	questions, err := s.visibleQuestions(c)
	if err != nil {
		return err
	}
	return c.reply(http.StatusOK, questions)
}

// visibleQuestions returns the asked page of the questions on all of the caller's boards.
func (s *server) visibleQuestions(c *call) ([]wire.Question, error) {
	if c.principal.Operator {
		return s.filteredQuestions(c, store.QuestionFilter{AllBoards: true})
	}
	boards, err := s.Auth.Boards(c.ctx, c.principal)
	if err != nil {
		return nil, err
	}
	return s.filteredQuestions(c, store.QuestionFilter{BoardIDs: convert(boards, func(b resume.Board) string { return b.ID })})
}

func (s *server) listBoardQuestions(c *call, in scope) error {
	questions, err := s.filteredQuestions(c, store.QuestionFilter{BoardIDs: []string{in.board.ID}})
	if err != nil {
		return err
	}
	return c.reply(http.StatusOK, questions)
}

func (s *server) filteredQuestions(c *call, filter store.QuestionFilter) ([]wire.Question, error) {
	p, err := c.page()
	if err != nil {
		return nil, err
	}
	filter.Statuses = wire.QuestionStatuses()
	status, err := wire.Choice("status", c.query("status"), filter.Statuses)
	if err != nil {
		return nil, err
	}
	if status != "" {
		filter.Statuses = []resume.QuestionStatus{status}
	}
	questions, err := s.Store.QuestionsAfter(c.ctx, filter, p.after, p.fetch())
	if err != nil {
		return nil, err
	}
	return s.questionPage(c, p, questions)
}

func (s *server) listRunQuestions(c *call, _ scope, run resume.Run) error {
	p, err := c.page()
	if err != nil {
		return err
	}
	questions, err := s.Store.RunQuestionsAfter(c.ctx, run.ID, p.after, p.fetch())
	if err != nil {
		return err
	}
	named, err := s.questionPage(c, p, questions)
	if err != nil {
		return err
	}
	return c.reply(http.StatusOK, named)
}

// questionPage cuts questions to the page and names their tasks.
func (s *server) questionPage(c *call, p page, questions []resume.Question) ([]wire.Question, error) {
	questions = cut(c, p, questions, func(q resume.Question) string { return q.ID })
	boards := map[string]resume.Board{}
	named := make([]wire.Question, len(questions))
	for i, q := range questions {
		task, err := s.Store.Task(c.ctx, q.TaskID)
		if _, loaded := boards[q.BoardID]; err == nil && !loaded {
			boards[q.BoardID], err = s.Store.Board(c.ctx, q.BoardID)
		}
		if err != nil {
			return nil, err
		}
		named[i] = questionJSON(q, boards[q.BoardID].TaskName(task.Number))
	}
	return named, nil
}

func (s *server) showQuestion(c *call) error {
	q, err := s.Store.Question(c.ctx, strings.ToLower(c.param("question")))
	var in taskScope
	if err == nil {
		in, err = s.enterTask(c, q.TaskID)
	}
	if err != nil {
		return orMissing(err, "There is no question with this id. `bot questions` shows them.")
	}
	return c.reply(http.StatusOK, questionJSON(q, in.name()))
}

// boardQuestion returns the question that the path names.
func (s *server) boardQuestion(c *call, in scope) (resume.Question, error) {
	q, err := s.Store.Question(c.ctx, strings.ToLower(c.param("question")))
	if err == nil && q.BoardID != in.board.ID {
		err = store.ErrNotFound
	}
	return q, orMissing(err, "This board has no question with this id.")
}

func (s *server) respond(c *call, in scope) error {
	q, err := s.boardQuestion(c, in)
	if err != nil {
		return err
	}
	var asked wire.Response
	if err := c.read(&asked); err != nil {
		return err
	}
	if err := checkText("response", asked.Response+asked.Text); err != nil {
		return err
	}
	decision, err := s.Engine.Submit(c.ctx, q.TaskID, resume.Request{
		By: in.actor, Command: resume.Command{Verb: "answer", Args: plainLines(asked.Response)}, OwnWords: plainLines(asked.Text), QuestionID: q.ID,
	})
	if err != nil {
		return err
	}
	return c.reply(http.StatusAccepted, s.resultJSON(in.board, decision))
}
