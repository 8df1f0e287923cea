package resume

import (
	"cmp"
	"encoding/json"
	"fmt"
	"strings"
	"time"
)

// Mode says what may resume a board's waiting tasks.
type Mode string

// The resume modes.
const (
	Manual    Mode = "manual"  // nothing: people run the session themselves
	OnCommand Mode = "command" // an explicit request
	Auto      Mode = "auto"    // an explicit request or a mention
)

// ParseMode reads a mode as a person would type it.
func ParseMode(s string) (Mode, error) {
	switch mode := Mode(strings.ToLower(strings.TrimSpace(s))); mode {
	case Manual, OnCommand, Auto:
		return mode, nil
	default:
		return "", fmt.Errorf("invalid resume mode %q: valid modes are manual, command and auto", s)
	}
}

// BoardStatus says whether the App can still act on a repository.
type BoardStatus string

// The states of a board. A local board is always active.
const (
	BoardActive      BoardStatus = "active"
	BoardArchived    BoardStatus = "archived"
	BoardSuspended   BoardStatus = "suspended"
	BoardUninstalled BoardStatus = "uninstalled"
	BoardDeleted     BoardStatus = "deleted"
)

// Board is a repository, or a local list of tasks that needs no GitHub.
type Board struct {
	ID             string // the repository's id in decimal, or a UUID
	Name           string // owner/repo, or the local name
	RepoID         int64
	InstallationID int64
	Status         BoardStatus
	Prefix         string // of a local board's task names: WRK in WRK-1
	Remote         string // a local board's git repository, if it has one
	Own            Overrides
	Settings       Settings // Own, laid over the server's defaults
	CreatedAt      time.Time
}

// Local reports whether the board works without GitHub.
func (b Board) Local() bool { return b.RepoID == 0 }

// TaskName is how people write the board's task with this number.
func (b Board) TaskName(number int) string {
	if b.Local() {
		return fmt.Sprintf("%s-%d", b.Prefix, number)
	}
	return fmt.Sprintf("%s#%d", b.Name, number)
}

// Settings govern one board. A limit of zero is no limit.
type Settings struct {
	Mode             Mode
	FollowUp         bool
	Agent            string // empty: the server's default agent
	Process          string // empty: one agent, no stages
	BranchPrefix     string
	BudgetUSD        float64 // for each task
	BudgetTokens     int64   // for each task; counts tokens that have no price
	DailyUSD         float64
	DailyTokens      int64
	MaxLiveRuns      int
	QuestionExpiry   time.Duration
	IncludeStrangers bool // whether prompts carry comments by people without write access

	// Extra holds the settings that have no field, as a JSON object by their keys
	// in the settings file. One that it lacks has its default. Being text, it keeps
	// Settings comparable when a setting is a list.
	Extra string
}

// Overrides are the settings that a board was given; nil leaves the default.
type Overrides struct {
	Mode             *Mode          `json:"resume_mode,omitempty"`
	FollowUp         *bool          `json:"follow_up,omitempty"`
	Agent            *string        `json:"agent,omitempty"`
	Process          *string        `json:"process,omitempty"`
	BranchPrefix     *string        `json:"branch_prefix,omitempty"`
	BudgetUSD        *float64       `json:"budget_usd,omitempty"`
	BudgetTokens     *int64         `json:"budget_tokens,omitempty"`
	DailyUSD         *float64       `json:"daily_usd,omitempty"`
	DailyTokens      *int64         `json:"daily_tokens,omitempty"`
	MaxLiveRuns      *int           `json:"max_live_runs,omitempty"`
	QuestionExpiry   *time.Duration `json:"question_expiry_ns,omitempty"`
	IncludeStrangers *bool          `json:"include_strangers,omitempty"`
	Extra            string         `json:"extra,omitempty"` // as in [Settings]
}

// With returns s with the given overrides applied.
func (s Settings) With(o Overrides) Settings {
	override(&s.Mode, o.Mode)
	override(&s.FollowUp, o.FollowUp)
	if o.Agent != nil && *o.Agent != "" { // naming no agent asks for the default one
		s.Agent = *o.Agent
	}
	override(&s.Process, o.Process)
	override(&s.BranchPrefix, o.BranchPrefix)
	override(&s.BudgetUSD, o.BudgetUSD)
	override(&s.BudgetTokens, o.BudgetTokens)
	override(&s.DailyUSD, o.DailyUSD)
	override(&s.DailyTokens, o.DailyTokens)
	override(&s.MaxLiveRuns, o.MaxLiveRuns)
	override(&s.QuestionExpiry, o.QuestionExpiry)
	override(&s.IncludeStrangers, o.IncludeStrangers)
	s.Extra = overrideExtra(s.Extra, o.Extra)
	return s
}

func overrideExtra(below, top string) string {
	if below == "" || top == "" {
		return cmp.Or(top, below)
	}
	var all map[string]json.RawMessage
	if json.Unmarshal([]byte(below), &all) != nil || json.Unmarshal([]byte(top), &all) != nil {
		return top
	}
	merged, _ := json.Marshal(all) // it was JSON just now
	return string(merged)
}

func override[T any](setting, own *T) {
	if own != nil {
		*setting = *own
	}
}

func (s Settings) followsUp() bool { return s.Mode == Auto && s.FollowUp }

// Limits are the operator's, and bind every board. Zero is no limit.
type Limits struct {
	MaxBudgetUSD       float64 // the most that a task's budget can be raised to
	DailyUSD           float64
	DailyTokens        int64
	AutoResumesPerHour int // for each task
}
