package store

import (
	"fmt"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/reprise-bot/reprise/internal/audit"
	"github.com/reprise-bot/reprise/internal/bill"
	"github.com/reprise-bot/reprise/internal/db"
	"github.com/reprise-bot/reprise/internal/testenv"
)

func TestFirstReleaseIsCarriedOverOnce(t *testing.T) {
	f := openFirstRelease(t)
	f.Store = f.open()
	report := bill.Report{Queries: db.Of(f.Store), Scope: db.Scope{All: true}}
	for by, key := range map[bill.Grouping]string{bill.ByBoard: "acme/app", bill.ByAgent: "mine", bill.ByModel: bill.Unknown, bill.ByPerson: "alice"} {
		equal(t, string(by), each(must(report.Rows(f.ctx, by)), func(r bill.Row) string { return fmt.Sprint(r.Key, " ", r.Runs, r.CostUSD()) }), []string{key + " 3 0.75"})
	}
	equal(t, "answers", must(report.Waits(f.ctx)).Answers, 1)
	entries := must(audit.Reader{Queries: db.Of(f.Store), Scope: db.Scope{BoardIDs: []string{f.boardID}}}.After(f.ctx, "", 99))
	equal(t, "audit", each(entries, func(e audit.Entry) string { return e.Actor + " " + e.Action }),
		[]string{"alice started", "alice answered", "alice resumed", "alice approved", "alice stage_changed", "alice resumed"})
}

// storeRuns stores a year of runs as the first release would, ten to a task, and carries them over.
// The nth is made n steps into 1971 and costs n%100 cents.
func storeRuns(t testing.TB, s *Store, boards, runs int) (step time.Duration) {
	step = (365 * 24 * time.Hour / time.Duration(runs)).Truncate(time.Millisecond)
	series := func(n int) string {
		return fmt.Sprintf(`WITH RECURSIVE s (n) AS (SELECT CAST(0 AS BIGINT) UNION ALL SELECT n + 1 FROM s WHERE n < %d) `, n-1)
	}
	for _, query := range []string{
		series(boards) + `INSERT INTO boards SELECT 'b' || n, 'acme/' || n, 'acme/' || n, 0, n + 1, 1, 'active', '', '', '{}', 0, 1 FROM s`,
		series(runs/10) + fmt.Sprintf(`INSERT INTO tasks (id, board_id, number, is_pull, title, body, text_at, created_at, updated_at)
			SELECT 't' || (10000000 + n), 'b' || (n %% %d), n + 1, FALSE, '', '', 0, 1, 1 FROM s`, boards),
		series(runs) + fmt.Sprintf(`INSERT INTO runs (id, task_id, board_id, n, status, epoch, lease_until, progress, doc, created_at)
			SELECT 'r' || n, 't' || (10000000 + n / 10), 'b' || (n / 10 %% %d), n, 'completed', 1, 0, '{}',
			'{"agent":"a' || (n %% 3) || '","trigger":{"by":{"kind":"human","login":"p' || (n %% 47) || '"}},"usage":{"cost_usd":' || (n %% 100) || 'e-2}}',
			31536000000 + n * %d FROM s`, boards, step.Milliseconds()),
		`INSERT INTO server_values VALUES ('` + carryOverAfter + `', '0')`,
	} {
		must(s.writeDB.ExecContext(t.Context(), query))
	}
	check(s.carryOver(t.Context()))
	return step
}

func TestTotalsAgreeWithTheRunsForAnyPeriod(t *testing.T) {
	onBothInstalls(t, func(t *testing.T, in *install) {
		const boards, runs = 12, 400
		step, random := storeRuns(t, in.Store, boards, runs), rand.New(rand.NewPCG(1, 2))
		newYear := time.Date(1971, 1, 1, 0, 0, 0, 0, time.UTC)
		for range 30 {
			since := newYear.AddDate(0, 0, random.IntN(365))
			period := bill.Period{Since: since, Until: since.AddDate(0, 0, random.IntN(150))}
			var want [2]int64
			for n := range runs {
				at, board := newYear.Add(time.Duration(n)*step), n/10%boards
				if (board == 1 || board == 10) && !at.Before(period.Since) && at.Before(period.Until.AddDate(0, 0, 1)) {
					want[0], want[1] = want[0]+1, want[1]+int64(n%100)*10_000
				}
			}
			report := bill.Report{Queries: db.Of(in.Store), Scope: db.Scope{BoardIDs: []string{"b1", "b10"}}, Period: period}
			for _, by := range []bill.Grouping{bill.ByBoard, bill.ByAgent, bill.ByModel, bill.ByPerson, bill.ByDay} {
				var total bill.Row
				for _, row := range must(report.Rows(t.Context(), by)) {
					total = total.Plus(row)
				}
				equal(t, fmt.Sprint("runs and cost by ", by, " in ", period), [2]int64{total.Runs, total.MicroUSD}, want)
			}
		}
	})
}

// BenchmarkUsageOfAYear asks for all five tables of a million runs on 300 boards.
func BenchmarkUsageOfAYear(b *testing.B) {
	for _, database := range []string{"sqlite", "postgres"} {
		b.Run(database, func(b *testing.B) {
			opts := Options{DataDir: b.TempDir()}
			if database == "postgres" {
				opts.URL = testenv.Postgres(b)
			}
			s := must(Open(b.Context(), opts))
			defer s.Close()
			storeRuns(b, s, 300, 1_000_000)
			member := db.Scope{}
			for n := range 30 {
				member.BoardIDs = append(member.BoardIDs, fmt.Sprint("b", n))
			}
			for name, scope := range map[string]db.Scope{"operator": {All: true}, "member": member} {
				report := bill.Report{Queries: db.Of(s), Scope: scope, Period: must(bill.ParsePeriod("1971-01", "1971-12"))}
				b.Run(name, func(b *testing.B) {
					for b.Loop() {
						for _, by := range []bill.Grouping{bill.ByBoard, bill.ByAgent, bill.ByModel, bill.ByPerson, bill.ByDay} {
							must(report.Rows(b.Context(), by))
						}
					}
				})
			}
		})
	}
}
