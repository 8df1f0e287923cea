// Package placement says where a queued run must go, or had best go. It does no I/O.
package placement

import (
	"slices"
	"time"

	"github.com/reprise-bot/reprise/resume"
)

// aliveFor is how long a runner counts as up after it last said so, which it does three times in that span.
const aliveFor = time.Minute

// Node is a runner as it was last heard of.
type Node struct {
	Name, Host string
	Free       int // how many more runs it would take
	SeenAt     time.Time
}

// FollowsProcess reports whether a template has the last word on a run's session.
func FollowsProcess(task resume.Task, run resume.Run) bool {
	return task.Process != nil && task.Process.Status == resume.ProcessRunning && run.Trigger.Kind != resume.ByPublish && run.Aside == nil
}

// Host returns the only machine that can execute a run, because its session is
// in a folder there. It is "" if any will do.
func Host(task resume.Task, run resume.Run) string {
	if FollowsProcess(task, run) {
		return ""
	}
	return task.SessionOf(run).Host
}

// FirstChoice names the node that is to be offered a run before the others, or
// "" if none is. history holds the task's runs, oldest first.
func FirstChoice(task resume.Task, run resume.Run, history []resume.Run, nodes []Node, now time.Time) string {
	if len(nodes) < 2 {
		return ""
	}
	if host := Host(task, run); host != "" {
		return onHost(host, nodes, now)
	}
	holder := treeHolder(history)
	if slices.ContainsFunc(nodes, func(n Node) bool { return n.Name == holder && n.ready(now) }) {
		return holder
	}
	return ""
}

func (n Node) ready(now time.Time) bool { return n.Free > 0 && now.Sub(n.SeenAt) < aliveFor }

// treeHolder is the node that last worked on the task.
func treeHolder(history []resume.Run) string {
	for _, run := range slices.Backward(history) {
		if run.Node != "" && !run.Foreground && run.Aside == nil {
			return run.Node
		}
	}
	return ""
}

// onHost prefers a node that is ready, and else the one that was up last.
func onHost(host string, nodes []Node, now time.Time) string {
	var best Node
	for _, node := range nodes {
		switch {
		case node.Host != host:
		case node.ready(now):
			return node.Name
		case node.SeenAt.After(best.SeenAt):
			best = node
		}
	}
	return best.Name
}
