// Package store keeps Reprise's data and jobs, in SQLite or PostgreSQL.
//
// Reads are methods of [Store] and of [Tx]; changes are methods of Tx. A
// transaction that changes a task locks it first, which orders everything that
// happens to that task on every node.
package store

//go:generate sqlc generate

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"log/slog"
	"path/filepath"
	"sync"
	"time"

	"github.com/gofrs/flock"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/riverqueue/river"
	"github.com/riverqueue/river/riverdriver"

	"github.com/reprise-bot/reprise/internal/db"
	"github.com/reprise-bot/reprise/internal/retry"
	"github.com/reprise-bot/reprise/resume"
)

// Errors that callers tell apart.
var (
	ErrNotFound = errors.New("not found")
	ErrExists   = errors.New("already exists")
)

// Options say which database to open.
type Options struct {
	URL      string          // postgres://…, or empty for SQLite
	DataDir  string          // holds the SQLite file
	Defaults resume.Settings // what a board has until it is given its own
	Log      *slog.Logger
	Now      func() time.Time // default time.Now

	// ByName, if set, gives a board settings that lie between the defaults and its own.
	ByName func(boardName string) resume.Overrides
}

// Store is an open database. It is safe for concurrent use.
type Store struct {
	reader
	log *slog.Logger

	writeDB   *sql.DB // one connection on SQLite
	readDB    *sql.DB
	listeners *pgxpool.Pool // nil on SQLite
	driver    riverdriver.Driver[*sql.Tx]
	jobs      *river.Client[*sql.Tx] // inserts only; Work makes another
	wake      *wakeListener          // nil on PostgreSQL

	watchers watchers
	writers  chan struct{} // a place for each transaction that is not urgent
	batches  batcher
	urgent   batcher // used on SQLite alone
	health   health
}

// reader has the queries that work both inside and outside a transaction.
type reader struct {
	handle
	q        *db.Queries
	defaults resume.Settings
	byName   func(string) resume.Overrides
	now      func() time.Time
}

// handle lets internal packages run queries that have no method here: see [db.Of].
type handle = db.Handle

func (r reader) with(q *db.Queries) reader {
	r.handle, r.q = db.NewHandle(q), q
	return r
}

// Open connects to the database and brings its schema up to date. A database
// from a newer release is refused untouched.
func Open(ctx context.Context, opts Options) (*Store, error) {
	s := &Store{reader: reader{defaults: opts.Defaults, byName: opts.ByName, now: opts.Now}, log: opts.Log}
	s.batches = batcher{store: s, update: s.Update, timeout: batchTimeout}
	s.urgent = batcher{store: s, update: s.transact, timeout: urgentTimeout}
	if s.now == nil {
		s.now = time.Now
	}
	if s.log == nil {
		s.log = slog.New(slog.DiscardHandler)
	}
	if opts.URL == "" {
		// Two first commands at once must not both make the tables.
		turn := flock.New(filepath.Join(opts.DataDir, "migrate.lock"))
		if _, err := turn.TryLockContext(ctx, 10*time.Millisecond); err != nil {
			return nil, fmt.Errorf("opening the database: %w", err)
		}
		defer turn.Close()
	}
	err := s.connect(ctx, opts)
	if err == nil {
		err = s.migrate(ctx)
	}
	if err == nil {
		s.jobs, err = river.NewClient(s.driver, &river.Config{Logger: s.log, FetchCooldown: fetchCooldown})
	}
	if err != nil {
		return nil, errors.Join(fmt.Errorf("opening the database: %w", err), s.Close())
	}
	s.reader = s.with(s.queriesOn(s.readDB))
	return s, nil
}

// Close releases the database. Work must have returned.
func (s *Store) Close() error {
	s.watchers.close()
	if s.listeners != nil {
		s.listeners.Close()
	}
	var errs []error
	for _, pool := range []*sql.DB{s.readDB, s.writeDB} {
		if pool != nil {
			errs = append(errs, pool.Close())
		}
	}
	return errors.Join(errs...)
}

