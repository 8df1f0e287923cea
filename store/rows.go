package store

import (
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"strings"
	"time"

	"github.com/google/uuid"
)

// NewID returns an id that sorts after those made before it.
func NewID() string { return uuid.Must(uuid.NewV7()).String() }

func millis(t time.Time) int64 {
	if t.IsZero() {
		return 0
	}
	return t.UnixMilli()
}

func instant(ms int64) time.Time {
	if ms == 0 {
		return time.Time{}
	}
	return time.UnixMilli(ms).UTC()
}

// storable makes any string fit for a TEXT column: PostgreSQL takes neither NUL
// nor broken UTF-8.
func storable(s string) string {
	return strings.ToValidUTF8(strings.ReplaceAll(s, "\x00", ""), "\uFFFD")
}

// rowLimit fits a count to a LIMIT. SQLite would read a negative one as none.
func rowLimit(most int) int32 { return int32(min(max(most, 0), math.MaxInt32)) }

func encode(doc any) (string, error) {
	data, err := json.Marshal(doc)
	return string(data), err
}

func decode[T any](doc string) (T, error) {
	var value T
	if err := json.Unmarshal([]byte(doc), &value); err != nil {
		return value, fmt.Errorf("reading a stored %T: %w", value, err)
	}
	return value, nil
}

// one converts the result of a query for one row.
func one[Row, T any](row Row, err error, convert func(Row) (T, error)) (T, error) {
	if err != nil {
		var zero T
		if errors.Is(err, sql.ErrNoRows) {
			return zero, ErrNotFound
		}
		return zero, err
	}
	return convert(row)
}

// many converts the result of a query for any number of rows.
func many[Row, T any](rows []Row, err error, convert func(Row) (T, error)) ([]T, error) {
	if err != nil {
		return nil, err
	}
	values := make([]T, len(rows))
	for i, row := range rows {
		if values[i], err = convert(row); err != nil {
			return nil, err
		}
	}
	return values, nil
}
