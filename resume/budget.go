package resume

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"
)

// tokensPerDollar turns a budget set with the budget command into one for
// agents that report no cost.
const tokensPerDollar = 2_000_000

// Budget returns the task's limits in dollars and in unpriced tokens. Zero is no limit.
func (t Task) Budget(s Settings) (usd float64, tokens int64) {
	if t.BudgetUSD > 0 {
		return t.BudgetUSD, int64(t.BudgetUSD * tokensPerDollar)
	}
	return s.BudgetUSD, s.BudgetTokens
}

// OverBudget says which of the task's limits is reached once a running agent
// has used this much more, or "" if none is.
func (t Task) OverBudget(s Settings, running Usage) string {
	usd, tokens := t.Budget(s)
	if limit := reached(t.Spent.Plus(running), usd, tokens); limit != "" {
		return budgetOf + limit + " is used up"
	}
	return ""
}

func reached(used Usage, usd float64, tokens int64) string {
	switch {
	case usd > 0 && used.CostUSD >= usd:
		return dollarLimit(usd)
	case tokens > 0 && used.UnpricedTokens >= tokens:
		return tokenLimit(tokens)
	default:
		return ""
	}
}

// Allowance says what the task may still spend once its running agent has used this much: the dollars
// under its tightest limit, or zero if it has none; and once a limit is reached, which and what can be done.
func (s State) Allowance(running Usage) (usd float64, limit, remedy string) {
	settings, goOn := s.Board.Settings, "resume"
	if _, hasSession := s.Task.Session(); !hasSession {
		goOn = "start"
	}
	d := decider{State: s}
	tomorrow := fmt.Sprintf("The operator can raise it, or write %s after midnight UTC.", d.slash(goOn))
	if limit := s.Task.OverBudget(settings, running); limit != "" {
		return 0, limit, fmt.Sprintf("An admin can raise it with %s, and the work goes on.", d.slash("budget USD"))
	}
	if limit := reached(s.BoardToday.Plus(running), settings.DailyUSD, settings.DailyTokens); limit != "" {
		return 0, boardCapOf + limit + " is reached", tomorrow
	}
	if limit := reached(s.ServerToday.Plus(running), s.Limits.DailyUSD, s.Limits.DailyTokens); limit != "" {
		return 0, serverCapOf + limit + " is reached", tomorrow
	}
	budget, _ := s.Task.Budget(settings)
	for _, l := range []struct{ most, spent float64 }{
		{budget, s.Task.Spent.CostUSD}, {settings.DailyUSD, s.BoardToday.CostUSD}, {s.Limits.DailyUSD, s.ServerToday.CostUSD},
	} {
		if left := l.most - l.spent - running.CostUSD; l.most > 0 && (usd == 0 || left < usd) {
			usd = left
		}
	}
	return usd, "", ""
}

// capReached says why the task may not have another run now, and what to do.
func (d *decider) capReached() (reason, remedy string) {
	if d.cause.Kind == ByPublish { // it runs no agent
		return "", ""
	}
	if _, reason, remedy := d.Allowance(Usage{}); reason != "" {
		return reason, remedy
	}
	goOn := d.slash("resume")
	if _, hasSession := d.Task.Session(); !hasSession {
		goOn = d.slash("start")
	}
	if limit := d.Limits.AutoResumesPerHour; d.cause.Automatic && limit > 0 && len(d.recentAutoResumes()) >= limit {
		return fmt.Sprintf("it has reached its cap of %d automatic resumes in an hour", limit), fmt.Sprintf("Write %s to go on.", goOn)
	}
	return "", ""
}

func (d *decider) recentAutoResumes() []time.Time {
	return slices.DeleteFunc(slices.Clone(d.Task.Memory.AutoResumes), func(at time.Time) bool { return d.Now.Sub(at) >= time.Hour })
}

func (d *decider) setBudget(word string) {
	usd, err := strconv.ParseFloat(strings.Trim(word, "$"), 64)
	if err != nil || math.IsNaN(usd) || usd <= 0 || usd > math.MaxInt32 {
		d.refuse(Invalid, fmt.Sprintf("Give the budget in dollars, as in %s.", d.slash("budget 25")))
		return
	}
	if ceiling := d.Limits.MaxBudgetUSD; ceiling > 0 && usd > ceiling {
		d.refuse(Invalid, fmt.Sprintf("The operator allows a budget of $%.2f at most.", ceiling))
		return
	}
	wasOver := d.Task.OverBudget(d.Board.Settings, Usage{}) != ""
	earlier, _ := d.Task.Budget(d.Board.Settings)
	d.Task.BudgetUSD = usd
	d.record("budget_changed", d.cause.By, "budget_usd", Change{From: dollarFigure(earlier), To: dollarFigure(usd)})
	text := "This task's budget is now " + dollarLimit(usd)
	if spent := d.Task.Spent.CostUSD; spent > 0 { // zero may only mean that the agent reports no cost
		text += ", of which " + dollarsSpent(spent) + " is spent"
	}
	d.reply(text + ".")

	_, hasSession := d.Task.Session()
	waits := d.Task.Column == NeedInput && d.Question == nil && d.Task.Gate == nil
	if waits && (d.Task.Memory.Deferred != nil || wasOver && hasSession && d.Board.Settings.Mode != Manual) {
		d.goOnPastLimit()
	}
}
