package web

import (
	"errors"
	"net/http"
	"regexp"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/reprise-bot/reprise/internal/db"
	"github.com/reprise-bot/reprise/resume"
	"github.com/reprise-bot/reprise/store"
)

const maxSearchLength = 200

func searchText(v *visit) (string, error) {
	search := strings.TrimSpace(v.Form.Get("q"))
	if utf8.RuneCountInString(search) > maxSearchLength {
		return "", &problem{http.StatusBadRequest, "That search is too long", "Use at most " + strconv.Itoa(maxSearchLength) + " characters."}
	}
	return search, nil
}

// The ways to name a task. Each gives the board, if it names one, and the number.
var taskReferences = []*regexp.Regexp{
	regexp.MustCompile(`^([^#\s]*)\s*#\s*(\d{1,9})$`), // #12, repo#12, owner/repo#12
	regexp.MustCompile(`^(?:([A-Za-z][A-Za-z0-9]*)\s*-\s*)?(\d{1,9})$`),
	regexp.MustCompile(`(?i)^(?:\S*/)?([^/\s]+/[^/\s]+)/(?:issues|pulls?)/(\d{1,9})(?:[/?#]\S*)?$`),
}

var repositoryURL = regexp.MustCompile(`^https?://[^/]+/([^/]+/[^/?#]+?)(?:\.git)?(?:[/?#].*)?$`)

// readReference returns a zero number if the search names no task.
func readReference(search string) (board string, number int) {
	for _, pattern := range taskReferences {
		if match := pattern.FindStringSubmatch(search); match != nil {
			number, _ = strconv.Atoi(match[2]) // it has nine digits at most
			return match[1], number
		}
	}
	return "", 0
}

// fitsBoard reports whether what a reference says of its board, if anything, fits this one's name.
func fitsBoard(said, board string) bool {
	_, repo, _ := strings.Cut(board, "/")
	return said == "" || strings.EqualFold(said, board) || strings.EqualFold(said, repo)
}

// namedTasks returns the board's tasks that a search names by their own number or their pull request's.
func (s *server) namedTasks(v *visit, board resume.Board, search string) (tasks []resume.Task, err error) {
	name, number := readReference(search)
	if number == 0 || !fitsBoard(name, board.Name) && !strings.EqualFold(name, board.Prefix) {
		return nil, nil
	}
	ids, err := db.Of(s.Store).TasksNumbered(v.Context(), db.TasksNumberedParams{BoardID: board.ID, Number: int64(number)})
	for _, id := range ids {
		task, err := s.Store.Task(v.Context(), id)
		if err != nil {
			return nil, err
		}
		tasks = append(tasks, task)
	}
	return tasks, err
}

// boardOfReference returns the id of the board whose task a search names in
// full, or "" if there is none that the visitor may open.
func (s *server) boardOfReference(v *visit, search string) (string, error) {
	name, _ := readReference(search)
	if name == "" {
		return "", nil
	}
	board, err := s.Store.BoardByName(v.Context(), name)
	if errors.Is(err, store.ErrNotFound) {
		board, err = s.Store.BoardByPrefix(v.Context(), name)
	}
	if err == nil {
		board, _, err = s.openBoard(v, board.ID)
	}
	if errors.Is(err, store.ErrNotFound) {
		return "", nil
	}
	return board.ID, err
}

// taskOfReference returns the id of the task that a search names in full, or "".
func (s *server) taskOfReference(v *visit, search string) (string, error) {
	boardID, err := s.boardOfReference(v, search)
	if err != nil || boardID == "" {
		return "", err
	}
	_, number := readReference(search)
	task, err := s.Store.TaskByNumber(v.Context(), boardID, number)
	if errors.Is(err, store.ErrNotFound) {
		return "", nil
	}
	return task.ID, err
}
