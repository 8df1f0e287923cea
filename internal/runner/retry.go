package runner

import (
	"context"
	"errors"
	"log/slog"
	"time"

	"github.com/reprise-bot/reprise/internal/retry"
	"github.com/reprise-bot/reprise/resume"
	"github.com/reprise-bot/reprise/store"
)

const maxStoreWait = 2 * time.Second

// storeRetries waits out an outage of the database. A call that fails while the database
// takes other writes gets a few tries, since it may never succeed.
func storeRetries(ctx context.Context, s *store.Store, log *slog.Logger) retry.Policy {
	var last string
	return retry.Policy{
		First: 250 * time.Millisecond, Max: maxStoreWait, Tries: 4,
		Judge: func(err error) (retry.Verdict, time.Time) {
			_, refused := errors.AsType[*resume.Refusal](err)
			switch {
			case refused || errors.Is(err, store.ErrNotFound):
				return retry.Stop, time.Time{}
			case s.Check(ctx) != nil:
				return retry.Outwait, time.Time{}
			}
			return retry.Again, time.Time{}
		},
		Waiting: func(err error) {
			if err.Error() != last {
				last = err.Error()
				log.Warn("a call to the database failed, and is tried again", "error", err)
			}
		},
	}
}

// afterAwake calls f once the machine has been awake for d, unless ctx ends
// first. It counts ticks, of which a sleep of any length is one.
func afterAwake(ctx context.Context, d time.Duration, f func()) {
	for ; d > 0; d -= time.Second {
		if !retry.Sleep(ctx, min(d, time.Second)) {
			return
		}
	}
	f()
}
