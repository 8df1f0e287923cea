package store

import (
	"context"
	"embed"
	"fmt"
	"io/fs"
	"log/slog"

	"github.com/pressly/goose/v3"
	"github.com/riverqueue/river/rivermigrate"
)

//go:embed migrations/*.sql
var migrations embed.FS

// migrationLock is the PostgreSQL advisory lock under which one node at a time migrates.
const migrationLock = 0x72657072 // "repr"

func (s *Store) migrate(ctx context.Context) error {
	dialect := goose.DialectSQLite3
	if s.postgres() {
		dialect = goose.DialectPostgres
		pooled, err := s.listeners.Acquire(ctx)
		if err != nil {
			return err
		}
		conn := pooled.Hijack()
		defer conn.Close(context.WithoutCancel(ctx)) // which releases the lock
		if _, err := conn.Exec(ctx, "SELECT pg_advisory_lock($1)", migrationLock); err != nil {
			return err
		}
	}
	files, err := fs.Sub(migrations, "migrations")
	if err != nil {
		return err
	}
	schema, err := goose.NewProvider(dialect, s.writeDB, files)
	if err != nil {
		return err
	}
	current, known, err := schema.GetVersions(ctx)
	if err != nil {
		return err
	}
	if current > known {
		return fmt.Errorf("it was written by a newer release (schema %d; this one knows %d): upgrade bot, or restore a backup", current, known)
	}
	if _, err := schema.Up(ctx); err != nil {
		return fmt.Errorf("migrating: %w", err)
	}
	jobs, err := rivermigrate.New(s.driver, &rivermigrate.Config{Logger: slog.New(slog.DiscardHandler)})
	if err != nil {
		return err
	}
	if _, err := jobs.Migrate(ctx, rivermigrate.DirectionUp, nil); err != nil {
		return fmt.Errorf("migrating the job tables: %w", err)
	}
	return s.carryOver(ctx)
}
