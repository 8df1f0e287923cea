package resume

import (
	"crypto/sha256"
	"fmt"
)

// Standing names what a person sees when they decide what to do with a task:
// its column, its last run, any aside, and the question, offered answer or approval that
// waits. A request that carries it is refused once any of these has changed, so
// it neither acts on something unseen nor takes effect twice.
func (s State) Standing() string {
	digest := sha256.New()
	fmt.Fprintln(digest, s.Task.Column, s.Task.LastRunID)
	if aside, live := s.liveAside(); live {
		fmt.Fprintln(digest, aside.ID)
	}
	if gate := s.Task.Gate; gate != nil {
		fmt.Fprintln(digest, gate.Key)
	}
	if q := s.Question; q != nil {
		fmt.Fprintln(digest, q.ID)
		if offer := s.Task.Memory.Offer; offer != nil {
			fmt.Fprintln(digest, offer.Trigger.CommentID, offer.Text)
		}
	}
	return fmt.Sprintf("%x", digest.Sum(nil)[:8])
}

func (s State) changedSince(seen string) bool { return seen != "" && seen != s.Standing() }
