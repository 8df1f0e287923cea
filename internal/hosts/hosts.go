// Package hosts keeps each board's list of allowed hosts: the operator's, those that its
// trusted setup used, and those that an admin granted. Every change is in the audit record.
package hosts

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/reprise-bot/reprise/config"
	"github.com/reprise-bot/reprise/internal/audit"
	"github.com/reprise-bot/reprise/internal/db"
	"github.com/reprise-bot/reprise/internal/network"
	"github.com/reprise-bot/reprise/resume"
	"github.com/reprise-bot/reprise/store"
)

// Source is where an entry came from.
type Source string

// The sources.
const (
	Operator Source = "operator"
	Setup    Source = "setup"
	Request  Source = "request"
)

// Entry is an allowed host.
type Entry struct {
	Host   string
	Source Source
	TaskID string // set if it is for one task alone
	Task   string // the name of the task in which it was used or asked for
	By     string // the admin who granted it
	At     time.Time
}

// chosenNetwork names what the operator chose in set-up, which counts unless the settings say otherwise.
const chosenNetwork = "runner_network"

// Limited reports whether runs are under an allowlist.
func Limited(ctx context.Context, s *store.Store, cfg config.Config) (bool, error) {
	if cfg.Runner.Network != "" {
		return cfg.Runner.Network == "allowlist", nil
	}
	chosen, err := s.Value(ctx, chosenNetwork)
	return chosen == "allowlist", err
}

// Choose records set-up's choice in the name of the entry's actor.
func Choose(ctx context.Context, tx *store.Tx, limited bool, by audit.Entry) error {
	before, err := tx.Value(ctx, chosenNetwork)
	by.Subject, by.Before, by.After = "runner.network", cmp.Or(before, "open"), "open"
	if limited {
		by.After = "allowlist"
	}
	if err != nil || by.Before == by.After {
		return err
	}
	if err := tx.SetValue(ctx, chosenNetwork, by.After); err != nil {
		return err
	}
	return audit.Record(ctx, db.Of(tx), by)
}

// Named returns the operator's hosts for a board.
func Named(cfg config.Config, board resume.Board) []network.Host {
	return network.ParseHosts(slices.Concat(cfg.Runner.AllowHosts, cfg.Board(board.Name).AllowHosts)...)
}

// Allows reports whether a task may connect to a host that is not among the operator's.
func Allows(ctx context.Context, q *db.Queries, task resume.Task, to network.Host) (bool, error) {
	entries, err := q.HostsOfTask(ctx, db.HostsOfTaskParams{BoardID: task.BoardID, TaskID: task.ID})
	return to.In(network.ParseHosts(entries...)), err
}

// List returns all of a board's, but for those of tasks that are done.
func List(ctx context.Context, q *db.Queries, cfg config.Config, board resume.Board) (entries []Entry, err error) {
	for _, host := range Named(cfg, board) {
		if entry := (Entry{Host: host.String(), Source: Operator}); !slices.Contains(entries, entry) {
			entries = append(entries, entry)
		}
	}
	rows, err := q.HostsOfBoard(ctx, board.ID)
	for _, row := range rows {
		if !row.Removed {
			entries = append(entries, Entry{row.Host, Source(row.Source), row.TaskID, row.Task, row.AddedBy, time.UnixMilli(row.AddedAt).UTC()})
		}
	}
	return entries, err
}

func entryFor(board resume.Board, task resume.Task, host, scope string, at time.Time) audit.Entry {
	return audit.Entry{Time: at, Action: "host_allowed", BoardID: board.ID, TaskID: task.ID, Task: board.TaskName(task.Number), Subject: host, After: scope}
}

// Answered allows the host of a question, if that is what its answer says.
func Answered(ctx context.Context, q *db.Queries, board resume.Board, task resume.Task, question resume.Question) error {
	allowed, forBoard := question.AllowsHost()
	if !allowed {
		return nil
	}
	entry, taskID := entryFor(board, task, question.Host, "for this task", question.RespondedAt), task.ID
	if entry.ActorID, entry.Actor = question.RespondedBy.ID, question.RespondedBy.Login; forBoard {
		entry.After, taskID = "for the board", ""
	}
	err := q.AllowHost(ctx, db.AllowHostParams{
		BoardID: board.ID, TaskID: taskID, Host: question.Host, Task: entry.Task, AddedBy: entry.Actor, AddedAt: entry.Time.UnixMilli(),
	})
	if err != nil {
		return err
	}
	return audit.Record(ctx, q, entry)
}

// Learn allows the hosts that a trusted setup used, unless someone has removed them. It returns the new ones.
func Learn(ctx context.Context, q *db.Queries, board resume.Board, task resume.Task, used []string, at time.Time) (learnt []string, err error) {
	known, err := q.HostsOfBoard(ctx, board.ID)
	if err != nil {
		return nil, err
	}
	for _, host := range network.ParseHosts(used...) {
		if slices.ContainsFunc(known, func(k db.AllowedHost) bool { return k.TaskID == "" && host.In(network.ParseHosts(k.Host)) }) {
			continue
		}
		entry := entryFor(board, task, host.String(), "for the board", at)
		entry.Actor = string(Setup)
		added, err := q.LearnHost(ctx, db.LearnHostParams{BoardID: board.ID, Host: entry.Subject, Task: entry.Task, AddedAt: at.UnixMilli()})
		if err == nil && added > 0 { // another runner may have been first
			learnt, err = append(learnt, entry.Subject), audit.Record(ctx, q, entry)
		}
		if err != nil {
			return nil, err
		}
	}
	return learnt, nil
}

// Remove takes an entry off a board's list in the name of by's actor. It fails with store.ErrNotFound if there is none.
func Remove(ctx context.Context, q *db.Queries, board resume.Board, taskID, host string, by audit.Entry) error {
	removed, err := q.RemoveHost(ctx, db.RemoveHostParams{BoardID: board.ID, TaskID: taskID, Host: host})
	if err != nil {
		return err
	}
	if removed == 0 {
		return store.ErrNotFound
	}
	by.Action, by.BoardID, by.TaskID, by.Subject = "host_removed", board.ID, taskID, host
	return audit.Record(ctx, q, by)
}
