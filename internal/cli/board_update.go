package cli

import (
	"context"
	"errors"
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/reprise-bot/reprise/internal/api/wire"
	"github.com/reprise-bot/reprise/resume"
)

func (e *env) boardUpdateCommand() *cobra.Command {
	var u wire.BoardUpdate
	cmd := &cobra.Command{
		Use:   "update BOARD",
		Short: "Change a board's settings",
		Long: `Change a board's settings. Those that you leave out stay as they are, and a limit of 0 is no limit.

The resume mode says what resumes a waiting task:
  manual   nothing; people run the session themselves
  command  /agent resume, or an answer to a question
  auto     those, or a mention of @agent`,
		Example: `  bot board update acme/app --resume-mode auto --follow-up=true
  bot board update notes --agent codex --budget 5 --question-expiry 7d`,
		Args:              takes("BOARD"),
		ValidArgsFunction: firstArgument(e.completeBoards),
		PreRunE: func(*cobra.Command, []string) error {
			if u == (wire.BoardUpdate{}) {
				return errors.New("name a setting to change, such as --resume-mode auto")
			}
			return nil
		},
		RunE: e.connected(func(ctx context.Context, args []string) error {
			board, err := e.client.FindBoard(ctx, args[0])
			if err == nil {
				board, err = e.client.UpdateBoard(ctx, board.ID, u)
			}
			if err != nil {
				return err
			}
			return e.printBoard(board)
		}),
	}
	flags := cmd.Flags()
	flags.Func("resume-mode", "`mode`: manual, command or auto", into(&u.Mode, parseMode))
	flags.BoolFunc("follow-up", "in auto mode, let a mention also start a task or continue one in review", into(&u.FollowUp, parseSwitch))
	flags.Func("agent", "`name` of the agent for new tasks; empty for the server's default", into(&u.Agent, asTyped))
	flags.Func("process", "`name` of the process for new tasks; empty for none", into(&u.Process, asTyped))
	flags.Func("branch-prefix", "`start` of new tasks' branch names; may be empty", into(&u.BranchPrefix, asTyped))
	flags.Func("budget", "`USD` that one task may spend", into(&u.BudgetUSD, parseDollars))
	flags.Func("budget-tokens", "`tokens` without a price that one task may use", into(&u.BudgetTokens, parseCount[int64]))
	flags.Func("daily-budget", "`USD` that the board may spend in a day", into(&u.DailyUSD, parseDollars))
	flags.Func("daily-tokens", "`tokens` without a price that the board may use in a day", into(&u.DailyTokens, parseCount[int64]))
	flags.Func("max-live-runs", "`number` of runs that the board may have at once", into(&u.MaxLiveRuns, parseCount[int]))
	flags.Func("question-expiry", "`time` after which a question expires, such as 12h or 7d", into(&u.ExpirySeconds, parseSeconds))
	flags.BoolFunc("include-strangers", "put comments by people without write access into prompts", into(&u.IncludeStrangers, parseSwitch))
	completeFlag(cmd, "resume-mode", words(resume.Manual, resume.OnCommand, resume.Auto))
	completeFlag(cmd, "agent", e.completeAgents)
	completeFlag(cmd, "process", e.completeProcesses)
	return e.withJSON(cmd)
}

// into sets a setting only if its flag is given.
func into[T any](setting **T, parse func(string) (T, error)) func(string) error {
	return func(text string) error {
		value, err := parse(strings.TrimSpace(text))
		*setting = &value
		return err
	}
}

func asTyped(text string) (string, error) { return text, nil }

func parseMode(text string) (string, error) {
	mode, err := resume.ParseMode(text)
	return string(mode), err
}

func parseSwitch(text string) (bool, error) {
	on, err := strconv.ParseBool(strings.ToLower(text))
	if err != nil {
		return false, errors.New("use true or false")
	}
	return on, nil
}

func parseDollars(text string) (float64, error) {
	usd, err := strconv.ParseFloat(strings.TrimPrefix(text, "$"), 64)
	if err != nil || usd < 0 || math.IsNaN(usd) || math.IsInf(usd, 0) {
		return 0, errors.New("use an amount of dollars, such as 10 or 2.50")
	}
	return usd, nil
}

func parseCount[T int | int64](text string) (T, error) {
	n, err := strconv.ParseUint(text, 10, 63)
	if err != nil {
		return 0, errors.New("use a whole number, or 0 for no limit")
	}
	return T(n), nil
}

func parseSeconds(text string) (int64, error) {
	const secondsInDay = 24 * 60 * 60
	text = strings.ToLower(text)
	if days, err := strconv.ParseUint(strings.TrimSuffix(text, "d"), 10, 32); err == nil && strings.HasSuffix(text, "d") {
		return int64(days) * secondsInDay, nil
	}
	d, err := time.ParseDuration(text)
	if err != nil || d != 0 && d < time.Second {
		return 0, errors.New("use a time of a second or more, such as 12h or 7d, or 0 for never")
	}
	return int64(d / time.Second), nil
}
