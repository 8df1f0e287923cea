package store

import (
	"context"
	"errors"

	"github.com/reprise-bot/reprise/internal/db"
	"github.com/reprise-bot/reprise/internal/fold"
	"github.com/reprise-bot/reprise/resume"
)

const titlesAtOnce = 1000

// searchColumn compares titles itself, since SQLite, and PostgreSQL in the C
// locale, know the case of ASCII letters alone.
func (r reader) searchColumn(ctx context.Context, q ColumnQuery) (found []resume.Task, err error) {
	page := db.ColumnTitlesParams{BoardID: q.BoardID, Col: string(q.Column), BeforeAt: q.Before.millis(), BeforeID: q.Before.ID, Most: titlesAtOnce}
	matches := fold.Matcher(q.Search)
	for {
		rows, err := r.q.ColumnTitles(ctx, page)
		if err != nil {
			return nil, err
		}
		for _, row := range rows {
			if len(found) >= q.Most {
				return found, nil
			}
			if row.Number != int64(q.Number) && !matches(row.Title) {
				continue
			}
			task, err := r.Task(ctx, row.ID)
			if err != nil && !errors.Is(err, ErrNotFound) {
				return nil, err
			}
			if task.Column == q.Column { // it may have moved meanwhile
				found = append(found, task)
			}
		}
		if len(rows) < titlesAtOnce {
			return found, nil
		}
		last := rows[len(rows)-1]
		page.BeforeAt, page.BeforeID = last.UpdatedAt, last.ID
	}
}
