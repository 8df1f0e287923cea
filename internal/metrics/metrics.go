// Package metrics describes a server to Prometheus.
//
// Counters are this node's own, so add them up across nodes. The backlog is read
// from the database and is the same on every node. No label holds a name or any
// other text that came from outside.
package metrics

import (
	"net/http"
	"slices"
	"strconv"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"github.com/reprise-bot/reprise/internal/github"
	"github.com/reprise-bot/reprise/resume"
)

// What can become of a delivery.
const (
	Stored    = "stored"
	Duplicate = "duplicate"
	Ignored   = "ignored"
	Refused   = "refused" // a bad signature, form or size
	Failed    = "failed"  // it could not be stored
)

// Metrics is safe for concurrent use.
type Metrics struct {
	registry *prometheus.Registry

	deliveries, decisions, changes, runs, tokens *prometheus.CounterVec
	cost                                         prometheus.Counter
}

// New returns metrics with a registry of their own.
func New(backlog backlogReader, quotas quotaReader) *Metrics {
	registry := prometheus.NewRegistry()
	registry.MustRegister(
		collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}),
		newGauges(backlog, quotas),
	)
	counters := func(name, help string, labels ...string) *prometheus.CounterVec {
		return promauto.With(registry).NewCounterVec(prometheus.CounterOpts{Name: name, Help: help}, labels)
	}
	m := &Metrics{
		registry:   registry,
		deliveries: counters("reprise_deliveries_total", "Deliveries from GitHub, by what became of them.", "event", "result"),
		decisions:  counters("reprise_decisions_total", "Committed decisions, by whether they changed their task.", "changed"),
		changes:    counters("reprise_task_changes_total", "Entries added to tasks' histories.", "action"),
		runs:       counters("reprise_runs_total", "Runs that have ended.", "status"),
		tokens:     counters("reprise_tokens_total", "Tokens that agents have used.", "kind"),
		cost:       counters("reprise_cost_usd_total", "What agents have cost, in dollars, where a price is known.").WithLabelValues(),
	}
	// A series that starts at zero shows its first increase too.
	startAtZero(m.decisions, "true", "false")
	startAtZero(m.runs, string(resume.Paused), string(resume.Completed), string(resume.Failed), string(resume.Cancelled))
	startAtZero(m.tokens, "input", "output")
	for _, result := range results() {
		m.deliveries.WithLabelValues("issue_comment", result)
	}
	return m
}

func startAtZero(counters *prometheus.CounterVec, values ...string) {
	for _, value := range values {
		counters.WithLabelValues(value)
	}
}

// Handler serves the metrics.
func (m *Metrics) Handler() http.Handler {
	return promhttp.HandlerFor(m.registry, promhttp.HandlerOpts{})
}

// Delivery counts a delivery. Anyone can send any event name, so one that
// Reprise does not use counts as "other".
func (m *Metrics) Delivery(event, result string) {
	m.deliveries.WithLabelValues(known(event, events()), known(result, results())).Inc()
}

func results() []string { return []string{Stored, Duplicate, Ignored, Refused, Failed} }

func events() []string {
	return append(github.NeededEvents(), "installation", "installation_repositories", "ping")
}

func known(value string, values []string) string {
	if slices.Contains(values, value) {
		return value
	}
	return "other"
}

// Decided counts a committed decision, and the runs and spending that it ends.
func (m *Metrics) Decided(before resume.State, d resume.Decision) {
	m.decisions.WithLabelValues(strconv.FormatBool(len(d.History) > 0)).Inc()
	for _, entry := range d.History {
		m.changes.WithLabelValues(entry.Action).Inc()
	}
	for _, run := range d.Runs {
		// A stopped run is saved again when its agent has exited.
		wasLive := slices.ContainsFunc(before.Runs, func(r resume.Run) bool { return r.ID == run.ID && r.Status.Live() })
		if wasLive && !run.Status.Live() {
			m.runs.WithLabelValues(string(run.Status)).Inc()
		}
	}
	// These figures come from agents, and a counter panics on a negative one.
	m.cost.Add(max(0, d.Spent.CostUSD))
	m.tokens.WithLabelValues("input").Add(float64(max(0, d.Spent.InputTokens)))
	m.tokens.WithLabelValues("output").Add(float64(max(0, d.Spent.OutputTokens)))
}
