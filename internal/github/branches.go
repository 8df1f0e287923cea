package github

import (
	"context"
	"fmt"
	"net/http"
	"net/url"
	"regexp"
	"strings"
)

// refPath escapes a branch's name, but for its slashes.
func refPath(branch string) string {
	return "heads/" + strings.ReplaceAll(url.PathEscape(branch), "%2F", "/")
}

// HasBranch reports whether the repository has the branch.
func (c *Client) HasBranch(ctx context.Context, repo Repo, branch string) (bool, error) {
	_, err := c.as(repo.Installation)(ctx, request{path: repo.path("/git/ref/%s", refPath(branch))})
	if CauseOf(err) == NotFound {
		return false, nil
	}
	return err == nil, during(fmt.Sprintf("looking for %s in %s", branch, repo), err)
}

// DeleteBranch deletes a branch, whatever it holds. An absent one is a success.
func (c *Client) DeleteBranch(ctx context.Context, repo Repo, branch string) error {
	_, err := c.as(repo.Installation)(ctx, request{method: http.MethodDelete, path: repo.path("/git/refs/%s", refPath(branch))})
	if reason, _ := Permanent(err); strings.Contains(reason, "Reference does not exist") {
		return nil
	}
	return during(fmt.Sprintf("deleting %s in %s", branch, repo), err)
}

// Rule is one rule of an active ruleset.
type Rule struct {
	Type      string      `json:"type"`
	RulesetID int64       `json:"ruleset_id"`
	Source    string      `json:"ruleset_source"` // the repository or organisation that has the ruleset
	Pattern   RulePattern `json:"parameters"`     // for the types that end in _pattern
}

// RulePattern is what a name, an address or a message must match.
type RulePattern struct {
	Operator string `json:"operator"` // starts_with, ends_with, contains or regex
	Text     string `json:"pattern"`
	Negate   bool   `json:"negate"`
}

// Allows reports whether value passes. A pattern that we cannot read allows nothing.
func (p RulePattern) Allows(value string) bool {
	quoted := regexp.QuoteMeta(p.Text)
	expression, known := map[string]string{"starts_with": "^" + quoted, "ends_with": quoted + "$", "contains": quoted, "regex": p.Text}[p.Operator]
	matches, err := regexp.MatchString(expression, value)
	return known && err == nil && matches != p.Negate
}

// BranchRules lists the rules that hold for a branch, which need not exist. It
// includes those that the App may bypass, and leaves out classic branch protection.
func (c *Client) BranchRules(ctx context.Context, repo Repo, branch string) ([]Rule, error) {
	return list[Rule](ctx, c.as(repo.Installation), fmt.Sprintf("reading the rules for %s in %s", branch, repo),
		request{path: repo.path("/rules/branches/%s", url.PathEscape(branch))})
}
