package testenv

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

func query(url, sql string) (string, error) {
	out, err := exec.Command(filepath.Join(postgresBin(), "psql"), "-XAtq", "-c", sql, url).CombinedOutput()
	return strings.TrimSpace(string(out)), err
}

func TestPostgresDatabasesAreSeparate(t *testing.T) {
	for _, url := range []string{Postgres(t), Postgres(t)} {
		if out, err := query(url, "create table notes (body text)"); err != nil {
			t.Fatalf("%v: %s", err, out)
		}
	}
}

func TestClusterKeepsDataAcrossRestart(t *testing.T) {
	cluster := PostgresCluster(t)
	url := cluster.Database(t)
	if out, err := query(url, "create table notes as select 'kept' as body"); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	cluster.Stop(t)
	if _, err := query(url, "select 1"); err == nil {
		t.Error("a stopped server answered")
	}
	cluster.Start(t)
	if out, _ := query(url, "select body from notes"); out != "kept" {
		t.Errorf("after the restart: %s", out)
	}

	// The test binary's death does no more than this.
	_ = cluster.lifeline.Close()
	_ = cluster.janitor.Wait()
	if _, err := query(url, "select 1"); err == nil {
		t.Error("the server outlived its lifeline")
	}
	if _, err := os.Stat(cluster.dir); err == nil {
		t.Error("the folder outlived its lifeline")
	}
}
