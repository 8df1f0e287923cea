package store

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/reprise-bot/reprise/internal/testenv"
)

func TestCheckFailsWhileSQLiteIsFull(t *testing.T) {
	in := openInstall(t, t.TempDir(), "")
	in.exec(`VACUUM`)
	in.exec(`PRAGMA max_page_count = 1`) // its present size
	if err := in.Check(t.Context()); err == nil || !strings.Contains(err.Error(), "full") {
		t.Errorf("a full database gave %v", err)
	}
	in.exec(`PRAGMA max_page_count = 1000000`)
	if in.Check(t.Context()) == nil {
		t.Error("it wrote again at once")
	}
	in.advance(probeInterval)
	if err := in.Check(t.Context()); err != nil {
		t.Errorf("with room again: %v", err)
	}
	in.expectRows(`SELECT name FROM server_values`)
}

// The test runs itself again, with a small disk that only it can see.
func TestCheckFailsWhileTheDiskIsFull(t *testing.T) {
	const variable, size = "REPRISE_TEST_SMALL_DISK", 16 << 20
	dir := os.Getenv(variable)
	if dir == "" {
		bwrap, dir := testenv.Program(t, "bwrap"), t.TempDir()
		within := []string{"--dev-bind", "/", "/", "--size", strconv.Itoa(size), "--tmpfs", dir, "--setenv", variable, dir}
		if out, err := exec.CommandContext(t.Context(), bwrap, append(within, "true")...).CombinedOutput(); err != nil {
			testenv.Missing(t, "bubblewrap cannot make a small disk: %s", out)
		}
		if out, err := exec.CommandContext(t.Context(), bwrap, append(within, os.Args[0], "-test.run=^"+t.Name()+"$")...).CombinedOutput(); err != nil {
			t.Errorf("%v\n%s", err, out)
		}
		return
	}
	in, filler := openInstall(t, dir, ""), filepath.Join(dir, "filler")
	in.exec(`PRAGMA wal_checkpoint(RESTART)`) // so that the log has room to reuse
	if os.WriteFile(filler, make([]byte, size), 0o600) == nil {
		t.Fatal("the disk did not fill")
	}
	if in.Check(t.Context()) == nil {
		t.Error("a full disk passed")
	}
	in.advance(probeInterval)
	if err := errors.Join(os.Remove(filler), in.Check(t.Context())); err != nil {
		t.Errorf("with room again: %v", err)
	}
}

func TestCheckFailsWhilePostgresIsDown(t *testing.T) {
	cluster := testenv.PostgresCluster(t)
	in := openInstall(t, "", cluster.Database(t))
	check := func() error {
		in.advance(probeInterval)
		return in.Check(t.Context())
	}
	if err := check(); err != nil {
		t.Fatal(err)
	}
	cluster.Stop(t)
	if check() == nil {
		t.Error("a stopped server passed")
	}
	cluster.Start(t)
	// Each connection from before the stop may fail once.
	err := check()
	for i := 0; err != nil && i < postgresConnections; i++ {
		err = check()
	}
	if err != nil {
		t.Errorf("after a restart: %v", err)
	}
}

func TestBacklogCountsAndAges(t *testing.T) {
	onBothInstalls(t, func(t *testing.T, in *install) {
		expect := func(want Backlog) {
			t.Helper()
			got, err := in.Backlog(t.Context())
			if diff := cmp.Diff(want, got); err != nil || diff != "" {
				t.Errorf("%v\n%s", err, diff)
			}
		}
		expect(Backlog{})
		in.fill()
		in.advance(time.Minute)
		in.addTask("later", "in_progress", "queued", 1)
		in.addTask("running", "in_progress", "running", 1)
		in.exec(`UPDATE runs SET lease_until = 1 WHERE id = 'running'`)
		in.exec(`UPDATE writes SET failures = 2`)
		expect(Backlog{Events: Line{1, time.Minute}, Writes: Line{1, time.Minute}, Runs: Line{2, time.Minute}, FailingWrites: 1, Running: 1})
	})
}
