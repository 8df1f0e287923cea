package store

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"sync"
	"testing"

	"github.com/google/go-cmp/cmp"
)

func restoreBackup(t *testing.T, from *install) *install {
	t.Helper()
	file := filepath.Join(t.TempDir(), "my backup?#%.db")
	if err := from.Backup(t.Context(), file); err != nil {
		t.Fatal(err)
	}
	if info, err := os.Stat(file); err != nil || info.Mode().Perm() != 0o600 {
		t.Fatalf("the backup is %v, %v; want mode 0600", info, err)
	}
	if entries, _ := os.ReadDir(filepath.Dir(file)); len(entries) != 1 {
		t.Errorf("the backup left %v", entries)
	}
	dir := t.TempDir()
	if err := os.Rename(file, SQLitePath(dir)); err != nil {
		t.Fatal(err)
	}
	return openInstall(t, dir, "")
}

func TestBackupRestoresEveryRow(t *testing.T) {
	onBothInstalls(t, func(t *testing.T, in *install) {
		in.fill()
		if diff := cmp.Diff(in.contents(), restoreBackup(t, in).contents()); diff != "" {
			t.Errorf("the restored database differs:\n%s", diff)
		}
	})
}

func TestBackupIsOfOneMoment(t *testing.T) {
	onBothInstalls(t, func(t *testing.T, in *install) {
		in.fill()
		// Each commit adds to two tables that are copied at different times.
		ctx, stop := context.WithCancel(t.Context())
		var writer sync.WaitGroup
		writer.Go(func() {
			for ctx.Err() == nil {
				id := NewID()
				err := in.Update(t.Context(), func(tx *Tx) error {
					return errors.Join(tx.AddDelivery(t.Context(), Delivery{GUID: id, Event: "pair"}), tx.SetValue(t.Context(), id, "pair"))
				})
				if err != nil {
					t.Errorf("writing during a backup: %v", err)
					return
				}
			}
		})
		defer writer.Wait()
		defer stop()
		restored := restoreBackup(t, in)
		first, second := restored.rows(`SELECT guid FROM deliveries WHERE event = 'pair'`), restored.rows(`SELECT name FROM server_values WHERE value = 'pair'`)
		if !cmp.Equal(first, second) {
			t.Errorf("the backup has %d first halves of commits and %d second halves", len(first), len(second))
		}
	})
}

func TestBackupReplacesNothingAndLeavesNoHalf(t *testing.T) {
	in, dir := openInstall(t, t.TempDir(), ""), t.TempDir()
	file := filepath.Join(dir, "old")
	if err := os.WriteFile(file, []byte("old"), 0o600); err != nil {
		t.Fatal(err)
	}
	if err := in.Backup(t.Context(), file); !errors.Is(err, fs.ErrExist) {
		t.Errorf("backing up over a file gave %v", err)
	}
	cancelled, cancel := context.WithCancel(t.Context())
	cancel()
	if err := in.Backup(cancelled, filepath.Join(dir, "new")); err == nil {
		t.Error("a cancelled backup succeeded")
	}
	data, _ := os.ReadFile(file)
	if entries, _ := os.ReadDir(dir); len(entries) != 1 || string(data) != "old" {
		t.Errorf("the folder has %v, and the old file %q", entries, data)
	}
}
