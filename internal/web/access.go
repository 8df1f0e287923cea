package web

import (
	"net/http"
	"strconv"

	"github.com/reprise-bot/reprise/resume"
	"github.com/reprise-bot/reprise/store"
)

// An item is a task with the board that it is on.
type item struct {
	resume.Task
	Board resume.Board
}

// Name is how people write the task.
func (i item) Name() string { return i.Board.TaskName(i.Number) }

// ShortName is the task's name on its own board.
func (i item) ShortName() string {
	if i.Board.Local() {
		return i.Name()
	}
	return "#" + strconv.Itoa(i.Number)
}

// Tool is the agent whose session ran last, if any has.
func (i item) Tool() string {
	session, _ := i.Session()
	return session.Tool
}

// openBoard fails with ErrNotFound for a board that the visitor may not use, so
// that they cannot tell it from one that does not exist.
func (s *server) openBoard(v *visit, id string) (resume.Board, resume.Access, error) {
	board, err := s.Store.Board(v.Context(), id)
	if err != nil {
		return resume.Board{}, resume.NoAccess, err
	}
	actor, err := s.Auth.Actor(v.Context(), v.who, board)
	if err != nil {
		return resume.Board{}, resume.NoAccess, s.accessUnknown(v, err)
	}
	if actor.Access == resume.NoAccess {
		return resume.Board{}, resume.NoAccess, store.ErrNotFound
	}
	return board, actor.Access, nil
}

func (s *server) openTask(v *visit, id string) (item, error) {
	task, err := s.Store.Task(v.Context(), id)
	if err != nil {
		return item{}, err
	}
	board, _, err := s.openBoard(v, task.BoardID)
	if err != nil {
		return item{}, err
	}
	return item{task, board}, nil
}

func (s *server) accessUnknown(v *visit, err error) error {
	if v.Context().Err() == nil {
		s.Log.Warn("checking a member's access", "login", v.who.Login, "error", err)
	}
	return &problem{http.StatusServiceUnavailable, "GitHub is not answering", "It could not say what you have access to. Try again in a moment."}
}
