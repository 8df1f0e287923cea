package app

import (
	"errors"
	"io"
	"net/http"
	"sync"
	"time"
)

// maxBodyBytes is how much of all webhooks' bodies is held at once. Buffers
// that double and the collector make that about four times as much memory.
const maxBodyBytes = 64 << 20

var errCrowdedOut = errors.New("too many other bodies are on their way")

// bodyBudget bounds the bytes of bodies whose signature cannot be checked yet.
//
// Nobody waits for room, since anyone could then shut GitHub out by filling it.
// Instead the unfinished body that has held the most for the longest is cut off,
// and GitHub's are small and quick.
type bodyBudget struct {
	limit int64

	mu         sync.Mutex
	held       int64
	unfinished map[*meteredBody]bool
}

func newBodyBudget(limit int64) *bodyBudget {
	return &bodyBudget{limit: limit, unfinished: map[*meteredBody]bool{}}
}

// meteredBody is a request's body, counted against a budget until it is released.
type meteredBody struct {
	io.ReadCloser
	budget   *bodyBudget
	response *http.ResponseController
	began    time.Time

	// Guarded by the budget.
	size   int64
	cutOff bool
}

// meter replaces the request's body. The handler must release it before returning.
func (b *bodyBudget) meter(w http.ResponseWriter, r *http.Request) *meteredBody {
	body := &meteredBody{ReadCloser: r.Body, budget: b, response: http.NewResponseController(w), began: time.Now()}
	r.Body = body
	return body
}

func (m *meteredBody) Read(p []byte) (int, error) {
	n, err := m.ReadCloser.Read(p)
	b := m.budget
	b.mu.Lock()
	defer b.mu.Unlock()
	if m.cutOff {
		return 0, errCrowdedOut
	}
	m.size, b.held, b.unfinished[m] = m.size+int64(n), b.held+int64(n), true
	for b.held > b.limit && !m.cutOff {
		b.cutOffCostliest()
	}
	if m.cutOff {
		return 0, errCrowdedOut
	}
	if err != nil {
		delete(b.unfinished, m)
	}
	return n, err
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
	costliest.cutOff = true
	b.forget(costliest)
	_ = costliest.response.SetReadDeadline(now) // ends a read that waits; failing that, the next read ends it
}

func (b *bodyBudget) forget(m *meteredBody) {
	b.held, m.size = b.held-m.size, 0
	delete(b.unfinished, m)
}

// release gives the body's bytes back, and reports whether it was cut off.
func (m *meteredBody) release() (cutOff bool) {
	m.budget.mu.Lock()
	defer m.budget.mu.Unlock()
	m.budget.forget(m)
	return m.cutOff
}
