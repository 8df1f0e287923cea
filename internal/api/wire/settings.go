package wire

import "github.com/reprise-bot/reprise/resume"

// Settings govern one board. A limit of zero is no limit.
type Settings struct {
	Mode             resume.Mode `json:"resume_mode"`
	FollowUp         bool        `json:"follow_up"`
	Agent            string      `json:"agent"`
	Process          string      `json:"process"`
	BranchPrefix     string      `json:"branch_prefix"`
	BudgetUSD        float64     `json:"budget_usd"`
	BudgetTokens     int64       `json:"budget_tokens"`
	DailyUSD         float64     `json:"daily_usd"`
	DailyTokens      int64       `json:"daily_tokens"`
	MaxLiveRuns      int         `json:"max_live_runs"`
	ExpirySeconds    int64       `json:"question_expiry_seconds"`
	IncludeStrangers bool        `json:"include_strangers"`
}

// BoardUpdate changes the settings that are not nil.
type BoardUpdate struct {
	Mode             *string  `json:"resume_mode,omitempty"`
	FollowUp         *bool    `json:"follow_up,omitempty"`
	Agent            *string  `json:"agent,omitempty"`
	Process          *string  `json:"process,omitempty"`
	BranchPrefix     *string  `json:"branch_prefix,omitempty"`
	BudgetUSD        *float64 `json:"budget_usd,omitempty"`
	BudgetTokens     *int64   `json:"budget_tokens,omitempty"`
	DailyUSD         *float64 `json:"daily_usd,omitempty"`
	DailyTokens      *int64   `json:"daily_tokens,omitempty"`
	MaxLiveRuns      *int     `json:"max_live_runs,omitempty"`
	ExpirySeconds    *int64   `json:"question_expiry_seconds,omitempty"`
	IncludeStrangers *bool    `json:"include_strangers,omitempty"`
}
