package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"time"

	"github.com/reprise-bot/reprise/e2e/puppet/wire"
	"github.com/reprise-bot/reprise/internal/githubsim"
)

const maxWrites = 12

// calls counts requests to GitHub's API.
type calls struct{ writes, reads int }

func (r *rig) calls() calls { return calls{r.github.Writes(), r.github.Reads()} }

func (c calls) since(earlier calls) calls {
	return calls{c.writes - earlier.writes, c.reads - earlier.reads}
}

func (c calls) String() string { return fmt.Sprintf("%d writes, %d reads", c.writes, c.reads) }

// measureCalls takes one managed task from its label to its pull request. Each
// step waits for all writes, so that none is saved by a later one replacing it.
func measureCalls(ctx context.Context, r *rig) ([]row, error) {
	p, err := r.addProject("shop")
	if err != nil {
		return nil, err
	}
	s, err := r.addSite(ctx, p, "")
	if err != nil {
		return nil, err
	}
	listener, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
	if err != nil {
		return nil, err
	}
	defer listener.Close()
	defer context.AfterFunc(ctx, func() { _ = listener.Close() })()
	bot, err := r.serve(ctx, s, s.dir, []string{r.tools.puppet, listener.Addr().String()})
	if err != nil {
		return nil, err
	}
	r.github.SetWebhookURL(bot.url(webhookPath))

	// The first task in a repository also makes its labels.
	var exchange, whole calls
	for range 2 {
		if exchange, whole, err = r.playTask(ctx, s, listener); err != nil {
			return nil, bot.explain(err)
		}
	}
	return []row{
		{
			measure: "GitHub calls to ask, answer and resume", value: exchange.String(),
			target: fmt.Sprintf("at most %d writes", maxWrites), met: exchange.writes <= maxWrites,
		},
		{measure: "GitHub calls for that whole task, label to pull request", value: whole.String()},
	}, nil
}

func (r *rig) playTask(ctx context.Context, s *site, listener *net.TCPListener) (exchange, whole calls, err error) {
	issue := s.OpenIssue(s.maintainer, issueTitle, issueBody)
	atStart := r.calls()
	issue.Label(s.maintainer, "agent")

	question := &wire.Question{Question: "Sessions or JWT?", Options: []wire.Option{{Label: "Sessions"}, {Label: "JWT"}}}
	atAsk, err := r.playRun(ctx, s, listener, wire.Order{Ask: question})
	if err == nil {
		err = r.awaitLabel(ctx, s, issue, "need-input")
	}
	if err != nil {
		return exchange, whole, err
	}

	issue.Comment(s.maintainer, "@agent use JWT")
	atResume, err := r.playRun(ctx, s, listener, wire.Order{Shell: "echo JWT >login.txt && git add login.txt && git commit -m 'Use JWT'"})
	if err == nil {
		err = r.awaitLabel(ctx, s, issue, "agent:review")
	}
	if err == nil && len(s.PullRequests()) == 0 {
		err = errors.New("no pull request was opened")
	}
	return atResume.since(atAsk), r.calls().since(atStart), err
}

// playRun waits for an agent and for GitHub to show that it runs, and returns
// the calls up to then. The agent obeys the order and exits.
func (r *rig) playRun(ctx context.Context, s *site, listener *net.TCPListener, order wire.Order) (calls, error) {
	deadline := time.Now().Add(patience)
	_ = listener.SetDeadline(deadline)
	conn, err := listener.Accept()
	if err != nil {
		return calls{}, fmt.Errorf("waiting for the agent: %w", err)
	}
	defer conn.Close()
	_ = conn.SetDeadline(deadline)
	orders, reports := json.NewEncoder(conn), json.NewDecoder(conn)
	if err := errors.Join(reports.Decode(new(wire.Hello)), s.settle(ctx, 1)); err != nil {
		return calls{}, err
	}
	running := r.calls()

	var report wire.Report
	if err := errors.Join(orders.Encode(order), reports.Decode(&report)); err != nil {
		return calls{}, fmt.Errorf("steering the agent: %w", err)
	}
	if report.Failed {
		return calls{}, fmt.Errorf("the agent failed: %s", report.Output)
	}
	return running, orders.Encode(wire.Order{Print: "Done.", Exit: new(0)})
}

func (r *rig) awaitLabel(ctx context.Context, s *site, issue *githubsim.Issue, label string) error {
	if err := until(ctx, "the issue has the label "+label, func() (bool, error) { return issue.HasLabel(label), nil }); err != nil {
		return err
	}
	return errors.Join(s.settle(ctx, 0), r.github.Flush(ctx), s.settle(ctx, 0))
}
