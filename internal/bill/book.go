// Package bill records what runs use, and adds it up.
//
// A run has a row for each model and day. Each row is also added to totals by
// board, agent, model, person and day, and reports read only those.
package bill

import (
	"cmp"
	"context"
	"maps"
	"math"
	"slices"
	"time"

	"github.com/reprise-bot/reprise/internal/db"
	"github.com/reprise-bot/reprise/resume"
)

// Unknown stands for a model or a person that was not recorded.
const Unknown = "unknown"

const microsPerDollar = 1e6

// Batch gathers what is to be booked in one transaction.
type Batch struct {
	rows   []db.RunUsage
	totals map[totalKey]db.AddUsageTotalParams
}

type totalKey struct {
	by           Grouping
	days, day    int64
	boardID, key string
}

// Account books a task's usage.
type Account struct {
	batch *Batch
	rows  []db.RunUsage // so far; the last is the latest run's costliest
}

// Open returns the account of a task that is locked.
func (b *Batch) Open(ctx context.Context, q *db.Queries, taskID string) (*Account, error) {
	rows, err := q.UsageOfTask(ctx, taskID)
	return &Account{b, rows}, err
}

// Use books what a run has used of one model. However often, the run counts once.
func (a *Account) Use(run resume.Run, model string, used resume.Usage, at time.Time) {
	row := db.RunUsage{
		RunID: run.ID, Day: dayOf(at), Model: cmp.Or(model, Unknown), BoardID: run.BoardID, TaskID: run.TaskID, Agent: run.Agent, Person: Unknown,
		InputTokens: used.InputTokens, CachedTokens: used.CachedTokens, OutputTokens: used.OutputTokens,
		MicroUsd: int64(math.Round(used.CostUSD * microsPerDollar)), UnpricedTokens: used.UnpricedTokens,
	}
	if by := run.Trigger.By; by.Kind == resume.Human || by.Kind == resume.Bot && len(a.rows) == 0 {
		row.PersonID, row.Person = by.ID, by.Login
	} else if len(a.rows) > 0 { // a next stage or a failed check carries on what someone asked for
		last := a.rows[len(a.rows)-1]
		row.PersonID, row.Person = last.PersonID, last.Person
	}
	a.add(row)
}

// UseAll books what a run has used: by model as far as that is known, and the rest under its usual model.
func (a *Account) UseAll(run resume.Run, usual string, used resume.Usage, byModel *map[string]resume.Usage, at time.Time) {
	if byModel == nil || len(*byModel) == 0 {
		a.Use(run, usual, used, at)
		return
	}
	parts, rest := maps.Clone(*byModel), used
	for _, part := range parts {
		rest = Minus(rest, part)
	}
	if rest.InputTokens+rest.CachedTokens+rest.OutputTokens > 0 {
		parts[usual] = parts[usual].Plus(rest)
	}
	for _, model := range slices.SortedFunc(maps.Keys(parts), func(m, n string) int {
		return cmp.Or(cmp.Compare(parts[m].CostUSD, parts[n].CostUSD), cmp.Compare(m, n))
	}) {
		a.Use(run, model, parts[model], at)
	}
}

// PullOpened credits a new pull request to the latest run.
func (a *Account) PullOpened(at time.Time) {
	if len(a.rows) > 0 {
		row := a.rows[len(a.rows)-1]
		a.add(outcome(row, at, 1, 0))
	}
}

// PullMerged credits a merge to the run that has the pull request.
func (a *Account) PullMerged(at time.Time) {
	for _, row := range slices.Backward(a.rows) {
		if row.PullRequests > 0 {
			a.add(outcome(row, at, 0, 1))
			return
		}
	}
}

func outcome(of db.RunUsage, at time.Time, opened, merged int64) db.RunUsage {
	return db.RunUsage{
		RunID: of.RunID, Day: dayOf(at), Model: of.Model, BoardID: of.BoardID, TaskID: of.TaskID, Agent: of.Agent,
		PersonID: of.PersonID, Person: of.Person, PullRequests: opened, Merged: merged,
	}
}

func (a *Account) add(row db.RunUsage) {
	for by, key := range map[Grouping]string{ByBoard: row.BoardID, ByAgent: row.Agent, ByModel: row.Model, ByPerson: row.Person, ByDay: date(row.Day)} {
		counted := slices.ContainsFunc(a.rows, func(r db.RunUsage) bool { return r.RunID == row.RunID && (by != ByModel || r.Model == row.Model) })
		a.batch.addTo(by, row.Day, row.BoardID, key, func(t *db.AddUsageTotalParams) {
			if !counted {
				t.Runs++
			}
			t.InputTokens += row.InputTokens
			t.CachedTokens += row.CachedTokens
			t.OutputTokens += row.OutputTokens
			t.MicroUsd += row.MicroUsd
			t.UnpricedTokens += row.UnpricedTokens
			t.PullRequests += row.PullRequests
			t.Merged += row.Merged
		})
	}
	a.rows, a.batch.rows = append(a.rows, row), append(a.batch.rows, row)
}

// Answered books how long a question waited for its answer.
func (b *Batch) Answered(q resume.Question) {
	waited := max(q.RespondedAt.Sub(q.CreatedAt), 0)
	b.addTo(byWait, dayOf(q.RespondedAt), q.BoardID, bandOf(waited), func(t *db.AddUsageTotalParams) {
		t.Answers++
		t.WaitedMs += waited.Milliseconds()
	})
}

func (b *Batch) addTo(by Grouping, day int64, boardID, key string, add func(*db.AddUsageTotalParams)) {
	if b.totals == nil {
		b.totals = map[totalKey]db.AddUsageTotalParams{}
	}
	for _, days := range by.spans() {
		k := totalKey{by, days, day - day%days, boardID, key}
		total := b.totals[k]
		add(&total)
		b.totals[k] = total
	}
}

// Save writes the batch.
func (b *Batch) Save(ctx context.Context, q *db.Queries) error {
	for _, row := range b.rows {
		if err := q.AddRunUsage(ctx, db.AddRunUsageParams(row)); err != nil {
			return err
		}
	}
	// In one order, so that two transactions never wait for each other.
	for _, k := range slices.SortedFunc(maps.Keys(b.totals), func(a, b totalKey) int {
		return cmp.Or(cmp.Compare(a.by, b.by), cmp.Compare(a.days, b.days), cmp.Compare(a.day, b.day), cmp.Compare(a.boardID, b.boardID), cmp.Compare(a.key, b.key))
	}) {
		total := b.totals[k]
		total.GroupingBy, total.Days, total.Day, total.BoardID, total.Key = string(k.by), k.days, k.day, k.boardID, k.key
		if err := q.AddUsageTotal(ctx, total); err != nil {
			return err
		}
	}
	return nil
}

// Minus returns how much more u is than v.
func Minus(u, v resume.Usage) resume.Usage {
	return u.Plus(resume.Usage{
		InputTokens: -v.InputTokens, CachedTokens: -v.CachedTokens, OutputTokens: -v.OutputTokens, CostUSD: -v.CostUSD, UnpricedTokens: -v.UnpricedTokens,
	})
}
