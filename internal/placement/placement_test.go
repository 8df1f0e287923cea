package placement

import (
	"testing"
	"time"

	"github.com/reprise-bot/reprise/resume"
)

func TestFirstChoice(t *testing.T) {
	now := time.Now()
	nodes := []Node{
		{Name: "full", Host: "a", SeenAt: now},
		{Name: "idle", Host: "a", Free: 1, SeenAt: now},
		{Name: "long gone", Host: "b", Free: 1, SeenAt: now.Add(-time.Hour)},
		{Name: "gone", Host: "b", Free: 1, SeenAt: now.Add(-aliveFor)},
	}
	for name, test := range map[string]struct {
		history    []resume.Run
		host, want string
	}{
		"a first run":                    {},
		"the last node":                  {history: []resume.Run{{Node: "full"}, {Node: "idle"}, {}}, want: "idle"},
		"a terminal has no managed tree": {history: []resume.Run{{Node: "idle"}, {Node: "laptop", Foreground: true}}, want: "idle"},
		"the last node is full":          {history: []resume.Run{{Node: "idle"}, {Node: "full"}}},
		"the last node is down":          {history: []resume.Run{{Node: "gone"}}},
		"a linked session":               {host: "a", want: "idle"},
		"its host is down":               {history: []resume.Run{{Node: "idle"}}, host: "b", want: "gone"},
		"its host has no runner":         {history: []resume.Run{{Node: "idle"}}, host: "c"},
	} {
		task := resume.Task{Sessions: []resume.Session{{Tool: "claude", Host: test.host}}}
		if got := FirstChoice(task, resume.Run{Agent: "claude"}, test.history, nodes, now); got != test.want {
			t.Errorf("%s: got %q, want %q", name, got, test.want)
		}
	}
}
