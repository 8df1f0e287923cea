package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os/exec"
	"strings"
	"time"

	"github.com/reprise-bot/reprise/e2e/puppet/wire"
)

const (
	modelCalls, warmUpCalls = 300, 20
	modelRequestBytes       = 100_000
	modelGap                = 10 * time.Millisecond // after a reply's first event, and after its last
	maxAddedMillis          = 2
)

// measureGateway has two puppets call one model in turn: an agent under an allowlist, and one that is on its own.
func measureGateway(ctx context.Context, r *rig) ([]row, error) {
	model := httptest.NewServer(http.HandlerFunc(streamReply))
	defer model.Close()
	listener, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
	if err != nil {
		return nil, err
	}
	defer listener.Close()
	defer context.AfterFunc(ctx, func() { _ = listener.Close() })()
	agent, agentErr := r.limitedCaller(ctx, listener, model.URL)
	alone, err := r.directCaller(ctx, listener, model.URL)
	if err := errors.Join(agentErr, err); err != nil {
		return nil, err
	}
	order := wire.Order{ToModel: modelRequest()}
	for range warmUpCalls + modelCalls {
		if err := errors.Join(agent.call(ctx, order), alone.call(ctx, order)); err != nil {
			return nil, err
		}
	}
	through, direct := milliseconds(median(agent.times[warmUpCalls:])), milliseconds(median(alone.times[warmUpCalls:]))
	return []row{{
		measure: "The gateway's added delay to a model's first byte", value: fmt.Sprintf("%.2f ms", through-direct),
		against: fmt.Sprintf("a direct call: %.2f ms", direct), target: fmt.Sprintf("under %d ms", maxAddedMillis), met: through-direct < maxAddedMillis,
	}}, nil
}

func streamReply(w http.ResponseWriter, r *http.Request) {
	_, _ = io.Copy(io.Discard, r.Body)
	w.Header().Set("Content-Type", "text/event-stream")
	fmt.Fprint(w, "event: message_start\n", `data: {"type":"message_start","message":{"usage":{"input_tokens":10,"output_tokens":1}}}`, "\n\n")
	_ = http.NewResponseController(w).Flush()
	_ = pause(r.Context(), modelGap)
	fmt.Fprint(w, "event: message_delta\n", `data: {"type":"message_delta","usage":{"output_tokens":10}}`, "\n\n")
}

// modelRequest is a conversation of tool calls, each with a kilobyte of code as its result.
func modelRequest() []byte {
	exchange := fmt.Sprintf(`,{"role":"assistant","content":[{"type":"tool_use","id":"toolu_1","name":"Read","input":{"file_path":"login.go"}}]},`+
		`{"role":"user","content":[{"type":"tool_result","tool_use_id":"toolu_1","content":%q}]}`, strings.Repeat("\treturn fmt.Errorf(\"signing in: %w\", err)\n", 24))
	return fmt.Appendf(nil, `{"model":"claude-sonnet-4-5","stream":true,"messages":[{"role":"user","content":"Add login"}%s]}`,
		strings.Repeat(exchange, modelRequestBytes/len(exchange)))
}

// A caller is a puppet whose model calls are timed.
type caller struct {
	orders  *json.Encoder
	reports *json.Decoder
	times   []time.Duration
}

func (r *rig) limitedCaller(ctx context.Context, listener *net.TCPListener, modelURL string) (*caller, error) {
	p, err := r.addProject("shop")
	if err != nil {
		return nil, err
	}
	s, err := r.addSite(ctx, p, "")
	if err != nil {
		return nil, err
	}
	const provider = "REPRISE_AGENTS_BENCH_PROVIDER_"
	bot, err := r.serve(ctx, s, s.dir, []string{r.tools.puppet, listener.Addr().String()},
		"REPRISE_RUNNER_SANDBOX=required", "REPRISE_RUNNER_NETWORK=allowlist", "REPRISE_RUNNER_ALLOW_HOSTS="+listener.Addr().String(),
		provider+"API=anthropic", provider+"URL="+modelURL, provider+"URL_IN=MODEL_URL", provider+"KEY_IN=MODEL_KEY")
	if err != nil {
		return nil, err
	}
	r.github.SetWebhookURL(bot.url(webhookPath))
	s.OpenIssue(s.maintainer, issueTitle, issueBody).Label(s.maintainer, "agent")
	c, err := r.acceptCaller(listener)
	return c, bot.explain(err)
}

func (r *rig) directCaller(ctx context.Context, listener *net.TCPListener, modelURL string) (*caller, error) {
	dir, err := r.folder()
	if err != nil {
		return nil, err
	}
	puppet := exec.CommandContext(ctx, r.tools.puppet, listener.Addr().String())
	puppet.Env = []string{"MODEL_URL=" + modelURL, "REPRISE_STATE_DIR=" + dir}
	if err := puppet.Start(); err != nil {
		return nil, err
	}
	r.atClose(func() { _ = puppet.Wait() }) // it ends with its connection
	return r.acceptCaller(listener)
}

func (r *rig) acceptCaller(listener *net.TCPListener) (*caller, error) {
	_ = listener.SetDeadline(time.Now().Add(patience))
	conn, err := listener.Accept()
	if err != nil {
		return nil, fmt.Errorf("waiting for the agent: %w", err)
	}
	r.atClose(func() { _ = conn.Close() })
	c := &caller{orders: json.NewEncoder(conn), reports: json.NewDecoder(conn)}
	return c, c.reports.Decode(new(wire.Hello))
}

func (c *caller) call(ctx context.Context, order wire.Order) error {
	var report wire.Report
	if err := errors.Join(c.orders.Encode(order), c.reports.Decode(&report)); err != nil {
		return fmt.Errorf("steering the agent: %w", err)
	}
	if report.Failed {
		return fmt.Errorf("calling the model: %s", report.Output)
	}
	c.times = append(c.times, report.FirstByte)
	return pause(ctx, modelGap)
}
