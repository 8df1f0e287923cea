package githubsim

import (
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strings"
)

func getRef(c *call) reply {
	branch, isBranch := strings.CutPrefix(c.text("ref"), "heads/")
	sha := c.repo.BranchSHA(branch)
	if !isBranch || sha == "" {
		return notFound()
	}
	type object struct {
		Type string `json:"type"`
		SHA  string `json:"sha"`
		URL  string `json:"url"`
	}
	return ok(struct {
		Ref    string `json:"ref"`
		NodeID string `json:"node_id"`
		URL    string `json:"url"`
		Object object `json:"object"`
	}{"refs/heads/" + branch, "REF_" + sha, c.repo.apiURL() + "/git/refs/heads/" + branch, object{"commit", sha, c.repo.apiURL() + "/git/commits/" + sha}})
}

type noContent struct{}

func (noContent) sendTo(w http.ResponseWriter) { w.WriteHeader(http.StatusNoContent) }

func deleteRef(c *call) reply {
	refuse := func(message string) reply { return &refusal{status: http.StatusUnprocessableEntity, message: message} }
	branch, isBranch := strings.CutPrefix(c.text("ref"), "heads/")
	switch {
	case !isBranch || c.repo.BranchSHA(branch) == "":
		return refuse("Reference does not exist")
	case branch == DefaultBranch:
		return refuse("Cannot delete the default branch")
	case slices.Contains(c.repo.protected, branch) || namesBranch(branch, c.repo.rules.noDeletions...):
		return refuse("Repository rule violations found\n\nCannot delete this branch\n\n")
	}
	if _, err := c.repo.git("", "update-ref", "-d", "refs/heads/"+branch); err != nil {
		return &refusal{status: http.StatusInternalServerError, message: err.Error()}
	}
	return noContent{}
}

// Rule is a ruleset's rule, as the API lists it.
type Rule struct {
	Type       string       `json:"type"`
	Parameters *RulePattern `json:"parameters,omitempty"`
}

// RulePattern holds the parameters of the rules whose types end in _pattern.
type RulePattern struct {
	Operator string `json:"operator"`
	Pattern  string `json:"pattern"`
	Negate   bool   `json:"negate"`
}

type listedRule struct {
	Rule
	branches string
}

// ListRule has the API list a rule for the branches of a pattern. Pushes are not held to it.
func (r *Repo) ListRule(pattern string, rule Rule) {
	defer r.sim.change()()
	r.rules.listed = append(r.rules.listed, listedRule{rule, pattern})
}

func namesBranch(branch string, patterns ...string) bool {
	return slices.ContainsFunc(patterns, func(pattern string) bool {
		return regexp.MustCompile(fmt.Sprintf("^%s$", strings.ReplaceAll(regexp.QuoteMeta(pattern), `\*`, ".*"))).MatchString(branch)
	})
}

func listBranchRules(c *call) reply {
	branch, rules := c.text("branch"), c.repo.rules
	var active []Rule
	if namesBranch(branch, rules.noForcePushes...) {
		active = append(active, Rule{Type: "non_fast_forward"})
	}
	if namesBranch(branch, rules.noDeletions...) {
		active = append(active, Rule{Type: "deletion"})
	}
	if namesBranch(branch, rules.unsigned...) {
		active = append(active, Rule{Type: "required_signatures"})
	}
	for _, rule := range rules.listed {
		if namesBranch(branch, rule.branches) {
			active = append(active, rule.Rule)
		}
	}
	type ruleJSON struct {
		Rule
		SourceType string `json:"ruleset_source_type"`
		Source     string `json:"ruleset_source"`
		ID         int64  `json:"ruleset_id"`
	}
	return ok(page(c, active, func(rule Rule) ruleJSON { return ruleJSON{rule, "Repository", c.repo.fullName(), 42} }))
}
