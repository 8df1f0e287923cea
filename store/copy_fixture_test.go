package store

import (
	"fmt"
	"slices"
	"sync/atomic"
	"testing"
	"time"

	"github.com/reprise-bot/reprise/internal/testenv"
)

// An install is a store with a clock that the test moves.
type install struct {
	*Store
	t     *testing.T
	dir   string
	clock atomic.Int64
}

func openInstall(t *testing.T, dir, url string) *install {
	t.Helper()
	in := &install{t: t, dir: dir}
	in.clock.Store(time.Now().UnixMilli())
	var err error
	if in.Store, err = Open(t.Context(), Options{DataDir: dir, URL: url, Now: func() time.Time { return instant(in.clock.Load()) }}); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { in.Close() })
	return in
}

func onBothInstalls(t *testing.T, test func(*testing.T, *install)) {
	t.Run("sqlite", func(t *testing.T) { test(t, openInstall(t, t.TempDir(), "")) })
	t.Run("postgres", func(t *testing.T) { test(t, openInstall(t, "", testenv.Postgres(t))) })
}

func (in *install) advance(d time.Duration) { in.clock.Add(d.Milliseconds()) }

func (in *install) exec(query string, args ...any) {
	in.t.Helper()
	if !in.postgres() {
		query = renumber(query)
	}
	if _, err := in.writeDB.ExecContext(in.t.Context(), query, args...); err != nil {
		in.t.Fatalf("%s: %v", query, err)
	}
}

// addTask makes a task with one run of the same id, whose log has this many
// lines, and as many deliveries. They are a millisecond apart and end now.
func (in *install) addTask(id, column, runStatus string, lines int) {
	in.t.Helper()
	now := in.clock.Load()
	in.exec(`INSERT INTO boards VALUES ('b', 'b', 'b', 0, 0, 0, 'active', 'WRK', '', '{}', 0, 1) ON CONFLICT DO NOTHING`)
	in.exec(`INSERT INTO tasks (id, board_id, number, is_pull, title, body, text_at, col, created_at, updated_at)
		VALUES ($1, 'b', (SELECT COUNT(*) + 1 FROM tasks), TRUE, '007', 'é ''$'' 🙂', 0, $2, $3, $3)`, id, column, now)
	in.exec(`INSERT INTO runs (id, task_id, board_id, n, status, epoch, lease_until, progress, doc, created_at)
		VALUES ($1, $1, 'b', 1, $2, 0, 0, '{}', '{}', $3)`, id, runStatus, now)
	const series = `WITH RECURSIVE s (n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM s WHERE n < $2) `
	start := now - int64(lines)
	in.exec(series+`INSERT INTO run_logs SELECT $1, n, CAST($3 AS BIGINT) + n, 'text', 'line' FROM s`, id, lines, start)
	in.exec(series+`INSERT INTO deliveries SELECT CAST($1 AS TEXT) || n, 'issues', '', 'b', $1, '', '', CAST($3 AS BIGINT) + n, '' FROM s`, id, lines, start)
}

// rows returns a query's result as sorted text, with the type of each value.
func (in *install) rows(query string) []string {
	in.t.Helper()
	rows, err := in.readDB.QueryContext(in.t.Context(), query)
	if err != nil {
		in.t.Fatal(err)
	}
	defer rows.Close()
	columns, _ := rows.Columns()
	var result []string
	for rows.Next() {
		row, cells := make([]any, len(columns)), make([]any, len(columns))
		for i := range row {
			cells[i] = &row[i]
		}
		if err := rows.Scan(cells...); err != nil {
			in.t.Fatal(err)
		}
		line := ""
		for _, value := range row {
			line += fmt.Sprintf("%#v ", value)
		}
		result = append(result, line[:len(line)-1])
	}
	if err := rows.Err(); err != nil {
		in.t.Fatal(err)
	}
	slices.Sort(result)
	return result
}

// fill gives an install the values that are easiest to get wrong in a copy.
func (in *install) fill() {
	in.addTask("waiting", "need_input", "paused", 900)
	in.addTask("queued", "in_progress", "queued", 1)
	in.exec(`INSERT INTO checkpoints VALUES ('waiting', 'b', 'head', 'tip', NULL, 1), ('queued', 'b', '1e5', '0123', $1, 1)`, []byte{})
	in.exec(`INSERT INTO saves VALUES ('waiting', 'b', '{}', $1, NULL, 1)`, []byte("PK\x00"))
	in.exec(`INSERT INTO allowed_hosts VALUES ('b', '', 'a.example', 'setup', 'B-1', '', 1, TRUE)`)
	in.exec(`INSERT INTO previews VALUES ('waiting', 'b', '{}', '{}')`)
	in.exec(`INSERT INTO transcripts VALUES ('waiting', '', 'ref', 'v', $1, $2)`, []byte("\x00\xff12"), int64(1)<<53+1)
	in.exec(`INSERT INTO transcript_parts VALUES ('waiting', '', 1, 'v', $1)`, []byte{})
	in.exec(`INSERT INTO events (task_id, n, guid, doc, due_at) VALUES ('queued', 1, 'queued1', '{}', 1)`)
	in.exec(`INSERT INTO writes (task_id, key, n, doc, due_at, updated_at) VALUES ('waiting', 'labels', 1, '{}', 1, $1)`, in.clock.Load())
	in.exec(`INSERT INTO members VALUES (5000000000, 'alice')`)
	in.exec(`INSERT INTO member_boards VALUES (5000000000, 'b')`)
	in.exec(`INSERT INTO server_values VALUES ('app_slug', 'reprise')`)
}

func (in *install) contents() map[string][]string {
	in.t.Helper()
	names := `SELECT name FROM sqlite_schema WHERE type = 'table'`
	if in.postgres() {
		names = `SELECT tablename AS name FROM pg_tables WHERE schemaname = 'public'`
	}
	contents := map[string][]string{}
	for _, table := range in.rows(`SELECT name FROM (` + names + `) t WHERE SUBSTR(name, 1, 6) NOT IN ('river_', 'goose_', 'sqlite')`) {
		contents[table] = in.rows("SELECT * FROM " + table)
	}
	return contents
}
