package api

import (
	"net/http"
	"strings"

	"github.com/reprise-bot/reprise/internal/api/wire"
	"github.com/reprise-bot/reprise/internal/engine"
	"github.com/reprise-bot/reprise/resume"
)

func (s *server) resultJSON(board resume.Board, d resume.Decision) wire.Result {
	result := wire.Result{Outcome: d.Outcome, Reply: d.Reply, Task: s.taskJSON(board, d.Task)}
	if n := len(d.History); n > 0 {
		result.Action = d.History[n-1].Action
	}
	if n := len(d.Runs); n > 0 {
		result.Run = new(runJSON(d.Runs[n-1]))
	}
	if n := len(d.Questions); n > 0 {
		result.Question = new(questionJSON(d.Questions[n-1], result.Task.Name))
	}
	return result
}

func (s *server) actionRoutes() []route {
	return []route{
		{http.MethodPost, "/api/tasks/{task}/commands", s.onTask(s.command)},
		{http.MethodPost, "/api/tasks/{task}/comments", s.onTask(s.comment)},
	}
}

func (s *server) command(c *call, in taskScope) error {
	var asked wire.Command
	if err := c.read(&asked); err != nil {
		return err
	}
	if err := checkSize("command", asked.Args); err != nil {
		return err
	}
	command := resume.Command{Verb: strings.ToLower(tidy(asked.Verb)), Args: plainLines(asked.Args)}
	decision, err := s.Engine.Submit(c.ctx, in.task.ID, resume.Request{By: in.actor, Command: command, Seen: asked.Seen})
	if err != nil {
		return err
	}
	return c.reply(http.StatusOK, s.resultJSON(in.board, decision))
}

func (s *server) comment(c *call, in taskScope) error {
	var asked wire.NewComment
	if err := c.read(&asked); err != nil {
		return err
	}
	if err := checkText("comment", asked.Body); err != nil {
		return err
	}
	kind, err := wire.Choice("kind of author", asked.As, []resume.ActorKind{resume.Human, resume.Agent})
	if err != nil {
		return err
	}
	if kind == resume.Agent {
		in.actor.Kind = resume.Agent
	}
	// The body is not tidied: in Markdown, leading space makes code of a mention.
	comment, decision, err := s.Engine.Comment(c.ctx, in.task.ID, engine.NewComment{By: in.actor, Body: asked.Body, Key: asked.Key, Seen: asked.Seen})
	if err != nil {
		return err
	}
	result := s.resultJSON(in.board, decision)
	result.Comment = new(commentJSON(comment))
	return c.reply(http.StatusCreated, result)
}
