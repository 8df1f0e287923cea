//go:build cgo

package store

import (
	"errors"

	"github.com/mattn/go-sqlite3"
)

func sqliteAvailable() error { return nil }

func sqliteBusy(err error) bool {
	failure, ok := errors.AsType[sqlite3.Error](err)
	return ok && failure.Code == sqlite3.ErrBusy
}
