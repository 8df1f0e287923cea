package web

import (
	"errors"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"sync"
	"time"

	"github.com/reprise-bot/reprise/internal/auth"
	"github.com/reprise-bot/reprise/resume"
	"github.com/reprise-bot/reprise/store"
)

const (
	// eventGap is the least time between two events of a stream: what happens within it makes one.
	eventGap = 400 * time.Millisecond

	// heartbeat is how often a quiet stream speaks. That keeps proxies from
	// closing it, the page's ages true, and the visitor's access checked.
	heartbeat = 30 * time.Second

	eventWriteTimeout = 10 * time.Second
)

// A subscription follows one task, one board, or else all of the visitor's boards.
type subscription struct {
	taskID, boardID string

	mu      sync.Mutex
	changed map[string]bool // boards, since the last event
}

func (sub *subscription) wants(c store.Change) bool {
	switch {
	case sub.taskID != "":
		return c.TaskID == sub.taskID || c.TaskID == "" && c.BoardID == sub.boardID
	case c.Log:
		return false
	case sub.boardID != "":
		return c.BoardID == sub.boardID
	}
	sub.mu.Lock()
	defer sub.mu.Unlock()
	sub.changed[c.BoardID] = true
	return true
}

func (sub *subscription) takeChanged() map[string]bool {
	sub.mu.Lock()
	defer sub.mu.Unlock()
	changed := maps.Clone(sub.changed)
	clear(sub.changed)
	return changed
}

// events says "change" whenever the page should be fetched again, and "end" once
// the visitor may no longer follow it. An event carries nothing else.
func (s *server) events(v *visit) error {
	sub := &subscription{taskID: v.Form.Get("task"), boardID: v.Form.Get("board"), changed: map[string]bool{}}
	if sub.taskID != "" {
		task, err := s.openTask(v, sub.taskID)
		if err != nil {
			return err
		}
		sub.boardID = task.BoardID
	}
	if _, err := s.concerns(v, sub); err != nil {
		return err
	}
	v.w.Header().Set("Content-Type", "text/event-stream")
	v.w.Header().Set("X-Accel-Buffering", "no")
	s.stream(v, sub)
	return nil
}

func (s *server) stream(v *visit, sub *subscription) {
	changes := s.Store.Watch(v.Context(), sub.wants)
	beats := time.NewTicker(heartbeat)
	defer beats.Stop()

	// The first event covers what happened between the page and its stream.
	for news := true; !news || send(v.w, "change") == nil; {
		time.Sleep(eventGap)
		beat := false
		select {
		case <-changes:
		case <-beats.C:
			beat = true
		case <-v.Context().Done():
			return
		case <-s.Closing:
			return
		}
		concerned, err := s.concerns(v, sub)
		if errors.Is(err, auth.ErrUnauthenticated) || errors.Is(err, store.ErrNotFound) {
			_ = send(v.w, "end") // the stream closes either way
		}
		if err != nil {
			return // after any other error the browser connects again
		}
		news = concerned || beat
	}
}

// concerns checks the visitor's session and access anew, and reports whether
// they may hear of what has changed.
func (s *server) concerns(v *visit, sub *subscription) (bool, error) {
	if _, err := s.Auth.Authenticate(v.Request); err != nil {
		return false, err
	}
	changed := sub.takeChanged()
	switch {
	case sub.taskID != "":
		_, err := s.openTask(v, sub.taskID)
		return true, err
	case sub.boardID != "":
		_, _, err := s.openBoard(v, sub.boardID)
		return true, err
	case v.who.Operator || len(changed) == 0: // the store does not always know what changed
		return true, nil
	}
	boards, err := s.Auth.Candidates(v.Context(), v.who)
	if err != nil {
		return false, err
	}
	boards, err = s.Auth.Allowed(v.Context(), v.who, slices.DeleteFunc(boards, func(b resume.Board) bool { return !changed[b.ID] }))
	return len(boards) > 0, err
}

func send(w http.ResponseWriter, event string) error {
	control := http.NewResponseController(w)
	_ = control.SetWriteDeadline(time.Now().Add(eventWriteTimeout)) // not every writer has deadlines
	if _, err := fmt.Fprintf(w, "event: %s\ndata:\n\n", event); err != nil {
		return err
	}
	return control.Flush()
}
