package app

import (
	"errors"
	"io"
	"net/http"
	"sync"
	"time"
)

// maxBodyBytes is how much of all webhooks' bodies is held at once.
const maxBodyBytes = 64 << 20

var errCrowdedOut = errors.New("too many other bodies are on their way")

// bodyBudget bounds the bytes of bodies whose signature cannot be checked yet.
//
// Nobody waits for a sender, since anyone could then shut GitHub out by filling
// the room. Instead the unfinished body that has held the most for the longest
// is cut off, and GitHub's are small and quick.
type bodyBudget struct {
	limit int64

	mu         sync.Mutex
	held       int64
	unfinished map[*meteredBody]bool
	leaving    int           // bodies that are cut off, and whose handlers still have the memory
	left       chan struct{} // closed while there are none
}

func newBodyBudget(limit int64) *bodyBudget {
	b := &bodyBudget{limit: limit, unfinished: map[*meteredBody]bool{}, left: make(chan struct{})}
	close(b.left)
	return b
}

// meteredBody is a request's body, counted against a budget until it is released.
type meteredBody struct {
	io.ReadCloser
	budget   *bodyBudget
	response *http.ResponseController
	began    time.Time
	cutOff   chan struct{}
	size     int64 // guarded by the budget
}

// meter replaces the request's body. The handler must release it before returning.
func (b *bodyBudget) meter(w http.ResponseWriter, r *http.Request) *meteredBody {
	body := &meteredBody{ReadCloser: r.Body, budget: b, response: http.NewResponseController(w), began: time.Now(), cutOff: make(chan struct{})}
	r.Body = body
	return body
}

func (m *meteredBody) Read(p []byte) (int, error) {
	n, err := m.ReadCloser.Read(p)
	// On a busy machine, bodies would otherwise arrive faster than those that were cut off can leave.
	if left := m.budget.count(m, n, err != nil); err == nil {
		select {
		case <-left:
		case <-m.cutOff:
		}
	}
	if m.isCutOff() {
		return 0, errCrowdedOut
	}
	return n, err
}

func (m *meteredBody) isCutOff() bool {
	select {
	case <-m.cutOff:
		return true
	default:
		return false
	}
}

// count makes room for n more bytes of a body, and returns when that room is really free.
func (b *bodyBudget) count(m *meteredBody, n int, finished bool) <-chan struct{} {
	b.mu.Lock()
	defer b.mu.Unlock()
	if m.isCutOff() {
		return b.left
	}
	m.size, b.held, b.unfinished[m] = m.size+int64(n), b.held+int64(n), true
	for b.held > b.limit && !m.isCutOff() {
		b.cutOffCostliest()
	}
	if finished {
		delete(b.unfinished, m)
	}
	return b.left
}

func (b *bodyBudget) cutOffCostliest() {
	var costliest *meteredBody
	var most float64
	now := time.Now()
	for m := range b.unfinished {
		if cost := float64(m.size) * now.Sub(m.began).Seconds(); cost >= most {
			costliest, most = m, cost
		}
	}
	close(costliest.cutOff)
	b.forget(costliest)
	if b.leaving++; b.leaving == 1 {
		b.left = make(chan struct{})
	}
	_ = costliest.response.SetReadDeadline(now) // ends a read that waits; net/http's connections all can
}

func (b *bodyBudget) forget(m *meteredBody) {
	b.held, m.size = b.held-m.size, 0
	delete(b.unfinished, m)
}

// release gives the body's bytes back, and reports whether it was cut off.
func (m *meteredBody) release() (cutOff bool) {
	b := m.budget
	b.mu.Lock()
	defer b.mu.Unlock()
	b.forget(m)
	if cutOff = m.isCutOff(); cutOff {
		if b.leaving--; b.leaving == 0 {
			close(b.left)
		}
	}
	return cutOff
}
