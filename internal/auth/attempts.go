package auth

import (
	"crypto/subtle"
	"errors"
	"maps"
	"net/http"
	"net/netip"
	"sync"
	"time"

	"golang.org/x/time/rate"
)

// Each source may get the admin token wrong attemptBurst times, and then once in each AttemptGap.
const (
	attemptBurst = 10
	AttemptGap   = 30 * time.Second
)

// ErrTooManyAttempts refuses even the right admin token, or guessing could go on.
var ErrTooManyAttempts = errors.New("too many wrong admin tokens have come from this address")

// A source is where attempts come from. What a proxy says of its client cannot
// be believed, but it keeps strangers from locking out a command on the proxy's own host.
type source struct {
	network netip.Prefix
	proxied bool
}

func sourceOf(r *http.Request) source {
	peer, _ := netip.ParseAddrPort(r.RemoteAddr) // zero for a call within the process
	address := peer.Addr().Unmap()
	network, _ := address.Prefix(min(address.BitLen(), 64)) // an IPv6 host has a whole /64
	return source{network, r.Header.Get("X-Forwarded-For") != "" || r.Header.Get("Forwarded") != ""}
}

type guesser struct {
	allowance *rate.Limiter
	lastWrong string // a digest
}

// adminGate checks the admin token, and limits the attempts at it.
type adminGate struct {
	digest string

	mu       sync.Mutex
	guessers map[source]*guesser
	swept    time.Time
}

// check returns nil for the admin token. With repeatsFree, the last wrong one
// costs nothing more, so that a script with an old token locks nobody out.
func (g *adminGate) check(from source, token string, repeatsFree bool, now time.Time) error {
	g.mu.Lock()
	defer g.mu.Unlock()
	given, who := digest(token), g.guessers[from]
	switch {
	case token == "", who != nil && repeatsFree && who.lastWrong == given:
		return ErrUnauthenticated
	case who != nil && who.allowance.TokensAt(now) < 1:
		return ErrTooManyAttempts
	case subtle.ConstantTimeCompare([]byte(given), []byte(g.digest)) == 1:
		return nil
	case who == nil:
		g.forgetQuiet(now)
		who = &guesser{allowance: rate.NewLimiter(rate.Every(AttemptGap), attemptBurst)}
		g.guessers[from] = who
	}
	who.allowance.AllowN(now, 1)
	who.lastWrong = given
	return ErrUnauthenticated
}

func (g *adminGate) forgetQuiet(now time.Time) {
	if now.Sub(g.swept) >= AttemptGap {
		maps.DeleteFunc(g.guessers, func(_ source, who *guesser) bool { return who.allowance.TokensAt(now) >= attemptBurst })
		g.swept = now
	}
}
