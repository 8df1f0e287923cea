package preview

import (
	"context"
	"database/sql"
	"encoding/json"
	"errors"

	"github.com/reprise-bot/reprise/internal/db"
	"github.com/reprise-bot/reprise/resume"
)

// Put replaces a task's preview, in the transaction that stores its save.
func Put(ctx context.Context, tx db.Source, task resume.Task, p Preview) error {
	summary, summaryErr := json.Marshal(p.Summary)
	contents, contentsErr := json.Marshal(p.Contents)
	if err := errors.Join(summaryErr, contentsErr); err != nil {
		return err
	}
	return db.Of(tx).PutPreview(ctx, db.PutPreviewParams{TaskID: task.ID, BoardID: task.BoardID, Summary: string(summary), Contents: string(contents)})
}

// Load returns the preview of a task's latest work.
func Load(ctx context.Context, from db.Source, task resume.Task) (p Preview, err error) {
	row, err := db.Of(from).Preview(ctx, db.PreviewParams{TaskID: task.ID, BoardID: task.BoardID})
	if p.Summary, err = current(ctx, from, task, row.Summary, err); err != nil || p.Commit == "" || p.Missing != "" {
		return p, err
	}
	err = json.Unmarshal([]byte(row.Contents), &p.Contents)
	return p, err
}

// LoadSummary is [Load] without the contents.
func LoadSummary(ctx context.Context, from db.Source, task resume.Task) (Summary, error) {
	stored, err := db.Of(from).PreviewSummary(ctx, db.PreviewSummaryParams{TaskID: task.ID, BoardID: task.BoardID})
	return current(ctx, from, task, stored, err)
}

// current takes the result of reading a summary, and sets aside one that a newer checkpoint has outdated.
func current(ctx context.Context, from db.Source, task resume.Task, stored string, err error) (s Summary, _ error) {
	if err == nil {
		err = json.Unmarshal([]byte(stored), &s)
	}
	if err != nil && !errors.Is(err, sql.ErrNoRows) {
		return Summary{}, err
	}
	tip, err := db.Of(from).CheckpointTip(ctx, db.CheckpointTipParams{TaskID: task.ID, BoardID: task.BoardID})
	if err != nil && !errors.Is(err, sql.ErrNoRows) {
		return Summary{}, err
	}
	if tip != s.Commit {
		return Summary{Commit: tip, Missing: "No diff is stored for the latest work, as when it came from someone's own machine."}, nil
	}
	return s, nil
}
