package runner

import (
	"context"
	"sync"
)

// taskLocks gives each task's folders one user at a time. A lease cannot: it
// does not cover clean-up, nor a run that has lost it and is still ending.
type taskLocks struct {
	held sync.Map // task id to a channel that is closed on release
}

func (l *taskLocks) lock(ctx context.Context, taskID string) (unlock func(), ok bool) {
	released := make(chan struct{})
	for {
		other, taken := l.held.LoadOrStore(taskID, released)
		if !taken {
			return func() { l.held.Delete(taskID); close(released) }, true
		}
		select {
		case <-other.(chan struct{}):
		case <-ctx.Done():
			return nil, false
		}
	}
}

// tryLock does not wait.
func (l *taskLocks) tryLock(taskID string) (unlock func(), ok bool) {
	ended, cancel := context.WithCancel(context.Background())
	cancel()
	return l.lock(ended, taskID)
}
