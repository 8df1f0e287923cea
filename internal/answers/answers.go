// Package answers finds what people have already answered on a board.
package answers

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"

	"github.com/reprise-bot/reprise/internal/audit"
	"github.com/reprise-bot/reprise/internal/db"
	"github.com/reprise-bot/reprise/resume"
	"github.com/reprise-bot/reprise/store"
)

// Answer is an answered question, with its task's number and title.
type Answer struct {
	resume.Question
	Number int
	Title  string
}

// Before returns a board's answers to questions before the one with this id, or with "" the latest, newest first.
func Before(ctx context.Context, source db.Source, boardID, id string, most int) ([]Answer, error) {
	const afterEveryID = "g" // ids are hexadecimal
	rows, err := db.Of(source).AnswersBefore(ctx, db.AnswersBeforeParams{BoardID: boardID, Before: cmp.Or(id, afterEveryID), Most: int32(most)})
	if err != nil {
		return nil, fmt.Errorf("reading the board's answers: %w", err)
	}
	answers := make([]Answer, len(rows))
	for i, row := range rows {
		a := &answers[i]
		if err := json.Unmarshal([]byte(row.Doc), &a.Question); err != nil {
			return nil, fmt.Errorf("reading question %s: %w", row.ID, err)
		}
		a.ID, a.TaskID, a.BoardID, a.Status, a.Number, a.Title = row.ID, row.TaskID, boardID, resume.Answered, int(row.Number), row.Title
	}
	return answers, nil
}

// SetStruck says whether an answered question's answer no longer holds, and returns the question.
// The entry says who does so, and when. Repeating it changes nothing.
func SetStruck(ctx context.Context, tx *store.Tx, q resume.Question, struck bool, entry audit.Entry) (resume.Question, error) {
	if _, err := tx.LockTask(ctx, q.TaskID); err != nil {
		return q, err
	}
	q, err := tx.Question(ctx, q.ID)
	if err != nil || struck == (q.StruckBy != "") {
		return q, err
	}
	q.StruckBy, q.UpdatedAt, entry.Action = "", entry.Time, "answer_restored"
	if struck {
		q.StruckBy, entry.Action = entry.Actor, "answer_struck"
	}
	doc, err := json.Marshal(q)
	if err != nil {
		return q, err
	}
	if err := db.Of(tx).RewriteAnswer(ctx, db.RewriteAnswerParams{ID: q.ID, Doc: string(doc)}); err != nil {
		return q, err
	}
	return q, audit.Record(ctx, db.Of(tx), entry)
}