// Tx is a transaction. It must not outlive the function that it was given to.
type Tx struct {
	reader
	store *Store
	tx    *sql.Tx

	jobs    map[river.JobArgs]bool // to insert at the end, once each
	queues  map[string]bool        // that have new jobs
	queued  []string               // runs to offer at the end
	changes map[Change]bool

	lastSeen db.Board // spares a burst of deliveries from one repository its look-ups
}

// Update runs fn in a transaction, and commits it unless fn fails. If PostgreSQL
// ends the transaction to break a deadlock, fn runs again.
func (s *Store) Update(ctx context.Context, fn func(*Tx) error) error {
	if db.IsUrgent(ctx) {
		return s.updateUrgently(ctx, fn)
	}
	// Writers wait here and not for a connection, so that one is soon free for what is urgent.
	select {
	case s.writers <- struct{}{}:
		defer func() { <-s.writers }()
	case <-ctx.Done():
		return fmt.Errorf("beginning a transaction: %w", ctx.Err())
	}
	return s.transact(ctx, fn)
}

// updateUrgently shares commits on SQLite, whose one writer then takes turns
// between all that is urgent and one other transaction. So neither starves the other.
func (s *Store) updateUrgently(ctx context.Context, fn func(*Tx) error) error {
	if s.postgres() {
		return s.transact(ctx, fn)
	}
	var running sync.Mutex
	defer running.Lock() // fn does not outlive the call
	return s.urgent.do(ctx, func(_ context.Context, tx *Tx) error {
		if !running.TryLock() {
			return nil // the caller has left
		}
		defer running.Unlock()
		return fn(tx)
	})
}

func (s *Store) transact(ctx context.Context, fn func(*Tx) error) error {
	return retry.Do(ctx, afterDeadlock, func() error { return s.updateOnce(ctx, fn) })
}

var afterDeadlock = retry.Policy{Tries: 3, Judge: func(err error) (retry.Verdict, time.Time) {
	const deadlockDetected = "40P01"
	if failure, ok := errors.AsType[*pgconn.PgError](err); ok && failure.Code == deadlockDetected {
		return retry.Again, time.Time{}
	}
	return retry.Stop, time.Time{}
}}

func (s *Store) updateOnce(ctx context.Context, fn func(*Tx) error) error {
	sqlTx, err := s.writeDB.BeginTx(ctx, nil)
	if err != nil {
		return fmt.Errorf("beginning a transaction: %w", err)
	}
	defer func() { _ = sqlTx.Rollback() }() // does nothing after a commit

	tx := &Tx{
		reader: s.with(s.queriesOn(sqlTx)), store: s, tx: sqlTx,
		jobs: map[river.JobArgs]bool{}, queues: map[string]bool{}, changes: map[Change]bool{},
	}
	if err := fn(tx); err != nil {
		return err
	}
	if err := tx.offerQueuedRuns(ctx); err != nil {
		return err
	}
	if err := tx.insertJobs(ctx); err != nil {
		return err
	}
	if err := tx.notifyNodes(ctx); err != nil {
		return err
	}
	if err := sqlTx.Commit(); err != nil {
		return fmt.Errorf("committing: %w", err)
	}
	s.wake.announce(tx.queues)
	s.watchers.announce(tx.changes)
	return nil
}

// Value returns one of the server's own named values, or "" if it is not set.
func (r reader) Value(ctx context.Context, name string) (string, error) {
	value, err := r.q.ServerValue(ctx, name)
	if errors.Is(err, sql.ErrNoRows) {
		return "", nil
	}
	return value, err
}

// SetValue sets one of the server's own named values.
func (tx *Tx) SetValue(ctx context.Context, name, value string) error {
	return tx.q.SetServerValue(ctx, db.SetServerValueParams{Name: name, Value: value})
}

// Now is the time by the store's clock.
func (s *Store) Now() time.Time { return s.now() }
