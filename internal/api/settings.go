package api

import (
	"cmp"
	"net/http"
	"regexp"
	"strings"
	"time"

	"github.com/reprise-bot/reprise/config"
	"github.com/reprise-bot/reprise/internal/api/wire"
	"github.com/reprise-bot/reprise/internal/worktree"
	"github.com/reprise-bot/reprise/resume"
	"github.com/reprise-bot/reprise/store"
)

func settingsJSON(s resume.Settings) wire.Settings {
	return wire.Settings{
		Mode: s.Mode, FollowUp: s.FollowUp, Agent: s.Agent, Process: s.Process, BranchPrefix: s.BranchPrefix,
		BudgetUSD: s.BudgetUSD, BudgetTokens: s.BudgetTokens, DailyUSD: s.DailyUSD, DailyTokens: s.DailyTokens,
		MaxLiveRuns: s.MaxLiveRuns, ExpirySeconds: int64(s.QuestionExpiry / time.Second), IncludeStrangers: s.IncludeStrangers,
	}
}

func (s *server) updateBoard(c *call, in scope) error {
	if in.actor.Access < resume.AdminAccess {
		return forbidden("Changing a board's settings needs admin access to its repository.")
	}
	var update wire.BoardUpdate
	if err := c.read(&update); err != nil {
		return err
	}
	changes, err := overridesOf(update, s.Config)
	if err == nil && !c.principal.Operator {
		err = checkCaps(update, in.board.Settings, s.Config.BoardSettings())
	}
	if err != nil {
		return err
	}
	err = s.Store.Update(c.ctx, func(tx *store.Tx) error {
		err := tx.ChangeBoard(c.ctx, in.board.ID, func(own *resume.Overrides) { *own = layered(changes, *own) })
		if err == nil {
			in.board, err = tx.Board(c.ctx, in.board.ID)
		}
		return err
	})
	if err != nil {
		return err
	}
	s.Log.Info("board settings changed", "board", in.board.Name, "by", in.actor.Login)
	return showBoard(c, in)
}

const (
	maxBranchPrefixBytes = 100
	maxExpirySeconds     = 10 * 365 * 24 * 60 * 60
)

// processName checks only the form, since a repository's file can add processes at any time.
var processName = regexp.MustCompile(`^([a-z0-9][a-z0-9._-]{0,63})?$`)

// overridesOf checks the update and returns it in its canonical spelling.
func overridesOf(u wire.BoardUpdate, cfg config.Config) (resume.Overrides, error) {
	o := resume.Overrides{
		FollowUp: u.FollowUp, IncludeStrangers: u.IncludeStrangers, MaxLiveRuns: u.MaxLiveRuns,
		BudgetUSD: u.BudgetUSD, BudgetTokens: u.BudgetTokens, DailyUSD: u.DailyUSD, DailyTokens: u.DailyTokens,
	}
	if u.Mode != nil {
		mode, err := resume.ParseMode(*u.Mode)
		if err != nil {
			return o, invalidf("%.200s", err)
		}
		o.Mode = &mode
	}
	if u.Agent != nil {
		agent, known := cfg.Agent(*u.Agent)
		if !known && tidy(*u.Agent) != "" {
			return o, invalidf("There is no agent %.80q. The server's settings have %s.", *u.Agent, strings.Join(cfg.AgentNames(), ", "))
		}
		o.Agent = &agent.Name
	}
	if u.Process != nil {
		if o.Process = new(strings.ToLower(tidy(*u.Process))); !processName.MatchString(*o.Process) {
			return o, invalidf("A process's name is up to 64 letters, digits, dots, hyphens and underscores.")
		}
	}
	if u.BranchPrefix != nil {
		o.BranchPrefix = new(strings.Trim(tidy(*u.BranchPrefix), "/"))
		if err := checkBranchPrefix(*o.BranchPrefix); err != nil {
			return o, err
		}
	}
	if u.ExpirySeconds != nil {
		o.QuestionExpiry = new(time.Duration(*u.ExpirySeconds) * time.Second)
	}
	return o, checkLimits(u, cfg.Limits.MaxBudgetUSD)
}

