package api

import (
	"cmp"
	"fmt"
	"math"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/reprise-bot/reprise/internal/api/wire"
	"github.com/reprise-bot/reprise/internal/engine"
	"github.com/reprise-bot/reprise/resume"
)

func (s *server) taskJSON(board resume.Board, t resume.Task) wire.Task {
	task := wire.Task{
		ID: t.ID, Name: board.TaskName(t.Number), BoardID: board.ID, Board: board.Name, Number: t.Number, Title: t.Title,
		Column: t.Column, Phase: t.Phase(), WaitReason: t.WaitReason,
		Slug: t.Work.Slug, Branch: t.Work.Branch, PullBranch: t.Work.PullBranch, PullNumber: t.Work.PullNumber,
		Usage: usageJSON(t.Spent), CreatedAt: t.CreatedAt.UTC(), UpdatedAt: t.UpdatedAt.UTC(),
	}
	if !board.Local() {
		task.URL = fmt.Sprintf("%s%s/issues/%d", s.Config.GitHub.WebURL, board.Name, t.Number)
	}
	if session, ok := t.Session(); ok {
		task.Session = new(sessionJSON(session))
	}
	if p := t.Process; p != nil {
		task.Process = &wire.Process{
			Template: p.Template, Stage: p.Stage, Status: p.Status, Awaiting: p.Awaiting,
			Stages: convert(p.Stages, func(stage resume.Stage) string { return stage.Name }),
		}
	}
	return task
}

func commentJSON(c resume.Comment) wire.Comment {
	comment := wire.Comment{ID: c.ID, Author: cmp.Or(c.Author.Login, "ghost"), AuthorType: "human", Body: c.Body, CreatedAt: c.CreatedAt.UTC()}
	switch c.Author.Kind {
	case resume.Agent:
		comment.AuthorType = "agent"
	case resume.Bot, resume.System:
		comment.AuthorType = "bot"
	}
	return comment
}

func (s *server) taskRoutes() []route {
	return []route{
		{http.MethodGet, "/api/projects/{board}/tasks", s.onBoard(s.listTasks)},
		{http.MethodPost, "/api/projects/{board}/tasks", s.onBoard(s.addTask)},
		{http.MethodGet, "/api/resolve/task", s.resolveTask},
		{http.MethodPost, "/api/resolve/task", s.adoptTask},
		{http.MethodGet, "/api/tasks/{task}", s.onTask(s.showTask)},
		{http.MethodGet, "/api/tasks/{task}/why", s.onTask(s.explainTask)},
		{http.MethodGet, "/api/tasks/{task}/preview", s.onTask(s.showPreview)},
	}
}

func (s *server) listTasks(c *call, in scope) error {
	p, after, err := c.numberedPage()
	if err != nil {
		return err
	}
	column, err := wire.ParseColumn(c.query("column"))
	if err != nil {
		return err
	}
	tasks, err := s.Store.TasksAfter(c.ctx, in.board.ID, column, after, p.fetch())
	if err != nil {
		return err
	}
	tasks = cut(c, p, tasks, func(t resume.Task) string { return strconv.Itoa(t.Number) })
	return c.reply(http.StatusOK, convert(tasks, func(t resume.Task) wire.Task { return s.taskJSON(in.board, t) }))
}

const maxTitleLength = 256 // GitHub's

func readTitle(typed string) (string, error) {
	title := strings.Join(strings.Fields(tidy(typed)), " ")
	if length := utf8.RuneCountInString(title); length > maxTitleLength {
		return "", invalidf("The title has %d characters. Shorten it to %d, and put the rest in the body.", length, maxTitleLength)
	}
	return title, checkText("title", title)
}

func (s *server) addTask(c *call, in scope) error {
	var asked wire.NewTask
	if err := c.read(&asked); err != nil {
		return err
	}
	title, err := readTitle(asked.Title)
	if err := cmp.Or(err, checkSize("body", asked.Body)); err != nil {
		return err
	}
	if !in.board.Local() {
		return problemf(http.StatusConflict, "The tasks of %s are its issues. Open one on GitHub.", in.board.Name)
	}
	task, err := s.Engine.AddTask(c.ctx, in.board.ID, engine.NewTask{By: in.actor, Title: title, Body: tidy(asked.Body), Key: asked.Key})
	if err != nil {
		return err
	}
	return c.reply(http.StatusCreated, s.taskJSON(in.board, task))
}

// maxRereads bounds the search for a moment at which a busy task stands still.
const maxRereads = 5

// showTask reads the task again after its lists, so that a reply never shows
// runs or history that the task's own fields have not caught up with.
func (s *server) showTask(c *call, in taskScope) error {
	for attempt := 1; ; attempt++ {
		detail, err := s.taskDetail(c, in)
		if err != nil {
			return err
		}
		latest, err := s.Store.Task(c.ctx, in.task.ID)
		if err != nil {
			return err
		}
		settled := latest.UpdatedAt.Equal(in.task.UpdatedAt) && latest.Column == in.task.Column && latest.Seq == in.task.Seq
		if settled || attempt == maxRereads || latest.BoardID != in.board.ID {
			return c.reply(http.StatusOK, detail)
		}
		in.task = latest
	}
}

func (s *server) taskDetail(c *call, in taskScope) (wire.TaskDetail, error) {
	id := in.task.ID
	comments, commentsErr := s.Store.Record(c.ctx, id, 0, in.task.Seq, math.MaxInt32)
	questions, questionsErr := s.Store.Questions(c.ctx, id)
	runs, runsErr := s.Store.Runs(c.ctx, id)
	history, historyErr := s.Store.History(c.ctx, id)

	comments = slices.DeleteFunc(comments, func(c resume.Comment) bool { return c.Kind == resume.Note })
	// An edit moves a comment to the end of the record.
	slices.SortStableFunc(comments, func(a, b resume.Comment) int { return a.CreatedAt.Compare(b.CreatedAt) })
	return wire.TaskDetail{
		Task: s.taskJSON(in.board, in.task), Body: in.task.Body,
		Comments:  convert(comments, commentJSON),
		Questions: convert(questions, func(q resume.Question) wire.Question { return questionJSON(q, in.name()) }),
		Runs:      convert(runs, runJSON),
		History:   history,
	}, cmp.Or(commentsErr, questionsErr, runsErr, historyErr)
}
