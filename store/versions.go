package store

import (
	"context"

	"github.com/reprise-bot/reprise/resume"
	"github.com/reprise-bot/reprise/store/internal/db"
)

// Comment returns the latest version of a task's comment with this
// [resume.Comment.Key]. A deleted one is ErrNotFound.
func (r reader) Comment(ctx context.Context, taskID, key string) (resume.Comment, error) {
	row, err := r.q.LatestVersion(ctx, db.LatestVersionParams{TaskID: taskID, Key: key})
	return one(row, err, func(row db.LatestVersionRow) (resume.Comment, error) {
		if row.Doc == "" {
			return resume.Comment{}, ErrNotFound
		}
		return decode[resume.Comment](row.Doc)
	})
}
