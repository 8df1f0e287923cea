package store

import (
	"context"

	"github.com/riverqueue/river/riverdriver"
	"github.com/riverqueue/river/riverdriver/riversqlite"
)

// wakingDriver tells River of new jobs directly. SQLite has one server process,
// so River's own listener, which polls a table every 50 ms, would only add
// latency and idle load. Jobs from another process are found by River's fetch poll.
type wakingDriver struct {
	*riversqlite.Driver
	listener *wakeListener
}

func (d wakingDriver) GetListener(*riverdriver.GetListenenerParams) riverdriver.Listener {
	return d.listener
}

func (wakingDriver) SupportsListenNotify() bool { return false }

type wakeListener struct{ queues chan string }

func newWakeListener() *wakeListener { return &wakeListener{queues: make(chan string, 64)} }

func (l *wakeListener) announce(queues map[string]bool) {
	if l == nil {
		return
	}
	for queue := range queues {
		select {
		case l.queues <- queue:
		default: // nobody works jobs here, or plenty of wake-ups are on their way
		}
	}
}

func (l *wakeListener) WaitForNotification(ctx context.Context) (*riverdriver.Notification, error) {
	select {
	case queue := <-l.queues:
		return &riverdriver.Notification{Topic: "river_insert", Payload: `{"queue":"` + queue + `"}`}, nil
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

func (*wakeListener) Close(context.Context) error            { return nil }
func (*wakeListener) Connect(context.Context) error          { return nil }
func (*wakeListener) Listen(context.Context, string) error   { return nil }
func (*wakeListener) Unlisten(context.Context, string) error { return nil }
func (*wakeListener) Ping(context.Context) error             { return nil }
func (*wakeListener) Schema() string                         { return "" }
func (*wakeListener) SetAfterConnectExec(string)             {}
