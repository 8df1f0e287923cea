package api

import (
	"sync"
	"time"

	"golang.org/x/time/rate"
)

// The rate allowed to each person, and to the operator.
const (
	requestsPerSecond = 200
	requestBurst      = 2000
)

type caller struct {
	operator bool
	login    string
}

// limiter keeps a bucket for everyone who has authenticated, so strangers cannot make it grow.
type limiter struct {
	mu      sync.Mutex
	buckets map[caller]*rate.Limiter
}

func newLimiter() *limiter { return &limiter{buckets: map[caller]*rate.Limiter{}} }

func (l *limiter) allow(who caller, now time.Time) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.buckets[who] == nil {
		l.buckets[who] = rate.NewLimiter(requestsPerSecond, requestBurst)
	}
	return l.buckets[who].AllowN(now, 1)
}
