package doctor

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"golang.org/x/sys/unix"

	"github.com/reprise-bot/reprise/internal/hosts"
	"github.com/reprise-bot/reprise/internal/layers"
	"github.com/reprise-bot/reprise/store"
)

func (e *exam) database(ctx context.Context) {
	const check = "database"
	cfg := e.Config
	name, fix := "PostgreSQL", "check database_url, and that the server is up and lets this user create tables"
	if cfg.DatabaseURL == "" {
		name, fix = "SQLite at "+store.SQLitePath(cfg.DataDir), "check that this user owns data_dir and that its disk has room"
		// A database made now might belong to the wrong user.
		if _, err := os.Stat(store.SQLitePath(cfg.DataDir)); errors.Is(err, fs.ErrNotExist) {
			if err := canCreate(cfg.DataDir); err != nil {
				e.report(check, Fault, err.Error(), "set data_dir to a folder that this user can write to")
				return
			}
			e.ok(check, "%s will be made at the first start", name)
			return
		}
	}
	db, err := store.Open(ctx, store.Options{URL: cfg.DatabaseURL, DataDir: cfg.DataDir, Defaults: cfg.BoardSettings(), ByName: layers.ByName(cfg)})
	if err == nil {
		defer db.Close()
		if e.boards, err = db.Boards(ctx); err == nil {
			e.allowlist, err = hosts.Limited(ctx, db, cfg)
		}
		if err == nil {
			err = db.Check(ctx)
		}
	}
	if err != nil {
		e.report(check, Fault, err.Error(), fix)
		return
	}
	e.ok(check, "%s takes writes", name)
}

// canCreate says why this user could not make files in dir, which need not exist yet.
func canCreate(dir string) error {
	err := unix.Access(dir, unix.W_OK|unix.X_OK)
	if parent := filepath.Dir(dir); errors.Is(err, fs.ErrNotExist) && parent != dir {
		return canCreate(parent)
	}
	if err != nil {
		return &fs.PathError{Op: "writing to", Path: dir, Err: err}
	}
	return nil
}
