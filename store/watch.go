package store

import (
	"context"
	"strings"
	"sync"
	"time"

	"github.com/reprise-bot/reprise/internal/retry"
)

// Change says that something on a task, or on a board if TaskID is empty, was
// committed. Log is set if only a run's log or progress changed.
type Change struct {
	BoardID, TaskID string
	Log             bool
}

const changesChannel = "reprise_changes"

type watcher struct {
	wants  func(Change) bool
	signal chan struct{}
}

type watchers struct {
	mu   sync.Mutex
	all  map[*watcher]bool
	stop func() // ends the listening for other nodes' changes
}

// Watch signals, until ctx ends, whenever a change that wants accepts has been
// committed on any node. Signals coalesce and may be spurious: read the state
// again after each. wants must be quick.
func (s *Store) Watch(ctx context.Context, wants func(Change) bool) <-chan struct{} {
	w, ws := &watcher{wants: wants, signal: make(chan struct{}, 1)}, &s.watchers
	ws.mu.Lock()
	defer ws.mu.Unlock()
	if ws.all == nil {
		ws.all = map[*watcher]bool{}
		if s.postgres() {
			ws.stop = s.listenToNodes()
		}
	}
	ws.all[w] = true
	context.AfterFunc(ctx, func() {
		ws.mu.Lock()
		defer ws.mu.Unlock()
		delete(ws.all, w)
	})
	return w.signal
}

func (ws *watchers) announce(changes map[Change]bool) {
	if len(changes) > 0 {
		ws.signal(func(w *watcher) bool {
			for change := range changes {
				if w.wants(change) {
					return true
				}
			}
			return false
		})
	}
}

func (ws *watchers) signal(concerned func(*watcher) bool) {
	ws.mu.Lock()
	defer ws.mu.Unlock()
	for w := range ws.all {
		if concerned(w) {
			select {
			case w.signal <- struct{}{}:
			default:
			}
		}
	}
}

func (ws *watchers) close() {
	ws.mu.Lock()
	stop := ws.stop
	ws.mu.Unlock()
	if stop != nil {
		stop()
	}
}

func (tx *Tx) notifyNodes(ctx context.Context) error {
	if !tx.store.postgres() {
		return nil
	}
	for change := range tx.changes {
		payload := change.BoardID + " " + change.TaskID
		if change.Log {
			payload += " log"
		}
		if _, err := tx.tx.ExecContext(ctx, "SELECT pg_notify($1, $2)", changesChannel, payload); err != nil {
			return err
		}
	}
	return nil
}

func (s *Store) listenToNodes() (stop func()) {
	ctx, cancel := context.WithCancel(context.Background())
	var listening sync.WaitGroup
	listening.Go(func() {
		for ctx.Err() == nil {
			s.log.Debug("listening for other nodes' changes ended", "error", s.relayChanges(ctx))
			retry.Sleep(ctx, time.Second)
		}
	})
	return func() { cancel(); listening.Wait() }
}

func (s *Store) relayChanges(ctx context.Context) error {
	pooled, err := s.listeners.Acquire(ctx)
	if err != nil {
		return err
	}
	conn := pooled.Hijack()
	defer conn.Close(context.WithoutCancel(ctx))
	if _, err := conn.Exec(ctx, "LISTEN "+changesChannel); err != nil {
		return err
	}
	s.watchers.signal(func(*watcher) bool { return true }) // anything may have changed meanwhile
	for {
		notification, err := conn.WaitForNotification(ctx)
		if err != nil {
			return err
		}
		boardID, rest, _ := strings.Cut(notification.Payload, " ")
		taskID, log := strings.CutSuffix(rest, " log")
		s.watchers.announce(map[Change]bool{{BoardID: boardID, TaskID: taskID, Log: log}: true})
	}
}
