package store

import (
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/reprise-bot/reprise/internal/testenv"
)

func TestCopyToPostgresMovesEveryRow(t *testing.T) {
	url, source := testenv.Postgres(t), openInstall(t, t.TempDir(), "")
	source.fill()
	want := source.contents()
	source.Close()
	target := openInstall(t, "", url)
	if err := target.Check(t.Context()); err != nil { // as bot doctor would
		t.Fatal(err)
	}

	copied, err := CopyToPostgres(t.Context(), source.dir, url)
	if err != nil {
		t.Fatal(err)
	}
	if !slices.Contains(copied, Copied{Table: "run_logs", Rows: 901}) || len(copied) != len(want) {
		t.Errorf("copied %v", copied)
	}
	if diff := cmp.Diff(want, target.contents()); diff != "" {
		t.Errorf("the target differs:\n%s", diff)
	}
	if diff := cmp.Diff(want, openInstall(t, source.dir, "").contents()); diff != "" {
		t.Errorf("the source changed:\n%s", diff)
	}
}

func TestCopiedWorkGetsJobsOfItsOwn(t *testing.T) {
	url, source := testenv.Postgres(t), openInstall(t, t.TempDir(), "")
	source.fill()
	source.addTask("second", "in_progress", "queued", 1)
	// In the target, the first run's new job will be the third, after those of the event and the write.
	source.exec(`UPDATE runs SET job_id = 3, due_at = 5 WHERE id = 'second'`)
	source.Close()
	if _, err := CopyToPostgres(t.Context(), source.dir, url); err != nil {
		t.Fatal(err)
	}
	target := openInstall(t, "", url)
	target.advance(time.Minute)
	if err := target.Rearm(t.Context()); err != nil {
		t.Fatal(err)
	}
	want := []string{`"apply_events" "queued"`, `"run" "queued"`, `"run" "second"`, `"send_writes" "waiting"`}
	if diff := cmp.Diff(want, target.rows(`SELECT kind, COALESCE(args->>'run_id', args->>'task_id') FROM river_job`)); diff != "" {
		t.Errorf("jobs:\n%s", diff)
	}
}

func TestCopyToPostgresRefuses(t *testing.T) {
	url, source := testenv.Postgres(t), openInstall(t, t.TempDir(), "")
	source.fill()
	target := openInstall(t, "", url)
	refused := func(dir, reason string) {
		t.Helper()
		before := target.contents()
		if _, err := CopyToPostgres(t.Context(), dir, url); err == nil || !strings.Contains(err.Error(), reason) {
			t.Errorf("got %v; want %q", err, reason)
		}
		if diff := cmp.Diff(before, target.contents()); diff != "" {
			t.Errorf("the target changed:\n%s", diff)
		}
	}
	empty := t.TempDir()
	refused(empty, "looking for the SQLite database")
	if entries, _ := os.ReadDir(empty); len(entries) > 0 {
		t.Errorf("an empty folder got %v", entries)
	}
	refused(source.dir, "stop bot serve first")

	source.exec(`UPDATE writes SET n = 'not a number'`)
	source.Close()
	refused(source.dir, "copying table writes")

	target.exec(`INSERT INTO server_values VALUES ('theirs', '')`)
	refused(source.dir, "not empty")
}
