package metrics_test

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/reprise-bot/reprise/internal/github"
	"github.com/reprise-bot/reprise/internal/metrics"
	"github.com/reprise-bot/reprise/resume"
	"github.com/reprise-bot/reprise/store"
)

type quotas map[int64]github.Quota

func (q quotas) Quotas() map[int64]github.Quota { return q }

func setup(t *testing.T) (*metrics.Metrics, *store.Store) {
	t.Helper()
	s, err := store.Open(t.Context(), store.Options{DataDir: t.TempDir()})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { s.Close() })
	return metrics.New(s, quotas{7: {Limit: 5000, Remaining: 4990, Reset: time.Unix(1000, 0)}}), s
}

func expect(t *testing.T, m *metrics.Metrics, lines ...string) string {
	t.Helper()
	response := httptest.NewRecorder()
	m.Handler().ServeHTTP(response, httptest.NewRequestWithContext(t.Context(), http.MethodGet, "/metrics", nil))
	page := response.Body.String()
	for _, line := range lines {
		if !strings.Contains(page, "\n"+line+"\n") {
			t.Errorf("the metrics (status %d) lack %s", response.Code, line)
		}
	}
	return page
}

func TestDeliveryLabelsAreBounded(t *testing.T) {
	m, _ := setup(t)
	m.Delivery("issues", metrics.Stored)
	m.Delivery("acme/secret", metrics.Refused)
	m.Delivery("\xff", metrics.Refused)
	m.Delivery("ping", "acme/secret")
	page := expect(t, m,
		`reprise_deliveries_total{event="issues",result="stored"} 1`,
		`reprise_deliveries_total{event="other",result="refused"} 2`,
		`reprise_deliveries_total{event="ping",result="other"} 1`)
	if strings.Contains(page, "acme") {
		t.Error("outside text became a label")
	}
}

func TestAStoppedRunCountsOnce(t *testing.T) {
	m, _ := setup(t)
	running, stopped := []resume.Run{{ID: "r", Status: resume.Running}}, []resume.Run{{ID: "r", Status: resume.Cancelled}}
	m.Decided(resume.State{Runs: running}, resume.Decision{Runs: stopped, History: []resume.HistoryEntry{{Action: "stopped"}}})
	m.Decided(resume.State{Runs: stopped}, resume.Decision{Runs: stopped, Spent: resume.Usage{InputTokens: 30, OutputTokens: 4, CostUSD: 0.25}})
	m.Decided(resume.State{}, resume.Decision{Spent: resume.Usage{InputTokens: -1, CostUSD: -1}})
	expect(t, m,
		`reprise_runs_total{status="cancelled"} 1`, `reprise_runs_total{status="failed"} 0`,
		`reprise_decisions_total{changed="true"} 1`, `reprise_decisions_total{changed="false"} 2`,
		`reprise_task_changes_total{action="stopped"} 1`,
		`reprise_cost_usd_total 0.25`, `reprise_tokens_total{kind="input"} 30`, `reprise_tokens_total{kind="output"} 4`)
}

func TestAScrapeOutlivesTheDatabase(t *testing.T) {
	m, s := setup(t)
	expect(t, m, `reprise_database_up 1`, `reprise_queue_depth{queue="events"} 0`, `reprise_queue_oldest_seconds{queue="runs"} 0`)
	s.Close()
	expect(t, m, `reprise_database_up 0`, `reprise_github_quota_remaining{installation="7"} 4990`)
}
