// Package audit keeps the record of who did what. Entries are only ever added,
// in the transaction of the change that they tell of.
package audit

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/google/uuid"

	"github.com/reprise-bot/reprise/internal/db"
	"github.com/reprise-bot/reprise/internal/redact"
	"github.com/reprise-bot/reprise/internal/setting"
	"github.com/reprise-bot/reprise/resume"
)

// Entry is one thing that someone did. It must hold no secret.
type Entry struct {
	ID      string // given when it is stored; ids sort by time
	Time    time.Time
	ActorID int64 // GitHub's; zero for the operator
	Actor   string
	Action  string

	BoardID, Board string // empty for what concerns an account or the server; the name is not stored
	TaskID, Task   string

	Subject       string // a setting's key, a token's name and the like
	Before, After string
}

// Detail words the subject and its values.
func (e Entry) Detail() string {
	switch {
	case e.Before == "" && e.After == "":
		return e.Subject
	case e.Before == "":
		return e.Subject + ": " + e.After
	default:
		return fmt.Sprintf("%s: %s -> %s", e.Subject, e.Before, cmp.Or(e.After, "none"))
	}
}

// ForSettings returns a copy of the entry for each setting that two layers over the defaults give differently.
func (e Entry) ForSettings(defaults resume.Settings, before, after resume.Overrides) (entries []Entry) {
	for _, s := range setting.All() {
		show := func(layer resume.Overrides) string {
			if s.Given(layer) == nil {
				return s.Show(s.Value(defaults)) + " (default)"
			}
			return s.Show(s.Given(layer))
		}
		if e.Subject, e.Before, e.After = s.Key, show(before), show(after); e.Before != e.After {
			entries = append(entries, e)
		}
	}
	return entries
}

// ForDefaults returns a copy of the entry for each setting that differs.
func (e Entry) ForDefaults(before, after resume.Settings) (entries []Entry) {
	for _, s := range setting.All() {
		if e.Subject, e.Before, e.After = s.Key, s.Show(s.Value(before)), s.Show(s.Value(after)); e.Before != e.After {
			entries = append(entries, e)
		}
	}
	return entries
}

// personBehind returns who caused an entry of a task's history. That shows a run
// which a mention or a review began as Reprise's own doing, but the run knows better.
func personBehind(h resume.HistoryEntry, runs []resume.Run) (_ resume.Actor, ok bool) {
	if h.Action == "auto_resumed" {
		for _, run := range slices.Backward(runs) {
			if run.CreatedAt.UnixMilli() == h.Timestamp.UnixMilli() {
				return run.Trigger.By, run.Trigger.By.Kind == resume.Human
			}
		}
	}
	return resume.Actor{ID: h.ActorID, Login: h.ActorDetail}, h.Actor == "user"
}

// OfHistory returns entries for what people did in a task's history, given the runs that this began.
func OfHistory(board resume.Board, task resume.Task, history []resume.HistoryEntry, runs []resume.Run) (entries []Entry) {
	for _, h := range history {
		by, ok := personBehind(h, runs)
		if !ok {
			continue
		}
		e := Entry{
			Time: h.Timestamp, ActorID: by.ID, Actor: by.Login, Action: h.Action,
			BoardID: board.ID, TaskID: task.ID, Task: board.TaskName(task.Number),
		}
		if len(h.Changes) == 0 {
			entries = append(entries, e)
		}
		for _, field := range slices.Sorted(maps.Keys(h.Changes)) {
			e.Subject, e.Before, e.After = field, h.Changes[field].From, h.Changes[field].To
			entries = append(entries, e)
		}
	}
	return entries
}

// shapes masks what looks like a key, since nobody can take back one pasted by mistake.
var shapes = redact.New()

// Record adds entries in a transaction.
func Record(ctx context.Context, q *db.Queries, entries ...Entry) error {
	for _, e := range entries {
		err := q.AddAuditEntry(ctx, db.AddAuditEntryParams{
			ID: Start(e.Time) + uuid.Must(uuid.NewV7()).String(), At: e.Time.UnixMilli(), ActorID: e.ActorID, Actor: e.Actor, Action: e.Action,
			BoardID: e.BoardID, TaskID: e.TaskID, Task: e.Task,
			Subject: shapes.String(e.Subject), OldValue: shapes.String(e.Before), NewValue: shapes.String(e.After),
		})
		if err != nil {
			return fmt.Errorf("recording %s: %w", e.Action, err)
		}
	}
	return nil
}

// Start returns what sorts just before the ids of a time.
func Start(t time.Time) string { return fmt.Sprintf("%015d", max(t.UnixMilli(), 0)) }

// Reader reads the entries of some boards.
type Reader struct {
	Queries  *db.Queries
	Scope    db.Scope
	MemberID int64 // if not zero, also those of this member's account
}

func (r Reader) member() int64 { return cmp.Or(r.MemberID, -1) } // zero is the operator

// After returns the entries after an id, oldest first.
func (r Reader) After(ctx context.Context, id string, most int) (entries []Entry, err error) {
	rows, err := r.Queries.AuditAfter(ctx, db.AuditAfterParams{
		After: id, AllBoards: r.Scope.All, Boards: r.Scope.List(), MemberID: r.member(), Most: int32(most),
	})
	for _, row := range rows {
		entries = append(entries, entryFrom(row.Audit, row.Board))
	}
	return entries, err
}

// Before returns the entries before an id, or with "" the latest, newest first.
func (r Reader) Before(ctx context.Context, id string, most int) (entries []Entry, err error) {
	rows, err := r.Queries.AuditBefore(ctx, db.AuditBeforeParams{
		Before: cmp.Or(id, "9"), AllBoards: r.Scope.All, Boards: r.Scope.List(), MemberID: r.member(), Most: int32(most),
	})
	for _, row := range rows {
		entries = append(entries, entryFrom(row.Audit, row.Board))
	}
	return entries, err
}

func entryFrom(row db.Audit, board string) Entry {
	return Entry{
		ID: row.ID, Time: time.UnixMilli(row.At).UTC(), ActorID: row.ActorID, Actor: row.Actor, Action: row.Action,
		BoardID: row.BoardID, Board: board, TaskID: row.TaskID, Task: row.Task, Subject: row.Subject, Before: row.OldValue, After: row.NewValue,
	}
}
