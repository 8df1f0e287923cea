package api

import (
	"errors"
	"fmt"
	"net/http"

	"github.com/reprise-bot/reprise/internal/agent"
	"github.com/reprise-bot/reprise/internal/api/wire"
	"github.com/reprise-bot/reprise/internal/github"
	"github.com/reprise-bot/reprise/resume"
	"github.com/reprise-bot/reprise/store"
)

// addHandoffTask first checks what would make the handoff fail, and leave the task unused.
func (s *server) addHandoffTask(c *call, in scope) error {
	var asked wire.HandoffTask
	if err := c.read(&asked); err != nil {
		return err
	}
	title, err := readTitle(asked.Title)
	if err != nil {
		return err
	}
	if _, ok := s.Config.Agent(asked.Tool); !ok {
		return invalidf("The server has no agent %.80q. Add it under agents in the server's settings.", asked.Tool)
	}
	var task resume.Task
	switch {
	case !in.board.Local():
		task, err = s.openIssue(c, in, title)
	case in.board.Remote == "":
		err = problemf(http.StatusConflict, "The board %s has no repository. Give it one with `bot board update BOARD --repo PATH_OR_URL`.", in.board.Name)
	default:
		err = s.Store.Update(c.ctx, func(tx *store.Tx) (err error) {
			task, err = tx.CreateLocalTask(c.ctx, in.board.ID, title, "")
			return err
		})
	}
	if err != nil {
		return err
	}
	return c.reply(http.StatusCreated, s.taskJSON(in.board, task))
}

func (s *server) openIssue(c *call, in scope, title string) (resume.Task, error) {
	body := fmt.Sprintf("`%s` began this work with a coding agent, and handed the session over with `bot handoff`.", in.actor.Login)
	issue, err := s.GitHub.CreateIssue(c.ctx, github.RepoOf(in.board), title, body)
	if reason, ok := github.Permanent(err); ok {
		return resume.Task{}, problemf(http.StatusBadGateway, "No issue could be opened in %s: %s", in.board.Name, reason)
	}
	if err != nil {
		return resume.Task{}, err
	}
	return s.fetchTask(c, in.board, issue.Number)
}

func (s *server) handoff(c *call, in taskScope) error {
	var asked wire.Handoff
	if err := c.readUpTo(maxUploadBytes, &asked); err != nil {
		return err
	}
	if len(asked.Transcript) == 0 || asked.Checkpoint == nil {
		return invalidf("A handoff needs a transcript and a checkpoint.")
	}
	if err := checkWork(asked.Work); err != nil {
		return err
	}
	if _, err := s.interactiveResume(asked.Tool, asked.Ref); err != nil && !errors.Is(err, agent.ErrOwnSessionsOnly) {
		return invalidf("The session cannot be taken: %.300v.", err)
	}
	handoff := resume.Handoff{By: in.actor, Tool: asked.Tool, Ref: asked.Ref, Replaces: new(resume.Revision(asked.Replaces))}
	var saved wire.Revision
	decision, err := s.Engine.SubmitWith(c.ctx, in.task.ID, handoff, func(tx *store.Tx, d resume.Decision) (err error) {
		session, _ := d.Task.Session()
		saved, err = saveWork(c.ctx, tx, asked.Work, d.Task, session)
		return err
	})
	if err != nil {
		return err
	}
	return c.reply(http.StatusOK, s.receiptJSON(in.board, decision.Task, saved))
}
