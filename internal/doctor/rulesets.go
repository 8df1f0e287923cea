package doctor

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/reprise-bot/reprise/config"
	"github.com/reprise-bot/reprise/internal/github"
	"github.com/reprise-bot/reprise/internal/setting"
	"github.com/reprise-bot/reprise/resume"
)

// branchUse is what Reprise does with a branch.
type branchUse int

const (
	forCheckpoints branchUse = iota
	forPullRequests
	asBase
)

type usedBranch struct {
	name string
	use  branchUse
}

// CheckRules warns of the rulesets that would refuse a task's branches or commits.
// They are hints, since GitHub also lists the rules that the App may bypass.
func CheckRules(ctx context.Context, client *github.Client, repo github.Repo, settings resume.Settings) []Finding {
	const check = "rules"
	unread := func(err error) []Finding { return []Finding{NewFinding(check, Skipped, err.Error(), "")} }
	repository, err := client.Repository(ctx, repo)
	if err != nil {
		return unread(err)
	}
	bot, err := client.BotUser(ctx, repo.Installation)
	if err != nil {
		return unread(err)
	}
	work := resume.Task{Number: 1, Title: "Example"}.PlannedWork(settings.BranchPrefix)
	branches := []usedBranch{{work.Branch, forCheckpoints}, {work.PullBranch, forPullRequests}, {repository.DefaultBranch, asBase}}
	if !setting.PushCheckpoints.Of(settings) {
		branches = branches[1:]
	}
	var findings []Finding
	for _, branch := range branches {
		rules, err := client.BranchRules(ctx, repo, branch.name)
		if err != nil {
			return append(findings, unread(err)...)
		}
		for _, rule := range rules {
			trouble := branch.troubleWith(rule, client.CommitEmail(bot))
			if trouble == "" {
				continue
			}
			finding := NewFinding(check, Hint, fmt.Sprintf("ruleset %d of %s %s", rule.RulesetID, rule.Source, trouble), branch.fixFor(rule, settings.BranchPrefix))
			if !slices.Contains(findings, finding) {
				findings = append(findings, finding)
			}
		}
	}
	if len(findings) == 0 {
		return []Finding{NewFinding(check, OK, "no ruleset stands in the way of "+branches[0].name+" and the like", "")}
	}
	return findings
}

func (b usedBranch) fixFor(rule github.Rule, branchPrefix string) string {
	if rule.Type == "required_signatures" && b.use != forCheckpoints {
		return "set it to true, if it is not"
	}
	fix := "add the App to the ruleset's bypass list, if it is not there"
	if branchPrefix != "" {
		fix += ", or exclude " + branchPrefix + "/** from its branches"
	}
	if rule.Type == "non_fast_forward" || rule.Type == "required_signatures" {
		fix += ", or turn " + setting.PushCheckpoints.Key + " off"
	}
	return fix
}

// troubleWith says what a rule does to our work on the branch, if anything.
func (b usedBranch) troubleWith(rule github.Rule, email string) string {
	if b.use == asBase {
		if rule.Type == "required_signatures" {
			return "wants signed commits on " + b.name + ", so pull requests merge only with pull_request.signed in " + config.RepoFilePath
		}
		return ""
	}
	switch rule.Type {
	case "creation":
		return "refuses to create a task's branches"
	case "update", "pull_request", "merge_queue", "required_status_checks", "required_deployments", "workflows", "code_scanning":
		return "refuses direct pushes to a task's branches (" + strings.ReplaceAll(rule.Type, "_", " ") + ")"
	case "required_signatures":
		if b.use == forCheckpoints {
			return "refuses checkpoints, which are never signed"
		}
		return "refuses the App's commits, which are not signed without pull_request.signed in " + config.RepoFilePath
	case "required_linear_history":
		return "refuses the merges that bring others' commits into a task's branches"
	case "deletion":
		return "keeps a task's branches from being deleted when it is done"
	case "non_fast_forward":
		if b.use == forCheckpoints {
			return "refuses the force-push with which each checkpoint replaces the last"
		}
	case "branch_name_pattern":
		if !rule.Pattern.Allows(b.name) {
			return "refuses the branch name " + b.name
		}
	case "commit_author_email_pattern", "committer_email_pattern":
		if !rule.Pattern.Allows(email) {
			return "refuses commits from " + email
		}
	case "commit_message_pattern":
		if !rule.Pattern.Allows("Example") {
			return fmt.Sprintf("refuses commit messages without %q, which Reprise's own may lack", rule.Pattern.Text)
		}
	}
	return ""
}
