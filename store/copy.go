package store

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"os"
	"slices"
)

// Copied says how many rows of a table were copied.
type Copied struct {
	Table string
	Rows  int64
}

// CopyToPostgres copies a data folder's SQLite database into an empty PostgreSQL
// one, whole or not at all. It refuses a SQLite database that is in use, and
// leaves its data as it was.
func CopyToPostgres(ctx context.Context, dataDir, databaseURL string) (copied []Copied, err error) {
	if databaseURL == "" {
		return nil, errors.New("no PostgreSQL database is named")
	}
	path := SQLitePath(dataDir)
	if _, err := os.Stat(path); err != nil {
		return nil, fmt.Errorf("looking for the SQLite database: %w", err)
	}
	source, err := openAlone(ctx, path, "_journal_mode=WAL")
	if sqliteBusy(err) {
		return nil, fmt.Errorf("%s is in use: stop bot serve first", path)
	}
	if err != nil {
		return nil, fmt.Errorf("opening %s: %w", path, err)
	}
	defer func() { err = errors.Join(err, source.Close()) }()
	target, err := Open(ctx, Options{URL: databaseURL})
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, target.Close()) }()
	return copyDatabase(ctx, source, target)
}

// copyDatabase copies one snapshot in one transaction. Both databases have the
// same schema, and at least one is SQLite. Jobs stay behind, since
// [Store.Rearm] gives all waiting work new ones.
func copyDatabase(ctx context.Context, source, target *Store) ([]Copied, error) {
	from, err := source.beginCopy(ctx, source.readDB, &sql.TxOptions{Isolation: sql.LevelRepeatableRead, ReadOnly: true})
	if err != nil {
		return nil, err
	}
	defer func() { _ = from.Rollback() }()
	to, err := target.beginCopy(ctx, target.writeDB, nil)
	if err != nil {
		return nil, err
	}
	defer func() { _ = to.Rollback() }() // does nothing after a commit

	sqlite := to
	if target.postgres() {
		sqlite = from
	}
	tables, err := tablesOf(ctx, sqlite.Tx)
	if err != nil {
		return nil, fmt.Errorf("listing the tables: %w", err)
	}
	for _, table := range tables {
		if err := to.claimEmpty(ctx, table); err != nil {
			return nil, err
		}
	}
	var copied []Copied
	for _, table := range tables {
		rows, err := copyTable(ctx, from, to, table)
		if err != nil {
			return nil, fmt.Errorf("copying table %s: %w", table, err)
		}
		copied = append(copied, Copied{Table: table, Rows: rows})
	}
	// The target numbers its jobs afresh, so an old id would come to name another run's.
	if err := target.queriesOn(to).ForgetRunJobs(ctx); err != nil {
		return nil, err
	}
	if err := to.Commit(); err != nil {
		return nil, fmt.Errorf("committing the copy: %w", err)
	}
	return copied, nil
}

// copyTx is one side of a copy.
type copyTx struct {
	*sql.Tx
	postgres bool
}

func (s *Store) beginCopy(ctx context.Context, pool *sql.DB, opts *sql.TxOptions) (copyTx, error) {
	tx, err := pool.BeginTx(ctx, opts)
	if err != nil {
		return copyTx{}, fmt.Errorf("beginning the copy: %w", err)
	}
	if s.postgres() {
		// Each side stands idle while the other works.
		if _, err := tx.ExecContext(ctx, "SET LOCAL idle_in_transaction_session_timeout = 0"); err != nil {
			return copyTx{}, errors.Join(err, tx.Rollback())
		}
	}
	return copyTx{Tx: tx, postgres: s.postgres()}, nil
}

// claimEmpty makes sure that a table has no rows, and gets none from others.
func (tx copyTx) claimEmpty(ctx context.Context, table string) error {
	if tx.postgres {
		if _, err := tx.ExecContext(ctx, "LOCK TABLE "+quoted(table)+" IN EXCLUSIVE MODE"); err != nil {
			return fmt.Errorf("locking table %s: %w", table, err)
		}
	}
	rows, err := tx.count(ctx, table)
	if err == nil && rows > 0 {
		return fmt.Errorf("the target database is not empty (table %s has rows): create a new one", table)
	}
	return err
}

func (tx copyTx) count(ctx context.Context, table string) (rows int64, err error) {
	err = tx.QueryRowContext(ctx, "SELECT COUNT(*) FROM "+quoted(table)).Scan(&rows)
	return rows, err
}

// tablesOf lists our tables in a SQLite database, each after those it refers to.
func tablesOf(ctx context.Context, tx *sql.Tx) ([]string, error) {
	rows, err := tx.QueryContext(ctx, `
		SELECT t.name, COALESCE(k."table", '') FROM sqlite_schema t LEFT JOIN pragma_foreign_key_list(t.name) k
		WHERE t.type = 'table' AND t.name NOT GLOB 'sqlite_*' AND t.name NOT GLOB 'river_*' AND t.name NOT GLOB 'goose_*'
		ORDER BY t.name`)
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	var names []string
	parents := map[string][]string{}
	for rows.Next() {
		var name, parent string
		if err := rows.Scan(&name, &parent); err != nil {
			return nil, err
		}
		names, parents[name] = append(names, name), append(parents[name], parent)
	}
	var (
		ordered []string
		add     func(table string)
	)
	add = func(table string) {
		first, unseen := parents[table]
		if !unseen {
			return
		}
		delete(parents, table)
		for _, parent := range first {
			add(parent)
		}
		ordered = append(ordered, table)
	}
	for _, name := range slices.Compact(names) {
		add(name)
	}
	return ordered, rows.Err()
}
