package supervisor

import (
	"syscall"
	"time"
)

const pollInterval = 20 * time.Millisecond

// A tree is all that one supervisor's program has started: the supervisor's
// descendants, and the orphans that the system still lets us recognise.
type tree struct {
	supervisor int
	mark       uint64
}

type process struct {
	pid, parent int
	name        string
	zombie      bool
}

// end asks the tree to stop, then forces it. Only the supervisor calls it;
// childless is closed once it has no children left.
func (t tree) end(grace time.Duration, childless <-chan struct{}) {
	gone := func(wait time.Duration) bool {
		select {
		case <-childless:
			if adoptsOrphans || len(t.members()) == 0 {
				return true
			}
			time.Sleep(wait)
		case <-time.After(wait):
		}
		return false
	}
	// Most programs leave nothing behind, and cost no walk of the process table.
	if gone(time.Millisecond) {
		return
	}
	for _, p := range t.members() {
		// Bubblewrap would die and take its sandbox along, leaving the program no grace.
		if p.name != "bwrap" {
			_ = syscall.Kill(p.pid, syscall.SIGTERM)
			_ = syscall.Kill(p.pid, syscall.SIGCONT)
		}
	}
	for deadline := time.Now().Add(grace); !gone(pollInterval); {
		if time.Now().After(deadline) {
			t.kill()
		}
	}
}

// kill repeats until it finds nothing alive, since members may fork meanwhile.
func (t tree) kill() {
	for {
		alive := false
		for _, p := range t.members() {
			if syscall.Kill(p.pid, syscall.SIGKILL) == nil && !p.zombie {
				alive = true
			}
		}
		if !alive {
			return
		}
		time.Sleep(time.Millisecond)
	}
}

func (t tree) members() []process {
	var members []process
	children := make(map[int][]process)
	for _, p := range processes() {
		switch {
		case p.pid == t.supervisor:
		case p.parent == t.supervisor || t.recognises(p.pid):
			members = append(members, p)
		default:
			children[p.parent] = append(children[p.parent], p)
		}
	}
	for i := 0; i < len(members); i++ {
		members = append(members, children[members[i].pid]...)
	}
	return members
}
