package web

import (
	"github.com/reprise-bot/reprise/internal/answers"
	"github.com/reprise-bot/reprise/resume"
)

const answersPageSize = 30

type answersView struct {
	Board   resume.Board
	Search  string
	Answers []answers.Answer
	More    bool   // than are shown
	Older   string // the link to the next page
}

func (s *server) answersPage(v *visit) (err error) {
	var view answersView
	if view.Board, _, err = s.openBoard(v, v.id()); err != nil {
		return err
	}
	if view.Search, err = searchText(v); err != nil {
		return err
	}
	if view.Search != "" {
		view.Answers, err = answers.Search(v.Context(), s.Store, view.Board.ID, view.Search)
	} else {
		view.Answers, err = answers.Before(v.Context(), s.Store, view.Board.ID, v.Form.Get("before"), answersPageSize+1)
	}
	if err != nil {
		return err
	}
	if view.Answers, view.More = firstPage(view.Answers, answersPageSize); view.More && view.Search == "" {
		view.Older = link("/boards/"+view.Board.ID+"/answers", "before", view.Answers[answersPageSize-1].ID)
	}
	return s.show(v, page{Template: "answers", Title: "Answers on " + view.Board.Name, Section: "boards", Events: link("/events", "board", view.Board.ID), View: view})
}
