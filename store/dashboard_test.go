package store

import (
	"context"
	"database/sql"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/reprise-bot/reprise/internal/db"
	"github.com/reprise-bot/reprise/internal/testenv"
	"github.com/reprise-bot/reprise/resume"
)

// seedWaiting adds tasks that each wait on a question, all in one millisecond.
func seedWaiting(ctx context.Context, s *Store, boardID string, n int) {
	must(s.writeDB.ExecContext(ctx, fmt.Sprintf(`
		WITH RECURSIVE series (i) AS (SELECT 1000001 UNION ALL SELECT i + 1 FROM series WHERE i < %d)
		INSERT INTO tasks (id, board_id, number, is_pull, title, body, text_at, col, created_at, updated_at)
		SELECT 'seed' || i, '%s', i, FALSE, 'Task ' || i, '', 0, 'need_input', 1, 1 FROM series`, 1000000+n, boardID)))
	must(s.writeDB.ExecContext(ctx, `
		INSERT INTO questions (id, task_id, board_id, run_id, agent, status, due_at, doc, created_at)
		SELECT id, id, board_id, '', '', 'pending', 0, '{}', 1 FROM tasks WHERE col = 'need_input'`))
}

func TestPagesReachEveryWaitingTaskOnce(t *testing.T) {
	onBothDatabases(t, func(t *testing.T, f *fixture) {
		seedWaiting(f.ctx, f.Store, f.boardID, 25)
		seen, query := map[string]int{}, ColumnQuery{BoardID: f.boardID, Column: resume.NeedInput, Most: 10}
		for page := must(f.ColumnTasks(f.ctx, query)); len(page) > 0; page = must(f.ColumnTasks(f.ctx, query)) {
			for _, task := range page {
				seen[task.ID]++
				query.Before = Position{task.UpdatedAt, task.ID}
			}
		}
		for _, boardID := range []string{"", f.boardID} {
			equal(t, "the inbox's size", must(f.InboxSize(f.ctx, boardID, 100)), 25)
			equal(t, "its capped size", must(f.InboxSize(f.ctx, boardID, 20)), 20)
		}
		equal(t, "tasks", len(seen), 25)
		equal(t, "how often any is seen", slices.Max(slices.Collect(maps.Values(seen))), 1)
		equal(t, "the column's capped size", must(f.ColumnSize(f.ctx, f.boardID, resume.NeedInput, 20)), 20)
		equal(t, "another board's inbox", must(f.InboxSize(f.ctx, "other", 10)), 0)
	})
}

