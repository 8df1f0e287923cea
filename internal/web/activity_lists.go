package web

import (
	"context"
	"errors"
	"math"
	"strings"
	"time"

	"github.com/reprise-bot/reprise/internal/db"
	"github.com/reprise-bot/reprise/internal/engine"
	"github.com/reprise-bot/reprise/internal/fold"
	"github.com/reprise-bot/reprise/store"
)

const (
	deliveriesPageSize = 40
	writesPageSize     = 20

	// One page of a search reads searchReach rows at most, and then offers to go on.
	searchStep  = 1000
	searchReach = 20_000
)

// An entry is a row of one of the Activity page's lists, which run from new to old.
type entry[T any] struct {
	value T
	at    store.Position
	task  taskNames
	texts []string // that a search looks at
}

type taskNames struct {
	board        string
	number, pull int64
}

// matcher returns the test of a search, which may name a task or hold words.
func matcher[T any](search string) func(entry[T]) bool {
	board, n := readReference(search)
	number, hasWords := int64(n), fold.Matcher(search)
	return func(e entry[T]) bool {
		named := number != 0 && (e.task.number == number || e.task.pull == number) && fitsBoard(board, e.task.board)
		if number != 0 && board == "" {
			return named // every delivery's id has digits
		}
		return named || hasWords(strings.Join(e.texts, " "))
	}
}

// pageOf returns up to size entries that match a search, and where the next page begins if there may be one.
func pageOf[T any](search string, from store.Position, size int, read func(before store.Position, most int) ([]entry[T], error)) (found []T, next string, err error) {
	matches, step := matcher[T](search), size+1
	if search != "" {
		step = searchStep
	}
	if from.At.IsZero() {
		from.At = time.UnixMilli(math.MaxInt64)
	}
	for range searchReach / searchStep {
		entries, err := read(from, step)
		if err != nil {
			return nil, "", err
		}
		for _, e := range entries {
			if matches(e) {
				if len(found) == size {
					return found, formatPosition(from.At, from.ID), nil
				}
				found = append(found, e.value)
			}
			from = e.at
		}
		if len(entries) < step {
			return found, "", nil
		}
	}
	return found, formatPosition(from.At, from.ID), nil
}

func (s *server) deliveryPage(ctx context.Context, taskID, search string, from store.Position) ([]store.Delivery, string, error) {
	return pageOf(search, from, deliveriesPageSize, func(before store.Position, most int) (entries []entry[store.Delivery], err error) {
		add := func(d store.Delivery, task taskNames, more ...string) {
			texts := append(more, d.GUID, d.Event+"."+d.Action, d.Sender, d.Outcome, d.CommentLink)
			entries = append(entries, entry[store.Delivery]{d, store.Position{At: d.ReceivedAt, ID: d.GUID}, task, texts})
		}
		if taskID != "" {
			deliveries, err := s.Store.DeliveryLog(ctx, taskID, before, most)
			for _, d := range deliveries {
				add(d, taskNames{})
			}
			return entries, err
		}
		rows, err := db.Of(s.Store).DeliveriesToSearch(ctx, db.DeliveriesToSearchParams{BeforeAt: before.At.UnixMilli(), BeforeID: before.ID, Most: int32(most)})
		for _, row := range rows {
			d := row.Delivery
			add(store.Delivery{
				GUID: d.Guid, Event: d.Event, Action: d.Action, BoardID: d.BoardID, TaskID: d.TaskID, Sender: d.Sender,
				Outcome: d.Outcome, CommentLink: d.CommentLink, ReceivedAt: time.UnixMilli(d.ReceivedAt),
			}, taskNames{row.Board, row.Number, row.PullNumber}, row.Board, row.Title)
		}
		return entries, err
	})
}

// writePage also has the writes that are not given up, but failed when last tried. Those are always Retrying.
func (s *server) writePage(ctx context.Context, taskID, search string, from store.Position) ([]engine.GivenUpWrite, string, error) {
	return pageOf(search, from, writesPageSize, func(before store.Position, most int) (entries []entry[engine.GivenUpWrite], err error) {
		rows, err := db.Of(s.Store).TroubledWritesToSearch(ctx, db.TroubledWritesToSearchParams{
			TaskID: taskID, BeforeAt: before.At.UnixMilli(), BeforeID: before.ID, Most: int32(most),
		})
		for _, row := range rows {
			w, readErr := engine.ReadWrite(row.Write)
			err = errors.Join(err, readErr)
			at, texts := store.Position{At: w.TriedAt, ID: w.TaskID + w.Key}, []string{row.Board, row.Title, writeName(w.Write), w.Problem}
			entries = append(entries, entry[engine.GivenUpWrite]{w, at, taskNames{row.Board, row.Number, row.PullNumber}, texts})
		}
		return entries, err
	})
}

// commentURL returns where a delivery's comment can be read, or "".
func (s *server) commentURL(d store.Delivery, task item) string {
	if d.CommentLink == "" || strings.HasPrefix(d.CommentLink, "/") {
		return d.CommentLink
	}
	if d.BoardID != task.BoardID {
		return "" // the issue has been transferred since
	}
	return s.Config.GitHub.WebURL + task.Board.Name + "/" + d.CommentLink
}
