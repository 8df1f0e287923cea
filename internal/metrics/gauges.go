package metrics

import (
	"context"
	"strconv"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/reprise-bot/reprise/internal/github"
	"github.com/reprise-bot/reprise/store"
)

const backlogTimeout = 3 * time.Second

type backlogReader interface {
	Backlog(context.Context) (store.Backlog, error)
}

type quotaReader interface {
	Quotas() map[int64]github.Quota
}

// gauges are the metrics that are read at each scrape.
type gauges struct {
	store  backlogReader
	github quotaReader

	up, depth, age, failing, running *prometheus.Desc
	remaining, limit, reset          *prometheus.Desc
}

func newGauges(store backlogReader, github quotaReader) *gauges {
	gauge := func(name, help string, labels ...string) *prometheus.Desc {
		return prometheus.NewDesc(name, help, labels, nil)
	}
	return &gauges{
		store: store, github: github,
		up:        gauge("reprise_database_up", "Whether the database could be read."),
		depth:     gauge("reprise_queue_depth", "Events, GitHub writes and runs that wait.", "queue"),
		age:       gauge("reprise_queue_oldest_seconds", "Age of the oldest entry that waits.", "queue"),
		failing:   gauge("reprise_writes_failing", "Waiting GitHub writes whose last attempt failed."),
		running:   gauge("reprise_runs_running", "Runs under way on all nodes."),
		remaining: gauge("reprise_github_quota_remaining", "Requests left, as GitHub last told this node.", "installation"),
		limit:     gauge("reprise_github_quota_limit", "Requests allowed in an hour.", "installation"),
		reset:     gauge("reprise_github_quota_reset_timestamp_seconds", "When the quota is renewed.", "installation"),
	}
}

func (g *gauges) Describe(out chan<- *prometheus.Desc) {
	for _, desc := range []*prometheus.Desc{g.up, g.depth, g.age, g.failing, g.running, g.remaining, g.limit, g.reset} {
		out <- desc
	}
}

// Collect leaves out the backlog while the database is down, and keeps the rest.
func (g *gauges) Collect(out chan<- prometheus.Metric) {
	report := func(desc *prometheus.Desc, value float64, labels ...string) {
		out <- prometheus.MustNewConstMetric(desc, prometheus.GaugeValue, value, labels...)
	}
	for id, quota := range g.github.Quotas() {
		installation := strconv.FormatInt(id, 10)
		report(g.remaining, float64(quota.Remaining), installation)
		report(g.limit, float64(quota.Limit), installation)
		report(g.reset, float64(quota.Reset.Unix()), installation)
	}
	ctx, cancel := context.WithTimeout(context.Background(), backlogTimeout)
	defer cancel()
	backlog, err := g.store.Backlog(ctx)
	if err != nil {
		report(g.up, 0)
		return
	}
	report(g.up, 1)
	report(g.failing, float64(backlog.FailingWrites))
	report(g.running, float64(backlog.Running))
	for queue, line := range map[string]store.Line{"events": backlog.Events, "writes": backlog.Writes, "runs": backlog.Runs} {
		report(g.depth, float64(line.Depth), queue)
		report(g.age, line.Age.Seconds(), queue)
	}
}
