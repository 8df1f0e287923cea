// Package transcript keeps a saved session in the database in parts, so that it never has to be
// in memory more than once.
package transcript

import (
	"bytes"
	"context"
	"database/sql"
	"errors"
	"io"

	"github.com/reprise-bot/reprise/internal/db"
)

// partSize is part of the database's format: a part of any other size is the last. The first release's have only one.
const partSize = 1 << 20

// ErrReplaced means that a session was saved anew while it was being read.
var ErrReplaced = errors.New("the saved session was replaced while it was read")

// Write replaces a slot's session. q must be a transaction's.
func Write(ctx context.Context, q *db.Queries, row db.SaveTranscriptParams) error {
	data := row.Data
	row.Data = data[:min(len(data), partSize)]
	if err := q.DeleteTranscriptParts(ctx, db.DeleteTranscriptPartsParams{TaskID: row.TaskID, Slot: row.Slot}); err != nil {
		return err
	}
	err := q.SaveTranscript(ctx, row)
	for at := partSize; at < len(data) && err == nil; at += partSize {
		err = q.AddTranscriptPart(ctx, db.AddTranscriptPartParams{
			TaskID: row.TaskID, Slot: row.Slot, Number: int64(at / partSize), Version: row.Version, Data: data[at:min(len(data), at+partSize)],
		})
	}
	return err
}

// Saved is a session whose first part has been read.
type Saved struct {
	Version string

	q     *db.Queries
	key   db.TranscriptParams
	first []byte
}

// Find fails with sql.ErrNoRows if there is none.
func Find(ctx context.Context, q *db.Queries, key db.TranscriptParams) (Saved, error) {
	row, err := q.Transcript(ctx, key)
	return Saved{Version: row.Version, q: q, key: key, first: row.Data}, err
}

// Reader reads it from the start. Each further part is fetched through try, which may repeat that.
func (s Saved) Reader(ctx context.Context, try func(fetch func() error) error) io.Reader {
	return &reader{part: bytes.NewReader(s.first), fetch: func(number int64) (data []byte, err error) {
		err = try(func() (err error) {
			data, err = s.part(ctx, number)
			return err
		})
		return data, err
	}}
}

func (s Saved) part(ctx context.Context, number int64) ([]byte, error) {
	data, err := s.q.TranscriptPart(ctx, db.TranscriptPartParams{TaskID: s.key.TaskID, Slot: s.key.Slot, Number: number, Version: s.Version})
	if !errors.Is(err, sql.ErrNoRows) {
		return data, err
	}
	// Either the last part was a full one, or all are gone.
	now, err := s.q.TranscriptVersion(ctx, db.TranscriptVersionParams(s.key))
	if errors.Is(err, sql.ErrNoRows) || err == nil && now != s.Version {
		return nil, ErrReplaced
	}
	return nil, err
}

type reader struct {
	part   *bytes.Reader
	number int64
	fetch  func(number int64) ([]byte, error)
}

func (r *reader) Read(p []byte) (int, error) {
	if r.part.Len() == 0 && r.part.Size() == partSize {
		data, err := r.fetch(r.number + 1)
		if err != nil {
			return 0, err
		}
		r.number++
		r.part.Reset(data)
	}
	return r.part.Read(p)
}