func TestSearchTakesItsTextLiterally(t *testing.T) {
	onBothDatabases(t, func(t *testing.T, f *fixture) {
		f.seeItem(appRepo, resume.Item{Number: 2, Title: `Save 50% on a_b, now! C:\shop`, UpdatedAt: dawn})
		find := func(search string, number int) (numbers []int) {
			for _, task := range must(f.ColumnTasks(f.ctx, ColumnQuery{BoardID: f.boardID, Column: resume.Todo, Most: 10, Search: search, Number: number})) {
				numbers = append(numbers, task.Number)
			}
			return numbers
		}
		for search, want := range map[string][]int{"LOGIN": {1}, "%": {2}, "_": {2}, "!": {2}, `\`: {2}, "' OR ''='": nil, "log\x00in": {1}} {
			equal(t, search, find(search, 0), want)
		}
		equal(t, "a number", find("#1", 1), []int{1})
	})
}

func TestActivityLists(t *testing.T) {
	onBothDatabases(t, func(t *testing.T, f *fixture) {
		run := f.queueRun(f.taskID)
		equal(t, "the next run", must(f.NextRuns(f.ctx, 5))[0].ID, run.ID)

		write := must(f.ClaimWrite(f.ctx, f.taskID, leaseTerm))
		write.Problem = "the conversation is locked"
		check(f.Settle(f.ctx, write))
		equal(t, "stuck writes", must(f.StuckWrites(f.ctx, 5)), []StuckWrite{{f.taskID, write.Kind, write.Problem, true, dawn}})

		q, now := db.Of(f.Store), millis(dawn)
		task := must(q.TasksWithGivenUpWrites(f.ctx))[0]
		equal(t, "given up since", task.Since, now)
		search := db.TroubledWritesToSearchParams{TaskID: f.taskID, BeforeAt: now + 1, Most: 5}
		equal(t, "troubled writes", len(must(q.TroubledWritesToSearch(f.ctx, search))), 1)
		f.update(func(tx *Tx) error {
			return db.Of(tx).RetryWritesOfBoard(f.ctx, db.RetryWritesOfBoardParams{BoardID: task.BoardID, Now: now})
		})
		write = must(f.ClaimWrite(f.ctx, f.taskID, leaseTerm))
		check(f.Settle(f.ctx, write))
		equal(t, "given up once it is sent", len(must(q.GivenUpWritesOfTask(f.ctx, f.taskID))), 0)

		for _, quietSince := range []int64{0, now, 0} {
			f.update(func(tx *Tx) error {
				return db.Of(tx).CountRefusedDeliveries(f.ctx, db.CountRefusedDeliveriesParams{Reason: "why", Times: 2, Now: now, QuietSince: quietSince})
			})
		}
		equal(t, "refusals since the quiet time", must(q.RefusedDeliveries(f.ctx, 0))[0].Times, 4)

		for guid, taskID := range map[string]string{"a": f.taskID, "b": "", "c": f.taskID} {
			f.update(func(tx *Tx) error { return tx.AddDelivery(f.ctx, Delivery{GUID: guid, TaskID: taskID}) })
		}
		equal(t, "deliveries to search", len(must(q.DeliveriesToSearch(f.ctx, db.DeliveriesToSearchParams{BeforeAt: now + 1, Most: 5}))), 3)
		guids := func(taskID string, before Position) (all string) {
			for _, delivery := range must(f.DeliveryLog(f.ctx, taskID, before, 5)) {
				all += delivery.GUID
			}
			return all
		}
		equal(t, "deliveries", guids("", Position{}), "cba")
		equal(t, "older ones", guids("", Position{dawn, "c"}), "ba")
		equal(t, "the task's older ones", guids(f.taskID, Position{dawn, "c"}), "a")
	})
}

func readWaitingPages(ctx context.Context, r reader, boardID string) {
	for _, scope := range []string{"", boardID} {
		must(r.QuestionsAfter(ctx, QuestionFilter{AllBoards: scope == "", BoardIDs: []string{scope}, Statuses: []resume.QuestionStatus{resume.Pending}}, "", 21))
		must(r.InboxSize(ctx, scope, 1000))
	}
	must(r.ColumnTasks(ctx, ColumnQuery{BoardID: boardID, Column: resume.NeedInput, Most: 16}))
	must(r.ColumnTasks(ctx, ColumnQuery{BoardID: boardID, Column: resume.NeedInput, Most: 16, Before: Position{instant(1), "seed1000100"}}))
	must(r.ColumnSize(ctx, boardID, resume.NeedInput, 1000))
}

// planChecker fails a test for a query that SQLite would answer by sorting by reading a whole
// table, or by stepping over all that share a time.
type planChecker struct {
	db.DBTX
	t *testing.T
}

func (p planChecker) inspect(ctx context.Context, query string, args []any) {
	rows, err := p.DBTX.QueryContext(ctx, "EXPLAIN QUERY PLAN "+query, args...)
	check(err)
	defer rows.Close()
	for rows.Next() {
		var step string
		check(rows.Scan(new(int), new(int), new(int), &step))
		if strings.Contains(step, "TEMP B-TREE") || step == "SCAN tasks" || step == "SCAN questions" || strings.Contains(step, "updated_at<") {
			p.t.Errorf("%s in %s", step, query)
		}
	}
	check(rows.Err())
}

func (p planChecker) QueryContext(ctx context.Context, query string, args ...any) (*sql.Rows, error) {
	p.inspect(ctx, query, args)
	return p.DBTX.QueryContext(ctx, query, args...)
}

func (p planChecker) QueryRowContext(ctx context.Context, query string, args ...any) *sql.Row {
	p.inspect(ctx, query, args)
	return p.DBTX.QueryRowContext(ctx, query, args...)
}

func TestWaitingPagesWalkAnIndex(t *testing.T) {
	f := newFixture(t, "")
	readWaitingPages(f.ctx, reader{q: f.queriesOn(planChecker{f.readDB, t})}, f.boardID)
}

// BenchmarkWaitingPages reads the lists and counts of the inbox and of a board's column.
func BenchmarkWaitingPages(b *testing.B) {
	for _, database := range []string{"sqlite", "postgres"} {
		for _, waiting := range []int{10_000, 100_000} {
			b.Run(fmt.Sprintf("%s/%d", database, waiting), func(b *testing.B) {
				ctx, opts := b.Context(), Options{DataDir: b.TempDir()}
				if database == "postgres" {
					opts.URL = testenv.Postgres(b)
				}
				s := must(Open(ctx, opts))
				defer s.Close()
				var boardID string
				check(s.Update(ctx, func(tx *Tx) (err error) { boardID, err = tx.SeeRepo(ctx, appRepo, bigID); return err }))
				seedWaiting(ctx, s, boardID, waiting)
				if s.postgres() {
					must(s.writeDB.ExecContext(ctx, "ANALYZE")) // as autovacuum would
				}
				for b.Loop() {
					readWaitingPages(ctx, s.reader, boardID)
				}
			})
		}
	}
}
