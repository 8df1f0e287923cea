package api

import (
	"net/http"

	"github.com/reprise-bot/reprise/internal/api/wire"
	"github.com/reprise-bot/reprise/resume"
	"github.com/reprise-bot/reprise/store"
)

const noSuchBoard = "There is no board with this id."

// scope is a board that the caller may use, and who they are on it.
type scope struct {
	board resume.Board
	actor resume.Actor
}

// taskScope is a task on such a board.
type taskScope struct {
	scope
	task resume.Task
}

func (t taskScope) name() string { return t.board.TaskName(t.task.Number) }

// enter fails with store.ErrNotFound for a board that is closed to the caller,
// so that they cannot tell it from one that does not exist.
func (s *server) enter(c *call, board resume.Board) (scope, error) {
	actor, err := s.Auth.Actor(c.ctx, c.principal, board)
	if err == nil && actor.Access == resume.NoAccess {
		err = store.ErrNotFound
	}
	return scope{board, actor}, err
}

func (s *server) enterBoard(c *call, id string) (scope, error) {
	board, err := s.Store.Board(c.ctx, id)
	if err != nil {
		return scope{}, err
	}
	return s.enter(c, board)
}

func (s *server) enterTask(c *call, id string) (taskScope, error) {
	task, err := s.Store.Task(c.ctx, id)
	if err != nil {
		return taskScope{}, err
	}
	in, err := s.enterBoard(c, task.BoardID)
	return taskScope{in, task}, err
}

// onBoard adapts a handler for a route that has {board}.
func (s *server) onBoard(handle func(*call, scope) error) handler {
	return func(c *call) error {
		in, err := s.enterBoard(c, c.param("board"))
		if err != nil {
			return orMissing(err, noSuchBoard)
		}
		return handle(c, in)
	}
}

// onTask adapts a handler for a route that has {task}.
func (s *server) onTask(handle func(*call, taskScope) error) handler {
	return func(c *call) error {
		in, err := s.enterTask(c, c.param("task"))
		if err != nil {
			return orMissing(err, "There is no task with this id.")
		}
		return handle(c, in)
	}
}

// onRun adapts a handler for a route that has {board} and {run}.
func (s *server) onRun(handle func(*call, scope, resume.Run) error) handler {
	return s.onBoard(func(c *call, in scope) error {
		run, err := s.Store.Run(c.ctx, c.param("run"))
		if err == nil && run.BoardID != in.board.ID {
			err = store.ErrNotFound
		}
		if err != nil {
			return orMissing(err, "This board has no run with this id.")
		}
		return handle(c, in, run)
	})
}

func forbidden(detail string) *wire.Problem { return problemf(http.StatusForbidden, "%s", detail) }
