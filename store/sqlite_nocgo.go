//go:build !cgo

package store

import "errors"

func sqliteAvailable() error {
	return errors.New("this bot was built without cgo, so it has no SQLite: install a C compiler and build it again with CGO_ENABLED=1, " +
		"or set database_url to a PostgreSQL database")
}

func sqliteBusy(error) bool { return false }
