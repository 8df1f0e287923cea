// Package setting is the table of a board's settings. The settings file, the
// API and its description, the command line, the dashboard's form and the manual
// are all made from it.
//
// To add a setting, add an entry here, read it with [Setting.Of], and run
//
//	go test ./internal/setting -update
package setting

import "github.com/reprise-bot/reprise/resume"

// The settings, in the order in which people see them.
var (
	Mode = define(mode, resume.OnCommand, Entry{
		Key: "resume_mode", Group: Resuming, Label: "Resume mode", field: "Mode",
		Help: "What resumes a waiting task: nothing (manual), an explicit request (command), or also a mention (auto).",
	})
	FollowUp = define(onOff, false, Entry{
		Key: "follow_up", Group: Resuming, Label: "Follow up", field: "FollowUp",
		Help: "In auto mode, a mention also starts a new task or continues one in review, and the agent takes up requested changes and failed checks.",
	})
	IncludeStrangers = define(onOff, false, Entry{
		Key: "include_strangers", Group: Resuming, Label: "Show the agent everyone's comments", field: "IncludeStrangers",
		Help: "Prompts also carry comments by people without write access. They can never start a run, but their words could mislead one.",
	})
	TrustedBots = define(botLogins, []string{}, Entry{
		Key: "trusted_bots", Group: Resuming, Label: "Trusted bots", Zero: "none",
		Help: "Bots whose comments reach the agent, and whose label starts a task. Give their logins, such as renovate[bot].",
	})

	Agent = define(agentName, "", Entry{
		Key: "agent", Group: Work, Label: "Agent", Zero: "the server's default", field: "Agent",
		Help: "The agent for new tasks.",
	})
	Process = define(processName, "", Entry{
		Key: "process", Group: Work, Label: "Process", Zero: "no stages", field: "Process",
		Help: "The stages that new tasks go through.",
	})
	BranchPrefix = define(prefix, "agent", Entry{
		Key: "branch_prefix", Group: Work, Label: "Branch prefix", Zero: "none", field: "BranchPrefix",
		Help: "Starts the names of new tasks' branches.",
	})
	QuestionExpiry = define(duration, 0, Entry{
		Key: "question_expiry", Group: Work, Label: "Question expiry", Zero: "never", field: "QuestionExpiry",
		Help: "How long a question waits for its answer.",
	})
	PushCheckpoints = define(onOff, true, Entry{
		Key: "push_checkpoints", Group: Work, Label: "Push checkpoints",
		Help: "Unfinished work is pushed to the task's branch. Without this, that branch is never pushed, and bot restore asks the server.",
	})

	BudgetUSD = define(dollars, 10, Entry{
		Key: "budget_usd", Flag: "budget", Group: Limits, Label: "Dollars for each task", Zero: noLimit, field: "BudgetUSD",
		Help: "What one task may spend.",
	})
	DailyUSD = define(dollars, 0, Entry{
		Key: "daily_usd", Flag: "daily-budget", Group: Limits, Label: "Dollars a day", Zero: noLimit, Cap: true, field: "DailyUSD",
		Help: "What the board may spend in a day.",
	})
	BudgetTokens = define(count[int64](), 20_000_000, Entry{
		Key: "budget_tokens", Group: Limits, Label: "Tokens for each task", Zero: noLimit, Cap: true, field: "BudgetTokens",
		Help: "Tokens without a price that one task may use.",
	})
	DailyTokens = define(count[int64](), 0, Entry{
		Key: "daily_tokens", Group: Limits, Label: "Tokens a day", Zero: noLimit, Cap: true, field: "DailyTokens",
		Help: "Tokens without a price that the board may use in a day.",
	})
	MaxLiveRuns = define(count[int](), 0, Entry{
		Key: "max_live_runs", Group: Limits, Label: "Runs at once", Zero: noLimit, Cap: true, field: "MaxLiveRuns",
		Help: "How many runs the board may have at once.",
	})
)

const noLimit = "no limit"

// A Group is a section of the dashboard's form.
type Group string

// The groups.
const (
	Resuming Group = "Resuming"
	Work     Group = "Work"
	Limits   Group = "Limits"
)
