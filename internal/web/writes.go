package web

import (
	"slices"

	"github.com/reprise-bot/reprise/internal/db"
	"github.com/reprise-bot/reprise/internal/engine"
	"github.com/reprise-bot/reprise/resume"
)

const inboxWarnings = 5

// writeName says what a write is to the people who miss it.
func writeName(w resume.Write) string {
	switch {
	case w.Kind == resume.WriteReply && w.Box != "":
		return "Request for a decision"
	case w.Kind == resume.WriteReply:
		return "Comment"
	case w.Kind == resume.WriteAnswer:
		return "Answer in a review thread"
	case w.Kind == resume.WriteStatus:
		return "Status comment"
	case w.Kind == resume.WritePull:
		return "Pull request"
	default:
		return words(w.Kind)
	}
}

// unsentTask is a task with its given-up writes.
type unsentTask struct {
	Task   item
	Writes []engine.GivenUpWrite
}

// unsentView is the inbox's warning: the first few such tasks, and how many more there are.
type unsentView struct {
	Tasks []unsentTask
	More  int
}

func (s *server) unsent(v *visit) (view unsentView, err error) {
	rows, err := db.Of(s.Store).TasksWithGivenUpWrites(v.Context())
	if err != nil || len(rows) == 0 {
		return view, err
	}
	troubled := map[string]bool{}
	for _, row := range rows {
		troubled[row.BoardID] = true
	}
	boards, err := s.Auth.Candidates(v.Context(), v.who)
	if err != nil {
		return view, err
	}
	if boards, err = s.Auth.Allowed(v.Context(), v.who, slices.DeleteFunc(boards, func(b resume.Board) bool { return !troubled[b.ID] })); err != nil {
		return view, s.accessUnknown(v, err)
	}
	for _, row := range rows {
		switch i := slices.IndexFunc(boards, func(b resume.Board) bool { return b.ID == row.BoardID }); {
		case i < 0:
		case len(view.Tasks) == inboxWarnings:
			view.More++
		default:
			task, err := s.Store.Task(v.Context(), row.ID)
			if err != nil {
				return view, err
			}
			writes, err := engine.GivenUpWrites(v.Context(), s.Store, row.ID)
			if err != nil {
				return view, err
			}
			view.Tasks = append(view.Tasks, unsentTask{item{task, boards[i]}, writes})
		}
	}
	return view, nil
}
