package store

import (
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/reprise-bot/reprise/resume"
)

func (in *install) prune(olderThan time.Duration) {
	in.t.Helper()
	if err := in.Prune(in.t.Context(), olderThan); err != nil {
		in.t.Fatal(err)
	}
}

func (in *install) expectRows(query string, want ...string) {
	in.t.Helper()
	if diff := cmp.Diff(want, in.rows(query)); diff != "" {
		in.t.Errorf("%s:\n%s", query, diff)
	}
}

func TestPruneSparesWhatWaits(t *testing.T) {
	const (
		logs       = `SELECT run_id, COUNT(*) FROM run_logs GROUP BY run_id`
		deliveries = `SELECT task_id, COUNT(*) FROM deliveries GROUP BY task_id`
	)
	onBothInstalls(t, func(t *testing.T, in *install) {
		in.addTask("done", "done", "completed", 1200)
		in.addTask("waiting", "need_input", "paused", 700)
		in.addTask("working", "in_progress", "running", 1)
		in.addTask("undecided", "todo", "failed", 1)
		in.exec(`INSERT INTO events (task_id, n, guid, doc, due_at) VALUES ('undecided', 1, 'undecided1', '{}', 1)`)
		in.addTask("long", "review", "completed", 2)
		in.advance(2 * time.Hour)
		in.exec(`UPDATE run_logs SET at = $1 WHERE run_id = 'long' AND n = 2`, in.clock.Load())

		in.prune(time.Hour)
		in.expectRows(logs, `"long" 2`, `"waiting" 700`, `"working" 1`)

		in.advance(7 * 24 * time.Hour)
		in.prune(time.Hour)
		in.expectRows(deliveries, `"done" 1200`, `"long" 2`, `"undecided" 1`, `"waiting" 700`, `"working" 1`)

		in.advance(24 * time.Hour)
		in.prune(time.Hour)
		in.expectRows(deliveries, `"undecided" 1`, `"waiting" 700`, `"working" 1`)
		in.expectRows(logs, `"waiting" 700`, `"working" 1`)
	})
}

func TestPruneKeepsTheNodeOfALinkedSession(t *testing.T) {
	onBothInstalls(t, func(t *testing.T, in *install) {
		see := func(host string) {
			if err := in.Update(t.Context(), func(tx *Tx) error { return tx.SeeNode(t.Context(), Node{Name: host, Host: host}) }); err != nil {
				t.Fatal(err)
			}
		}
		in.addTask("linked", "need_input", "paused", 1)
		doc, _ := encode(resume.Task{Sessions: []resume.Session{{Tool: "claude", Host: "laptop"}}})
		in.exec(`UPDATE tasks SET doc = $1`, doc)
		see("laptop")
		see("lap")
		in.advance(2 * time.Hour)
		see("present")
		in.prune(time.Hour)
		in.expectRows(`SELECT name FROM nodes`, `"laptop"`, `"present"`)
	})
}

func TestPruneDropsExpiredCredentials(t *testing.T) {
	onBothInstalls(t, func(t *testing.T, in *install) {
		now := in.clock.Load()
		in.exec(`INSERT INTO credentials VALUES ('expired', 'a', 'token', 0, '', 1, $1), ('valid', 'b', 'token', 0, '', 1, $2)`, now-1, now+1)
		in.prune(time.Hour)
		in.expectRows(`SELECT id FROM credentials`, `"valid"`)
	})
}

func TestPruneForgetsFormerMaintainersAndRepositories(t *testing.T) {
	onBothInstalls(t, func(t *testing.T, in *install) {
		in.exec(`INSERT INTO boards VALUES ('1', 'a', 'a', 0, 1, 0, 'deleted', '', '', '{}', 0, 1), ('11', 'b', 'b', 0, 11, 0, 'active', '', '', '{}', 0, 1)`)
		in.exec(`INSERT INTO server_values VALUES ('maintainer:11:old', '2020-01-01'), ('maintainer:11:demoted', ''), ('maintainer:11:released', 'yes'),
			('maintainer:11:recent', $1), ('labels:1', 'x'), ('labels:11', 'x'), ('catchup:7:repo:1', 'x'), ('catchup:7:repo:11', 'x'), ('app_slug', '1')`,
			in.Now().AddDate(0, -1, 0).Format(time.DateOnly))
		in.prune(time.Hour)
		in.expectRows(`SELECT name FROM server_values`, `"app_slug"`, `"catchup:7:repo:11"`, `"labels:11"`, `"maintainer:11:recent"`, `"maintainer:11:released"`)
		in.advance(minMaintainerAge + 48*time.Hour)
		in.prune(time.Hour)
		in.expectRows(`SELECT name FROM server_values`, `"app_slug"`, `"catchup:7:repo:11"`, `"labels:11"`)
	})
}
