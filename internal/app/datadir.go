package app

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/gofrs/flock"

	"github.com/reprise-bot/reprise/config"
)

// Files in the data folder.
const (
	adminTokenFile = "admin-token"
	lockFile       = "server.lock"
	addressFile    = "server.url"
)

// AdminToken returns the operator's token: the one in the settings, or else the
// data folder's. It makes the folder, and that token, if need be.
func AdminToken(cfg config.Config) (string, error) {
	if err := errors.Join(os.MkdirAll(cfg.DataDir, 0o700), os.Chmod(cfg.DataDir, 0o700)); err != nil {
		return "", fmt.Errorf("making the data folder (set data_dir to use another): %w", err)
	}
	if cfg.AdminToken != "" {
		return cfg.AdminToken, nil
	}
	path := filepath.Join(cfg.DataDir, adminTokenFile)
	token, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		// Of two first commands at once, one wins and both use its token.
		if err = writePrivate(path, []byte(rand.Text()+"\n"), os.Link); err == nil || errors.Is(err, fs.ErrExist) {
			token, err = os.ReadFile(path)
		}
	}
	if err != nil {
		return "", fmt.Errorf("reading the admin token: %w", err)
	}
	if strings.TrimSpace(string(token)) == "" {
		return "", fmt.Errorf("%s is empty: delete it to have a new token made", path)
	}
	return strings.TrimSpace(string(token)), nil
}

// AdminTokenPlace tells the operator where [AdminToken] is.
func AdminTokenPlace(cfg config.Config) string {
	if cfg.AdminToken != "" {
		return "the admin_token setting"
	}
	return "the file " + filepath.Join(cfg.DataDir, adminTokenFile)
}

// writePrivate writes a file that only its owner can read, and puts it in place
// whole: with os.Link unless one exists, or with os.Rename over it.
func writePrivate(path string, data []byte, place func(from, to string) error) error {
	file, err := os.CreateTemp(filepath.Dir(path), ".new-*")
	if err != nil {
		return err
	}
	defer os.Remove(file.Name())
	_, err = file.Write(data)
	if err := errors.Join(err, file.Sync(), file.Close()); err != nil {
		return err
	}
	return place(file.Name(), path)
}

// Running returns the address of the server that is using the settings' data
// folder, if one is.
func Running(cfg config.Config) (url string, ok bool) {
	probe := flock.New(filepath.Join(cfg.DataDir, lockFile))
	defer probe.Close()
	if free, err := probe.TryRLock(); free || err != nil {
		return "", false
	}
	address, err := os.ReadFile(filepath.Join(cfg.DataDir, addressFile))
	return string(address), err == nil
}

// lockWait outlasts a command's look at the lock, and a killed server's exit.
const lockWait = 2 * time.Second

// occupy marks the data folder as in use by the server at url. SQLite allows
// one server; nodes on PostgreSQL may share a folder, and the first that has
// an API answers for it.
func occupy(ctx context.Context, cfg config.Config, url string) (release func(), err error) {
	if cfg.Role == config.RoleRunner && cfg.DatabaseURL != "" {
		return func() {}, nil
	}
	lock := flock.New(filepath.Join(cfg.DataDir, lockFile))
	ctx, cancel := context.WithTimeout(ctx, lockWait)
	defer cancel()
	locked, err := lock.TryLockContext(ctx, 20*time.Millisecond)
	switch {
	case err != nil && ctx.Err() == nil:
		return nil, fmt.Errorf("locking the data folder: %w", err)
	case !locked && cfg.DatabaseURL != "":
		return func() {}, nil
	case !locked:
		return nil, fmt.Errorf("another server is using %s: stop it, or give this one its own data_dir", cfg.DataDir)
	}
	address := filepath.Join(cfg.DataDir, addressFile)
	release = func() {
		_ = os.Remove(address)
		_ = lock.Close()
	}
	if err := writePrivate(address, []byte(url), os.Rename); err != nil {
		release()
		return nil, fmt.Errorf("recording the server's address: %w", err)
	}
	return release, nil
}
