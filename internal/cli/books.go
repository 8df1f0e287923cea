package cli

import (
	"context"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/reprise-bot/reprise/internal/api/wire"
)

// export is the flags that usage and audit share.
type export struct {
	since, board string
	csv          bool
}

func (e *env) withExport(cmd *cobra.Command, x *export) *cobra.Command {
	cmd.Flags().StringVar(&x.since, "since", "", "the first `date`, in UTC: a day like 2026-03-01, or a month like 2026-03")
	cmd.Flags().StringVar(&x.board, "board", "", "only this `board`")
	cmd.Flags().BoolVar(&x.csv, "csv", false, "print CSV")
	completeFlag(cmd, "board", e.completeBoards)
	e.withJSON(cmd).MarkFlagsMutuallyExclusive("json", "csv")
	return cmd
}

// exporting adapts a command that fetches rows of the chosen board, or of all.
func exporting[R wire.Row](e *env, x *export, fetch func(ctx context.Context, boardID string) ([]R, error), describe func(*sheet, []R)) runFunc {
	return e.connected(func(ctx context.Context, _ []string) (err error) {
		var board wire.Board
		if x.board != "" {
			if board, err = e.client.FindBoard(ctx, x.board); err != nil {
				return err
			}
		}
		rows, err := fetch(ctx, board.ID)
		if err != nil {
			return err
		}
		if x.csv {
			var text strings.Builder
			if err := wire.WriteCSV(&text, rows, true); err != nil {
				return err
			}
			return e.printf("%s", strings.TrimSuffix(text.String(), "\n"))
		}
		return e.print(rows, func(s *sheet) {
			if len(rows) == 0 {
				e.notef("Nothing is recorded for that.")
				return
			}
			describe(s, rows)
		})
	})
}

func (e *env) usageCommand() *cobra.Command {
	var x export
	var by, until string
	cmd := &cobra.Command{
		Use:     "usage",
		Short:   "Add up what runs have cost",
		Example: "  bot usage --since 2026-03 --until 2026-03\n  bot usage --by person --board acme/app --csv",
		Args:    takes(),
		RunE: exporting(e, &x, func(ctx context.Context, boardID string) ([]wire.UsageRow, error) {
			return e.client.Usage(ctx, by, boardID, x.since, until)
		}, func(s *sheet, rows []wire.UsageRow) { describeUsage(s, by, rows) }),
	}
	cmd.Flags().StringVar(&until, "until", "", "the last `date`, which is included")
	cmd.Flags().StringVar(&by, "by", wire.UsageGroupings()[0], "a row for each `kind`: "+strings.Join(wire.UsageGroupings(), ", "))
	completeFlag(cmd, "by", words(wire.UsageGroupings()...))
	return e.withExport(cmd, &x)
}

func describeUsage(s *sheet, by string, rows []wire.UsageRow) {
	s.row(strings.ToUpper(by), "RUNS", "INPUT", "OUTPUT", "COST", "UNPRICED TOKENS", "PULL REQUESTS", "MERGED")
	var total wire.UsageRow
	for _, r := range rows {
		total.CostUSD, total.UnpricedTokens = total.CostUSD+r.CostUSD, total.UnpricedTokens+r.UnpricedTokens
		s.row(r.Key, fmt.Sprint(r.Runs), fmt.Sprint(r.InputTokens), fmt.Sprint(r.OutputTokens), costText(r.CostUSD, r.UnpricedTokens),
			fmt.Sprint(r.UnpricedTokens), fmt.Sprint(r.PullRequests), fmt.Sprint(r.Merged))
	}
	s.lines("\nIn all: " + costText(total.CostUSD, total.UnpricedTokens))
}

func (e *env) auditCommand() *cobra.Command {
	var x export
	return e.withExport(&cobra.Command{
		Use:     "audit",
		Short:   "List who did what",
		Example: "  bot audit --since 2026-03-01\n  bot audit --board acme/app --csv",
		Args:    takes(),
		RunE: exporting(e, &x, func(ctx context.Context, boardID string) ([]wire.AuditEntry, error) {
			return e.client.Audit(ctx, boardID, x.since)
		}, func(s *sheet, entries []wire.AuditEntry) {
			s.row("TIME", "ACTOR", "ACTION", "BOARD", "TASK", "DETAIL")
			for _, entry := range entries {
				s.row(clock(entry.Time), entry.Actor, entry.Action, orDash(entry.Board), orDash(entry.Task), entry.Detail)
			}
		}),
	}, &x)
}
