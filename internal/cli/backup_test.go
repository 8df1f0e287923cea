package cli_test

import (
	"encoding/json"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/reprise-bot/reprise/internal/cli"
	"github.com/reprise-bot/reprise/internal/doctor"
	"github.com/reprise-bot/reprise/internal/testenv"
)

// operator returns a function that runs bot on one install, and wants an exit
// code and a text in its output. That function returns standard output.
func operator(t *testing.T, dataDir string, settings ...string) func(code int, text string, args ...string) string {
	environ := append([]string{"HOME=" + t.TempDir(), "REPRISE_DATA_DIR=" + dataDir, "REPRISE_LISTEN=127.0.0.1:1", "REPRISE_RUNNER_SANDBOX=off"}, settings...)
	return func(code int, text string, args ...string) string {
		t.Helper()
		var stdout, stderr strings.Builder
		got := cli.Main(t.Context(), args, strings.NewReader(""), &stdout, &stderr, environ)
		if output := stdout.String() + stderr.String(); got != code || !strings.Contains(output, text) {
			t.Fatalf("bot %v exited with %d; want %d and %q in:\n%s", args, got, code, text, output)
		}
		return stdout.String()
	}
}

func TestBackupAndMigrateKeepAWaitingTask(t *testing.T) {
	restored := t.TempDir()
	file := filepath.Join(restored, "reprise.db")
	bot := operator(t, t.TempDir())
	bot(1, "looking for the database", "backup", file)
	bot(0, "", "board", "create", "work")
	bot(0, "WRK-1", "add", "Add login", "--board", "work")
	bot(0, "", "block", "WRK-1", "JWT or sessions?")
	want := bot(0, "need_input", "show", "WRK-1", "--json")

	bot(2, "cannot use --server", "backup", file, "--server", "http://127.0.0.1:1")
	bot(0, "Backed up", "backup", file)
	bot(1, "already exists", "backup", file)
	bot = operator(t, restored)
	bot(0, want, "show", "WRK-1", "--json")

	bot(2, "postgres://USER", "migrate-db", "mysql://127.0.0.1:1/db")
	url := testenv.Postgres(t)
	operator(t, restored, "REPRISE_DATABASE_URL=postgres://127.0.0.1:1/other")(1, "out of date", "migrate-db", url)
	bot(0, "Everything is copied", "migrate-db", url)
	bot(1, "not empty", "migrate-db", url)
	bot = operator(t, t.TempDir(), "REPRISE_DATABASE_URL="+url)
	bot(0, want, "show", "WRK-1", "--json")
	bot(0, "WRK-2", "add", "Add logout", "--board", "work")
}

func TestDoctorExitsWithOneOnlyForAFault(t *testing.T) {
	mine := []string{"REPRISE_AGENTS_MINE_START=/bin/sh", "REPRISE_DEFAULT_AGENT=mine"}
	t.Chdir(t.TempDir())
	operator(t, t.TempDir(), mine...)(0, "no GitHub App", "doctor")
	for check, settings := range map[string][]string{
		"settings": {"REPRISE_ROLE=boss"},
		"database": {"REPRISE_DATABASE_URL=postgres://u:hunter2@127.0.0.1:1/db"},
		"app key":  {"REPRISE_GITHUB_APP_ID=1", "REPRISE_GITHUB_PRIVATE_KEY_FILE=missing.pem", "REPRISE_GITHUB_API_URL=http://127.0.0.1:1/"},
	} {
		output := operator(t, t.TempDir(), slices.Concat(mine, settings)...)(1, "has faults", "doctor", "--json")
		var findings []doctor.Finding
		if err := json.Unmarshal([]byte(output), &findings); err != nil {
			t.Fatal(err)
		}
		found := slices.ContainsFunc(findings, func(f doctor.Finding) bool { return f.Check == check && f.Status == doctor.Fault })
		if !found || strings.Contains(output, "hunter2") {
			t.Errorf("want a fault in %s, and no password, in:\n%s", check, output)
		}
	}
}
