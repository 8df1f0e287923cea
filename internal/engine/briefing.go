package engine

import (
	"context"
	"fmt"
	"slices"

	"github.com/reprise-bot/reprise/resume"
)

// maxRecordEntries bounds how much of a task's record is loaded for a prompt.
const maxRecordEntries = 2000

// Briefing gathers what a run's prompt needs from the store and from GitHub.
// The caller adds what comes from the working tree and the agent. After an
// error from GitHub, try again: who may be heard is not to be guessed.
func (e *Engine) Briefing(ctx context.Context, task resume.Task, run resume.Run) (resume.Briefing, error) {
	board, err := e.store.Board(ctx, task.BoardID)
	if err != nil {
		return resume.Briefing{}, err
	}
	read := task.SessionOf(run).Read
	record, err := e.store.Record(ctx, task.ID, read, run.Through, maxRecordEntries)
	if err != nil {
		return resume.Briefing{}, fmt.Errorf("reading the task's record: %w", err)
	}
	briefing := resume.Briefing{Board: board, Task: task, Run: run, Instructions: e.config.Board(board.Name).Instructions}
	if len(record) == maxRecordEntries {
		briefing.Skipped = int(record[0].Seq - read - 1)
		if seq := run.Trigger.Seq; seq > read && seq < record[0].Seq {
			trigger, err := e.store.Record(ctx, task.ID, seq-1, seq, 1)
			if err != nil {
				return resume.Briefing{}, fmt.Errorf("reading the trigger: %w", err)
			}
			record = append(trigger, record...)
		}
	}
	// Newest first, so that a cap on look-ups costs the oldest comments.
	for i := len(record) - 1; i >= 0; i-- {
		if !record[i].FromGitHub() {
			continue
		}
		for _, writer := range []*resume.Actor{&record[i].Author, &record[i].Editor} {
			if by := run.Trigger.By; writer.Kind == resume.Human && writer.ID == by.ID && writer.Login == by.Login {
				writer.Access = by.Access
			} else if writer.Access, err = e.authorAccess(ctx, board, *writer); err != nil {
				return resume.Briefing{}, err
			}
		}
	}
	// The line comments of our own reviews are in the record as notes too.
	record = slices.DeleteFunc(inWrittenOrder(record), func(c resume.Comment) bool { return e.IsUs(c.Author) })
	briefing.Record, err = e.passOn(ctx, board, task.ID, record)
	return briefing, err
}
