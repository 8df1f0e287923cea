package bill

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"time"

	"github.com/reprise-bot/reprise/internal/db"
)

// Grouping is what a report has a row for.
type Grouping string

// The groupings.
const (
	ByBoard  Grouping = "board"
	ByAgent  Grouping = "agent"
	ByModel  Grouping = "model"
	ByPerson Grouping = "person"
	ByDay    Grouping = "day"

	byWait Grouping = "wait"
)

// spans lists how many days its totals cover.
func (by Grouping) spans() []int64 {
	if by == ByDay {
		return []int64{1}
	}
	return []int64{1, blockDays}
}

// Row is the sum for one key.
type Row struct {
	Key                                                     string
	Runs                                                    int64
	InputTokens, CachedTokens, OutputTokens, UnpricedTokens int64
	MicroUSD                                                int64
	PullRequests, Merged                                    int64

	answers, waitedMillis int64
}

// CostUSD is what the tokens with a price have cost.
func (r Row) CostUSD() float64 { return float64(r.MicroUSD) / microsPerDollar }

// CostPerMerge shares all of the cost, that of abandoned work too, among the merged pull requests.
func (r Row) CostPerMerge() float64 { return r.CostUSD() / float64(max(r.Merged, 1)) }

// Plus adds another row's figures.
func (r Row) Plus(o Row) Row {
	return Row{
		r.Key, r.Runs + o.Runs, r.InputTokens + o.InputTokens, r.CachedTokens + o.CachedTokens, r.OutputTokens + o.OutputTokens,
		r.UnpricedTokens + o.UnpricedTokens, r.MicroUSD + o.MicroUSD, r.PullRequests + o.PullRequests, r.Merged + o.Merged,
		r.answers + o.answers, r.waitedMillis + o.waitedMillis,
	}
}

// Report is the bill of some boards for a period.
type Report struct {
	Queries *db.Queries
	Scope   db.Scope
	Period  Period
}

// Rows returns days in their order, and anything else with the costliest first.
func (r Report) Rows(ctx context.Context, by Grouping) ([]Row, error) {
	names := map[string]string{}
	if by == ByBoard {
		boards, err := r.Queries.Boards(ctx)
		if err != nil {
			return nil, err
		}
		for _, board := range boards {
			names[board.ID] = board.Name
		}
	}
	sums := map[string]Row{}
	for _, s := range r.Period.stretches(by) {
		totals, err := r.Queries.UsageTotals(ctx, db.UsageTotalsParams{
			GroupingBy: string(by), Days: s.days, FromDay: s.from, BeforeDay: s.before, AllBoards: r.Scope.All, Boards: r.Scope.List(),
		})
		if err != nil {
			return nil, err
		}
		for _, t := range totals {
			key := cmp.Or(names[t.Key], t.Key)
			sums[key] = Row{
				key, t.Runs, t.InputTokens, t.CachedTokens, t.OutputTokens, t.UnpricedTokens, t.MicroUsd, t.PullRequests, t.Merged, t.Answers, t.WaitedMs,
			}.Plus(sums[key])
		}
	}
	return slices.SortedFunc(maps.Values(sums), func(a, b Row) int {
		if by == ByDay {
			return cmp.Compare(a.Key, b.Key)
		}
		return cmp.Or(cmp.Compare(b.MicroUSD, a.MicroUSD), cmp.Compare(b.Runs, a.Runs), cmp.Compare(a.Key, b.Key))
	}), nil
}

// Merge is a task whose pull request was merged.
type Merge struct {
	TaskID string
	Day    time.Time
}

// LatestMerges returns some of the period's merges, the latest first.
func (r Report) LatestMerges(ctx context.Context, most int32) (merges []Merge, err error) {
	days := r.Period.whole()
	rows, err := r.Queries.LatestMerges(ctx, db.LatestMergesParams{
		FromDay: days.from, BeforeDay: days.before, AllBoards: r.Scope.All, Boards: r.Scope.List(), Most: most,
	})
	for _, row := range rows {
		merges = append(merges, Merge{row.TaskID, startOf(row.Day)})
	}
	return merges, err
}
