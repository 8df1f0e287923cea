package resume

import (
	"fmt"
	"strconv"
	"strings"
)

// LimitsChanged is the [Event] for a task whose board's or server's limits may
// have changed. It does nothing unless the task waits for a limit that is no
// longer in force, so it can be repeated.
type LimitsChanged struct {
	By Actor // zero if the server's settings changed
}

func (e LimitsChanged) apply(d *decider) {
	if d.Task.Column != NeedInput || d.Question != nil || d.Task.Gate != nil || !d.waitsForFormerLimit() {
		return
	}
	if e.By != (Actor{}) {
		d.cause.By = e.By
	}
	held := d.Task.Memory.Deferred
	_, hasSession := d.Task.Session()
	startIsHeld := held != nil && (held.Kind == ByStart || !hasSession)
	if startIsHeld || hasSession && d.Board.Settings.Mode != Manual {
		d.goOnPastLimit()
		return
	}
	d.move(NeedInput, "limit_changed", d.cause.By, "the limit that stopped it has been changed")
}

// goOnPastLimit launches the trigger that a limit held, or else continues the run that it ended.
func (d *decider) goOnPastLimit() {
	asked := d.cause
	asked.Kind = ByResume
	if held := d.Task.Memory.Deferred; held != nil {
		asked = *held
	}
	asked.Automatic = false
	d.actFor(asked, d.launch)
}

// The starts of the reasons for waiting that name a limit. Its size follows.
const (
	budgetOf    = "its budget of "
	boardCapOf  = "the board's daily cap of "
	serverCapOf = "the server's daily cap of "
)

func dollarLimit(usd float64) string { return "$" + dollarFigure(usd) }

// dollarFigure never rounds a limit to 0.00, which stands for none.
func dollarFigure(usd float64) string {
	if usd > 0 && usd < 0.01 {
		return strconv.FormatFloat(usd, 'f', -1, 64)
	}
	return fmt.Sprintf("%.2f", usd)
}

// dollarsSpent shows as free nothing that is only cheap.
func dollarsSpent(usd float64) string {
	if usd > 0 && usd < 0.005 {
		return "under $0.01"
	}
	return fmt.Sprintf("$%.2f", usd)
}

func tokenLimit(tokens int64) string { return fmt.Sprintf("%d tokens", tokens) }

// waitsForFormerLimit reports whether the task's reason for waiting names a
// limit by a size that it no longer has.
func (d *decider) waitsForFormerLimit() bool {
	former := func(start string, usd float64, tokens int64) bool {
		_, size, named := strings.Cut(d.Task.WaitReason, start)
		return named && !strings.HasPrefix(size, dollarLimit(usd)+" ") && !strings.HasPrefix(size, tokenLimit(tokens))
	}
	settings := d.Board.Settings
	usd, tokens := d.Task.Budget(settings)
	return former(budgetOf, usd, tokens) ||
		former(boardCapOf, settings.DailyUSD, settings.DailyTokens) ||
		former(serverCapOf, d.Limits.DailyUSD, d.Limits.DailyTokens)
}
