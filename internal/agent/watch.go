package agent

import (
	"cmp"
	"fmt"
	"net/http"
	"sync"
	"time"
)

// Watch takes what a gateway sees of a provider's answers to the turn under way. The zero value is ready.
type Watch struct {
	mu     sync.Mutex
	listen func(refusal reportedError, wait time.Duration)
}

// Answered is to be called before the program hears the answer. A refusal has its body, and any wait that it names.
func (w *Watch) Answered(status int, body []byte, wait time.Duration) {
	var refusal reportedError
	if status >= http.StatusBadRequest {
		var reply struct {
			Error struct{ Message, Type, Code string } // as all three APIs have it
		}
		decode(body, &reply)
		e := reply.Error
		refusal = reportedError{status: status, text: shorten(fmt.Sprintf("%d %s: %s",
			status, cmp.Or(e.Code, e.Type, http.StatusText(status)), cmp.Or(e.Message, string(body))), maxDetailBytes)}
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.listen != nil {
		w.listen(refusal, wait)
	}
}

// tell passes the answers on until stop is called. A nil Watch has none.
func (w *Watch) tell(listen func(refusal reportedError, wait time.Duration)) (stop func()) {
	if w == nil {
		return func() {}
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	w.listen = listen
	return func() { w.tell(nil) }
}
