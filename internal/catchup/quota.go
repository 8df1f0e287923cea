package catchup

import (
	"slices"
	"time"

	"github.com/reprise-bot/reprise/internal/github"
)

// installation is what this node remembers of one between rounds.
type installation struct {
	repos     []github.Item[github.Repository]
	etag      string
	restUntil time.Time
	lastCost  int   // in quota, of the last round
	lastRead  int64 // the repository that was polled last
}

// inTurn returns the repositories from where the last round stopped, so that a
// short quota starves none.
func (i *installation) inTurn() []github.Item[github.Repository] {
	next := 1 + slices.IndexFunc(i.repos, func(repo github.Item[github.Repository]) bool { return repo.Value.ID == i.lastRead })
	return slices.Concat(i.repos[next:], i.repos[:next])
}

// reservedShare is the part of the quota, one in so many, that polling leaves
// for permission checks and writes.
const reservedShare = 5

// spare is how many more calls polling may make before the quota is reset.
func spare(q github.Quota) int {
	if q.Limit == 0 { // Enterprise Server may have no limit
		return 1
	}
	return q.Remaining - q.Limit/reservedShare
}

// lastingCost notes what a round has cost, and returns what further ones are likely to.
// One dear round proves nothing: ETags belong to a token, so each new token pays for every list once.
func (i *installation) lastingCost(before, after github.Quota) int {
	earlier := i.lastCost
	i.lastCost = max(before.Remaining-after.Remaining, 0)
	return min(earlier, i.lastCost)
}

// restAfter is how long to wait so that rounds of this cost would make the
// spare quota last until its reset. now is by GitHub's clock.
func restAfter(cost int, after github.Quota, now time.Time) time.Duration {
	left := after.Reset.Sub(now)
	switch {
	case after.Limit == 0 || left <= 0:
		return 0
	case spare(after) <= cost:
		return left
	default:
		return left * time.Duration(cost) / time.Duration(spare(after))
	}
}
