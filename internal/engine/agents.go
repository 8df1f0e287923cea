package engine

import (
	"context"
	"encoding/json"
	"slices"
	"time"

	"github.com/reprise-bot/reprise/internal/db"
)

// sameFleet is how long before the last runner that was heard from the others
// may have been heard from, and still count.
const sameFleet = 5 * time.Minute

// DefaultAgent is the agent of a board that names none. It is empty if the server has none.
func (e *Engine) DefaultAgent() string { return e.policy.DefaultAgent }

// Installed says which agents the runners have.
type Installed struct {
	known bool // some runner has said
	names []string
}

// Lacks reports whether no runner has the agent. It is false while no runner has said.
func (i Installed) Lacks(name string) bool { return i.known && !slices.Contains(i.names, name) }

// None reports whether the runners have no agent at all.
func (i Installed) None() bool { return i.known && len(i.names) == 0 }

// InstalledAgents returns what the runners said last, also while they are down.
func (e *Engine) InstalledAgents(ctx context.Context) (installed Installed, err error) {
	nodes, err := db.Of(e.store).NodeAgents(ctx)
	for _, node := range nodes {
		if nodes[0].SeenAt-node.SeenAt > sameFleet.Milliseconds() {
			break
		}
		var names []string
		if err := json.Unmarshal([]byte(node.Agents), &names); err != nil {
			return Installed{}, err
		}
		installed = Installed{known: true, names: append(installed.names, names...)}
	}
	return installed, err
}
