package e2e

import (
	"encoding/json"
	"io"
	"net"
	"strings"
	"testing"
	"time"

	"github.com/reprise-bot/reprise/e2e/puppet/wire"
)

// puppeteer steers the custom agent named "puppet".
type puppeteer struct {
	t       testing.TB
	address string
	turns   chan *turn // each agent that starts, in order
}

func newPuppeteer(t testing.TB) *puppeteer {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	t.Cleanup(func() { _ = listener.Close() })
	p := &puppeteer{t: t, address: listener.Addr().String(), turns: make(chan *turn, 1000)}
	go func() {
		for {
			conn, err := listener.Accept()
			if err != nil {
				return
			}
			go p.greet(conn)
		}
	}()
	return p
}

// agent returns the settings of a puppet with this name, which it gets as its first argument.
func (p *puppeteer) agent(name string) settings {
	return settings{"agents." + name: map[string]any{
		"start":  []string{puppetPath, p.address, name, "start"},
		"resume": []string{puppetPath, p.address, name, "resume", "{ref}"},
		"tools":  []string{"ask_user"},
	}}
}

func (p *puppeteer) greet(conn net.Conn) {
	defer conn.Close()
	turn := &turn{t: p.t, conn: conn, reports: make(chan wire.Report, 1), gone: make(chan struct{})}
	defer close(turn.gone)
	messages := json.NewDecoder(conn)
	if messages.Decode(&turn.Hello) != nil {
		return
	}
	p.turns <- turn
	for {
		var report wire.Report
		if messages.Decode(&report) != nil {
			return
		}
		turn.reports <- report
	}
}

// next waits for an agent to start.
func (p *puppeteer) next() *turn {
	p.t.Helper()
	select {
	case turn := <-p.turns:
		return turn
	case <-time.After(patience):
		p.t.Fatal("no agent was started")
		return nil
	}
}

// turn is one live agent process.
type turn struct {
	wire.Hello
	t       testing.TB
	conn    io.Writer
	reports chan wire.Report
	gone    chan struct{} // closed when the process has ended
}

// order has the agent do something. ok is false if it ended first.
func (a *turn) order(order wire.Order) (report wire.Report, ok bool) {
	_ = json.NewEncoder(a.conn).Encode(order) // a failure shows as gone
	select {
	case report := <-a.reports:
		return report, true
	case <-a.gone:
		return wire.Report{}, false
	}
}

func (a *turn) must(order wire.Order) string {
	a.t.Helper()
	report, ok := a.order(order)
	if !ok || report.Failed {
		a.t.Fatalf("the agent could not carry out %+v (alive: %t): %s", order, ok, report.Output)
	}
	return report.Output
}

func (a *turn) shell(command string) string {
	a.t.Helper()
	return a.must(wire.Order{Shell: command})
}

// ask calls ask_user, and returns the tool's result. The agent stays alive.
func (a *turn) ask(question string, labels ...string) string {
	a.t.Helper()
	q := &wire.Question{Question: question}
	for _, label := range labels {
		q.Options = append(q.Options, wire.Option{Label: label, Value: strings.ToLower(label)})
	}
	return a.must(wire.Order{Ask: q})
}

func (a *turn) finish(message string) { a.exit(0, message) }

// change makes an edit and finishes, so that there is something to publish.
func (a *turn) change() {
	a.t.Helper()
	a.shell("echo work >>work.txt")
	a.finish("Done.")
}

func (a *turn) exit(code int, message string) { a.order(wire.Order{Print: message, Exit: &code}) }

func (a *turn) waitGone() {
	a.t.Helper()
	select {
	case <-a.gone:
	case <-time.After(patience):
		a.t.Fatal("the agent is still alive")
	}
}

func (a *turn) getenv(name string) string {
	for _, variable := range a.Env {
		if value, ok := strings.CutPrefix(variable, name+"="); ok {
			return value
		}
	}
	return ""
}
