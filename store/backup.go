package store

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/riverqueue/river/riverdriver/riversqlite"
)

// SQLitePath returns where a data folder keeps its database.
func SQLitePath(dataDir string) string { return filepath.Join(dataDir, sqliteFile) }

// Backup writes the database, as it stands at one moment, to a new file that
// only its owner can read. Servers may go on working meanwhile. Whichever
// database this is, the file is a SQLite one: put it at [SQLitePath] to restore it.
func (s *Store) Backup(ctx context.Context, file string) error {
	if err := s.backup(ctx, file); err != nil {
		return fmt.Errorf("backing up to %s: %w", file, err)
	}
	return nil
}

func (s *Store) backup(ctx context.Context, file string) error {
	if _, err := os.Lstat(file); err == nil {
		return fs.ErrExist
	}
	// The backup gets its name only when it is whole.
	partial, err := os.CreateTemp(filepath.Dir(file), ".reprise-backup-*")
	if err != nil {
		return err
	}
	defer os.Remove(partial.Name())
	if err := partial.Close(); err != nil {
		return err
	}
	if err := s.copyToFile(ctx, partial.Name()); err != nil {
		return err
	}
	return renameToNew(partial.Name(), file)
}

func (s *Store) copyToFile(ctx context.Context, file string) (err error) {
	target, err := openAlone(ctx, file, "_journal_mode=MEMORY")
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, target.Close()) }()
	_, err = copyDatabase(ctx, s, target)
	return err
}

// openAlone opens a SQLite file for copying, and brings its schema up to date.
// It fails at once if anything else has the file open, and nothing else can
// open it until it is closed.
func openAlone(ctx context.Context, file, journal string) (*Store, error) {
	path, err := filepath.Abs(file)
	if err != nil {
		return nil, err
	}
	pool, err := openSQLite(path, journal+"&_locking_mode=EXCLUSIVE&_txlock=exclusive&_busy_timeout=0&_foreign_keys=on&_synchronous=FULL", 1)
	if err != nil {
		return nil, err
	}
	s := &Store{writeDB: pool, readDB: pool, driver: riversqlite.New(pool)}
	var lock *sql.Tx
	if lock, err = pool.BeginTx(ctx, nil); err == nil {
		err = lock.Commit()
	}
	if err == nil {
		err = s.migrate(ctx)
	}
	if err != nil {
		return nil, errors.Join(err, s.Close())
	}
	return s, nil
}

// renameToNew is a durable rename that replaces nothing. It claims the name with
// an empty file, since the disks that hold backups often have no hard links.
func renameToNew(from, to string) error {
	claim, err := os.OpenFile(to, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	if err := errors.Join(claim.Close(), os.Rename(from, to)); err != nil {
		return err
	}
	dir, err := os.Open(filepath.Dir(to))
	if err != nil {
		return err
	}
	return errors.Join(dir.Sync(), dir.Close())
}
