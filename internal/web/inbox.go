package web

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/reprise-bot/reprise/internal/forecast"
	"github.com/reprise-bot/reprise/internal/preview"
	"github.com/reprise-bot/reprise/resume"
	"github.com/reprise-bot/reprise/store"
)

const (
	inboxPageSize = 20

	// shownHeader lists the questions that a page shows as it asks to be refreshed.
	// They stay on it once settled, so that their cards can say what happened.
	shownHeader = "Reprise-Shown"
	maxShown    = 2 * inboxPageSize
)

// A card is a question as the visitor sees it.
type card struct {
	resume.Question
	Task item

	Mine    bool // the visitor answered it
	Pausing bool // the run that asked has yet to end, so an answer would be refused
	OnTask  bool // it is shown on its task's page

	AtTerminal bool // it is answered, and a person must now continue the session

	Work preview.Summary // set in the inbox, which has no room for the work itself
}

// Open reports whether the question still waits.
func (c card) Open() bool { return c.Status == resume.Pending }

// Answerable reports whether an answer would be accepted now.
func (c card) Answerable() bool { return c.Open() && !c.Pausing }

func (s *server) card(v *visit, q resume.Question, task item) (card, error) {
	c := card{Question: q, Task: task, Mine: q.RespondedBy.ID == v.who.ID && q.RespondedBy.Login == v.who.Login}
	outlook, err := s.forecast(v, task)
	if err != nil {
		return card{}, err
	}
	way, _ := outlook.Way()
	c.Pausing = c.Open() && outlook.Answer().Refused()
	c.AtTerminal = q.Status == resume.Answered && task.Column == resume.NeedInput && way == forecast.AtTerminal
	return c, nil
}

func shownQuestions(v *visit) []string {
	ids := strings.Fields(v.Header.Get(shownHeader))
	return ids[max(len(ids)-maxShown, 0):]
}

type inboxView struct {
	Cards   []card
	Unsent  unsentView
	Waiting int64
	Later   bool   // this is not the first page
	Next    string // the link to the next one
}

func (s *server) inbox(v *visit) error {
	if v.who.Operator && s.GitHub.AppID() == 0 {
		boards, err := s.Store.Boards(v.Context())
		if err != nil {
			return err
		}
		if len(boards) == 0 {
			return v.redirect("/setup")
		}
	}
	after := v.Form.Get("after")
	questions, waiting, err := s.waitingQuestions(v, after)
	if err != nil {
		return err
	}
	view := inboxView{Waiting: waiting, Later: after != ""}
	questions, more := firstPage(questions, inboxPageSize)
	if more {
		view.Next = link("/", "after", questions[len(questions)-1].ID)
	}
	if questions, err = s.withShown(v, questions); err != nil {
		return err
	}
	if view.Cards, err = s.cards(v, questions); err != nil {
		return err
	}
	if view.Unsent, err = s.unsent(v); err != nil {
		return err
	}
	title := "Inbox"
	if waiting > 0 {
		title = fmt.Sprintf("(%s) Inbox", count(waiting))
	}
	return s.show(v, page{Template: "inbox", Title: title, Section: "inbox", Events: "/events", View: view})
}

// waitingQuestions returns a page and one more of the visitor's questions, and how many wait in all.
func (s *server) waitingQuestions(v *visit, after string) (questions []resume.Question, waiting int64, err error) {
	filter := store.QuestionFilter{AllBoards: v.who.Operator, Statuses: []resume.QuestionStatus{resume.Pending}}
	if filter.AllBoards {
		waiting, err = s.Store.InboxSize(v.Context(), "", countCap)
	} else {
		filter.BoardIDs, waiting, err = s.boardsWithQuestions(v)
	}
	if err != nil {
		return nil, 0, err
	}
	questions, err = s.Store.QuestionsAfter(v.Context(), filter, after, inboxPageSize+1)
	return questions, waiting, err
}

// boardsWithQuestions asks GitHub only about the boards that have something to show.
func (s *server) boardsWithQuestions(v *visit) (ids []string, waiting int64, err error) {
	boards, err := s.Auth.Candidates(v.Context(), v.who)
	if err != nil {
		return nil, 0, err
	}
	sizes := map[string]int64{}
	for _, board := range boards {
		if sizes[board.ID], err = s.Store.InboxSize(v.Context(), board.ID, countCap); err != nil {
			return nil, 0, err
		}
	}
	boards, err = s.Auth.Allowed(v.Context(), v.who, slices.DeleteFunc(boards, func(b resume.Board) bool { return sizes[b.ID] == 0 }))
	if err != nil {
		return nil, 0, s.accessUnknown(v, err)
	}
	for _, board := range boards {
		ids, waiting = append(ids, board.ID), waiting+sizes[board.ID]
	}
	return ids, waiting, nil
}

func (s *server) withShown(v *visit, questions []resume.Question) ([]resume.Question, error) {
	for _, id := range shownQuestions(v) {
		if slices.ContainsFunc(questions, func(q resume.Question) bool { return q.ID == id }) {
			continue
		}
		switch q, err := s.Store.Question(v.Context(), id); {
		case err == nil:
			questions = append(questions, q)
		case !errors.Is(err, store.ErrNotFound):
			return nil, err
		}
	}
	slices.SortFunc(questions, func(a, b resume.Question) int { return strings.Compare(a.ID, b.ID) })
	return questions, nil
}

// cards leaves out the questions that the visitor may not see.
func (s *server) cards(v *visit, questions []resume.Question) (cards []card, err error) {
	for _, q := range questions {
		task, err := s.openTask(v, q.TaskID)
		if errors.Is(err, store.ErrNotFound) {
			continue
		}
		if err != nil {
			return nil, err
		}
		c, err := s.card(v, q, task)
		if err == nil && c.Answerable() {
			c.Work, err = preview.LoadSummary(v.Context(), s.Store, task.Task)
		}
		if err != nil {
			return nil, err
		}
		cards = append(cards, c)
	}
	return cards, nil
}

type questionView struct {
	Card    card
	Preview *previewView
}

func (s *server) question(v *visit) error {
	q, err := s.Store.Question(v.Context(), v.id())
	if err != nil {
		return err
	}
	task, err := s.openTask(v, q.TaskID)
	if err != nil {
		return err
	}
	c, err := s.card(v, q, task)
	if err != nil {
		return err
	}
	view := questionView{Card: c}
	if view.Preview, err = s.preview(v, task, []card{c}, false); err != nil {
		return err
	}
	return s.show(v, page{Template: "question", Title: "Question on " + task.Name(), Section: "inbox", Events: link("/events", "task", task.ID), View: view})
}