func checkBranchPrefix(prefix string) error {
	if len(prefix) > maxBranchPrefixBytes {
		return invalidf("Keep the branch prefix to %d bytes.", maxBranchPrefixBytes)
	}
	if err := worktree.CheckBranch(prefix + "/1-task"); err != nil && prefix != "" {
		return invalidf("%q cannot be a branch prefix: %v.", prefix, err)
	}
	return nil
}

func checkLimits(u wire.BoardUpdate, ceiling float64) error {
	if err := cmp.Or(
		notNegative("budget_usd", u.BudgetUSD), notNegative("budget_tokens", u.BudgetTokens),
		notNegative("daily_usd", u.DailyUSD), notNegative("daily_tokens", u.DailyTokens),
		notNegative("max_live_runs", u.MaxLiveRuns), notNegative("question_expiry_seconds", u.ExpirySeconds),
	); err != nil {
		return err
	}
	if u.ExpirySeconds != nil && *u.ExpirySeconds > maxExpirySeconds {
		return invalidf("A question's expiry is ten years at most. Use 0 to let questions wait for ever.")
	}
	if u.BudgetUSD != nil && ceiling > 0 && (*u.BudgetUSD == 0 || *u.BudgetUSD > ceiling) {
		return invalidf("The operator allows a budget above $0 and of $%.2f at most.", ceiling)
	}
	return nil
}

// checkCaps keeps a repository's admin within the caps that guard the
// operator's bill and runners.
func checkCaps(u wire.BoardUpdate, present, defaults resume.Settings) error {
	return cmp.Or(
		withinCap("budget_tokens", u.BudgetTokens, present.BudgetTokens, defaults.BudgetTokens),
		withinCap("daily_usd", u.DailyUSD, present.DailyUSD, defaults.DailyUSD),
		withinCap("daily_tokens", u.DailyTokens, present.DailyTokens, defaults.DailyTokens),
		withinCap("max_live_runs", u.MaxLiveRuns, present.MaxLiveRuns, defaults.MaxLiveRuns),
	)
}

func withinCap[T int | int64 | float64](name string, value *T, present, byDefault T) error {
	if most := max(present, byDefault); value != nil && present != 0 && byDefault != 0 && (*value == 0 || *value > most) {
		return problemf(http.StatusForbidden, "Only the operator can raise %s above %v, or remove it.", name, most)
	}
	return nil
}

func notNegative[T int | int64 | float64](name string, value *T) error {
	if value != nil && *value < 0 {
		return invalidf("%s cannot be negative. Use 0 for no limit.", name)
	}
	return nil
}

// layered returns top, with its gaps filled from below.
func layered(top, below resume.Overrides) resume.Overrides {
	return resume.Overrides{
		Mode:             cmp.Or(top.Mode, below.Mode),
		FollowUp:         cmp.Or(top.FollowUp, below.FollowUp),
		Agent:            cmp.Or(top.Agent, below.Agent),
		Process:          cmp.Or(top.Process, below.Process),
		BranchPrefix:     cmp.Or(top.BranchPrefix, below.BranchPrefix),
		BudgetUSD:        cmp.Or(top.BudgetUSD, below.BudgetUSD),
		BudgetTokens:     cmp.Or(top.BudgetTokens, below.BudgetTokens),
		DailyUSD:         cmp.Or(top.DailyUSD, below.DailyUSD),
		DailyTokens:      cmp.Or(top.DailyTokens, below.DailyTokens),
		MaxLiveRuns:      cmp.Or(top.MaxLiveRuns, below.MaxLiveRuns),
		QuestionExpiry:   cmp.Or(top.QuestionExpiry, below.QuestionExpiry),
		IncludeStrangers: cmp.Or(top.IncludeStrangers, below.IncludeStrangers),
	}
}
