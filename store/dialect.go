package store

import (
	"context"
	"database/sql"
	"net/url"
	"path/filepath"
	"regexp"
	"sync"

	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/jackc/pgx/v5/stdlib"
	_ "github.com/mattn/go-sqlite3" // registers the driver
	"github.com/riverqueue/river/riverdriver/riverdatabasesql"
	"github.com/riverqueue/river/riverdriver/riversqlite"

	"github.com/reprise-bot/reprise/internal/db"
)

const (
	sqliteFile = "reprise.db"

	// The busy time-out is long because a CLI command may share the file with a server.
	sqliteCommon = "_busy_timeout=15000&_foreign_keys=on&_stmt_cache_size=256"
	sqliteWriter = sqliteCommon + "&_journal_mode=WAL&_synchronous=FULL&_txlock=immediate"
	sqliteReader = sqliteCommon + "&_query_only=true"

	// Commits rewrite the same index pages, so with a log of 32 MB in place of 4
	// far fewer are copied to the file. The driver has no option for this, and a
	// connection that replaces the first is merely slower.
	sqliteCheckpoints = "PRAGMA wal_autocheckpoint = 8000"

	sqliteReaders       = 4
	postgresConnections = 16
	postgresWriters     = 12 // the other connections are left for renewals and reads
)

func (s *Store) connect(ctx context.Context, opts Options) error {
	if opts.URL != "" {
		return s.connectPostgres(ctx, opts.URL)
	}
	path, err := filepath.Abs(SQLitePath(opts.DataDir))
	if err != nil {
		return err
	}
	// SQLite has one writer at a time. Queueing for one connection is faster and
	// fairer than contending for its lock.
	if s.writeDB, err = openSQLite(path, sqliteWriter, 1); err != nil {
		return err
	}
	if s.readDB, err = openSQLite(path, sqliteReader, sqliteReaders); err != nil {
		return err
	}
	s.writers = make(chan struct{}, 1)
	s.health.dir = filepath.Dir(path)
	s.wake = newWakeListener()
	s.driver = wakingDriver{Driver: riversqlite.New(s.writeDB), listener: s.wake}
	_, err = s.writeDB.ExecContext(ctx, sqliteCheckpoints)
	return err
}

func openSQLite(path, options string, connections int) (*sql.DB, error) {
	if err := sqliteAvailable(); err != nil {
		return nil, err
	}
	pool, err := sql.Open("sqlite3", (&url.URL{Scheme: "file", Path: path, RawQuery: options}).String())
	if err != nil {
		return nil, err
	}
	pool.SetMaxOpenConns(connections)
	pool.SetMaxIdleConns(connections)
	return pool, nil
}

func (s *Store) connectPostgres(ctx context.Context, databaseURL string) error {
	config, err := pgxpool.ParseConfig(databaseURL)
	if err != nil {
		return err
	}
	// A frozen node must not keep a task locked while another takes over its run.
	config.ConnConfig.RuntimeParams["idle_in_transaction_session_timeout"] = "10s"
	if s.listeners, err = pgxpool.NewWithConfig(ctx, config); err != nil {
		return err
	}
	s.writeDB = stdlib.OpenDB(*config.ConnConfig)
	s.writeDB.SetMaxOpenConns(postgresConnections)
	s.writeDB.SetMaxIdleConns(postgresConnections)
	s.readDB, s.writers = s.writeDB, make(chan struct{}, postgresWriters)
	s.driver = riverdatabasesql.NewWithPgxListener(s.writeDB, s.listeners)
	return s.writeDB.PingContext(ctx)
}

func (s *Store) postgres() bool { return s.listeners != nil }

// forStatements returns the context for statements that are brief, or that their transaction's
// context bounds. The SQLite driver starts a goroutine for each statement whose context can end.
func (s *Store) forStatements(ctx context.Context) context.Context {
	if s.postgres() {
		return ctx
	}
	return context.WithoutCancel(ctx)
}

func (s *Store) queriesOn(conn db.DBTX) *db.Queries {
	if s.postgres() {
		return db.New(cleaned{conn})
	}
	return db.New(cleaned{numbered{conn}})
}

// cleaned makes every string parameter [storable], so that no input is an error
// on one database and data on the other.
type cleaned struct{ db.DBTX }

func clean(args []any) []any {
	for i, arg := range args {
		if s, ok := arg.(string); ok {
			args[i] = storable(s)
		}
	}
	return args
}

func (c cleaned) ExecContext(ctx context.Context, query string, args ...any) (sql.Result, error) {
	return c.DBTX.ExecContext(ctx, query, clean(args)...)
}

func (c cleaned) QueryContext(ctx context.Context, query string, args ...any) (*sql.Rows, error) {
	return c.DBTX.QueryContext(ctx, query, clean(args)...)
}

func (c cleaned) QueryRowContext(ctx context.Context, query string, args ...any) *sql.Row {
	return c.DBTX.QueryRowContext(ctx, query, clean(args)...)
}

// numbered rewrites $N as ?N for SQLite, which otherwise numbers parameters by
// first appearance: "SET a = $2 WHERE id = $1" would silently change nothing.
// No query may have $N inside a string literal.
type numbered struct{ conn db.DBTX }

var (
	dollarParameter = regexp.MustCompile(`\$(\d+)`)
	rewritten       sync.Map // the queries are a fixed set
)

func renumber(query string) string {
	if known, ok := rewritten.Load(query); ok {
		return known.(string)
	}
	result := dollarParameter.ReplaceAllString(query, "?$1")
	rewritten.Store(query, result)
	return result
}

func (n numbered) ExecContext(ctx context.Context, query string, args ...any) (sql.Result, error) {
	return n.conn.ExecContext(ctx, renumber(query), args...)
}

func (n numbered) PrepareContext(ctx context.Context, query string) (*sql.Stmt, error) {
	return n.conn.PrepareContext(ctx, renumber(query))
}

func (n numbered) QueryContext(ctx context.Context, query string, args ...any) (*sql.Rows, error) {
	return n.conn.QueryContext(ctx, renumber(query), args...)
}

func (n numbered) QueryRowContext(ctx context.Context, query string, args ...any) *sql.Row {
	return n.conn.QueryRowContext(ctx, renumber(query), args...)
}
