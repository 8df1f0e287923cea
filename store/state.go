package store

import (
	"context"
	"database/sql"
	"fmt"
	"time"

	"github.com/reprise-bot/reprise/internal/db"
	"github.com/reprise-bot/reprise/resume"
)

const microsPerDollar = 1e6

func day(t time.Time) int64 { return t.Unix() / (24 * 60 * 60) }

// State locks a task and loads what [resume.Decide] needs to know for an event.
// The caller adds the policy.
func (tx *Tx) State(ctx context.Context, taskID string, event resume.Event) (resume.State, error) {
	task, err := tx.LockTask(ctx, taskID)
	if err != nil {
		return resume.State{}, err
	}
	return tx.stateOf(ctx, task, event, func(boardID string) error {
		_, err := tx.q.LockBoard(ctx, boardID)
		return err
	})
}

// State is [Tx.State] for a decision that will not be saved. It reads one
// snapshot, and neither takes a lock nor waits for one.
func (s *Store) State(ctx context.Context, taskID string, event resume.Event) (resume.State, error) {
	snapshot, err := s.readDB.BeginTx(ctx, &sql.TxOptions{Isolation: sql.LevelRepeatableRead, ReadOnly: true})
	if err != nil {
		return resume.State{}, fmt.Errorf("beginning a transaction: %w", err)
	}
	defer func() { _ = snapshot.Rollback() }() // it has changed nothing
	r, ctx := s.reader, s.forStatements(ctx)
	r.q = s.queriesOn(snapshot)
	task, err := r.Task(ctx, taskID)
	if err != nil {
		return resume.State{}, err
	}
	return r.stateOf(ctx, task, event, func(string) error { return nil })
}

// stateOf calls lockBoard before it reads what other tasks of a board could change.
func (r reader) stateOf(ctx context.Context, task resume.Task, event resume.Event, lockBoard func(id string) error) (state resume.State, err error) {
	state.Task, state.Now, state.NewID = task, r.now().UTC(), NewID
	if state.Board, err = r.Board(ctx, task.BoardID); err != nil {
		return state, err
	}
	rows, err := r.q.OpenRuns(ctx, task.ID)
	if state.Runs, err = many(rows, err, runFrom); err != nil {
		return state, err
	}
	if state.Question, err = r.pendingQuestion(ctx, task.ID); err != nil {
		return state, err
	}
	today, err := r.q.SpendingOfDay(ctx, db.SpendingOfDayParams{Day: day(state.Now), BoardID: task.BoardID})
	if err != nil {
		return state, err
	}
	state.BoardToday = resume.Usage{CostUSD: float64(today.BoardMicroUsd) / microsPerDollar, UnpricedTokens: today.BoardTokens}
	state.ServerToday = resume.Usage{CostUSD: float64(today.ServerMicroUsd) / microsPerDollar, UnpricedTokens: today.ServerTokens}

	switch event := event.(type) {
	case resume.Activity:
		if event.MovedTo != nil {
			state.PlaceTaken, err = r.placeTaken(ctx, *event.MovedTo)
		}
		if err == nil && event.Comment != nil {
			state.CommentHandled, state.CommentDeleted, err = r.commentState(ctx, task.ID, *event.Comment)
		}
		if err == nil && event.Kind == resume.CommentEdited && event.Comment.Author.Kind == resume.Bot {
			state.Posted, err = r.posted(ctx, task.ID)
		}
	case resume.Handoff:
		session, _ := task.Session()
		state.Saved, err = r.q.Revision(ctx, task, session)
	case resume.Claim:
		if err = r.addRunning(ctx, &state); err != nil || state.Board.Settings.MaxLiveRuns == 0 {
			break
		}
		if err := lockBoard(task.BoardID); err != nil { // two nodes must not both take its last slot
			return state, err
		}
		running, err := r.q.CountLeasedRuns(ctx, task.BoardID)
		state.BoardRunning = int(running)
		return state, err
	}
	return state, err
}

// addRunning adds to today's usage what other tasks' agents have used, on any node, and is not booked yet.
func (r reader) addRunning(ctx context.Context, state *resume.State) error {
	rows, err := r.q.ProgressOfOthers(ctx, state.Task.ID)
	for _, row := range rows {
		progress, err := decode[resume.Progress](row.Progress)
		if err != nil {
			return err
		}
		state.ServerToday = state.ServerToday.Plus(progress.Usage)
		if row.BoardID == state.Board.ID {
			state.BoardToday = state.BoardToday.Plus(progress.Usage)
		}
	}
	return err
}
