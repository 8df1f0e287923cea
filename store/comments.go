package store

import (
	"context"
	"database/sql"
	"errors"
	"slices"

	"github.com/reprise-bot/reprise/internal/db"
	"github.com/reprise-bot/reprise/resume"
)

// Record returns a task's comments and notes with a seq in (after, through], as
// they stood at through, oldest first. Of more than most, the oldest are left out.
func (r reader) Record(ctx context.Context, taskID string, after, through int64, most int) ([]resume.Comment, error) {
	rows, err := r.q.Record(ctx, db.RecordParams{TaskID: taskID, After: after, Through: through, Most: rowLimit(most)})
	slices.Reverse(rows)
	return many(rows, err, func(row db.RecordRow) (resume.Comment, error) {
		comment, err := decode[resume.Comment](row.Doc)
		comment.Seq = row.Seq
		return comment, err
	})
}

// AddComment puts a version of a comment into a locked task's record, unless
// that has it, a newer one or its deletion already. It returns the seq of the
// comment's latest version. An edit wins a tie in time.
func (tx *Tx) AddComment(ctx context.Context, taskID string, c resume.Comment, edit bool) (int64, error) {
	latest, err := tx.q.LatestVersion(ctx, db.LatestVersionParams{TaskID: taskID, Key: c.Key()})
	if errors.Is(err, sql.ErrNoRows) {
		return tx.appendComment(ctx, taskID, c)
	}
	if err != nil || latest.Doc == "" {
		return latest.Seq, err
	}
	known, err := decode[resume.Comment](latest.Doc)
	if err != nil {
		return 0, err
	}
	newer := c.UpdatedAt.After(known.UpdatedAt) || edit && c.UpdatedAt.Equal(known.UpdatedAt)
	if !newer {
		return latest.Seq, nil
	}
	if c.Body == known.Body {
		// No new version, but one from in between must not pass for newer.
		known.UpdatedAt = c.UpdatedAt
		doc, err := encode(known)
		if err != nil {
			return 0, err
		}
		return latest.Seq, tx.q.SetVersion(ctx, db.SetVersionParams{TaskID: taskID, Seq: latest.Seq, Doc: doc})
	}
	seq, err := tx.appendComment(ctx, taskID, c)
	if err != nil {
		return 0, err
	}
	return seq, tx.q.ReplaceVersion(ctx, db.ReplaceVersionParams{TaskID: taskID, Seq: latest.Seq, ReplacedBy: seq})
}

func (tx *Tx) appendComment(ctx context.Context, taskID string, c resume.Comment) (seq int64, err error) {
	if c.Seq, err = tx.nextSeq(ctx, taskID); err != nil {
		return 0, err
	}
	return c.Seq, tx.insertComment(ctx, taskID, c)
}

// nextSeq numbers a locked task's next entry. On SQLite two statements cost
// less than one with RETURNING, which builds a temporary table.
func (tx *Tx) nextSeq(ctx context.Context, taskID string) (int64, error) {
	last, err := tx.q.TaskSeq(ctx, taskID)
	if err != nil {
		return 0, err
	}
	return last + 1, tx.q.SetTaskSeq(ctx, db.SetTaskSeqParams{ID: taskID, Seq: last + 1})
}

func (tx *Tx) insertComment(ctx context.Context, taskID string, c resume.Comment) error {
	doc, err := encode(c)
	if err != nil {
		return err
	}
	return tx.q.InsertComment(ctx, db.InsertCommentParams{TaskID: taskID, Seq: c.Seq, Key: c.Key(), Doc: doc})
}

// DeleteComment erases every version of a locked task's comment. What is left
// keeps a late delivery from bringing it back.
func (tx *Tx) DeleteComment(ctx context.Context, taskID string, c resume.Comment) error {
	erased, err := tx.q.EraseComment(ctx, db.EraseCommentParams{TaskID: taskID, Key: c.Key()})
	if err != nil || erased > 0 {
		return err
	}
	seq, err := tx.nextSeq(ctx, taskID)
	if err != nil {
		return err
	}
	return tx.q.InsertComment(ctx, db.InsertCommentParams{TaskID: taskID, Seq: seq, Key: c.Key()})
}

func (r reader) commentState(ctx context.Context, taskID string, c resume.Comment) (handled, deleted bool, err error) {
	latest, err := r.q.LatestVersion(ctx, db.LatestVersionParams{TaskID: taskID, Key: c.Key()})
	if err != nil && !errors.Is(err, sql.ErrNoRows) {
		return false, false, err
	}
	deleted = err == nil && latest.Doc == ""
	handled, err = r.q.CommentHandled(ctx, db.CommentHandledParams{TaskID: taskID, Key: c.Key()})
	return handled, deleted, err
}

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
