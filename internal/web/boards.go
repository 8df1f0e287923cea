package web

import (
	"errors"
	"slices"
	"strings"

	"github.com/reprise-bot/reprise/internal/fold"
	"github.com/reprise-bot/reprise/resume"
	"github.com/reprise-bot/reprise/store"
)

const (
	boardsPageSize  = 30
	columnPageSize  = 15
	quietColumnSize = 5  // todo and done, which grow without anyone's attention
	focusedPageSize = 50 // a column shown by itself
)

type boardRow struct {
	resume.Board
	Waiting, Working, InReview int64
}

type boardsView struct {
	Boards           []boardRow
	Search, Next     string
	Operator, HasApp bool
}

func (s *server) boards(v *visit) error {
	search, err := searchText(v)
	if err != nil {
		return err
	}
	switch boardID, err := s.boardOfReference(v, search); {
	case err != nil:
		return err
	case boardID != "":
		return v.redirect(link("/boards/"+boardID, "q", search))
	}
	boards, err := s.Auth.Candidates(v.Context(), v.who)
	if err != nil {
		return err
	}
	key := func(b resume.Board) string { return strings.ToLower(b.Name) }
	matches := fold.Matcher(repositoryURL.ReplaceAllString(search, "$1"))
	boards = slices.DeleteFunc(boards, func(b resume.Board) bool { return !matches(b.Name) || key(b) <= v.Form.Get("after") })
	slices.SortFunc(boards, func(a, b resume.Board) int { return strings.Compare(key(a), key(b)) })

	// GitHub is asked about no more boards than it takes to fill the page.
	var allowed []resume.Board
	for some := range slices.Chunk(boards, boardsPageSize+1) {
		if some, err = s.Auth.Allowed(v.Context(), v.who, some); err != nil {
			return s.accessUnknown(v, err)
		}
		if allowed = append(allowed, some...); len(allowed) > boardsPageSize {
			break
		}
	}
	view := boardsView{Search: search, Operator: v.who.Operator, HasApp: s.GitHub.AppID() != 0}
	allowed, more := firstPage(allowed, boardsPageSize)
	if more {
		view.Next = link("/boards", "q", search, "after", key(allowed[len(allowed)-1]))
	}
	for _, board := range allowed {
		waiting, waitingErr := s.Store.ColumnSize(v.Context(), board.ID, resume.NeedInput, countCap)
		working, workingErr := s.Store.ColumnSize(v.Context(), board.ID, resume.InProgress, countCap)
		inReview, reviewErr := s.Store.ColumnSize(v.Context(), board.ID, resume.Review, countCap)
		if err := errors.Join(waitingErr, workingErr, reviewErr); err != nil {
			return err
		}
		view.Boards = append(view.Boards, boardRow{board, waiting, working, inReview})
	}
	return s.show(v, page{Template: "boards", Title: "Boards", Section: "boards", Events: "/events", View: view})
}

type columnView struct {
	Name  resume.Column
	Size  int64
	Tasks []item
	More  string // a link to the rest
}

type boardView struct {
	Board   resume.Board
	Admin   bool
	Search  string
	Focus   resume.Column // the one column shown, or "" for all
	Columns []columnView

	named []resume.Task // by the search; they head their columns
}

func (s *server) board(v *visit) error {
	board, access, err := s.openBoard(v, v.id())
	if err != nil {
		return err
	}
	view := boardView{Board: board, Admin: access == resume.AdminAccess, Focus: resume.Column(v.Form.Get("column"))}
	if view.Search, err = searchText(v); err != nil {
		return err
	}
	if view.named, err = s.namedTasks(v, board, view.Search); err != nil {
		return err
	}
	before, err := parsePosition(v.Form.Get("before"))
	if err != nil {
		return err
	}
	for _, name := range resume.Columns() {
		if view.Focus != "" && view.Focus != name {
			continue
		}
		column, err := s.column(v, view, name, before)
		if err != nil {
			return err
		}
		view.Columns = append(view.Columns, column)
	}
	if len(view.Columns) == 0 {
		return store.ErrNotFound
	}
	return s.show(v, page{Template: "board", Title: board.Name, Section: "boards", Events: link("/events", "board", board.ID), View: view})
}

func (s *server) column(v *visit, on boardView, name resume.Column, before store.Position) (columnView, error) {
	size := columnPageSize
	if on.Focus != "" {
		size = focusedPageSize
	} else if name == resume.Todo || name == resume.Done {
		size = quietColumnSize
	}
	tasks, err := s.Store.ColumnTasks(v.Context(), store.ColumnQuery{
		BoardID: on.Board.ID, Column: name, Before: before, Most: size + 1, Search: on.Search,
	})
	if err != nil {
		return columnView{}, err
	}
	column := columnView{Name: name}
	tasks, more := firstPage(tasks, size)
	for _, task := range on.named {
		if task.Column == name && before.At.IsZero() {
			column.Tasks = append(column.Tasks, item{task, on.Board})
		}
	}
	for _, task := range tasks {
		if !slices.ContainsFunc(on.named, func(named resume.Task) bool { return named.ID == task.ID }) {
			column.Tasks = append(column.Tasks, item{task, on.Board})
		}
	}
	if more {
		var next string // the column's own view starts from its top
		if last := tasks[len(tasks)-1]; on.Focus != "" {
			next = formatPosition(last.UpdatedAt, last.ID)
		}
		column.More = link("/boards/"+on.Board.ID, "column", string(name), "q", on.Search, "before", next)
	}
	column.Size, err = s.Store.ColumnSize(v.Context(), on.Board.ID, name, countCap)
	return column, err
}
